"""A table in a word processor's document or a web page: RTF, .docx or HTML."""

import io
import re
from collections.abc import Iterator
from typing import Any

from asprinted.verdicts.read.files.rows import PastedRow, spanned


def rtf_rows(text: str) -> list[PastedRow]:
    """Cut RTF into rows, numbered as the document shows its paragraphs and rows."""
    from striprtf.striprtf import rtf_to_text

    # striprtf parts cells with a bar, which a heading such as P>|t| holds too.
    text = re.sub(r"\\cell\b", r"\\tab ", re.sub(r"\\(line|tab)\b", " ", text))
    lines = rtf_to_text(re.sub(r"\\super\b ?", "^", text), errors="replace").split("\n")
    return [PastedRow(number, list(line.split("\t"))) for number, line in enumerate(lines, 1)]


def docx_rows(content: bytes) -> list[PastedRow]:
    """Cut a Word document into rows, numbered as it shows its paragraphs and rows."""
    import docx
    from docx.table import Table

    rows: list[PastedRow] = []
    tables = 0
    for block in docx.Document(io.BytesIO(content)).iter_inner_content():
        if not isinstance(block, Table):
            rows.append(PastedRow(len(rows) + 1, [block.text], table=tables))
            continue
        tables += 1
        for row in block.rows:
            # python-docx gives a merged cell once for each column that it spans.
            cells, rest = [("", 1)] * row.grid_cols_before, row.cells
            while rest:
                # It gives one that is merged down in each of its rows too.
                is_own = rest[0]._tc.getparent() is row._tr
                cells.append((_docx_text(rest[0]) if is_own else "", rest[0].grid_span))
                rest = rest[rest[0].grid_span :]
            rows.append(PastedRow(len(rows) + 1, spanned(cells), table=tables))
    return rows


def _docx_text(cell: Any) -> str:
    """A raised digit or letter must not run into the figure or the label before it."""
    for run in (run for paragraph in cell.paragraphs for run in paragraph.runs):
        run.text = f"^{run.text}" if run.font.superscript else run.text
    return str(cell.text)


def _html_cells(row: Any, held: dict[int, int]) -> tuple[list[str | None], dict[int, int]]:
    """Give a row's cells, and what is `held` after it: for how many more rows each column is taken
    by a cell above.
    """
    cells: list[str | None] = []
    still_held = {column: rows - 1 for column, rows in held.items() if rows > 1}
    for cell in row.iterchildren("td", "th"):
        while len(cells) in held:
            cells.append("")
        own = spanned([(cell.text_content(), int(cell.get("colspan") or 1))])
        if (rows := int(cell.get("rowspan") or 1)) > 1:
            still_held |= dict.fromkeys(range(len(cells), len(cells) + len(own)), rows - 1)
        cells += own
    return cells, still_held


def html_rows(text: str) -> Iterator[PastedRow]:
    """Yield the rows of a web page's tables, and its captions and paragraphs."""
    from lxml import html

    text = re.sub(r"(?i)<br\s*/?>", " ", text).replace("<sup>", "<sup>^")
    page, tables = html.fromstring(text.encode(), parser=html.HTMLParser(encoding="utf-8")), 0
    held: dict[int, int] = {}
    for element in page.iter("table", "caption", "tr", "p"):
        if element.tag == "table":
            tables, held = tables + 1, {}
        elif element.tag == "tr":
            cells, held = _html_cells(element, held)
            yield PastedRow(element.sourceline, cells or [""], table=tables)
        elif next(element.iterancestors("tr"), None) is None:
            yield PastedRow(element.sourceline, [element.text_content()], table=tables)
