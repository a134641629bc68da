"""Writers of HTML, PDF, LaTeX, Word, Markdown and CSV."""
