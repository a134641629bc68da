"""The lasso's plug-in penalty (Belloni, Chen, Chernozhukov and Hansen 2012), as R's hdm sets it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.errors import UserError
from asprinted.model.scores import QRScores
from asprinted.model.shared_qr import SharedQR

SLACK, FIRST_TERMS, MOST_PASSES = 1.1, 5, 15


class PlugIn(NamedTuple):
    """A penalty on standardised columns and outcome, and each column's multiple of it."""

    penalty: float
    loadings: Array


def plug_in(
    qr: SharedQR,
    x: Array,
    y: Array,
    clusters: Groups | None,
    lasso: Callable[[Array, Array, float], Array],
) -> PlugIn:
    """Penalise each column by 1.1·Φ⁻¹(1 − γ/2p) standard errors of its score, with γ = 0.1/log n.

    `x` (m, p) and `y` (m,) are coordinates in `qr`, and `lasso` gives the slopes under one penalty.
    The residuals are first those of the five columns most correlated with y, and then those of
    least squares on each selection, until it repeats. With `clusters`, the errors are clustered
    and n counts them (Belloni, Chernozhukov, Hansen and Kozbur 2016).
    """
    sample, lengths = qr.sample, np.linalg.norm(x, axis=0)
    gamma = 0.1 / math.log(max(clusters.count if clusters else sample.nobs, 2))
    level = SLACK * -special.ndtri(gamma / 2 / x.shape[1]) / sample.nobs**0.5
    # A column that the unpenalised ones determine can never be selected.
    is_usable = lengths > 1e-7

    def fitted_to(chosen: Array) -> PlugIn:
        resid_coords = y - x[:, chosen] @ np.linalg.lstsq(x[:, chosen], y)[0]
        if (size := float(np.linalg.norm(resid_coords))) < 1e-9:
            cause = "the terms fit exactly, which leaves the plug-in penalty no noise to go by"
            raise UserError(cause, "Give a number as the `penalty`.", about="penalty")
        scores = QRScores(qr, x, resid_coords)
        squares = (scores.sums(clusters) if clusters else scores.rows) ** 2
        if not clusters and sample.freq_weights is not None:
            squares /= sample.freq_weights[:, None]
        loadings = np.sqrt(squares.sum(axis=0) * sample.nobs) / size
        return PlugIn(level * size, np.where(is_usable, np.maximum(loadings, 1e-7), 1.0))

    strengths = abs(y @ x) / np.where(is_usable, lengths, np.inf)
    found = fitted_to(np.argsort(-strengths, kind="stable")[:FIRST_TERMS])
    # hdm's first pass is at half the penalty, so that it starts from too many terms.
    chosen = lasso(x / found.loadings, y, found.penalty / 2) != 0
    for _ in range(MOST_PASSES - 1):
        if not chosen.any():
            break
        found, before = fitted_to(chosen), chosen
        chosen = lasso(x / found.loadings, y, found.penalty) != 0
        if (chosen == before).all():
            break
    return found
