"""The multinomial logit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.likelihood.equation import (
    categories_of,
    equation_of,
    finished,
    fit_statistics,
    general_scores,
    loglik_of_shares,
)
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
from asprinted.wording import named


def estimate(problem: Problem) -> Fit:
    """Fit the multinomial logit, P(y = j) ∝ exp(x·b_j), with b = 0 for the first level. Its terms
    are named `level/term`.
    """
    # The outcome may be text, which has no place among the factored columns.
    problem = replace(problem, outcome=replace(INTERCEPT, name=problem.outcome.name), shared=None)
    fit = without_separation(problem, _attempt)
    if problem.sample.drawn_from:
        _check_draw(fit, problem.on(problem.sample.drawn_from[0]))
    return fit


def _check_draw(fit: Fit, original: Problem) -> None:
    """A resample that lacks a level would measure its coefficients from another base."""
    sizes = original.sample.memo(
        ("multinomial", original.spec.formula),
        lambda: (len(categories_of(original)[1]), len(original.identified.span.columns)),
    )
    if sizes != (len(fit.responses), len(fit.columns)):
        raise UserError("the resampled rows lack a level")


def _attempt(problem: Problem) -> Fit:
    (codes, levels), sample = categories_of(problem), problem.sample
    equation, others = equation_of(problem), len(levels) - 1
    count = len(equation.columns)

    def density(indices: Sequence[Array], rows: slice) -> Derivatives:
        return _log_probability(codes[rows], indices)

    def cone() -> Cone:
        owners, rivals = np.nonzero(codes[:, None] != np.arange(len(levels)))
        unit = np.eye(len(levels))[:, 1:]
        rising = (unit[codes[owners]] - unit[rivals])[:, :, None] * equation.design.T[owners, None]
        return Cone(rising.reshape(len(owners), -1), owners)

    likelihood = Likelihood([equation.design] * others, density, sample.weights)
    point = maximise_unless_separated(likelihood, np.zeros(others * count), cone)
    indices = tuple(Index(equation.columns, place * count) for place in range(others))
    prefixes = [f"{level}/" for level in levels[1:]]
    fit = finished(
        problem,
        replace(equation, back=np.kron(np.eye(others), equation.back)),
        [prefix + name for prefix in prefixes for name in equation.names],
        point.parameters,
        general_scores(likelihood, point),
        fit_statistics(sample, point.loglik, loglik_of_shares(codes, sample), others * count),
        [Response(indices, partial(_probability, j), level) for j, level in enumerate(levels)],
        prefixes,
    )
    return replace(
        fit, notes=(f"The base outcome is {named(problem.outcome.name)} = {levels[0]}.",)
    )


def _log_probability(codes: Array, indices: Sequence[Array]) -> Derivatives:
    logs = special.log_softmax(np.array([np.zeros(len(codes)), *indices]), axis=0)
    chances = np.exp(logs[1:])
    first = (np.arange(1, len(logs))[:, None] == codes) - chances
    second = [
        [chance * (other - (i == j)) for i, other in enumerate(chances)]
        for j, chance in enumerate(chances)
    ]
    return Derivatives(logs[codes, np.arange(len(codes))], list(first), second)


def _probability(code: int, indices: Sequence[Array]) -> Derivatives:
    logarithm, first, second = _log_probability(np.full(len(indices[0]), code), indices)
    chance = np.exp(logarithm)
    bends = [
        [chance * (bend + slope * other) for bend, other in zip(row, first, strict=True)]
        for row, slope in zip(second, first, strict=True)
    ]
    return Derivatives(chance, [chance * slope for slope in first], bends)
