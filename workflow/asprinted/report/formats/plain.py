"""A table as Markdown and as CSV."""

import re

from asprinted import markdown
from asprinted.numbers import to_csv
from asprinted.report.blocks import Cell, Row, TypesetTable
from asprinted.report.tables.layout import body_rows, unspanned
from asprinted.wording import MINUS


def _flattened(table: TypesetTable) -> tuple[list[str], list[Row]]:
    """One heading for each column, and rows in which nothing spans."""
    columns = zip(*map(unspanned, table.head), strict=True)
    headings = [" ".join(cell.text for cell in column if cell.text) for column in columns]
    return headings, [row + [Cell()] * (len(headings) - len(row)) for row in body_rows(table)]


def to_markdown(table: TypesetTable) -> str:
    """Write a table as Markdown, with its title above and its notes beneath."""

    def written(cell: Cell) -> str:
        text = markdown.escaped(cell.text + cell.stars)
        return f"*{text}*" if cell.heading else text

    headings, rows = _flattened(table)
    header = list(map(markdown.escaped, headings))
    grid = markdown.grid(header, (list(map(written, row)) for row in rows), centred=True)
    notes = map(markdown.escaped, filter(None, [table.note, *table.cautions]))
    return "\n\n".join([f"**{markdown.escaped(table.title)}**", grid, *notes]) + "\n"


def table_to_csv(table: TypesetTable) -> str:
    """Write a table as CSV. Stars have their own column, so that numbers stay numbers."""
    headings, rows = _flattened(table)
    starred = {index for row in rows for index, cell in enumerate(row) if cell.stars}

    def line(cells: Row) -> list[str]:
        found = [cells[0].text.strip() or cells[0].stands_for]
        for index, cell in enumerate(cells[1:], 1):
            found += [_bare(cell), cell.stars] if index in starred else [_bare(cell)]
        return found

    names = (f"Column {name}" if re.fullmatch(r"\(\d+\)", name) else name for name in headings)
    header = line([Cell(name, stars="Stars") for name in names])
    # The mark at the start makes Excel read the file as UTF-8.
    return "\ufeff" + to_csv(header, map(line, rows))


def _bare(cell: Cell) -> str:
    """A spreadsheet reads (0.5) as −0.5, so a number loses its brackets, and its name as
    in N = 371. Text stays as it is.
    """
    if not cell.numeric:
        return cell.text
    figure = cell.text[1:-1] if cell.bracketed else cell.text.rpartition(" = ")[2]
    return figure.replace(",", "").replace(MINUS, "-")
