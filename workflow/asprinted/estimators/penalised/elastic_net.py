"""The lasso, ridge and the elastic net."""

from dataclasses import replace

import numpy as np

from asprinted.errors import UserError
from asprinted.estimators.custom_fit import bare_fit
from asprinted.estimators.penalised.path import Shrinkage, penalised_columns
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Fit, OwnVariance
from asprinted.model.problem import Problem

NO_ERRORS = OwnVariance("none, since the coefficients are shrunken", None)


def estimate(problem: Problem) -> Fit:
    """Fit the lasso, ridge or elastic net, as R's glmnet. Coefficients are on the original scale,
    and a removed one is 0.
    """
    pool, unidentified = penalised_columns(problem)
    found, qr = Shrinkage.of(problem, problem.outcome, pool), problem.qr
    if found.free.all():
        cause = f"{found.options.type} has no term to penalise"
        raise UserError(cause, "Use ols, or `keep` fewer terms.", about=found.options.type)
    columns, coef = found.columns, found.slopes
    outcome = found.coordinates[:, -1]
    resid_coords = outcome - found.coordinates[:, 1:-1] @ coef
    *means, level = qr.means[[qr.place[c] for c in (*columns, problem.outcome)]]
    if INTERCEPT in problem.exogenous:
        columns, coef = (INTERCEPT, *columns), np.append(level - coef @ means, coef)
    fit = bare_fit(problem, [column.name for column in columns], coef)
    explained = "within_r2" if problem.sample.fixed_effects else "r2"
    statistics = {
        explained: float(1 - resid_coords @ resid_coords / (outcome @ outcome)),
        "rmse": float(resid_coords @ resid_coords / problem.sample.nobs) ** 0.5,
        "penalty": found.penalty,
    }
    note = (
        f"Shrunken with {found.how}. A shrunken coefficient is biased, and has no standard error."
    )
    constant = [column.name for column in problem.exogenous if column not in columns]
    return replace(
        fit,
        columns=columns,
        statistics=fit.statistics | statistics,
        omitted=tuple(dict.fromkeys([*constant, *unidentified])),
        notes=(note,),
        own_variance=lambda _: NO_ERRORS,
        detail=found,
    )
