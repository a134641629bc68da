"""A time column read as a count of periods, however its periods are written."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from asprinted.arrays import Array
from asprinted.columns.values import Values, are_codes, are_dates, as_numbers, take
from asprinted.errors import UserError, quoted
from asprinted.formula.tree import level_name

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
IN_A_YEAR = {"half-year": 2, "quarter": 4, "month": 12, "week": 52}
LETTERS = {"h": "half-year", "s": "half-year", "q": "quarter", "m": "month", "w": "week"}
_YEAR = r"(?P<year>(?:1[5-9]|2[01])[0-9]{2})"
_PART = rf"(?:(?P<letter>[hsqmw])?(?P<part>[0-9]{{1,2}})|(?P<name>{'|'.join(MONTHS)})[a-z]*\.?)"
YEAR_FIRST, YEAR_LAST = f"^{_YEAR}[-/:._ ]*{_PART}$", f"^{_PART}[-/:._, ]+{_YEAR}$"
# By the number of digits: 2019365 and 20191231.
DAY_CODES = {7: "%Y%j", 8: "%Y%m%d"}


class Periods(NamedTuple):
    """Each row's time is a whole number of `unit`s, or NaN. A plain count has no `unit`."""

    counts: Array
    unit: str


def count_periods(time: Values, name: str) -> Periods:
    """Read dates, codes such as 201912 or 2019Q4, or plain whole numbers as counts of periods.

    A code that could stand for more than one kind of period is refused.
    """
    if isinstance(time, pd.Categorical) and not are_codes(time.categories):
        used = time.remove_unused_categories()
        found = _of_text(used.categories.astype("str"), name)
        if found is not None:
            return Periods(take(np.asarray(found.counts, float), used.codes), found.unit)
        if time.ordered:
            return Periods(np.where(time.codes < 0, np.nan, time.codes), "")
        raise UserError(
            f"the time column '{name}' holds text that is not a date",
            "Use whole numbers, dates such as 2020-03-31, or periods such as 2020q1 or 2020m3.",
            about=name,
            cells=f"It holds {quoted(used.categories[-1])}.",
        )
    numbers = as_numbers(time, name)
    places, distinct = pd.factorize(numbers)
    if (broken := distinct[distinct % 1 > 0]).size:
        raise UserError(
            f"the time column '{name}' holds a value that is not a whole number",
            "Derive a count of periods, such as 4 * year + quarter.",
            about=name,
            cells=f"It holds {level_name(broken[0])}.",
        )
    found = _of_digits(distinct, name) if len(distinct) else None
    if found is None:
        return Periods(numbers, "")
    return Periods(take(np.asarray(found.counts, float), places), found.unit)


def time_order(time: Values, name: str) -> Array:
    """Give numbers that sort the rows in time, and NaN where the time is missing."""
    if isinstance(time, pd.Categorical) and are_dates(time.categories):
        # As text they sort by the time of day too.
        return take(np.argsort(time.categories.argsort()).astype(float), time.codes)
    if isinstance(time, pd.Categorical) and not are_codes(time.categories):
        return count_periods(time, name).counts
    numbers = as_numbers(time, name)
    # Numbers sort as they stand, except where 20199 is followed by 201910.
    has_both_widths = (
        (numbers < 1e5).any() and (numbers >= 1e5).any() and not (numbers % 1 > 0).any()
    )
    return count_periods(numbers, name).counts if has_both_widths else numbers


def _days(dates: pd.DatetimeIndex) -> Periods | None:
    if dates.hasnans:
        return None
    return Periods(np.asarray(dates, "datetime64[D]").astype(np.int64), "day")


def _of_text(levels: pd.Index, name: str) -> Periods | None:
    if are_dates(levels) or not len(levels):
        return _days(pd.to_datetime(levels.str.slice(0, 10), format="%Y-%m-%d", errors="coerce"))
    lowered = levels.str.strip().str.lower()
    parts = lowered.str.extract(YEAR_FIRST).fillna(lowered.str.extract(YEAR_LAST))
    if parts.year.hasnans or parts.letter.nunique(dropna=False) > 1:
        return None
    named = parts["name"].map({month: number for number, month in enumerate(MONTHS, 1)})
    year, part = parts.year.to_numpy(int), named.fillna(parts.part.astype(float)).to_numpy(int)
    unit = "month" if named.notna().any() else LETTERS.get(parts.letter[0])
    if unit is None and len(levels) > 1 and (part == (year + 1) % 100).all():
        return Periods(year, "year")  # School and fiscal years, such as 2019-20.
    if unit == "week" and part.max() == 53:
        weeks = [f"{y} {week} 1" for y, week in zip(year, part, strict=True)]
        return _days(pd.to_datetime(weeks, format="%G %V %u", errors="coerce"))
    is_padded = bool((parts.part.str.len() == 2).any())
    return _within_years(year, part, unit or _unit_of(year, part, is_padded, name), name)


def _of_digits(values: Array, name: str) -> Periods | None:
    """None for a plain count. Within a single year, a code is as good as one."""
    if values.min() >= 10**4 and values.max() < 10**8:
        digits = np.floor(np.log10(values)).astype(int) + 1
        year, part = np.divmod(values.astype(np.int64), 10 ** (digits - 4))
        if year.min() >= 1500 and year.max() < 2200 and part.min() > 0:
            if digits.min() == digits.max() > 6:
                text = values.astype(np.int64).astype(str)
                return _days(pd.to_datetime(text, format=DAY_CODES[digits[0]], errors="coerce"))
            fits = part.max() <= {5: 4, 6: 53}.get(digits.max(), 0)
            if fits and (np.ptp(year) or np.ptp(digits)):
                return _within_years(year, part, _unit_of(year, part, digits.max() > 5, name), name)
    for base, unit in ((100, "month"), (10, "quarter")):
        part, last = values % base, IN_A_YEAR[unit]
        turns = np.isin(values[part == last] + base - last + 1, values).any()
        if turns and values.min() > base and set(part) == set(range(1, last + 1)):
            raise _in_doubt(name, f"seems to hold a short year followed by a {unit}", base)
    return None


def _unit_of(year: Array, part: Array, is_padded: bool, name: str) -> str:
    """What the digits after the year count, where no letter says so."""
    if part.max() > 12:
        if np.ptp(year) and part.max() != 52:
            raise _in_doubt(name, "seems to hold a year followed by a week, or a stray value", 100)
        return "week"
    if part.max() > 4 or not np.ptp(year) or not np.ptp(part):
        return "month"
    if is_padded or part.max() < 4:
        kinds = "quarters or the first months" if is_padded else "quarters or longer terms"
        raise _in_doubt(name, f"may count {kinds} of each year", 100 if is_padded else 10)
    return "quarter"


def _within_years(year: Array, part: Array, unit: str, name: str) -> Periods:
    if part.min() < 1 or part.max() > IN_A_YEAR[unit]:
        cause = f"the time column '{name}' holds a {unit} that no year has"
        raise UserError(cause, "Mend the value.", about=name)
    return Periods(year * IN_A_YEAR[unit] + part - 1, unit)


def _in_doubt(name: str, problem: str, base: int) -> UserError:
    advice = (
        f"Derive a count of periods: for quarters, 4 * floor({name} / {base}) + {name} % {base}."
        f" If no period is absent, group({name}) numbers them."
    )
    return UserError(f"the time column '{name}' {problem}", advice, about=name)
