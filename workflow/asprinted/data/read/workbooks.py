"""Workbooks of Excel and LibreOffice, whose cells are read as they were typed."""

import io
import zipfile
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from asprinted.data.read.numerals import ASSUMED_POINT, STORED_POINT, mark_shown
from asprinted.data.read.sheet_xml import closed_up, ods_extras
from asprinted.data.read.table import (
    SAMPLE_ROWS,
    FileRow,
    RawTable,
    Wanted,
    column_names,
    find_header,
    gathered,
)
from asprinted.data.read.unpack import check_unpacked_size
from asprinted.errors import UserError, check_known, listing
from asprinted.study.datasets import DataSet

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(path: Path, keys: DataSet, wanted: Wanted) -> RawTable:
    """Read the table on a workbook's `sheet`, or on the only one that is not empty."""
    from python_calamine import CalamineWorkbook

    content, lines, is_ods = path.read_bytes(), dict[str, list[int]](), False
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
            is_ods = "content.xml" in archive.namelist()
        content, lines = closed_up(content)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        names = [keys.sheet] if keys.sheet else book.sheet_names
        check_known("sheet", names, book.sheet_names)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names]
    sheet, *others = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    if others:
        advice = (
            f"Set `sheet` beside `file`, to one of {listing(s.name for s in [sheet, *others])}."
        )
        raise UserError(f"the workbook has {1 + len(others)} sheets", advice)
    merges, errors = ods_extras(content, sheet.name) if is_ods else (sheet.merged_cell_ranges, {})
    cells: list[list[Any]] = sheet.to_python(preserve_errors=True)
    top, left = sheet.start or (0, 0)
    inside = range(top, top + sheet.height), range(left, left + sheet.width)
    for (row, column), error in errors.items():
        if row in inside[0] and column in inside[1]:
            cells[row - top][column - left] = error
    # A cell merged downwards is seen in each of its rows, and stored in the first alone.
    for (first, column), (last, _) in merges:
        if first in inside[0] and column in inside[1]:
            for below in cells[first - top + 1 : last - top + 1]:
                below[column - left] = cells[first - top][column - left]
    numbers = lines.get(sheet.name, range(1, top + len(cells) + 1))[top:]
    return _table(cells, numbers, keys, wanted)


def _table(cells: list[list[Any]], lines: Sequence[int], keys: DataSet, wanted: Wanted) -> RawTable:
    rows = [
        FileRow(line, [cell if isinstance(cell, str) else _as_typed(cell) for cell in row])
        for line, row in zip(lines, cells, strict=False)
        if line > (keys.skip or 0) and row.count("") < len(row)
    ]
    rows = [row for row in rows if "".join(row.cells).strip()]
    start = find_header(rows[:SAMPLE_ROWS], keys.skip) + 1
    header = rows[start - 1]
    names = column_names(FileRow(header.line, [c.replace(STORED_POINT, ".") for c in header.cells]))
    width = max(place for place, name in enumerate(names) if name) + 1
    # A remark beside the table makes no row of it, though `footer` counts it.
    body = rows[start : max(start, len(rows) - (keys.footer or 0))]
    if width < len(names):
        body = [row for row in body if "".join(row.cells[:width]).strip()]
    mark = mark_shown(cell for row in body[:SAMPLE_ROWS] for cell in row.cells) or ASSUMED_POINT
    return gathered(body, names, wanted, keys.footer, mark=mark, has_stored_points=True)


def _as_typed(cell: Any) -> str:
    """A stored number gets a point of its own, which no decimal mark of typed text can alter."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", STORED_POINT)
    if isinstance(cell, timedelta):
        return _as_typed(cell.total_seconds())
    return str(cell.value if hasattr(cell, "value") else cell)
