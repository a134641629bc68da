"""A table in plain text: CSV, Markdown, or lines copied from a PDF or a console."""

import csv
import io
import re

from asprinted.data.read.separators import find_separator
from asprinted.verdicts.read.files.rows import PastedRow

MARKDOWN_RULE = re.compile(r"^\s*\|?\s*:?-{2,}:?\s*\||^\s*\+[-=:]{2,}\+.*\n\s*\|", re.M)


def plain_rows(text: str, is_delimited: bool) -> list[PastedRow]:
    """Cut text into rows. A line with nothing to part its cells is left whole, and not aligned."""
    lines = text.split("\n")
    if MARKDOWN_RULE.search(text):
        rules = re.compile(r"\s*\+[-=:+]+\s*")
        return [_markdown(*pair) for pair in enumerate(lines, 1) if not rules.fullmatch(pair[1])]
    if is_delimited or sum("\t" in line for line in lines) > len(list(filter(None, lines))) / 2:
        return _delimited(text, find_separator(lines) if is_delimited else "\t")
    return [PastedRow(number, [line], aligned=False) for number, line in enumerate(lines, 1)]


def _delimited(text: str, separator: str) -> list[PastedRow]:
    # esttab writes each cell as ="0.123".
    text = re.sub(r'(?m)(^|[,;\t])="', r'\1"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator)
    rows = [PastedRow(reader.line_num, list(row)) for row in reader if row]
    # R's write.csv numbers the rows.
    numbered = [row.label for row in rows] == ["", *map(str, range(1, len(rows)))]
    return [row._replace(cells=row.cells[1:]) for row in rows] if numbered and rows[2:] else rows


def _markdown(number: int, line: str) -> PastedRow:
    line = re.sub(r"<br\s*/?>", " ", line).replace("<sup>", "^")
    line = re.sub(r"(?<!\\)(</?[a-z]+>|`)", "", line.strip().removeprefix("|").removesuffix("|"))
    cells = (re.sub(r"^\s*(\*\*?|__?)(.+?)\1", r"\2", c) for c in re.split(r"(?<!\\)\|", line))
    return PastedRow(number, [re.sub(r"\\(.)", r"\1", cell) for cell in cells])
