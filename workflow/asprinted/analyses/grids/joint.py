"""The joint null distribution of many estimates on one data set, by a multiplier bootstrap.

A draw gives each independent unit a standard normal multiplier, the same for every estimate, and
sums the units' influence. That keeps the estimates' correlation and needs no refit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.columns.values import group_by
from asprinted.errors import UserError
from asprinted.variance.draws import generator, over_draws
from asprinted.wording import named

MOST_UNITS = 8_192


@dataclass(frozen=True, eq=False)
class Units:
    """`codes` gives the unit of every row of the data set."""

    codes: Array
    count: int
    words: str

    @classmethod
    def of(cls, model: FittedModel) -> "Units":
        data, by = model.sample.data, model.clusters
        if by is None:
            raise UserError("its draws need independent rows or clusters, and the errors have none")
        codes, count, words = np.arange(len(data.frame)), len(data.frame), "rows"
        if by:
            name = min(by, key=lambda name: model.sample.groups(name).count)
            groups = group_by(data.scope().column(name))
            codes, count = np.maximum(groups.codes, 0), groups.count
            words = f"clusters of {named(name)}" + ", the coarsest of the errors' ways" * (
                len(by) > 1
            )
        if count > MOST_UNITS:
            # Independent units pooled at random are still independent, and memory stays bounded.
            pools = generator(model.spec.seed, 0).permutation(count) % MOST_UNITS
            codes, count, words = (
                pools[codes],
                MOST_UNITS,
                f"{words}, in {MOST_UNITS:,} random pools",
            )
        return cls(codes, count, words)

    def loading(self, model: FittedModel, term: str) -> Array:
        """(units,) of length one: each unit's influence on the coefficient."""
        sample, influence = model.sample, model.fit.influence(term)
        if sample.copies is not None and not model.clusters:
            influence = influence / np.sqrt(sample.copies)
        sums = np.bincount(self.codes[sample.rows], influence, self.count)
        return np.asarray(sums / (np.linalg.norm(sums) or 1.0))


def null_draws(loadings: Array, reps: int, seed: int) -> Array:
    """(reps, m) standard normal statistics, correlated as the `loadings` (m, units) are."""
    # A symmetric root gives the same law as one multiplier for each unit, from m numbers a draw.
    sizes, directions = np.linalg.eigh(loadings @ loadings.T)
    root = directions * np.sqrt(np.where(sizes > 1e-12, sizes, 0)) @ directions.T

    def compute(block: range) -> Array:
        normal = [generator(seed, draw).standard_normal(len(root)) for draw in block]
        return np.asarray(np.array(normal) @ root)

    return over_draws(reps, 16 * len(root), compute)


def normal_score(p_values: Array) -> Array:
    """The |z| that has each two-sided p-value, so that every test keeps its own distribution."""
    return np.asarray(-special.ndtri(np.maximum(p_values, 1e-300) / 2))


def tail_share(draws: Array, observed: float) -> float:
    return float((1 + (draws >= observed).sum()) / (1 + len(draws)))
