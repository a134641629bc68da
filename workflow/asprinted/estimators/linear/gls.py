"""Feasible GLS and Prais-Winsten. Each whitens the rows, and hands them to least squares."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.linear import least_squares
from asprinted.estimators.linear.least_squares import transforms_once
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.wording import counted, format_number

MOST_PASSES, SETTLED = 500, 1e-10


def whitened(problem: Problem, change: Callable[[Array], Array]) -> Fit:
    """Fit least squares after applying `change` to each column, and drop the statistics that the
    change would distort.
    """
    given = {column: change(problem.values(column)) for column in problem.columns}
    sample = replace(problem.sample, origin=problem.sample)
    fit = least_squares.estimate(replace(problem, sample=sample, shared=None, given=given))
    statistics = {name: fit.statistics[name] for name in ("nobs", "r2", "adj_r2", "sigma", "rmse")}
    mean = problem.sample.mean(problem.values(problem.outcome))
    return replace(fit, statistics=statistics | {"outcome_mean": mean})


def _residual(problem: Problem, fit: Fit) -> Array:
    """On the scale of the rows before whitening."""
    parts = (b * problem.values(column) for b, column in zip(fit.coef, fit.columns, strict=True))
    return np.asarray(problem.values(problem.outcome) - sum(parts))


@transforms_once
def fgls(problem: Problem) -> Fit:
    """Fit feasible GLS, weighting each row by exp(−fitted log e²). The weights are scaled to a mean
    of one, as Stata's aweights are.
    """
    sample, qr = problem.sample, problem.qr
    first = least_squares.estimate(problem)
    size = abs(_residual(problem, first))
    if exact := (size <= (1e-10 * first.statistics["rmse"] or np.inf)).sum():
        cause = f"fgls takes the log of each residual, and {counted(exact, 'row')} fit exactly"
        raise UserError(cause, "Leave out categories that have one row.", about="fgls")
    basis = qr.span(list(dict.fromkeys([INTERCEPT, *first.columns]))).basis
    logs = 2 * np.log(size) * sample.root_weights
    fitted = qr.q @ (basis @ (basis.T @ (qr.q.T @ logs))) / sample.root_weights
    precision = np.exp(fitted.min() - fitted)
    precision /= sample.mean(precision)
    root = np.sqrt(precision)
    fit = whitened(problem, lambda values: values * root)
    outcome, centred = problem.values(problem.outcome), INTERCEPT in fit.columns
    total = sample.mean(precision * (outcome - centred * sample.mean(precision * outcome)) ** 2)
    unexplained, n = fit.statistics["rmse"] ** 2 / total, sample.nobs
    shares = {"r2": 1 - unexplained, "adj_r2": 1 - unexplained * (n - centred) / (n - fit.rank)}
    note = (
        "Rows are weighted by the inverse of a variance fitted to the log squared residuals."
        " The errors take those weights as known, and R² is weighted."
    )
    return replace(fit, statistics=fit.statistics | shares, notes=(*fit.notes, note))


@transforms_once
def prais(problem: Problem) -> Fit:
    """Fit the iterated Prais-Winsten regression for AR(1) errors, as Stata's prais. ρ is the
    residual's slope on its lag, and the series starts afresh after a gap.
    """
    panel = problem.spec.panel
    before = problem.sample.timeline(str(panel.time), panel.unit).earlier(1)
    follows = before >= 0
    if follows.sum() < 2:
        advice = "Derive a count of periods that goes up by one."
        raise UserError("prais finds no rows in consecutive periods", advice, about="prais")
    fit, rho = least_squares.estimate(problem), 0.0

    def change(values: Array) -> Array:
        return np.where(follows, values - rho * values[before], (1 - rho**2) ** 0.5 * values)

    if not fit.dispersion:
        raise UserError("prais has no residuals, since the model fits exactly", "Use ols.")
    for _ in range(MOST_PASSES):
        residual, last = _residual(problem, fit), rho
        lagged = residual[before[follows]]
        rho = float(residual[follows] @ lagged / (lagged @ lagged))
        if not abs(rho) < 1:
            cause = (
                f"prais needs stationary errors, and their autocorrelation is {format_number(rho)}"
            )
            raise UserError(cause, "Use first_difference.", about="prais")
        fit = whitened(problem, change)
        if abs(rho - last) < SETTLED:
            note = (
                f"The errors' autocorrelation is {format_number(rho)}, which the standard"
                " errors take as known. R² is that of the transformed regression."
            )
            return replace(fit, statistics=fit.statistics | {"rho": rho}, notes=(*fit.notes, note))
    cause = f"the autocorrelation under prais has not settled in {MOST_PASSES} passes"
    raise UserError(cause, "Use first_difference, or ols with hac errors.", about="prais")
