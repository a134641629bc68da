"""The Anderson-Rubin confidence set, which holds however weak the instruments are."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special

from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.estimators.linear import least_squares
from asprinted.model.design_matrix import Column
from asprinted.model.fit import Fit
from asprinted.model.scores import QRScores
from asprinted.variance.registry import infer

POINTS = 2001


def confidence_set(model: FittedModel, endogenous: Column) -> list[tuple[float, float]]:
    """The b at which the instruments are jointly zero in a regression of y − b·x, as intervals.

    b is searched as the tangent of an angle, so that the search takes in both infinities.
    """
    fit, problem = model.fit, model.fit.problem
    centre = float(fit.coef[fit.index(endogenous.name)])
    scale = float(np.linalg.norm(fit.bread_root[fit.index(endogenous.name)])) * fit.dispersion**0.5
    first = least_squares.estimate(
        problem.regression(endogenous, problem.exogenous + problem.instruments)
    )
    y, x = problem.qr.of([problem.outcome, endogenous]).T
    count = sum(column not in problem.exogenous for column in first.columns)
    excess = _excess(first, count, y - centre * x, -scale * x)
    angles = np.linspace(-math.pi / 2, math.pi / 2, POINTS)
    inside = excess(angles) <= 0
    edges = [_crossing(excess, *angles[at : at + 2]) for at in np.flatnonzero(np.diff(inside))]
    ends = [-math.inf] * bool(inside[0]) + [centre + scale * math.tan(edge) for edge in edges]
    ends += [math.inf] * bool(inside[-1])
    return list(itertools.islice(itertools.pairwise(ends), 0, None, 2))


def _excess(first: Fit, count: int, u: Array, v: Array) -> Callable[[Array], Array]:
    """By how much the F of the last `count` terms passes its critical value, for u·cos + v·sin.

    Its variance is quadratic in the outcome, so three regressions give it at every angle.
    """
    scores = first.scores
    assert isinstance(scores, QRScores)
    basis, gradient = scores.basis, np.linalg.inv(first.bread_root)[-count:]

    def regression(outcome: Array) -> tuple[Array, Array, float]:
        projected = basis.T @ outcome
        gap = outcome - basis @ projected
        fit = replace(
            first,
            coef=first.bread_root @ projected,
            scores=QRScores(scores.qr, basis, gap),
            dispersion=float(gap @ gap) / first.sample.nobs,
        )
        inference = infer(fit, first.spec.se[0])
        # A variance of exactly zero comes as NaN, and here is one term of a sum.
        return projected[-count:], np.nan_to_num(inference.covariance(gradient)), inference.df

    (a, aa, df), (b, bb, _), (_, both, _) = map(regression, (u, v, u + v))
    level = first.spec.level
    critical = (
        special.chdtri(count, 1 - level)
        if math.isinf(df)
        else count * special.fdtri(count, df, level)
    )

    def excess(angles: Array) -> Array:
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        values = cos * a + sin * b
        variance = sum(
            w[..., None] * m for w, m in ((cos**2, aa), (cos * sin, both - aa - bb), (sin**2, bb))
        )
        solved = (np.linalg.pinv(variance, hermitian=True) @ values[..., None])[..., 0]
        return np.asarray((values * solved).sum(axis=1) - critical)

    return excess


def _crossing(excess: Callable[[Array], Array], left: float, right: float) -> float:
    """Each pass cuts the bracket to a sixty-fourth."""
    for _ in range(8):
        angles = np.linspace(left, right, 65)
        inside = excess(angles) <= 0
        at = max(int(np.argmax(inside != inside[0])), 1)
        left, right = angles[at - 1], angles[at]
    return float(left + right) / 2
