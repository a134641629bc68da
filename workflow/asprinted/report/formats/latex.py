"""Tables as booktabs LaTeX, and the prose's numbers as macros."""

import itertools
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from asprinted.report.blocks import Cell, Row, TypesetTable
from asprinted.report.formats.latex_text import escaped
from asprinted.report.tables.layout import column_widths, is_long, number_widths, split
from asprinted.wording import MINUS

PACKAGES = r"\usepackage{booktabs,dcolumn,graphicx,longtable}"
# A long table cannot be scaled to the page, so it is split sooner.
LONG_PAGE = 84
LABEL_LETTERS, HEAD_LETTERS = 36, 14
IN_MATHS = str.maketrans(
    {MINUS: "{-}", "∞": r"\infty", "e": r"\mathrm{e}"}
    | {mark: f"{{{mark}}}" for mark in ",<>+"}
    | {mark: f"\\{mark}" for mark in "{}%"}
)


def to_latex(table: TypesetTable, label: str) -> str:
    """Write a table as booktabs LaTeX, in several parts if it is too wide for a page."""
    long = is_long(table)
    parts = split(table, LONG_PAGE) if long else split(table)
    lines = [f"% Needs {PACKAGES}"]
    for index, part in enumerate(parts):
        title = escaped(table.title)
        caption = rf"\caption{{{title}}}\label{{tab:{re.sub(r'[^!-~]', '-', label)}}}"
        if index:
            caption = rf"\caption[]{{{title} (continued)}}"
            lines.append(r"\addtocounter{table}{-1}")
        lines += (_long if long else _floating)(part, caption)
    return "\n".join(lines) + "\n"


def _floating(table: TypesetTable, caption: str) -> Iterator[str]:
    yield from (r"\begin{table}[htbp]", r"\centering", caption, r"\smallskip")
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{{_columns(table)}}}"
    yield from (*_head(table), *_body(table), r"\end{tabular}}", *_notes(table), r"\end{table}")


def _long(table: TypesetTable, caption: str) -> Iterator[str]:
    yield r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}"
    yield rf"\begin{{longtable}}{{{_columns(table)}}}"
    yield from (caption + r"\\", *_head(table), r"\endfirsthead", *_head(table), r"\endhead")
    yield from (*_body(table), r"\end{longtable}", *_notes(table), r"\endgroup")


def _columns(table: TypesetTable) -> str:
    # Brackets and signs are wider in maths than in the report's text.
    numbers = {at: (left + 0.5, right + 0.5) for at, (left, right) in number_widths(table).items()}
    return "l" + "".join(
        "D{{.}}{{.}}{{{}.{}}}".format(*map(math.ceil, numbers[index])) if index in numbers else "c"
        for index in range(1, len(column_widths(table)))
    )


def _head(table: TypesetTable) -> Iterator[str]:
    yield r"\toprule"
    for row in table.head:
        ends = itertools.accumulate(cell.span for cell in row)
        yield _row(row, HEAD_LETTERS) + "".join(
            rf" \cmidrule(lr){{{end - cell.span + 1}-{end}}}"
            for cell, end in zip(row, ends, strict=True)
            if cell.span > 1 and cell.text
        )
    yield r"\midrule"


def _body(table: TypesetTable) -> Iterator[str]:
    for index, group in enumerate(table.body):
        if index:
            yield r"\midrule"
        for row, below in itertools.pairwise([*group, [Cell()]]):
            # A star keeps a page from ending between an estimate and its error.
            star = "*" if below[0].stands_for or row[0].heading else ""
            yield _row(row, LABEL_LETTERS) + star
    yield r"\bottomrule"


def _row(row: Row, letters: int) -> str:
    stub, *cells = row
    if stub.heading:
        return rf"\multicolumn{{{stub.span}}}{{l}}{{\textit{{{escaped(stub.text)}}}}} \\"
    label = _wrapped(stub.text, LABEL_LETTERS, "l")
    return " & ".join([label, *(_cell(cell, letters) for cell in cells)]) + r" \\"


def _cell(cell: Cell, letters: int) -> str:
    if cell.is_aligned and cell.text:
        return cell.text.translate(IN_MATHS) + (f"^{{{cell.stars}}}" if cell.stars else "")
    if not cell.text and cell.span == 1:
        return ""
    return rf"\multicolumn{{{cell.span}}}{{c}}{{{_wrapped(cell.text, letters * cell.span, 'c')}}}"


def _wrapped(text: str, letters: int, side: str) -> str:
    lines = [escaped(line) for line in textwrap.wrap(text, letters, break_long_words=False)]
    joined = r"\\".join(lines)
    return (
        rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{joined}\end{{tabular}}" if lines[1:] else joined
    )


def _notes(table: TypesetTable) -> Iterator[str]:
    if note := " ".join(filter(None, [table.note, *table.cautions])):
        yield rf"\par\smallskip\noindent\parbox{{\linewidth}}{{\footnotesize {escaped(note)}}}"


def macros(numbers: Mapping[str, str]) -> str:
    """Define a LaTeX macro for each of the prose's numbers."""
    lines = (f"\\newcommand{{\\{name}}}{{{escaped(text)}}}\n" for name, text in numbers.items())
    return "% The numbers in the study's prose.\n" + "".join(lines)


def document(stems: Iterable[str]) -> str:
    """Write a LaTeX document that sets every table, and shows what a paper's preamble needs."""
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=1in]{geometry}",
        r"\ifdefined\Umathcode\else\usepackage[T1]{fontenc}\usepackage{lmodern}\fi",
        PACKAGES,
        r"\input{numbers.tex}",
        r"\begin{document}",
        *(rf"\input{{{stem}.tex}}\clearpage" for stem in stems),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
