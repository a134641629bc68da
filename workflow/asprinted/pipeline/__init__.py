"""Planning jobs, running them, and keeping their results."""
