"""A table in plain text: CSV, Markdown, or lines copied from a PDF or a console."""

import csv
import html
import io
import itertools
import re

from asprinted.data.read.separators import find_separator
from asprinted.verdicts.read.files.rows import PastedRow, spanned

MARKDOWN_RULE = re.compile(r"^\s*\|?\s*:?-{2,}:?\s*\||^\s*\+[-=:]{2,}\+.*\n\s*\|", re.M)
PAGE_NUMBER = re.compile(r"^ *\d{1,4} *$(?=\n*\f)", re.M)
R_STATEMENT = re.compile(r"\s*(?!Note|Source|Table|Panel)[A-Z][\w .-]{0,40}:\s+-?\d")
R_DEGREES = re.compile(r"\bon (\d+)(?: and (\d+))?\s+(?:DF|degrees of freedom)")


def plain_rows(text: str, is_delimited: bool) -> list[PastedRow]:
    """Cut text into rows. A line with nothing to part its cells is left whole, and not aligned."""
    lines = text.split("\n")
    if MARKDOWN_RULE.search(text):
        rules = re.compile(r"\s*\+[-=:+]+\s*")
        grid = list(filter(rules.fullmatch, lines))
        corners = {corner.start() for rule in grid for corner in re.finditer(r"\+", rule)}
        rows = (pair for pair in enumerate(lines, 1) if not rules.fullmatch(pair[1]))
        return [_markdown(number, line, corners) for number, line in rows]
    if is_delimited or sum("\t" in line for line in lines) > len(list(filter(None, lines))) / 2:
        return _delimited(text, find_separator(lines) if is_delimited else "\t")
    lines = PAGE_NUMBER.sub("", text).split("\n")
    return [
        PastedRow(number, [text], aligned=False)
        for number, line in enumerate(lines, 1)
        for text in _statements(line)
    ]


def _statements(line: str) -> list[str]:
    """Write what R's summaries print beneath a table, as in RMSE: 2.5 Adj. R2: 0.8, as rows."""
    if not R_STATEMENT.match(line):
        return [line]
    line = R_DEGREES.sub(lambda found: f"(df = {'; '.join(filter(None, found.groups()))})", line)
    return re.split(r"(?<=\d),?\s+(?=[A-Z])", re.sub(r",\s+p-value:", " p =", line))


def _delimited(text: str, separator: str) -> list[PastedRow]:
    # esttab writes each cell as ="0.123".
    text = re.sub(r'(?m)(^|[,;\t])="', r'\1"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator)
    rows = [PastedRow(reader.line_num, list(row)) for row in reader if row]
    # R's write.csv numbers the rows.
    numbered = [row.label for row in rows] == ["", *map(str, range(1, len(rows)))]
    return [row._replace(cells=row.cells[1:]) for row in rows] if numbered and rows[2:] else rows


def _markdown(number: int, line: str, corners: set[int]) -> PastedRow:
    """A cell of a grid spans the `corners` of the grid's rules that lie between its bars."""
    bars = [bar.start() for bar in re.finditer(r"(?<!\\)\|", line)]
    pairs = itertools.pairwise(bars if corners.issuperset(bars) else ())
    spans = [len(corners.intersection(range(*pair))) for pair in pairs]
    line = re.sub(r"<br\s*/?>", " ", line).replace("<sup>", "^")
    line = re.sub(r"(?<!\\)(</?[a-z]+>|`)", "", line.strip().removeprefix("|").removesuffix("|"))
    cells = (re.sub(r"^\s*(\*\*?|__?)(.+?)\1", r"\2", c) for c in re.split(r"(?<!\\)\|", line))
    texts = (html.unescape(re.sub(r"\\(.)", r"\1", cell)) for cell in cells)
    return PastedRow(
        number, spanned(zip(texts, itertools.chain(spans, itertools.repeat(1)), strict=False))
    )
