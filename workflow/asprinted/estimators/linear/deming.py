"""Deming regression: a line through points that have errors in both coordinates."""

from dataclasses import replace

import numpy as np

from asprinted.errors import UserError
from asprinted.estimators.custom_fit import bare_fit, row_weights
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.study.estimators.linear import Deming
from asprinted.wording import format_number

# The share of the outcome that rounding may leave in the residual of an exact fit.
EXACT = 1e-14


def estimate(problem: Problem) -> Fit:
    """Fit Deming's line, whose slope b solves sxy·b² − (syy − ratio·sxx)·b − ratio·sxy = 0."""
    options, sample, columns = problem.spec.estimator_as(Deming), problem.sample, problem.exogenous
    if len(columns) != 2 or columns[0] != INTERCEPT:
        cause = "deming fits an intercept and one regressor"
        raise UserError(cause, "Write y ~ x.", about="formula")
    if sample.nobs <= 2:
        cause = "deming needs three rows or more, since a line passes through any two"
        raise UserError(cause, "Check the subset.", about="deming")
    x, y, ratio = problem.values(columns[1]), problem.values(problem.outcome), options.ratio
    centre, level = sample.mean(x), sample.mean(y)
    x, y = x - centre, y - level
    sxx, syy, sxy = map(sample.mean, (x * x, y * y, x * y))
    if not (np.ptp(x) and np.ptp(y)) or abs(sxy) <= 1e-12 * (sxx * syy) ** 0.5:
        cause = f"deming has no line, since {columns[1].name} and the outcome are uncorrelated"
        raise UserError(cause, "Check the subset.", about="deming")
    excess = syy - ratio * sxx
    root = (excess**2 + 4 * ratio * sxy**2) ** 0.5
    # Of the two forms of the root, the one that subtracts no nearly equal numbers.
    slope = (excess + root) / (2 * sxy) if excess > 0 else 2 * ratio * sxy / (root - excess)
    residual = y - slope * x
    if sample.mean(residual**2) <= EXACT**2 * (syy + level**2 + (slope * centre) ** 2):
        residual = np.zeros_like(residual)
    dfbeta = residual * (ratio * x + slope * y) / root
    influence = np.column_stack([residual - centre * dfbeta, dfbeta])
    influence *= row_weights(problem)[:, None] / sample.nobs
    coef = np.array([level - slope * centre, slope])
    note = (
        f"The outcome's error variance is taken to be {format_number(ratio)} times the regressor's."
    )
    fit = bare_fit(problem, [column.name for column in columns], coef, influence)
    return replace(fit, columns=columns, notes=(note,))
