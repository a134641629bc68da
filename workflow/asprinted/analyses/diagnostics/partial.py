"""Columns with others partialled out, in the p coordinates of a model's QR."""

from collections.abc import Collection, Sequence

import numpy as np

from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.model.design_matrix import Column
from asprinted.model.sample import Sample
from asprinted.model.shared_qr import SharedQR


def require_least_squares(model: FittedModel) -> None:
    """Refuse a model that is not ordinary least squares."""
    if not model.is_least_squares:
        kind = "instruments" if model.spec.formula.endogenous else model.spec.estimator.type
        cause = f"the method is defined for ordinary least squares, and the model uses {kind}"
        raise UserError(cause, "Ask for it on a model fitted by least squares.")


def net_of_rest(model: FittedModel, without: Collection[Column] = ()) -> tuple[Array, Array]:
    """Give the treatment and the outcome, each (p,), net of all else in the model but `without`.

    The effect is the slope of the second on the first. For an average effect g'b, all else is what
    the columns span with g'b held at zero: the regression with its interactions centred.
    """
    fit, qr = model.fit, model.fit.problem.qr
    kept = [place for place, column in enumerate(fit.columns) if column not in without]
    gradient, span = model.effect.gradient[kept], qr.span([fit.columns[at] for at in kept])
    direction = span.basis @ np.linalg.solve(span.triangle.T, gradient)
    treatment = direction / (direction @ direction)
    outcome = qr.of([fit.problem.outcome])[:, 0]
    residual = outcome - span.basis @ (span.basis.T @ outcome)
    return treatment, residual + (direction @ outcome) * treatment


def basis_of(qr: SharedQR, columns: Sequence[Column]) -> Array:
    """Give an orthonormal basis (p, k) of the columns' span, where k may be zero."""
    return qr.span(columns).basis if columns else np.empty((len(qr.coordinates), 0))


def residualised(qr: SharedQR, targets: Sequence[Column], given: Sequence[Column]) -> Array:
    """Give the coordinates (targets, p) of each target's residual on the `given` columns.

    `qr.q` times a row of them gives the residuals times the roots of the weights.
    """
    basis, vectors = basis_of(qr, given), qr.of(targets)
    return np.asarray((vectors - basis @ (basis.T @ vectors)).T)


def within(sample: Sample, values: Array) -> Array:
    """Take from unweighted `values` (n, k) what the absorbed effects explain."""
    return values if sample.absorbed is None else sample.absorbed.demean(values, sample.weights)
