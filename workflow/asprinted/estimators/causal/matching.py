"""Matching on the propensity score, with replacement. All tied neighbours share the weight."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.causal.propensity import (
    ESTIMANDS,
    Propensity,
    Reweighting,
    propensity_of,
)
from asprinted.estimators.custom_fit import bare_fit, row_weights
from asprinted.model.fit import Fit, OwnVariance
from asprinted.model.problem import Problem
from asprinted.study.estimators.causal import Matching
from asprinted.wording import counted

TIE = 1e-12
# The share of the outcome that rounding may leave in the error, where nothing is unexplained.
EXACT = 1e-12
# A row and its two nearest in its own arm give its variance.
OWN_ARM = 3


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

    def gaps(self, values: Array) -> Array:
        """Give each row's value less the mean of its matches."""
        centre = values.mean()
        return np.asarray(
            values[self.rows] - centre - self._sums(values[self.pool] - centre) / self.sizes
        )

    def uses(self, power: int) -> Array:
        """Sum the shares, raised to `power`, that one copy of each row of the pool has
        in matches.
        """
        shares, length = self.freq_weights[self.rows] / self.sizes**power, len(self.pool) + 1
        steps = np.bincount(self.start, shares, length) - np.bincount(self.stop, shares, length)
        return np.asarray(np.maximum(np.cumsum(steps)[:-1], 0))


def estimate(problem: Problem) -> Fit:
    """Estimate an average effect by matching, with the variance of Abadie and Imbens (2006, 2016).

    The estimate is that of Stata's teffects psmatch. The error is not, since Stata estimates the
    variance's parts in another way.
    """
    options = problem.spec.estimator_as(Matching)
    propensity = propensity_of(problem, options.estimand)
    score, freq_weights, outcome = (
        propensity.score,
        row_weights(problem),
        problem.values(problem.outcome),
    )
    order = np.argsort(score)
    arms = [order[propensity.treated[order]], order[~propensity.treated[order]]]
    matched, gaps, used, squared = np.zeros((4, len(score)))
    sides = [(1, arms[0], arms[1])]
    if options.estimand == "ate":
        sides.append((-1, arms[1], arms[0]))
    for sign, rows, pool in sides:
        if freq_weights[pool].sum() < options.neighbors:
            cause = f"matching finds fewer than {options.neighbors} rows in one arm"
            raise UserError(cause, "Ask for fewer `neighbors`.", about="neighbors")
        found = Matches.of(
            rows, pool, score, freq_weights, options.neighbors, options.caliper or 1.0
        )
        matched[found.rows], gaps[found.rows] = 1, sign * found.gaps(outcome)
        used[pool], squared[pool] = found.uses(1), found.uses(2)
    if (total := float(freq_weights @ matched)) < 2:
        raise UserError("matching finds next to no match", "Widen the `caliper`.", about="caliper")
    effect = float(freq_weights @ gaps) / total
    spread = matched * (gaps - effect)
    noise = _within_arms(arms, score, freq_weights, np.column_stack([outcome, propensity.design]))
    reuse = used**2 + 2 * used * matched - squared
    known = float(freq_weights @ (spread**2 + reuse * noise[:, 0] ** 2)) / total**2
    weights = freq_weights * (matched + used) / total
    variance = known + _for_the_score(
        propensity,
        weights * noise[:, 0],
        noise[:, 1:],
        freq_weights * spread / total,
        options.estimand,
    )
    if known <= EXACT**2 * float(weights**2 @ outcome**2):
        variance = known = 0.0
    how = "allowing for the estimated score" if variance > 0 else "taking the score as known"
    error = math.sqrt(variance if variance > 0 else known)
    own = OwnVariance(f"Abadie and Imbens' ({how}; normal tests)", np.array([[error]]))
    unmatched = float(sum(freq_weights[rows].sum() for _, rows, _ in sides)) - total
    nearest = "row" if options.neighbors == 1 else counted(options.neighbors, "row")
    note = (
        f"The estimate is the {ESTIMANDS[options.estimand]}, from the nearest {nearest} of the"
        " other arm by propensity score, and any ties."
    )
    if unmatched:
        note += (
            f" It leaves out {counted(unmatched, 'row')} with no match within the caliper, and"
            " holds for the others only."
        )
    fit = bare_fit(problem, [propensity.treatment.name], np.array([effect]))
    return replace(
        fit,
        statistics=fit.statistics | {"unmatched": unmatched},
        notes=(note,),
        own_variance=lambda _: own,
        detail=Reweighting(propensity, weights, options.estimand, "Matching"),
    )


def _within_arms(arms: list[Array], score: Array, freq_weights: Array, values: Array) -> Array:
    """(n, m) gaps from like rows of the same arm, whose products estimate covariances."""
    found = np.empty_like(values)
    for arm in arms:
        near = Matches.of(arm, arm, score, freq_weights, OWN_ARM, 1.0)
        scale = np.sqrt(near.sizes / (near.sizes - 1))
        for place, column in enumerate(values.T):
            found[arm, place] = scale * near.gaps(column)
    return found


def _for_the_score(
    propensity: Propensity, outcome: Array, controls: Array, spread: Array, estimand: str
) -> float:
    """What estimating the score adds to the variance: −c'Bc, and for the treated + d'Bd.

    c is the estimate's covariance with the logit's scores, and d the estimand's derivative.
    `outcome` and `controls` are gaps within arms, and `outcome` and `spread` are weighted.
    """
    treated, p, bread = propensity.treated, propensity.score, propensity.bread
    if estimand == "ate":
        c = controls.T @ (outcome * np.where(treated, 1 - p, p))
        return -float(c @ bread @ c)
    shift = propensity.design.T @ (spread * (1 - p))
    c = shift + controls.T @ (outcome * ~treated * p)
    d = shift - controls.T @ (outcome * ~treated * (1 - p))
    return float(d @ bread @ d - c @ bread @ c)
