"""The tobit: a normal outcome that is censored at known limits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.likelihood.equation import (
    equation_of,
    finished,
    fit_statistics,
    general_scores,
    outcome_of,
)
from asprinted.estimators.likelihood.links import LOG_ROOT_TWO_PI, PROBIT, of_ratio
from asprinted.estimators.likelihood.newton import Likelihood, maximise
from asprinted.estimators.likelihood.separation import (
    Cone,
    maximise_unless_separated,
    without_separation,
)
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.response import Derivatives, Index, Response
from asprinted.study.estimators.likelihood import Tobit
from asprinted.wording import counted


def estimate(problem: Problem) -> Fit:
    """Fit a tobit, as Stata's: a value at or beyond a limit is censored. The last term is
    ln(sigma).
    """
    return without_separation(problem, _attempt)


def _attempt(problem: Problem) -> Fit:
    options, sample = problem.spec.estimator_as(Tobit), problem.sample
    limits = {s: at for s, at in ((-1, options.left), (1, options.right)) if at is not None}
    observed = outcome_of(problem)
    outcome = np.clip(observed, options.left, options.right)
    sides = np.select([outcome == limit for limit in limits.values()], list(limits))
    censored = sides != 0
    if censored.all():
        cause = f"{problem.outcome.name} is censored in every row"
        raise UserError(cause, "Check `left` and `right`.", about="estimator")
    centre = sample.mean(outcome)
    # Parameters count in the outcome's spread, so that convergence does not depend on its units.
    unit = math.sqrt(sample.mean((outcome - centre) ** 2))
    equation, ones = equation_of(problem), np.ones((1, len(sample)))
    density = partial(_density, outcome, sides)
    likelihood = Likelihood([equation.design * unit, ones], density, sample.weights)

    def cone() -> Cone:
        rows = equation.design.T
        rising = rows[censored] * sides[censored, None]
        return Cone(rising, np.flatnonzero(censored), rows[~censored])

    start = np.append(equation.projection(outcome / unit, sample), math.log(unit))
    point = maximise_unless_separated(likelihood, start, cone)
    constant = replace(likelihood, designs=[ones * unit, ones])
    null = maximise(constant.at, np.array([centre / unit, math.log(unit)])).loglik
    count = len(equation.columns)
    fit = finished(
        problem,
        replace(equation, back=block_diag(equation.back * unit, np.eye(1))),
        [*equation.names, "ln(sigma)"],
        point.parameters,
        general_scores(likelihood, point),
        fit_statistics(sample, point.loglik, null, count + 1)
        | {"sigma": math.exp(point.parameters[-1]), "outcome_mean": sample.mean(observed)},
        [Response((Index(equation.columns), Index((INTERCEPT,), count)), partial(_mean, limits))],
    )
    note = (
        f"The outcome is censored in {counted(censored.sum(), 'row')}."
        " The coefficients are those of the outcome before censoring."
    )
    return replace(fit, notes=(*fit.notes, note))


def _density(outcome: Array, sides: Array, indices: Sequence[Array], rows: slice) -> Derivatives:
    censored = sides[rows] != 0
    rate = np.where(censored, sides[rows], 1) * np.exp(-indices[1])
    ratio = (indices[0] - outcome[rows]) * rate
    outer = (-ratio * ratio / 2 - indices[1] - LOG_ROOT_TWO_PI, -ratio, np.full(len(ratio), -1.0))
    for whole, part in zip(outer, PROBIT.log_cdf(ratio[censored]), strict=True):
        whole[censored] = part
    found = of_ratio(outer, ratio, rate)
    return found._replace(first=[found.first[0], found.first[1] - ~censored])


def _mean(limits: dict[int, float], indices: Sequence[Array]) -> Derivatives:
    """Of the censored outcome: xb less, at each limit, the expected excess beyond it."""
    index, sigma = indices[0], np.exp(indices[1])
    parts = np.zeros((6, len(index)))
    parts[0], parts[1] = index, 1.0
    for side, limit in limits.items():
        ratio = side * (index - limit) / sigma
        beyond, density, _ = PROBIT.cdf(ratio)
        parts -= side * np.array(
            [
                sigma * (ratio * beyond + density),
                side * beyond,
                sigma * density,
                density / sigma,
                -side * ratio * density,
                sigma * density * (1 + ratio * ratio),
            ]
        )
    return Derivatives(parts[0], list(parts[1:3]), [list(parts[3:5]), list(parts[4:])])
