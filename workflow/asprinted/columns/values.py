"""The two kinds of column, and rows grouped by them.

Numbers are float64 with NaN for missing. Text is a pandas Categorical with sorted levels.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from asprinted.arrays import Array
from asprinted.errors import UserError, listing, quoted
from asprinted.formula.tree import level_name

Values: TypeAlias = Array | pd.Categorical


def is_text(values: Values) -> bool:
    return isinstance(values, pd.Categorical)


def values_of(series: pd.Series) -> Values:
    return series.array if isinstance(series.dtype, pd.CategoricalDtype) else series.to_numpy()


def is_missing(values: Values) -> Array:
    return np.asarray(values.codes < 0 if isinstance(values, pd.Categorical) else np.isnan(values))


def are_codes(levels: pd.Index) -> bool:
    """Whether text is all digits, as 01001 is."""
    return bool(len(levels) and levels.astype("str").str.fullmatch("-?[0-9]{1,300}").all())


def as_numbers(values: Values, name: object) -> Array:
    """Codes such as 01001 count as the numbers that they spell."""
    if not isinstance(values, pd.Categorical):
        return values
    if are_codes(values.categories):
        return take(np.asarray(values.categories, float), values.codes)
    raise UserError(
        f"{name} is text, where numbers are needed",
        'Compare it, as in x == "a", or use another column.',
        about=str(name),
        cells=f"It holds {listing(map(quoted, values.categories[:3]))}.",
    )


def recoded(places: Array, words: Iterable[str | None]) -> Values:
    """Text from each row's place among `words`, which may repeat, be missing or be unsorted."""
    codes, levels = pd.factorize(pd.Series(words, dtype="str"), sort=True)
    return pd.Categorical.from_codes(np.append(codes, -1).astype(np.int32)[places], levels)


def finite(values: Array) -> Array:
    """`log(0)` and `1/0` are missing."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def take(values: Values, rows: Array) -> Values:
    """The values at `rows`, where -1 gives missing."""
    return pd.api.extensions.take(values, rows, allow_fill=True)


def aligned(columns: Sequence[Values]) -> tuple[list[Array], pd.Index | None]:
    """Columns of one kind as comparable numbers, and the levels that they stand for if text."""
    texts = [column for column in columns if isinstance(column, pd.Categorical)]
    if not texts:
        return list(columns), None
    if any(not is_text(column) and not is_missing(column).all() for column in columns):
        if all(_spell_numbers(text.categories) for text in texts):
            return [as_numbers(column, "") for column in columns], None
        raise UserError("text and numbers are mixed", "Quote text, and leave numbers unquoted.")
    levels = pd.Index(sorted({level for text in texts for level in text.categories}))
    places = [
        np.append(levels.get_indexer(column.categories), np.nan)[column.codes]
        if isinstance(column, pd.Categorical)
        else column
        for column in columns
    ]
    return places, levels


def _spell_numbers(levels: pd.Index) -> bool:
    """Whether each code stands for a number of its own, exactly."""
    if not are_codes(levels):
        return False
    numbers = np.asarray(levels, float)
    return bool(abs(numbers).max() < 2**53 and len(np.unique(numbers)) == len(levels))


def restored(places: Array, levels: pd.Index | None) -> Values:
    """The inverse of `aligned`."""
    if levels is None:
        return places
    return pd.Categorical.from_codes(np.nan_to_num(places, nan=-1).astype(np.int64), levels)


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows numbered 0 to `count` - 1 in the sorted order of their keys; -1 where one is missing."""

    codes: Array
    count: int

    @cached_property
    def sizes(self) -> Array:
        if self.count == 1:
            return np.array([np.count_nonzero(self.codes == 0)])
        return np.bincount(self.codes + 1, minlength=self.count + 1)[1:]

    @cached_property
    def first(self) -> Array:
        """The first row of each group."""
        rows = np.empty(self.count + 1, np.intp)
        rows[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return rows[:-1]

    @cached_property
    def order(self) -> Array:
        """The rows sorted by group."""
        # NumPy sorts 16-bit integers in linear time.
        return np.argsort(self.codes.astype(np.min_scalar_type(-self.count - 1)), kind="stable")

    def sum(self, values: Array) -> Array:
        """(n, ...) to (count, ...). No key may be missing."""
        if self.count == 1:
            return np.asarray(values.sum(axis=0, keepdims=True), float)
        if values.ndim == 1:
            return np.bincount(self.codes, values, self.count)
        return np.stack([self.sum(column) for column in values.T], axis=1)

    def nested_in(self, outer: "Groups") -> bool:
        return bool((outer.codes[self.first][self.codes] == outer.codes).all())

    def names(self, *keys: Values) -> list[str]:
        """Each group as text, given the columns that made it."""
        heads = zip(*(np.asarray(key[self.first]) for key in keys), strict=True)
        return [", ".join(map(level_name, head)) for head in heads]


def group_by(*keys: Values) -> Groups:
    groups = _numbered(keys[0])
    for key in keys[1:]:
        inner = _numbered(key)
        both = groups.codes * float(inner.count) + inner.codes
        groups = _numbered(np.where((groups.codes < 0) | (inner.codes < 0), np.nan, both))
    return groups


def _numbered(key: Values) -> Groups:
    if isinstance(key, pd.Categorical):
        key = np.where(key.codes < 0, np.nan, key.codes)
    if len(key) and np.ptp(key) < 4 * len(key):
        # Small whole numbers, the usual ids, need no hash table.
        offsets = key - key.min()
        whole = offsets.astype(np.intp)
        if (whole == offsets).all():
            places = np.cumsum(np.bincount(whole) > 0) - 1
            return Groups(places[whole], int(places[-1]) + 1)
    codes, levels = pd.factorize(key, sort=True)
    return Groups(codes, len(levels))
