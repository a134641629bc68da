"""Meta-analysis and meta-regression by inverse variance, as metafor's rma."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.linear.gls import whitened
from asprinted.formula.expression_parser import parse_expression
from asprinted.model.fit import Detail, Fit, OwnVariance
from asprinted.model.problem import Problem
from asprinted.records import Statistics
from asprinted.study.estimators.linear import Meta
from asprinted.wording import counted, format_number


@dataclass(frozen=True, eq=False)
class Studies(Detail):
    """The studies that a meta-analysis pools, and how far they disagree."""

    estimates: Array
    std_errors: Array
    heterogeneity: Statistics


def estimate(problem: Problem) -> Fit:
    """Pool estimates with weights of 1/(se² + τ²), where τ² is zero or is found by REML. Under iid
    the covariance is (X'WX)⁻¹, with normal tests.
    """
    options = problem.spec.estimator_as(Meta)
    if problem.sample.origin:  # A resample: τ² is estimated afresh from its studies.
        problem = replace(problem, sample=replace(problem.sample, origin=None), given={})
    std_errors = problem.sample.numbers(parse_expression(options.std_error))
    if wrong := (std_errors <= 0).sum():
        cause = f"the standard error {options.std_error} is not positive in {counted(wrong, 'row')}"
        raise UserError(cause, "Mend the column, or leave those rows out.", about=options.std_error)
    fit = whitened(problem, lambda values: values / std_errors)
    outcome, freq_weights = problem.values(problem.outcome), problem.sample.root_weights
    design = np.column_stack([problem.values(column) for column in fit.columns])
    own, df = (std_errors / freq_weights) ** 2, len(outcome) - fit.rank
    _, trace, q = _quadratic_forms(design, outcome, own)
    between, excess = 0.0, max(0.0, 1 - df / q) if q else 0.0
    note = "Fixed effect: each study is weighted by the inverse of its variance."
    if options.effects == "random":
        between = _reml(design, outcome, own)
        excess = between / (between + df / trace)
        fit = whitened(problem, lambda values: values / np.sqrt(std_errors**2 + between))
        note = f"Random effects: the variance between studies is {format_number(between)}, by REML."
    spread = {"statistic": q, "df": df, "p_value": float(special.chdtrc(df, q)), "i2": excess}
    spread |= {"tau2": between} if options.effects == "random" else {}
    known = OwnVariance(
        "from the studies' own variances (inverse of X′WX, normal tests)", fit.bread_root
    )
    return replace(
        fit,
        statistics={name: fit.statistics[name] for name in ("nobs", "outcome_mean")},
        notes=(*fit.notes, note),
        own_variance=lambda se: known if se.is_classical else None,
        detail=Studies(outcome, std_errors, spread),
    )


def _quadratic_forms(design: Array, outcome: Array, variances: Array) -> tuple[float, float, float]:
    """y'PPy, the trace of P, and y'Py, for P = W − WX(X'WX)⁻¹X'W."""
    root = variances**-0.5
    basis = np.linalg.qr(design * root[:, None]).Q
    residual = outcome * root - basis @ (basis.T @ (outcome * root))
    trace = (1 - (basis**2).sum(axis=1)) @ root**2
    return float(residual**2 @ root**2), float(trace), float(residual @ residual)


def _reml(design: Array, outcome: Array, variances: Array) -> float:
    from scipy.optimize import brentq

    def score(between: float) -> float:
        squares, trace, _ = _quadratic_forms(design, outcome, variances + between)
        return squares - trace

    if score(0) <= 0:
        return 0.0
    high = float(np.median(variances))
    while score(high) > 0:
        high *= 4
    return float(brentq(score, 0, high, xtol=1e-14 * high))
