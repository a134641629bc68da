"""LIML and two-step GMM, each a small correction of 2SLS in the coordinates of the shared QR."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.linear import least_squares
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.scores import QRScores, Scores
from asprinted.model.shared_qr import Span

NOTHING = 1e-14


def liml(problem: Problem) -> Fit:
    """Limited-information maximum likelihood, as Stata's ivregress liml."""
    return _corrected(problem, _liml)


def gmm(problem: Problem) -> Fit:
    """Two-step efficient GMM, as Stata's ivregress gmm and ivreg2's gmm2s."""
    rule = problem.spec.rules.rule("iv", bool(problem.spec.formula.fixed_effects))
    return _corrected(problem, _gmm, keeps_resid=rule.gmm_resid == "first")


def _corrected(
    problem: Problem,
    correct: Callable[[Fit, Span, Array], tuple[Array, Array, Array]],
    keeps_resid: bool = False,
) -> Fit:
    """`correct` takes 2SLS to the coefficients, the bread's root and the basis of the scores.

    With `keeps_resid` the scores hold the residuals of 2SLS, which gives the variance (G'WG)⁻¹.
    """
    start = least_squares.estimate(problem)
    if not start.dispersion:  # Every estimator agrees on an exact fit.
        return start
    span = problem.identified.span
    outcome = problem.qr.of([problem.outcome])[:, 0]
    coef, bread_root, basis = correct(start, span, outcome)
    resid_coords = outcome - span.basis @ (span.triangle @ coef)
    assert isinstance(start.scores, QRScores)
    scored = start.scores.resid_coords if keeps_resid else resid_coords
    scores = Scores(QRScores(problem.qr, basis, scored).rows)
    fit = least_squares.linear_fit(problem, span, coef, bread_root, resid_coords, scores)
    return replace(fit, notes=start.notes)


def bases(fit: Fit) -> tuple[Array, Array]:
    """Split the instruments' span into a basis of the fitted regressors (p, k) and a basis of the
    overidentifying directions (p, j).
    """
    problem = fit.problem
    instruments = problem.qr.span(problem.exogenous + problem.instruments).basis
    fitted = instruments.T @ problem.qr.of(fit.columns)
    rotation = np.linalg.qr(fitted, mode="complete").Q
    return instruments @ rotation[:, : len(fit.columns)], instruments @ rotation[
        :, len(fit.columns) :
    ]


def _liml(start: Fit, span: Span, outcome: Array) -> tuple[Array, Array, Array]:
    """As Stata's ivregress liml.

    1/κ is the largest share of any combination of the outcome and the endogenous terms, net of
    the controls, that the instruments leave unexplained.
    """
    problem = start.problem
    instruments = problem.qr.span(problem.exogenous + problem.instruments).basis
    own = sum(column in problem.exogenous for column in span.columns)
    net = np.linalg.qr(np.column_stack([span.basis, outcome])).Q[:, own:]
    unexplained = np.linalg.norm(net - instruments @ (instruments.T @ net), 2) ** 2
    # Where nothing is left unexplained, every κ gives the same estimate.
    kappa = 1 / unexplained if unexplained > NOTHING else 1.0
    fitted = instruments @ (instruments.T @ span.basis)
    mixed = (1 - kappa) * span.basis + kappa * fitted
    information = mixed.T @ span.basis
    if np.linalg.eigvalsh(information)[0] <= 0:
        raise UserError(
            "liml has no finite solution here", "The instruments are too weak.", about="liml"
        )
    whiten = np.linalg.inv(np.linalg.cholesky(information)).T
    bread_root = np.linalg.solve(span.triangle, whiten)
    return bread_root @ (whiten.T @ (mixed.T @ outcome)), bread_root, fitted @ whiten


def _gmm(start: Fit, span: Span, outcome: Array) -> tuple[Array, Array, Array]:
    """As Stata's ivregress gmm: moments weighted by their clustered or robust variance.

    The efficient estimate is 2SLS less what the overidentifying moments predict of its error.
    """
    problem, se = start.problem, start.spec.se[0]
    fitted, extra = bases(start)
    fitted = fitted @ (fitted.T @ problem.qr.of(start.columns) @ start.bread_root)
    if se.is_classical or not extra.size:
        return start.coef, start.bread_root, fitted
    resid_coords = outcome - span.basis @ (span.triangle @ start.coef)
    moments = QRScores(problem.qr, np.hstack([fitted, extra]), resid_coords)
    sample, ways, width = problem.sample, start.dependence().clusters, fitted.shape[1]
    if ways:
        signed = ((sign, moments.sums(groups)) for sign, groups in sample.intersections(ways))
        spread = np.sum([sign * (sums.T @ sums) for sign, sums in signed], axis=0)
    else:
        spread = moments.outer(None if sample.freq_weights is None else sample.freq_weights**-0.5)
    spectrum = np.linalg.eigvalsh(spread[width:, width:])
    if spectrum[0] <= NOTHING * max(spectrum[-1], moments.scale) or any(
        sample.groups(*way).count <= extra.shape[1] for way in ways
    ):
        cause = "gmm has more moments than its clusters can weight"
        raise UserError(cause, "Use 2SLS, which is ols with instruments.", about="gmm")
    basis = fitted - extra @ np.linalg.solve(spread[width:, width:], spread[width:, :width])
    return start.coef + start.bread_root @ (basis.T @ resid_coords), start.bread_root, basis
