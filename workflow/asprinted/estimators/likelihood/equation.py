"""A likelihood's regressors made orthonormal, and its maximum turned back into a `Fit`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from asprinted.arrays import Array, row_blocks
from asprinted.columns.values import is_text
from asprinted.errors import UserError, listing
from asprinted.estimators.likelihood.newton import Likelihood, Point
from asprinted.formula.tree import level_name
from asprinted.model.design_matrix import INTERCEPT, Column, matrix
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.response import Response
from asprinted.model.sample import Sample, too_few_rows
from asprinted.model.scores import IndexScores, Scores
from asprinted.model.shared_qr import SharedQR, Span
from asprinted.records import Statistics
from asprinted.wording import counted, named

MOST_LEVELS = 50
# A fit is exact when no row would move its index by more than this.
EXACT = 1e-12


@dataclass(frozen=True, eq=False)
class Equation:
    """The regressors of one index of a likelihood. `design` (k, n) spans `columns` with orthogonal
    rows of mean square one.

    The columns' coefficients are `back` @ the design's.
    """

    columns: tuple[Column, ...]
    design: Array
    back: Array

    @classmethod
    def of(cls, qr: SharedQR, span: Span) -> "Equation":
        """Make the equation of some independent columns of a QR."""
        sample = qr.sample
        scale = math.sqrt(sample.nobs)
        design = (span.basis.T * scale) @ qr.q.T
        if sample.weights is not None:
            design /= sample.root_weights
        return cls(span.columns, design, scale * np.linalg.inv(span.triangle))

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return [column.name for column in self.columns]

    def projection(self, values: Array, sample: Sample) -> Array:
        """Regress `values` on the design, which gives starting values for its parameters."""
        weighted = values if sample.weights is None else values * sample.weights
        return np.asarray(self.design @ weighted / sample.nobs)


def equation_of(problem: Problem, constant: bool = False) -> Equation:
    """Make the equation of the problem's regressors. With `constant`, its first column is the
    intercept, whatever the formula says.
    """
    if constant and INTERCEPT not in problem.regressors:
        span = problem.identify([INTERCEPT, *problem.regressors]).span
    else:
        span = problem.identified.span
    if not span.columns:
        raise UserError("no term is left to estimate", "Add a regressor that varies.")
    return Equation.of(problem.qr, span)


def outcome_of(problem: Problem) -> Array:
    """Give the outcome as numbers, and refuse one that does not vary."""
    outcome = matrix([problem.outcome], problem.sample)[:, 0]
    if not np.ptp(outcome):
        cause = f"the outcome {problem.outcome.name} has the same value in every row"
        raise UserError(cause, "Check the subset, and terms that predict it perfectly.")
    return outcome


def categories_of(problem: Problem) -> tuple[Array, list[str]]:
    """Give each row's place among the outcome's sorted levels, and the levels' names."""
    node, sample = problem.spec.formula.outcome, problem.sample
    groups = sample.groups(node)
    if not 2 <= groups.count <= MOST_LEVELS:
        raise UserError(
            f"the outcome {problem.outcome.name} has {counted(groups.count, 'level')},"
            f" and {problem.spec.estimator.type} takes from 2 to {MOST_LEVELS}",
            "Check the subset, or group the outcome's values.",
            about=problem.outcome.name,
        )
    return groups.codes, groups.names(sample.values(node))


def refuse_outcome(problem: Problem, needed: str, advice: str) -> UserError:
    """Make the error that says the estimator `needed` another kind of outcome."""
    node, sample = problem.spec.formula.outcome, problem.sample
    values = np.asarray(sample.values(node)[sample.groups(node).first[:6]])
    shown = ", ".join(map(level_name, values[:5])) + (", …" if len(values) > 5 else "")
    name = problem.outcome.name
    cause = f"{problem.spec.estimator.type} needs {needed}, and {name} holds {shown}"
    return UserError(cause, advice, about=name)


def has_text_outcome(problem: Problem) -> bool:
    """Tell whether the outcome is text."""
    return is_text(problem.sample.values(problem.spec.formula.outcome))


def shares_of(codes: Array, sample: Sample) -> Array:
    """Give the weighted share of the sample that has each code."""
    return np.asarray(np.bincount(codes, sample.weights) / sample.nobs)


def loglik_of_shares(codes: Array, sample: Sample) -> float:
    """Give the log-likelihood of the model with constants alone, for an outcome in categories."""
    shares = shares_of(codes, sample)
    return float(sample.nobs * shares @ np.log(shares))


def whitener(information: Array) -> Array:
    """Give a matrix W such that W W' is the inverse of the information."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(information)).T)


def index_scores(
    design: Array, slope: Array, curvature: Array, weights: Array | None
) -> tuple[Array, IndexScores]:
    """Give the whitener and the whitened scores of a model with one index.

    `slope` is each row's derivative by the index, and `curvature` its information.
    """
    if (abs(slope) <= EXACT * curvature).all():
        slope = np.zeros_like(slope)
    if weights is not None:
        slope, curvature = slope * weights, curvature * weights
    roots = np.sqrt(np.maximum(curvature, 1e-300))
    weighted = design * roots
    white = whitener(weighted @ weighted.T)
    for rows in row_blocks(*weighted.T.shape):
        weighted[:, rows] = white.T @ weighted[:, rows]
    return white, IndexScores(weighted.T, slope / roots)


def general_scores(likelihood: Likelihood, point: Point) -> tuple[Array, Scores]:
    """Give the whitener and the whitened scores of any likelihood at its maximum."""
    white = whitener(point.information)
    return white, Scores(likelihood.scores(point.parameters) @ white)


def fit_statistics(sample: Sample, loglik: float, null: float, parameters: int) -> Statistics:
    """Give the log-likelihood, AIC, BIC and McFadden's pseudo-R², for which `null` is the log-
    likelihood with constants alone.
    """
    return {
        "nobs": sample.nobs,
        "loglik": loglik,
        "pseudo_r2": 1 - loglik / null,
        "aic": 2 * parameters - 2 * loglik,
        "bic": math.log(sample.nobs) * parameters - 2 * loglik,
    }


def _with_weights_as_given(fit: Fit) -> Fit:
    """R's glm takes a row's variance to be V(μ)/w, where Stata first scales w to a mean of one."""
    sample = fit.sample
    if fit.spec.rules.rescales_weights or sample.kind != "inverse_variance":
        return fit
    size = float(np.mean(np.asarray(sample.raw_weights)))
    gain = fit.statistics["loglik"] * (size - 1)
    moved = {"loglik": gain, "aic": -2 * gain, "bic": -2 * gain}
    statistics = {name: value + moved.get(name, 0) for name, value in fit.statistics.items()}
    return replace(fit, dispersion=1 / size, statistics=statistics)


def finished(
    problem: Problem,
    equation: Equation,
    terms: Sequence[str],
    parameters: Array,
    whitened: tuple[Array, Scores],
    statistics: Statistics,
    responses: Sequence[Response],
    equations: Sequence[str] = ("",),
) -> Fit:
    """Make the `Fit` of a maximised likelihood. `equation.back` takes all the `parameters` to the
    coefficients of `terms`.
    """
    sample, (white, scores) = problem.sample, whitened
    if sample.nobs <= (count := len(terms) + problem.absorbed_parameters):
        raise too_few_rows(sample, count)
    if twice := [term for term in terms if terms.count(term) > 1]:
        raise UserError(f"two terms are both called {listing(twice[:1])}", "Rename the column.")
    event = problem.outcome.factors[0][1] if problem.outcome.factors else None
    fit = Fit(
        problem=problem,
        family="ml",
        terms=tuple(terms),
        coef=equation.back @ parameters,
        bread_root=equation.back @ white,
        scores=scores,
        columns=equation.columns,
        rank=len(terms),
        dispersion=1.0,
        statistics=statistics,
        notes=(f"The event is {named(problem.outcome.name)} = {event}.",) if event else (),
        responses=tuple(responses),
        equations=tuple(equations),
    )
    kept = set(equation.columns) - set(problem.identified.unidentified)
    omitted = [c for c in problem.regressors if c.factors and c not in kept]
    return _with_weights_as_given(replace(fit, omitted=tuple(fit.terms_of(omitted))))
