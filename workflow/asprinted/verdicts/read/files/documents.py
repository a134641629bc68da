"""A table in a word processor's document or a web page: RTF, .docx or HTML."""

import io
import re
from collections.abc import Iterator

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
                cells.append((rest[0].text, rest[0].grid_span))
                rest = rest[rest[0].grid_span :]
            rows.append(PastedRow(len(rows) + 1, spanned(cells), table=tables))
    return rows


def html_rows(text: str) -> Iterator[PastedRow]:
    """Yield the rows of a web page's tables, and its captions and paragraphs."""
    from lxml import html

    text = re.sub(r"(?i)<br\s*/?>", " ", text).replace("<sup>", "<sup>^")
    page, tables = html.fromstring(text.encode(), parser=html.HTMLParser(encoding="utf-8")), 0
    for element in page.iter("table", "caption", "tr", "p"):
        if element.tag == "table":
            tables += 1
        elif element.tag == "tr":
            cells = (
                (cell.text_content(), int(cell.get("colspan", "1")))
                for cell in element.iterchildren("td", "th")
            )
            yield PastedRow(element.sourceline, spanned(cells) or [""], table=tables)
        elif next(element.iterancestors("tr"), None) is None:
            yield PastedRow(element.sourceline, [element.text_content()], table=tables)
