"""The joint null distribution of many estimates on one data set, by a multiplier bootstrap.

A draw gives each independent unit a standard normal multiplier, the same for every estimate, and
sums the units' influence. That keeps the estimates' correlation and needs no refit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.columns.values import Groups, group_by
from asprinted.errors import UserError
from asprinted.study.standard_errors import Survey
from asprinted.variance.draws import generator, over_draws
from asprinted.wording import named

MOST_UNITS = 8_192


@dataclass(frozen=True, eq=False)
class Units:
    """The independent units of a data set, such as clusters. `codes` gives that of every row.

    `strata` groups a survey's units, and `pools` joins units where there are too many.
    """

    codes: Array
    count: int
    words: str
    strata: Groups | None = None
    pools: Array | None = None

    @classmethod
    def of(cls, model: FittedModel) -> "Units":
        """Find the units that the model's errors take to be independent."""
        data, by = model.sample.data, model.clusters
        if by is None:
            raise UserError("its draws need independent rows or clusters, and the errors have none")
        codes, count, words = np.arange(len(data.frame)), len(data.frame), "rows"
        placed = np.ones(count, bool)
        if by:
            name = min(by, key=lambda name: model.sample.groups(name).count)
            groups = group_by(*map(data.scope().column, model.cluster_keys(name)))
            codes, count, placed = np.maximum(groups.codes, 0), groups.count, groups.codes >= 0
            words = f"clusters of {named(name)}"
            if len(by) > 1:
                words += ", the coarsest of the errors' ways"
        se, strata, pools = model.spec.se[0], None, None
        if isinstance(se, Survey) and se.strata:
            rows, owners = group_by(data.scope().column(se.strata)), np.zeros(count, np.intp)
            owners[codes[placed]] = rows.codes[placed] + 1  # The first holds units with no stratum.
            strata = Groups(owners, rows.count + 1)
        if count > MOST_UNITS:
            # Independent units pooled at random are still independent, and memory stays bounded.
            pools = generator(model.spec.seed, 0).permutation(count) % MOST_UNITS
            words += f", in {MOST_UNITS:,} random pools"
        return cls(codes, count, words, strata, pools)

    def sums(self, model: FittedModel, influence: Array, is_centred: bool = False) -> Array:
        """Sum the rows' `influence` in each unit, and if asked take off the mean of its stratum."""
        sample = model.sample
        if sample.freq_weights is not None and not model.clusters:
            influence = influence / np.sqrt(sample.freq_weights)
        sums: Array = np.bincount(self.codes[sample.rows], influence, self.count)
        if self.strata and is_centred:
            sums = (
                sums - (self.strata.sum(sums) / np.maximum(self.strata.sizes, 1))[self.strata.codes]
            )
        return sums if self.pools is None else np.bincount(self.pools, sums, MOST_UNITS)

    def loading(self, model: FittedModel, influence: Array) -> Array:
        """Give each unit's influence on an estimate, scaled to a vector of length one."""
        sums = self.sums(model, influence, is_centred=True)
        return np.asarray(sums / (np.linalg.norm(sums) or 1.0))


def null_draws(loadings: Array, reps: int, seed: int) -> Array:
    """Draw standard normal statistics (reps, m) that correlate as the `loadings` (m, units) do."""
    # A symmetric root gives the same law as one multiplier for each unit, from m numbers a draw.
    sizes, directions = np.linalg.eigh(loadings @ loadings.T)
    root = directions * np.sqrt(np.where(sizes > 1e-12, sizes, 0)) @ directions.T

    def compute(block: range) -> Array:
        normal = [generator(seed, draw).standard_normal(len(root)) for draw in block]
        return np.asarray(np.array(normal) @ root)

    return over_draws(reps, 16 * len(root), compute)


def normal_score(p_values: Array) -> Array:
    """Find the |z| that has each two-sided p-value, so that every test keeps its distribution."""
    return np.asarray(-special.ndtri(np.maximum(p_values, 1e-300) / 2))
