"""The constant that Stata prints under absorbed effects: the one that makes their mean zero."""

from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Fit
from asprinted.model.scores import QRScores, Scores


def has_absorbed_constant(fit: Fit) -> bool:
    """Tell whether the fit's effects absorb a constant that its convention's command prints."""
    is_regression = fit.fitted is not None and INTERCEPT not in fit.columns
    return bool(fit.sample.fixed_effects) and is_regression and fit.rule.prints_constant


def with_constant(fit: Fit) -> Fit:
    """Give a view of the fit for variances, whose first term is the constant ȳ − x̄·b.

    It is what a regression gives on the demeaned columns with their means put back. In a Poisson
    model ȳ is the mean of the index, and the means are weighted by the fitted values.
    """
    qr, own = fit.problem.qr, fit.scores
    scores: Scores
    if isinstance(own, QRScores):
        # The QR's first direction is the constant's, and no effect is taken out of it.
        constant = np.eye(len(own.basis), 1) * np.sign(qr.coordinates[0, 0])
        scores = QRScores(qr, own.basis, own.resid_coords, np.hstack([constant, own.contrast]))
        mass, level = fit.sample.nobs, qr.means[qr.place[fit.problem.outcome]]
        means = qr.means[[qr.place[column] for column in fit.columns]]
    else:
        mass, level, means, resid = _from_rows(fit)
        scores = Scores(np.column_stack([resid / mass**0.5, own.rows]))
    bread_root = np.pad(fit.bread_root, (1, 0))
    bread_root[0] = np.append(mass**-0.5, -means @ fit.bread_root)
    return replace(
        fit,
        terms=(INTERCEPT.name, *fit.terms),
        columns=(INTERCEPT, *fit.columns),
        coef=np.append(level - means @ fit.coef, fit.coef),
        bread_root=bread_root,
        scores=scores,
    )


def _from_rows(fit: Fit) -> tuple[float, float, Array, Array]:
    """The sum of the working weights, the means of the index and regressors, and the residuals."""
    assert fit.fitted is not None
    problem, sample, fitted = fit.problem, fit.sample, fit.fitted()
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    resid, index = weights * (problem.values(problem.outcome) - fitted), fitted
    if fit.family == "ml":
        offset = fit.responses[0].indices[0].offset
        weights = weights * fitted
        index = np.log(np.maximum(fitted, 1e-300)) - (sample.numbers(offset) if offset else 0)
    mass = float(weights.sum())
    means = np.array([problem.values(column) @ weights for column in fit.columns]) / mass
    return mass, float(index @ weights) / mass, means, resid
