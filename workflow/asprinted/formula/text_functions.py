"""Functions of text and of dates. Each works on the distinct values, never row by row."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from asprinted.arrays import Array
from asprinted.columns.values import Values, as_numbers, has_own_order, recoded, take
from asprinted.errors import UserError, quoted
from asprinted.formula.tree import level_name


def _levels(values: Values) -> pd.Index:
    if not isinstance(values, pd.Categorical):
        raise UserError("there are numbers where text is needed", "List the column under `text`.")
    return values.categories.astype("str")


def _each_level(values: Values, change: Callable[[pd.Index], pd.Index]) -> Values:
    changed = change(_levels(values))
    text = pd.Categorical(values)
    return recoded(text.codes, changed.where(changed != ""), has_own_order(text), text.ordered)


def _per_row(values: Values, numbers: Array) -> Array:
    return take(np.asarray(numbers, float), pd.Categorical(values).codes)


def substr(text: Values, start: float | str, length: float | str) -> Values:
    """Take part of each text, counting from 1, or from the end if `start` is negative."""
    if isinstance(start, str) or isinstance(length, str) or start % 1 or length % 1 or not start:
        raise UserError("the start and the length are whole numbers", "The first character is 1.")
    first = int(np.clip(start - (start > 0), -(2**30), 2**30))
    count = int(np.clip(length, 0, 2**30))
    return _each_level(text, lambda levels: levels.str.slice(first).str.slice(0, count))


def contains(text: Values, part: float | str) -> Values:
    """Mark with 1 the rows whose text holds `part`, which is plain text and not a pattern."""
    return _per_row(text, _levels(text).str.contains(level_name(part), regex=False))


def cut(values: Values, *breaks: float | str) -> Values:
    """Put numbers in intervals closed on the left, as Stata does, named so as to sort in order."""
    edges = np.array([np.nan if isinstance(edge, str) else edge for edge in breaks])
    if not (np.diff(edges) > 0).all():
        raise UserError("the breaks must be numbers that rise", "Write cut(age, 0, 18, 65, 120).")
    width, marks = len(str(len(edges) - 1)), list(map(level_name, breaks))
    names = [f"{i:0{width}}. {marks[i - 1]} to under {marks[i]}" for i in range(1, len(marks))]
    places = np.searchsorted(edges, as_numbers(values, "the column"), side="right") - 1
    return recoded(np.where(places < len(names), places, -1), names)


def _of_date(part: Callable[[pd.DatetimeIndex], Array]) -> Callable[[Values], Values]:
    def apply(values: Values) -> Values:
        if not isinstance(values, pd.Categorical):
            advice = "Dates are text such as 2020-03-31. Save the column as dates."
            raise UserError("there are numbers where dates are needed", advice)
        values = values.remove_unused_categories()
        levels = _levels(values)
        days = levels.str.extract(r"^(\d{4}-\d\d(?:-\d\d)?)(?:$|[ T])", expand=False)
        dates = pd.to_datetime(days, format="ISO8601", errors="coerce")
        if dates.hasnans:
            cells = f"It holds {quoted(levels[dates.isna()][0])}."
            raise UserError("some text is not a date", "Write dates as 2020-03-31.", cells=cells)
        return _per_row(values, part(dates))

    return apply


# The arguments after the first are literals.
OF_TEXT: dict[str, Callable[..., Values]] = {
    "lower": lambda text: _each_level(text, lambda levels: levels.str.lower()),
    "trim": lambda text: _each_level(text, lambda levels: levels.str.strip()),
    "substr": substr,
    "contains": contains,
    "cut": cut,
    "year": _of_date(lambda dates: dates.year),
    "quarter": _of_date(lambda dates: dates.quarter),
    "month": _of_date(lambda dates: dates.month),
    "days": _of_date(lambda dates: np.asarray(dates, "datetime64[D]").astype(np.int64)),
}
