"""A file that holds a printed table, opened by its kind and read to its outline."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

from asprinted.data.read.unpack import check_unpacked_size
from asprinted.errors import UserError, unknown
from asprinted.study.project import decode
from asprinted.verdicts.read.files.documents import docx_rows, html_rows, rtf_rows
from asprinted.verdicts.read.files.plain import plain_rows
from asprinted.verdicts.read.files.rows import PastedRow
from asprinted.verdicts.read.files.smcl import smcl_to_text
from asprinted.verdicts.read.files.spreadsheets import calamine_rows, xlsx_rows, xml_rows
from asprinted.verdicts.read.outline import Outline
from asprinted.verdicts.read.signs import with_brackets_restored
from asprinted.verdicts.read.sorting import outline_of
from asprinted.verdicts.read.stata_log import is_stata_log, log_outline

OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_outline(path: Path, file: str, sheet: str | None = None) -> Outline:
    """Read the file at `path`, which messages call `file`, or only its `sheet`.

    A file is known by its content, since outreg2's .xls is XML and its .doc is RTF.
    """
    content = path.read_bytes()
    try:
        if (
            content.startswith((b"PK\x03\x04", OLD_OFFICE))
            or b"office:spreadsheet" in content[:2000]
        ):
            rows = list(_office_rows(path, content))
        else:
            text = decode(content, file).replace("\r\n", "\n").replace("\r", "\n")
            text = smcl_to_text(text) if text.startswith("{smcl}") else text
            if is_stata_log(text):
                return log_outline(text)
            rows = list(_text_rows(text, path.suffix.lower()))
    except UserError:
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        cause = f"this file cannot be read as a table ({' '.join(str(error).split())[:200]})"
        raise UserError(cause, "Save it again, as LaTeX, CSV or .xlsx.", file=file) from None
    sheets = dict.fromkeys(row.table for row in rows if isinstance(row.table, str))
    if sheet is not None and sheet not in sheets:
        raise unknown("sheet", sheet, sheets)
    return with_brackets_restored(outline_of([row for row in rows if sheet in (None, row.table)]))


def _office_rows(path: Path, content: bytes) -> Iterable[PastedRow]:
    if not content.startswith(b"PK"):
        return calamine_rows(content) if content.startswith(OLD_OFFICE) else xml_rows(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        members = archive.namelist()
    if "word/document.xml" in members:
        return docx_rows(content)
    return xlsx_rows(content) if "xl/workbook.xml" in members else calamine_rows(content)


def _text_rows(text: str, ending: str) -> Iterable[PastedRow]:
    if text.lstrip().startswith(r"{\rtf"):
        return rtf_rows(text)
    if "</td>" in text.lower():
        return html_rows(text)
    if "&" in text and (ending == ".tex" or "\\\\" in text or r"\tabularnewline" in text):
        from asprinted.verdicts.read.files.latex import latex_rows

        return latex_rows(text)
    return plain_rows(text, is_delimited=ending in (".csv", ".tsv"))
