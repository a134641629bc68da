"""Dates in any common spelling, as ISO text."""

import numpy as np
import pandas as pd
import pyarrow as pa

from asprinted.arrays import Array
from asprinted.columns.periods import MONTHS

_NAME = "(?:" + "|".join(MONTHS) + r")[a-z]{0,6}\.?"
_DAY = r"(?:st|nd|rd|th|\.)?"
_TIME = r"(?:[t ,]+(?P<time>[0-9]{1,2}:[0-9]{2}.*))?$"
_NUMERIC = r"^(?P<a>[0-9]{1,4})[-/.](?P<b>[0-9]{1,2})[-/.](?P<c>[0-9]{4}|[0-9]{1,2})"
_DAY_NAME = rf"^(?P<a>[0-9]{{1,2}}){_DAY}[- ]?(?P<b>{_NAME})[-, ]*(?P<c>[0-9]{{4}}|[0-9]{{2}})"
_NAME_DAY = rf"^(?P<b>{_NAME}) ?(?P<a>[0-9]{{1,2}}){_DAY},? (?P<c>[0-9]{{4}})"
_LIKELY = rf"[0-9]{{1,4}}[-/.][0-9]{{1,2}}[-/.][0-9]|[0-9]{{1,2}}{_DAY}[- ]?{_NAME}|{_NAME} ?[0-9]"
# As in POSIX, 69 is 1969 and 68 is 2068.
CENTURY_TURN = 69


def moments(seconds: Array, zero: str) -> pa.Array:
    """Turn seconds since the day `zero` into times, or into dates if all are at midnight."""
    start = np.datetime64(zero, "ms").astype(np.int64)
    milliseconds = np.round(seconds * 1000) + start
    ends = np.array(["0001", "10000"], "datetime64[ms]").astype(np.int64)
    known = (milliseconds >= ends[0]) & (milliseconds < ends[1])
    stamps = np.where(known, milliseconds, 0).astype(np.int64)
    times = pa.array(stamps, pa.timestamp("ms"), mask=~known)
    return times if (stamps % 86_400_000).any() else times.cast(pa.date32())


def readings(cells: pd.Series, order: str | None) -> tuple[list[pd.Series], bool]:
    """Read the cells as ISO dates under each order of day and month, missing where that fails.

    With the readings comes whether any year has only two digits.
    """
    lowered = cells.str.lower()
    likely = lowered[lowered.str.match(f"(?:{_LIKELY})")]
    if likely.empty:
        return [], False
    parts = likely.str.extract(_NUMERIC + _TIME)
    for form in (_DAY_NAME, _NAME_DAY):
        parts = parts.fillna(likely[parts.a.isna()].str.extract(form + _TIME))
    parts = parts.dropna(subset="a")
    named = parts.b.str.slice(0, 3).map({name: number for number, name in enumerate(MONTHS, 1)})
    a, c = parts.a.astype(int), parts.c.astype(int)
    b = named.fillna(pd.to_numeric(parts.b, errors="coerce"))
    year_first = (parts.a.str.len() == 4) | ((order == "ymd") & (parts.c.str.len() < 4))
    year, day = a.where(year_first, c), c.where(year_first, a)
    short = parts.a.where(year_first, parts.c).str.len() == 2
    year += short * np.where(year < CENTURY_TURN, 2000, 1900)
    found = []
    for month_first in [order == "mdy"] if order else [False, True]:
        swap = month_first & ~year_first & named.isna()
        fields = {"year": year, "month": b.where(~swap, day), "day": day.where(~swap, b)}
        dates = pd.to_datetime(pd.DataFrame(fields), errors="coerce").where(year >= 1000)
        found.append((dates.dt.strftime("%Y-%m-%d") + _clock(parts.time)).reindex(cells.index))
    return found, bool(short.any())


def _clock(times: pd.Series) -> pd.Series:
    """The time of day as written, on 24 hours; nothing if every time is midnight."""
    parts = times.fillna("0:00").str.extract(r"(\d+)(:\d\d)(:\d\d(?:\.\d+)?)? ?([ap]m)?(.*)")
    hour = parts[0].astype(int)
    hour = hour.where(parts[3].isna(), hour % 12 + 12 * (parts[3] == "pm"))
    seconds = parts[2].fillna(":00").str.replace(r"\.0+$", "", regex=True)
    clock = " " + hour.astype(str).str.zfill(2) + parts[1] + seconds
    return clock.str.slice(0, 0) if (clock == " 00:00:00").all() else clock + parts[4].str.upper()
