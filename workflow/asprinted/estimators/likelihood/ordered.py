"""Ordered logit and probit."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from asprinted.arrays import Array
from asprinted.estimators.likelihood.equation import (
    Equation,
    categories_of,
    equation_of,
    finished,
    fit_statistics,
    general_scores,
    has_text_outcome,
    loglik_of_shares,
    refuse_outcome,
    shares_of,
)
from asprinted.estimators.likelihood.links import LOGIT, PROBIT, Link
from asprinted.estimators.likelihood.newton import Likelihood
from asprinted.estimators.likelihood.separation import (
    Cone,
    maximise_unless_separated,
    without_separation,
)
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.response import Derivatives, Index, Response

# Stands for the infinite cut beyond the first and the last level.
FAR = 1e6


def ordered_logit(problem: Problem) -> Fit:
    """Fit P(y ≤ j) = 1/(1 + exp(xb − cut_j)), as Stata's ologit."""
    return _ordered(LOGIT, problem)


def ordered_probit(problem: Problem) -> Fit:
    """Fit P(y ≤ j) = Φ(cut_j − xb), as Stata's oprobit."""
    return _ordered(PROBIT, problem)


def _ordered(link: Link, problem: Problem) -> Fit:
    """The outcome is numbers or an ordered factor. The cuts have names such as cut[1|2]."""
    outcome = problem.sample.values(problem.spec.formula.outcome)
    if isinstance(outcome, pd.Categorical) and not outcome.ordered:
        advice = "Text has no order but the alphabet's. Derive numbers in the order that you mean."
        raise refuse_outcome(problem, "an outcome of numbers, or an ordered factor", advice)
    if has_text_outcome(problem):  # Text has no place among the columns of the shared QR.
        stand_in = replace(INTERCEPT, name=problem.outcome.name)
        problem = replace(problem, outcome=stand_in, shared=None)
    return without_separation(problem, partial(_attempt, link))


def _attempt(link: Link, problem: Problem) -> Fit:
    (codes, levels), sample = categories_of(problem), problem.sample
    whole = equation_of(problem, constant=True)
    columns, cuts = whole.columns[1:], np.arange(len(levels) - 1)[:, None]
    upper, lower = (np.vstack([-whole.design[1:], cuts == codes - shift]) for shift in (0, 1))
    top, bottom = codes == len(cuts), codes == 0

    def density(indices: Sequence[Array], rows: slice) -> Derivatives:
        high, low = np.where(top[rows], FAR, indices[0]), np.where(bottom[rows], -FAR, indices[1])
        chance, (up, down), ((bend_up, _), (_, bend_down)) = _between(link, high, low)
        up, down = up / chance, down / chance
        second = [
            [bend_up / chance - up**2, -up * down],
            [-up * down, bend_down / chance - down**2],
        ]
        return Derivatives(np.log(chance), [up, down], second)

    def cone() -> Cone:
        owners = np.append(np.flatnonzero(~top), np.flatnonzero(~bottom))
        return Cone(np.vstack([upper.T[~top], -lower.T[~bottom]]), owners)

    likelihood = Likelihood([upper, lower], density, sample.weights, share=True)
    start = np.append(np.zeros(len(columns)), link.quantile(shares_of(codes, sample).cumsum()[:-1]))
    point = maximise_unless_separated(likelihood, start, cone)
    # The search ran on centred regressors, whose means belong to the cuts.
    back = block_diag(whole.back[1:, 1:], np.eye(len(cuts)))
    back[len(columns) :, : len(columns)] = -whole.back[0, 1:]
    indices = (Index(columns), *(Index((INTERCEPT,), len(columns) + j) for j in range(len(cuts))))
    statistics = fit_statistics(sample, point.loglik, loglik_of_shares(codes, sample), len(back))
    if not has_text_outcome(problem):
        statistics["outcome_mean"] = sample.mean(sample.numbers(problem.spec.formula.outcome))
    return finished(
        problem,
        Equation(columns, whole.design[1:], back),
        [*whole.names[1:], *(f"cut[{a}|{b}]" for a, b in itertools.pairwise(levels))],
        point.parameters,
        general_scores(likelihood, point),
        statistics,
        [
            Response(
                (indices[0], indices[min(place + 1, len(cuts))], indices[max(place, 1)]),
                partial(_probability, link, place == len(cuts), place == 0),
                level,
            )
            for place, level in enumerate(levels)
        ],
    )


def _between(link: Link, high: Array, low: Array) -> Derivatives:
    """F(high) − F(low), taken in the nearer tail, where it loses no digits."""
    side = np.where(high + low > 0, -1.0, 1.0)
    above, below, zero = link.cdf(side * high), link.cdf(side * low), np.zeros(len(high))
    return Derivatives(
        side * (above[0] - below[0]),
        [above[1], -below[1]],
        [[side * above[2], zero], [zero, -side * below[2]]],
    )


def _probability(link: Link, top: bool, bottom: bool, indices: Sequence[Array]) -> Derivatives:
    """Of one level, by xb, the cut above it and the cut below it."""
    index, above, below = indices
    high, low = above - index + top * FAR, below - index - bottom * FAR
    chance, (up, down), ((a, zero), (_, b)) = _between(link, high, low)
    return Derivatives(
        chance, [-up - down, up, down], [[a + b, -a, -b], [-a, a, zero], [-b, zero, b]]
    )
