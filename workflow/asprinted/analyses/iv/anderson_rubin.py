"""The Anderson-Rubin confidence set, which holds however weak the instruments are."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.iv.instruments import first_stage_problem
from asprinted.arrays import Array
from asprinted.estimators.linear import least_squares
from asprinted.model.design_matrix import Column
from asprinted.model.fit import Fit
from asprinted.variance.registry import infer

POINTS = 2001


def confidence_set(model: FittedModel, endogenous: Column) -> list[tuple[float, float]]:
    """Find the intervals of b at which the instruments are jointly zero in a regression of y − b·x.

    b is searched as the tangent of an angle, so that the search takes in both infinities.
    """
    fit, problem = model.fit, model.fit.problem
    centre = float(fit.coef[fit.index(endogenous.name)])
    scale = float(np.linalg.norm(fit.bread_root[fit.index(endogenous.name)])) * fit.dispersion**0.5
    # At an angle the outcome is u·cos + v·sin, where u = y − centre·x and v = −scale·x.
    y, x, first = problem.outcome, endogenous, first_stage_problem(problem, endogenous)
    outcomes = ({y: 1.0, x: -centre}, {x: -scale}, {y: 1.0, x: -centre - scale})
    fits = [least_squares.estimate(first.of_combination(weights)) for weights in outcomes]
    excess = _excess(fits, sum(column not in problem.exogenous for column in fits[0].columns))
    angles = np.linspace(-math.pi / 2, math.pi / 2, POINTS)
    inside = excess(angles) <= 0
    edges = [_crossing(excess, *angles[at : at + 2]) for at in np.flatnonzero(np.diff(inside))]
    ends = [centre + scale * math.tan(edge) for edge in edges]
    if inside[0]:
        ends.insert(0, -math.inf)
    if inside[-1]:
        ends.append(math.inf)
    return list(zip(ends[::2], ends[1::2], strict=True))


def _excess(fits: list[Fit], count: int) -> Callable[[Array], Array]:
    """By how much the F of the last `count` terms passes its critical value, at each angle.

    Its variance is quadratic in the outcome, so the fits of u, v and u + v give it at every angle.
    """
    gradient = np.linalg.inv(fits[0].bread_root)[-count:]
    inferences = [infer(fit, fit.spec.se[0]) for fit in fits]
    a, b, _ = (gradient @ fit.coef for fit in fits)
    # A variance of exactly zero comes as NaN, and here is one term of a sum.
    aa, bb, both = (np.nan_to_num(inference.covariance(gradient)) for inference in inferences)
    df, level = inferences[0].df, fits[0].spec.level
    if math.isinf(df):
        critical = special.chdtri(count, 1 - level)
    else:
        second_df = inferences[0].denominator_df(count)
        critical = count * df / second_df * special.fdtri(count, second_df, level)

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
