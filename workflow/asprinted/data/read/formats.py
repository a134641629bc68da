"""Files of Stata, SPSS, SAS, R, Arrow and spreadsheets. A library is imported when it is used."""

import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from asprinted.arrays import Array
from asprinted.data.read.numerals import ASSUMED_POINT, mark_shown
from asprinted.data.read.table import (
    SAMPLE_ROWS,
    Row,
    Table,
    Wanted,
    check_last_row,
    column_names,
    find_header,
    gathered,
)
from asprinted.errors import UserError, listing, unknown
from asprinted.formula.tree import level_name
from asprinted.study.datasets import DataSet

READSTAT = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
}


def _labels(name: str, label: str | None, values: Mapping[Any, str]) -> dict[str, str]:
    """Under the names of the column and of its levels. Labels that are alike show their codes."""
    found, uses = {name: label} if label else {}, Counter(values.values())
    for code, text in values.items():
        if text and not pd.isna(code):
            level = level_name(code)
            found[f"{name}[{level}]"] = text if uses[text] == 1 else f"{text} ({level})"
    return found


def _arrow(column: Any) -> pa.ChunkedArray:
    array = pa.array(column, from_pandas=True)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def read_statistical(path: Path, keys: DataSet, wanted: Wanted) -> Table:
    import pyreadstat

    read = getattr(pyreadstat, READSTAT[Path(str(keys.file)).suffix.lower()])
    _, about = read(path, metadataonly=True, encoding=keys.encoding)
    names = about.column_names
    used = [name for name in names if wanted(name)]
    frame, _ = read(path, usecols=used or names[:1], encoding=keys.encoding)
    labels, columns = dict[str, str](), {name: _arrow(frame[name]) for name in used}
    for name in names:
        values = about.variable_value_labels.get(name, {})
        labels |= _labels(name, about.column_names_to_labels.get(name), values)
        if name in columns and about.readstat_variable_types[name] == "float":
            columns[name] = columns[name].cast(pa.float32())
    return Table(names, len(frame), columns, labels, mark=ASSUMED_POINT)


def read_parquet(path: Path, keys: DataSet, wanted: Wanted) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        names, rows = file.schema_arrow.names, file.metadata.num_rows
        table = file.read([name for name in names if wanted(name)])
    columns = dict(zip(table.column_names, table.columns, strict=True))
    return Table(names, rows, columns, mark=ASSUMED_POINT)


def _r_times(seconds: Array, attributes: Mapping[str, Any]) -> pd.Series:
    zone = str(next(iter(attributes.get("tzone", ())), "")) or "UTC"
    times = pd.to_datetime(np.ma.filled(seconds.astype(float), np.nan), unit="s", utc=True)
    return pd.Series(times.tz_convert(zone).tz_localize(None))


def _r_long_integers(bits: Array, attributes: Mapping[str, Any]) -> Any:
    whole = np.array(bits, np.float64).view(np.int64)
    return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)


def read_rds(path: Path, keys: DataSet, wanted: Wanted) -> Table:
    import rdata

    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": lambda columns, attributes: dict(columns),
        "Date": lambda days, attributes: _r_times(np.floor(days) * 86400.0, {}),
        "POSIXct": _r_times,
        "integer64": _r_long_integers,
    }
    parsed = rdata.parser.parse_file(path, extension=".rds")
    with warnings.catch_warnings():
        # It warns of each class, such as a tibble's, that it reads as the plainer one beneath.
        warnings.simplefilter("ignore")
        convert = rdata.conversion.SimpleConverter(
            classes, default_encoding=keys.encoding or "utf-8"
        )
        found = convert.convert(parsed)
        if not isinstance(found, dict) or len({np.shape(c)[:1] for c in found.values()}) != 1:
            raise UserError("this is not a data frame", "Save one with saveRDS(as.data.frame(x)).")
        labels: dict[str, str] = {}
        for name, column in zip(found, parsed.object.value, strict=False):
            about = convert.convert(column.attributes) if column.attributes else {}
            label, codes = next(iter(about.get("label", ())), ""), about.get("labels")
            values = {} if codes is None else codes.to_series().to_dict()
            labels |= _labels(str(name), str(label), {c: str(text) for text, c in values.items()})
    columns = {
        str(name): _arrow(
            pd.Series(column.tolist())
            if isinstance(column, np.ndarray) and column.dtype.kind in "OU"
            else column
        )
        for name, column in found.items()
        if wanted(name) and np.ndim(column) == 1
    }
    rows = len(next(iter(found.values())))
    return Table(list(map(str, found)), rows, columns, labels, mark=ASSUMED_POINT)


def read_sheet(path: Path, keys: DataSet, wanted: Wanted) -> Table:
    from python_calamine import CalamineWorkbook

    def as_typed(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", keys.decimal or ".")
        return str(cell)

    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        if keys.sheet and keys.sheet not in names:
            raise unknown("sheet", str(keys.sheet), names)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=True)
            for name in ([keys.sheet] if keys.sheet else names)
        ]
    filled = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    if len(filled) > 1:
        advice = f"Set `sheet` beside `file`, to one of {listing(sheet.name for sheet in filled)}."
        raise UserError(f"the workbook has {len(filled)} sheets", advice)
    cells, (top, left) = filled[0].to_python(), filled[0].start or (0, 0)
    # A cell merged downwards is seen in each of its rows, and stored in the first alone.
    for (first, column), (last, _) in filled[0].merged_cell_ranges or ():
        if first >= top and 0 <= column - left < filled[0].width:
            for row in cells[first - top + 1 : last - top + 1]:
                row[column - left] = cells[first - top][column - left]
    numbered = (Row(line, list(map(as_typed, row))) for line, row in enumerate(cells, top + 1))
    rows = [row for row in numbered if row.line > (keys.skip or 0) and "".join(row.cells).strip()]
    start = find_header(rows[:SAMPLE_ROWS], keys.skip) + 1
    if keys.footer is None:
        check_last_row(rows[-1], rows[start:])
    texts = (cell for row in cells[:SAMPLE_ROWS] for cell in row if isinstance(cell, str))
    # Cells that are numbers were written out with a point, whatever cells of text may use.
    mark = "." if mark_shown(texts) == "." else ASSUMED_POINT
    return gathered(rows[start:], column_names(rows[start - 1]), wanted, keys.footer, mark)
