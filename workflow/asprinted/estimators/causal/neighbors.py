"""Nearest neighbours with all their ties: on the propensity score, and on the controls."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asprinted.arrays import Array, in_parallel
from asprinted.columns.values import group_by

TIE = 1e-12
ROWS_AT_ONCE = 4_096


@dataclass(frozen=True, eq=False)
class Matches:
    """The matches of some `rows`: each has `pool[start:stop]`, the pool being sorted by score."""

    rows: Array
    pool: Array
    start: Array
    stop: Array
    freq_weights: Array

    @classmethod
    def of(
        cls, rows: Array, pool: Array, score: Array, freq_weights: Array, count: int, most: float
    ) -> "Matches":
        """Match each row to its `count` nearest in the pool and their ties, no farther than `most`.
        Rows with no match are left out.
        """
        line, own = score[pool], score[rows]
        listed = np.repeat(line, np.minimum(freq_weights[pool], count).astype(np.intp))
        count = min(count, len(listed))
        place, radius = np.searchsorted(listed, own), np.full(len(own), most)
        for back in range(count + 1):  # The nearest are some run of neighbours in the line.
            first = np.clip(place - back, 0, len(listed) - count)
            reach = np.maximum(own - listed[first], listed[first + count - 1] - own)
            radius = np.minimum(radius, reach)
        start = np.searchsorted(line, own - radius - TIE)
        stop = np.searchsorted(line, own + radius + TIE, "right")
        found = stop > start
        return cls(rows[found], pool, start[found], stop[found], freq_weights)

    def _sums(self, values: Array) -> Array:
        running = np.append(0, np.cumsum(self.freq_weights[self.pool] * values))
        return np.asarray(running[self.stop] - running[self.start])

    @cached_property
    def sizes(self) -> Array:
        """How many observations each row is matched to."""
        return self._sums(np.ones(len(self.pool)))

    def means(self, values: Array) -> Array:
        """Give the mean of `values` over each row's matches."""
        centre = values[self.pool].mean()
        return np.asarray(centre + self._sums(values[self.pool] - centre) / self.sizes)

    def covariances(self, first: Array, second: Array) -> Array:
        """Give the covariance of two columns over each row's matches, which must be two or more."""
        first, second = (one[self.pool] - one[self.pool].mean() for one in (first, second))
        products = self._sums(first * second) - self._sums(first) * self._sums(second) / self.sizes
        # The running sums leave this much where a row's matches do not differ at all.
        rounding = 1e-14 * (self.freq_weights[self.pool] @ abs(first * second))
        return np.asarray(np.where(abs(products) > rounding, products, 0) / (self.sizes - 1))

    def uses(self, power: int) -> Array:
        """Sum the shares, raised to `power`, that one copy of each row of the pool has
        in matches.
        """
        shares, length = self.freq_weights[self.rows] / self.sizes**power, len(self.pool) + 1
        steps = np.bincount(self.start, shares, length) - np.bincount(self.stop, shares, length)
        return np.asarray(np.maximum(np.cumsum(steps)[:-1], 0))


def nearest_means(points: Array, pool: Array, values: Array, mass: Array, count: int) -> Array:
    """For each of `points` (n, k), average `values` over its `count` nearest in `pool` (m, k) and
    their ties, by Euclidean distance. A row of the pool stands for `mass` observations.
    """
    from scipy.spatial import KDTree

    if not pool.shape[1]:
        return np.full(len(points), np.average(values, weights=mass))
    asked, places = group_by(*points.T), group_by(*pool.T)
    tree, totals, mass = KDTree(pool[places.first]), places.sum(values * mass), places.sum(mass)

    def search(some: Array, most: int = count + 1) -> Array:
        most = min(most, places.count)
        distances, near = tree.query(some, range(1, most + 1))
        last = np.minimum((mass[near].cumsum(axis=1) < count).sum(axis=1), most - 1)
        inside = distances <= distances[np.arange(len(some)), last, None] * (1 + TIE)
        found = (totals[near] * inside).sum(axis=1) / (mass[near] * inside).sum(axis=1)
        if most < places.count and (open_ended := inside[:, -1]).any():
            found[open_ended] = search(some[open_ended], 2 * most)
        return np.asarray(found)

    blocks = np.array_split(points[asked.first], 1 + asked.count // ROWS_AT_ONCE)
    return np.asarray(np.concatenate(in_parallel(search, blocks))[asked.codes])
