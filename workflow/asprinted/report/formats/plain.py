"""A table as Markdown and as CSV."""

import re

from asprinted.numbers import to_csv
from asprinted.report.blocks import Cell, Row, TypesetTable
from asprinted.report.tables.layout import body_rows, unspanned
from asprinted.wording import MINUS

BRACKETED_NUMBER = re.compile(r"[(\[{<]?(<?−?[\d,]+(?:\.\d+)?(?:e[+−]\d+)?%?)[)\]}>]?")


def _flattened(table: TypesetTable) -> tuple[list[str], list[Row]]:
    """One heading for each column, and rows in which nothing spans."""
    columns = zip(*map(unspanned, table.head), strict=True)
    headings = [" ".join(cell.text for cell in column if cell.text) for column in columns]
    return headings, [row + [Cell()] * (len(headings) - len(row)) for row in body_rows(table)]


def to_markdown(table: TypesetTable) -> str:
    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~#@^])", r"\\\1", re.sub(r"[\r\n]+", " ", words))

    def cell(own: Cell) -> str:
        return f"*{text(own.text)}*" if own.heading else text(own.text + own.stars)

    headings, rows = _flattened(table)
    rule = [":--", *(":-:" for _ in headings[1:])]
    lines = [list(map(text, headings)), rule, *(list(map(cell, row)) for row in rows)]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    notes = map(text, filter(None, [table.note, *table.cautions]))
    return "\n\n".join([f"**{text(table.title)}**", grid, *notes]) + "\n"


def table_to_csv(table: TypesetTable) -> str:
    """A spreadsheet reads (0.5) as −0.5, so numbers are bare, and stars have their own column."""
    headings, rows = _flattened(table)
    starred = {index for row in rows for index, cell in enumerate(row) if cell.stars}

    def line(cells: Row, stars: str = "") -> list[str]:
        found = []
        for index, cell in enumerate(cells):
            number = BRACKETED_NUMBER.fullmatch(cell.text) if index and not stars else None
            text = number[1].replace(",", "").replace(MINUS, "-") if number else cell.text
            found.append(text.strip() if index else text.strip() or cell.stands_for)
            found += [stars or cell.stars] * (index in starred)
        return found

    head = [Cell(f"Column {name}" if re.fullmatch(r"\(\d+\)", name) else name) for name in headings]
    # The mark at the start makes Excel read the file as UTF-8.
    return "\ufeff" + to_csv(line(head, "Stars"), map(line, rows))
