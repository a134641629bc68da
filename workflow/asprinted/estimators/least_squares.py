"""Least squares, solved in the coordinates of the shared factor."""

import math

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.design import INTERCEPT, matrix
from asprinted.estimators.factor import Span
from asprinted.estimators.fit import Fit
from asprinted.estimators.problem import Problem
from asprinted.estimators.scores import FactoredScores
from asprinted.records import Statistics
from asprinted.wording import counted, named

NEARLY_COLLINEAR = 1e-6


def estimate(problem: Problem) -> Fit:
    """b = (X'WX)⁻¹X'Wy, as Stata's regress and R's lm."""
    factor, sample = problem.factor, problem.sample
    if problem.spec.formula.effects or problem.endogenous:
        raise UserError("absorbed effects and instruments are not available", "Use C(g) dummies.")
    span = factor.span(problem.regressors)
    _check_room(problem, span)
    outcome = factor.coordinates[:, factor.place[problem.outcome]]
    projected = span.basis.T @ outcome
    gap = outcome - span.basis @ projected
    scores = FactoredScores(factor, span.basis, gap)
    solved = np.linalg.solve(span.triangle, np.column_stack([projected, np.eye(len(projected))]))
    terms = tuple(column.name for column in span.columns)

    def fitted() -> Array:
        observed = matrix([problem.outcome], sample)[:, 0]
        return np.asarray(observed - scores.residual / sample.root_weights)

    return Fit(
        problem=problem,
        family="ols",
        terms=terms,
        coef=solved[:, 0],
        root=solved[:, 1:],
        scores=scores,
        columns=span.columns,
        rank=len(terms),
        dispersion=float(gap @ gap) / sample.nobs,
        statistics=_statistics(problem, span, float(gap @ gap)),
        omitted=tuple(column.name for column in problem.regressors if column.name not in terms),
        notes=_notes(problem, span, float(gap @ gap)),
        fitted=fitted,
    )


def _check_room(problem: Problem, span: Span) -> None:
    if not span.columns:
        raise UserError("no term is left to estimate", "Add a regressor that varies.")
    if problem.sample.nobs <= len(span.columns):
        rows = counted(problem.sample.nobs, "observation")
        cause = f"{rows} cannot give {len(problem.regressors)} coefficients and their errors"
        raise UserError(cause, "Use fewer terms or more rows.")
    factor, place = problem.factor, problem.factor.place[problem.outcome]
    if factor.spreads[place] <= factor.floors[place]:
        cause = f"the outcome {problem.outcome.name} has the same value in every row"
        raise UserError(cause, "Check the subset.")


def _statistics(problem: Problem, span: Span, squares: float) -> Statistics:
    """Without an intercept R² is uncentred, as in Stata and R."""
    factor, n, k = problem.factor, problem.sample.nobs, len(span.columns)
    place = factor.place[problem.outcome]
    centred = INTERCEPT in span.columns
    total = factor.spreads[place] ** 2 + (0 if centred else n * factor.means[place] ** 2)
    loglik = -n / 2 * (math.log(2 * math.pi * squares / n) + 1) if squares else math.nan
    parameters = k + problem.spec.rules.sigma_is_parameter
    return {
        "nobs": n,
        "r2": 1 - squares / total,
        "adj_r2": 1 - squares / total * (n - centred) / (n - k),
        "sigma": math.sqrt(squares / (n - k)),
        "rmse": math.sqrt(squares / n),
        "loglik": loglik,
        "aic": 2 * parameters - 2 * loglik,
        "bic": math.log(n) * parameters - 2 * loglik,
        "outcome_mean": factor.means[place],
    }


def _notes(problem: Problem, span: Span, squares: float) -> tuple[str, ...]:
    factor = problem.factor
    spreads = factor.spreads[[factor.place[column] for column in span.columns]]
    notes = [
        f"{named(span.columns[index].name)} is all but collinear with earlier terms, and is kept."
        " Stata or R may omit it."
        for index in np.flatnonzero(abs(span.triangle.diagonal()) < NEARLY_COLLINEAR * spreads)
    ]
    if squares**0.5 <= factor.floors[factor.place[problem.outcome]]:
        notes.append("The model fits exactly, so its standard errors are only rounding noise.")
    return tuple(notes)
