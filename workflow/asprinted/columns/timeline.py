"""Rows placed in time, so that a lag is found by the value of time and never by the row."""

from functools import cached_property

import numpy as np
import pandas as pd

from asprinted.arrays import Array
from asprinted.columns.values import Groups, Values, are_codes, as_numbers
from asprinted.errors import UserError, quoted
from asprinted.formula.tree import level_name


def periods(time: Values, name: str) -> Array:
    """Time as whole numbers. Dates count years, quarters, months, weeks or days, as they fall."""
    if isinstance(time, pd.Categorical) and are_codes(time.categories):
        time = as_numbers(time, name)
    if isinstance(time, pd.Categorical):
        time = time.remove_unused_categories()
        return np.asarray(np.append(_calendar_periods(time.categories, name), np.nan)[time.codes])
    if (broken := np.flatnonzero(time % 1 > 0)).size:
        raise UserError(
            f"the time column '{name}' holds a value that is not a whole number",
            "Derive a count of periods, such as 4 * year + quarter.",
            about=name,
            cells=f"It holds {level_name(time[broken[0]])}.",
        )
    return time


def _calendar_periods(levels: pd.Index, name: str) -> Array:
    dates = pd.to_datetime(levels.astype("str").str.slice(0, 10), format="ISO8601", errors="coerce")
    if dates.hasnans:
        raise UserError(
            f"the time column '{name}' holds text that is not a date",
            "Use whole numbers, or dates such as 2020-03-31.",
            about=name,
            cells=f"It holds {quoted(levels[dates.isna()][0])}.",
        )
    months, days = (np.asarray(dates, f"datetime64[{unit}]").astype(np.int64) for unit in "MD")
    monthly = len(np.unique(months)) == len(months)
    counts, lengths = (months, (12, 3, 1)) if monthly else (days, (7, 1))
    step = next(length for length in lengths if len(np.unique(counts % length)) <= 1)
    return np.asarray(counts // step, float)


class Timeline:
    """At most one row for each unit and period."""

    def __init__(self, time: Values, name: str, units: Groups | None = None) -> None:
        counted = periods(time, name)
        unit = np.zeros(len(counted), np.int64) if units is None else units.codes
        self.placed = np.flatnonzero(~np.isnan(counted) & (unit >= 0))
        self.length = len(counted)
        known = counted[self.placed]
        if len(known) and np.ptp(known) * (unit.max() + 1) >= 2**62:
            cause = f"the time column '{name}' spans too many periods"
            raise UserError(cause, "Derive a count of periods.", about=name)
        self.period = (known - known.min(initial=np.inf)).astype(np.int64)
        self.span = int(self.period.max(initial=0)) + 1
        self.keys = pd.Index(unit[self.placed] * self.span + self.period)
        if not self.keys.is_unique:
            repeated = level_name(time[self.placed[self.keys.duplicated().argmax()]])
            advice = "Name the column that tells the units of the panel apart, or aggregate first."
            raise UserError(
                f"a value of {name} is repeated" + (" within one unit" if units else ""),
                "Lags need one row for each unit and period." if units else advice,
                about=name,
                cells=f"{name} = {repeated} is repeated.",
            )

    @cached_property
    def periods(self) -> int:
        """How many have a row."""
        return len(pd.unique(self.period))

    @cached_property
    def sorted(self) -> tuple[Array, Array]:
        """The rows in order of unit and period, and their keys."""
        order = np.argsort(self.keys.to_numpy(), kind="stable")
        return self.placed[order], self.keys.to_numpy()[order]

    @cached_property
    def previous(self) -> Array:
        return self.earlier(1)

    def earlier(self, lag: int) -> Array:
        """For each row, the row of its unit `lag` periods before it; -1 where there is none."""
        found = np.full(self.length, -1)
        if abs(lag) < self.span:
            match = self.keys.get_indexer(self.keys - lag)
            inside = (match >= 0) & (self.period >= lag) & (self.period - lag < self.span)
            found[self.placed[inside]] = self.placed[match[inside]]
        return found
