"""Summaries of a column within groups, and the functions that are built on them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups, group_by


class Grouped:
    """The values present in each group; every summary has one entry per group.

    With `copies`, weights count repeated rows. Otherwise they are relative: counts ignore them,
    and variances and quantiles take them as averaging one in the group.
    """

    def __init__(
        self, values: Array, groups: Groups, weights: Array | None = None, copies: bool = False
    ) -> None:
        self.present = ~np.isnan(values) & (groups.codes >= 0)
        if weights is not None:
            self.present &= weights > 0
        whole = self.present.all()
        self.values = values if whole else values[self.present]
        self.groups = groups if whole else Groups(groups.codes[self.present], groups.count)
        self.is_plain = weights is None and groups.count == 1 and len(self.values) > 0
        self.weights = np.ones(len(self.values)) if weights is None else weights[self.present]
        self.copies = copies

    @cached_property
    def mass(self) -> Array:
        return self.groups.sum(self.weights)

    def count(self) -> Array:
        return self.mass if self.copies else self.groups.sizes.astype(float)

    def sum(self) -> Array:
        return self.groups.sum(self.values * self.weights)

    def mean(self) -> Array:
        if self.is_plain:
            return np.asarray(self.values.mean(keepdims=True))
        rough = self.sum() / self.mass
        # A second pass restores the digits that a long sum loses.
        rest = self.groups.sum((self.values - rough[self.groups.codes]) * self.weights)
        return np.asarray(rough + rest / self.mass)

    def var(self) -> Array:
        if self.is_plain and len(self.values) > 1:
            return np.asarray(self.values.var(ddof=1, keepdims=True))
        squares = self.groups.sum(
            self.weights * (self.values - self.mean()[self.groups.codes]) ** 2
        )
        return np.asarray(squares / self.mass * self.count() / (self.count() - 1))

    def sd(self) -> Array:
        return np.asarray(np.sqrt(self.var()))

    def min(self) -> Array:
        return self._extreme(np.fmin)

    def max(self) -> Array:
        return self._extreme(np.fmax)

    def _extreme(self, pick: np.ufunc) -> Array:
        if self.is_plain:
            return np.asarray(pick.reduce(self.values, keepdims=True))
        found = np.full(self.groups.count, np.nan)
        pick.at(found, self.groups.codes, self.values)
        return found

    def first(self) -> Array:
        return self._last_written(slice(None, None, -1))

    def last(self) -> Array:
        return self._last_written(slice(None))

    def _last_written(self, order: slice) -> Array:
        found = np.full(self.groups.count, np.nan)
        found[self.groups.codes[order]] = self.values[order]
        return found

    def ndistinct(self) -> Array:
        owners = self.groups.codes[group_by(self.groups.codes, self.values).first]
        return np.bincount(owners, minlength=self.groups.count).astype(float)

    @cached_property
    def _ladder(self) -> tuple[Array, Array]:
        """The values sorted within groups, and the running count of rows up to each."""
        order = np.argsort(self.values)
        order = order[Groups(self.groups.codes[order], self.groups.count).order]
        steps = self.weights * (self.count() / self.mass)[self.groups.codes]
        return self.values[order], np.cumsum(steps[order])

    def nth(self, position: Array) -> Array:
        """Each group's value at a position in its sorted order, counted from 0."""
        if self.is_plain:
            return np.partition(self.values, int(position[0]))[position.astype(np.intp)]
        values, running = self._ladder
        if not len(values):
            return np.full(self.groups.count, np.nan)
        count, sizes = self.count(), self.groups.sizes
        found = np.searchsorted(running, np.cumsum(count) - count + position + 1 - 1e-7)
        return np.where(sizes > 0, values[np.minimum(found, np.cumsum(sizes) - 1)], np.nan)

    def quantile(self, share: float) -> Array:
        """R's type 7."""
        position = share * (self.count() - 1)
        low, high = self.nth(np.floor(position)), self.nth(np.ceil(position))
        return np.asarray(low + (position - np.floor(position)) * (high - low))

    def median(self) -> Array:
        return self.quantile(0.5)

    def tails(self, share: float) -> tuple[Array, Array]:
        """The values next in from the floor(share * n) at each end."""
        cut = np.floor(share * self.count() + 1e-9)
        return self.nth(cut), self.nth(self.count() - 1 - cut)

    def ranks(self) -> Array:
        """One for each row, from 1 within its group, with ties averaged."""
        ties = group_by(self.groups.codes, self.values)
        sizes = ties.sum(self.weights) if self.copies else ties.sizes
        before = (np.cumsum(self.count()) - self.count())[self.groups.codes]
        found = np.full(len(self.present), np.nan)
        found[self.present] = (np.cumsum(sizes) - (sizes - 1) / 2)[ties.codes] - before
        return found


SUMMARY: dict[str, Callable[..., Array]] = {
    "count": Grouped.count,
    "sum": Grouped.sum,
    "mean": Grouped.mean,
    "var": Grouped.var,
    "sd": Grouped.sd,
    "min": Grouped.min,
    "max": Grouped.max,
    "first": Grouped.first,
    "last": Grouped.last,
    "ndistinct": Grouped.ndistinct,
    "median": Grouped.median,
    "quantile": Grouped.quantile,
}
COUNTING = {"count", "ndistinct"}
PICKING = {"min", "max", "first", "last"}
