"""Nonlinear least squares, with exact derivatives."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError, listing
from asprinted.estimators.custom_fit import bare_fit
from asprinted.formula.derivative import derivative
from asprinted.formula.tree import Name, Node, Number, rewrite
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.scores import IndexScores
from asprinted.model.shared_qr import independent
from asprinted.study.estimators.linear import NonlinearLeastSquares

# Bates and Watts' relative offset: the share of the residual that one more step would remove.
CONVERGED = 1e-6
OTHER_START = "Give other values in `start`."


def estimate(problem: Problem) -> Fit:
    """Fit nonlinear least squares, as Stata's nl and R's nls. The errors are those of least squares
    on the curve's derivatives.
    """
    options = problem.spec.estimator_as(NonlinearLeastSquares)
    sample, curve = problem.sample, problem.spec.formula.curve
    if curve is None:
        advice = "Give nls a model of its own, as in y ~ a * exp(b * x)."
        raise UserError("nls needs a formula written in its parameters", advice, about="nls")
    names, outcome, n = list(options.start), problem.values(problem.outcome), sample.nobs
    if n <= len(names):
        raise UserError("nls needs more rows than parameters", "Check the subset.", about="nls")
    slopes = [derivative(curve, Name(name)) for name in names]

    def at(node: Node, coef: Array) -> Array:
        known: dict[Node, Node] = {
            Name(name): Number(float(b)) for name, b in zip(names, coef, strict=True)
        }
        return sample.numbers(rewrite(node, known.get)) * sample.root_weights

    def gaps(coef: Array) -> Array:
        return np.asarray(at(curve, coef) - outcome * sample.root_weights)

    def jacobian(coef: Array) -> Array:
        # Where the curve has a value and its derivative none, it is 0·log(0), as for x^b at 0.
        return np.asarray(np.nan_to_num(np.column_stack([at(slope, coef) for slope in slopes])))

    coef = _minimum(gaps, jacobian, np.array(list(options.start.values())))
    residual, design = -gaps(coef), jacobian(coef)
    kept, basis, triangle = independent(design, 1e-8 * np.linalg.norm(design, axis=0))
    if lost := [name for place, name in enumerate(names) if place not in kept]:
        cause = f"where nls stops, the data do not identify {listing(lost)}"
        raise UserError(cause, f"{OTHER_START} Or use fewer parameters.", about="start")
    squares = float(residual @ residual)
    rounding = 1e-13 * np.linalg.norm(outcome * sample.root_weights)
    if np.linalg.norm(basis.T @ residual) > CONVERGED * squares**0.5 + rounding:
        raise UserError("nls does not converge", OTHER_START, about="start")
    if squares**0.5 <= rounding / 100:  # An exact fit. NIST's Lanczos1 leaves 1e-13, and is not.
        residual, squares = np.zeros_like(residual), 0.0
    fit = bare_fit(problem, names, coef)
    spread = {"sigma": math.sqrt(squares / (n - len(names))), "rmse": math.sqrt(squares / n)}
    return replace(
        fit,
        bread_root=np.linalg.inv(triangle),
        scores=IndexScores(basis, residual),
        dispersion=squares / n,
        statistics=fit.statistics | spread,
        own_rule=problem.spec.rules.rule("ols", False),
    )


def _minimum(
    gaps: Callable[[Array], Array], jacobian: Callable[[Array], Array], start: Array
) -> Array:
    from scipy.optimize import least_squares

    if not np.isfinite(gaps(start)).all():
        cause = "at its starting values the curve has no value in some rows"
        raise UserError(cause, OTHER_START, about="start")
    with np.errstate(all="ignore"):
        found = least_squares(
            gaps, start, jacobian, x_scale="jac", ftol=1e-15, xtol=1e-15, gtol=None, max_nfev=2_000
        )
    return np.asarray(found.x)
