"""Files of Stata, SPSS and SAS."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from asprinted.data.read.dates import moments
from asprinted.data.read.numerals import ASSUMED_POINT
from asprinted.data.read.table import RawTable, Wanted, column_labels
from asprinted.study.datasets import DataSet

FUNCTIONS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
}
DAY = 86_400
# For each reader: the display formats that mark a date, the seconds in its unit, and its day zero.
CALENDARS: dict[str, list[tuple[str, float, str]]] = {
    "read_dta": [(r"%-?t?d.*", DAY, "1960-01-01"), (r"%-?t[cC].*", 0.001, "1960-01-01")],
    "read_sav": [(r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*", 1, "1582-10-14")],
    "read_sas7bdat": [
        (
            r"(DATETIME|DATEAMPM|MDYAMPM|NLDATM|DT[A-Z]|[BE]8601D[NTXZ]|IS8601D[NTZ]).*",
            1,
            "1960-01-01",
        ),
        (
            r"(DATE|DDMMYY|MMDDYY|MMYY|YY[MQW]|MONYY|MONNAME|WEEKDAT|WORDDAT|DOWNAME|JULIAN|NLDATE"
            r"|([BE]|IS)8601DA).*",
            DAY,
            "1960-01-01",
        ),
    ],
}
# Stata's %tC counts the leap second that came before each of these days.
AFTER_LEAP_SECONDS = [
    *(
        f"{year}-01-01"
        for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)
    ),
    *(
        f"{year}-07-01"
        for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)
    ),
]


def read_statistical(path: Path, keys: DataSet, wanted: Wanted) -> RawTable:
    """Read the wanted columns of a Stata, SPSS or SAS file, with its labels and dates.

    A time of day or a duration stays the number that the file holds, in seconds.
    """
    import pyreadstat

    function = FUNCTIONS[Path(str(keys.file)).suffix.lower()]
    read = getattr(pyreadstat, function)
    # Latin-1 hands over the bytes as they are, so that any encoding of Python's can be applied.
    options = {"encoding": "ISO-8859-1" if keys.encoding else None}

    def decoded(text: Any) -> Any:
        if keys.encoding and isinstance(text, str):
            return text.encode("latin-1").decode(keys.encoding, "replace")
        return text

    _, about = read(path, metadataonly=True, **options)
    names = {stored: decoded(stored) for stored in about.column_names}
    used = [stored for stored, name in names.items() if wanted(name)]
    frame, _ = read(
        path, usecols=used or about.column_names[:1], disable_datetime_conversion=True, **options
    )
    labels, columns = dict[str, str](), {}
    for stored, name in names.items():
        codes: Mapping[Any, str] = about.variable_value_labels.get(stored, {})
        label = decoded(about.column_names_to_labels.get(stored))
        labels |= column_labels(name, label, {decoded(c): decoded(t) for c, t in codes.items()})
    for stored in used:
        column, kind = frame[stored], about.readstat_variable_types[stored]
        if kind == "string":
            column = column.map(decoded) if keys.encoding else column
            cells = pa.array(column, pa.large_string(), from_pandas=True)
        else:
            shown = about.original_variable_types[stored] or ""
            cells = _numbers_or_dates(column, kind, shown, function)
        columns[names[stored]] = pa.chunked_array(
            cells if isinstance(cells, pa.ChunkedArray) else [cells]
        )
    return RawTable(list(names.values()), len(frame), columns, labels, mark=ASSUMED_POINT)


def _numbers_or_dates(column: pd.Series, kind: str, shown: str, function: str) -> pa.Array:
    numbers = column.to_numpy(float, na_value=np.nan)
    for pattern, unit, zero in CALENDARS[function]:
        if re.fullmatch(pattern, shown):
            seconds = (np.floor(numbers) if unit == DAY else numbers) * unit
            if re.match("%-?tC", shown):
                leaps = np.sort(np.array(AFTER_LEAP_SECONDS, "datetime64[s]")) - np.datetime64(zero)
                starts = leaps.astype(float) + np.arange(len(leaps))
                seconds -= np.searchsorted(starts, seconds, side="right")
            return moments(seconds, zero)
    return pa.array(numbers.astype(np.float32) if kind == "float" else numbers)
