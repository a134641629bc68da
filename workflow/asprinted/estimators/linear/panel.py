"""Panel estimators. Each transforms the rows, and hands them to least squares."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.errors import UserError
from asprinted.estimators.linear import least_squares
from asprinted.estimators.linear.least_squares import transforms_once
from asprinted.estimators.refit import solve_products
from asprinted.model.design_matrix import INTERCEPT, Column
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.sample import Sample
from asprinted.model.scores import QRScores, Scores, squared_rows
from asprinted.model.shared_qr import grouped_products
from asprinted.wording import counted, format_number, named

# A direction of the orthonormal regressors that is shorter than this is only rounding.
NO_VARIATION = 1e-8

# A spread below this share of the pooled standard error is rounding noise.
ROUNDING = 1e-9


def _transformed(
    problem: Problem, kept: Array, event: str, change: Callable[[Column, Array], Array]
) -> Problem:
    """`change` gives a column's new value in every row, and the rows `kept` stay."""
    sample: Sample = replace(problem.sample.keep(kept, event), origin=problem.sample)
    given = {column: change(column, problem.values(column))[kept] for column in problem.columns}
    return replace(problem, sample=sample, shared=None, given=given)


def _heads(groups: Groups) -> Array:
    return np.bincount(groups.first, minlength=len(groups.codes)) > 0


def unit_means(units: Groups, values: Array) -> Array:
    """Give each row the mean of `values` over its unit."""
    return np.asarray((units.sum(values) / units.sizes)[units.codes])


@transforms_once
def first_difference(problem: Problem) -> Fit:
    """Fit least squares on changes from the period before. A gap gives no change, and an intercept
    is a common trend.
    """
    panel = problem.spec.panel
    before = problem.sample.timeline(str(panel.time), panel.unit).earlier(1)

    def change(column: Column, values: Array) -> Array:
        return values if column == INTERCEPT else values - values[before]

    event = "Drop rows without the period before"
    return least_squares.estimate(_transformed(problem, before >= 0, event, change))


@transforms_once
def between(problem: Problem) -> Fit:
    """Fit least squares on the units' means, as Stata's xtreg, be."""
    sample, unit = problem.sample, str(problem.spec.panel.unit)
    units = sample.groups(unit)
    for name in (name for se in problem.spec.se for name in se.columns):
        if not units.nested_in(sample.groups(name)):
            cause = f"between has one row for each {unit}, within which '{name}' varies"
            raise UserError(cause, "Use errors that do not need it.", about=name)
    means = _transformed(
        problem, _heads(units), f"Average within {unit}", lambda _, v: unit_means(units, v)
    )
    return least_squares.estimate(means)


@transforms_once
def random_effects(problem: Problem) -> Fit:
    """Swamy and Arora's GLS, as Stata's xtreg, re and R's plm."""
    sample, panel = problem.sample, problem.spec.panel
    units = sample.groups(str(panel.unit))
    if panel.time:
        sample.timeline(panel.time, panel.unit)  # It refuses a repeated period.
    pooled = least_squares.estimate(problem)
    if min(units.count, len(sample) - units.count + 1) <= pooled.rank:
        cause = "random_effects needs more units than terms, and units that are seen repeatedly"
        raise UserError(cause, "Use fewer terms, or pooled ols.", about="random_effects")
    shared, own = _variance_components(pooled, units)
    theta = (1 - np.sqrt(own / (own + units.sizes * shared)))[units.codes]
    every = np.ones(len(sample), bool)
    fit = least_squares.estimate(
        _transformed(problem, every, "", lambda _, v: v - theta * unit_means(units, v))
    )
    statistics = {name: fit.statistics[name] for name in ("nobs", "r2", "sigma", "rmse")}
    statistics |= {
        "outcome_mean": pooled.statistics["outcome_mean"],
        "sigma_u": shared**0.5,
        "sigma_e": own**0.5,
    }
    note = (
        f"The effects of {named(panel.unit)} hold"
        f" {format_number(100 * shared / (shared + own))}% of the"
        " error's variance. R² is that of the quasi-demeaned regression."
    )
    return replace(fit, family="random", statistics=statistics, notes=(*fit.notes, note))


def _variance_components(pooled: Fit, units: Groups) -> tuple[float, float]:
    """The variances of the units' effects and of the rows' own errors (Swamy and Arora 1972).

    The second is that of the within regression. The first is that of the between regression, less
    the second over the harmonic mean of the units' sizes, or else Baltagi and Chang's.
    """
    scores = pooled.scores
    assert isinstance(scores, QRScores)
    # The pooled residual leaves the same residuals in both regressions as the outcome does.
    values = np.column_stack([scores.design, scores.residual])
    means = units.sum(values) / units.sizes[:, None]
    within, within_rank = _residual_squares(values - means[units.codes])
    between, between_rank = _residual_squares(means * units.sizes.mean() ** 0.5)
    own = within / (len(values) - units.count - within_rank)
    if own <= NO_VARIATION**2 * pooled.dispersion or not pooled.dispersion:
        cause = "random_effects needs errors that vary within units, and these fit exactly"
        raise UserError(cause, "Use between, or absorb the units.", about="random_effects")
    if pooled.spec.rules.between_rows == "observations":
        return _of_weighted_means(means, units.sizes, own), own
    of_means = between / units.sizes.mean() / (units.count - between_rank)
    return max(0.0, float(of_means - own * np.mean(1 / units.sizes))), own


def _of_weighted_means(means: Array, sizes: Array, own: float) -> float:
    """The effects' variance, from the between regression with each unit weighted by its size."""
    weighted = means * np.sqrt(sizes)[:, None]
    squares, rank = _residual_squares(weighted)
    basis = np.linalg.svd(weighted[:, :-1], full_matrices=False)[0][:, :rank]
    spare = sizes @ (1 - squared_rows(basis))
    return max(0.0, float((squares - (len(sizes) - rank) * own) / spare))


def _residual_squares(values: Array) -> tuple[float, int]:
    """Σe² of the last column on the others, and their rank."""
    triangle = np.asarray(np.linalg.qr(values, mode="r"))
    axes, sizes, _ = np.linalg.svd(triangle[:, :-1])
    rank = int((sizes > NO_VARIATION).sum())
    residual = triangle[:, -1] @ axes[:, rank:]
    return float(residual @ residual), rank


@transforms_once
def fama_macbeth(problem: Problem) -> Fit:
    """Fit one regression for each period and average them (Fama and MacBeth 1973). The errors are
    those of that series of estimates.
    """
    sample, time = problem.sample, str(problem.spec.panel.time)
    pooled, periods = least_squares.estimate(problem), sample.groups(time)
    scores = pooled.scores
    assert isinstance(scores, QRScores)
    each = solve_products(pooled, scores, grouped_products(problem.qr.q, periods))
    usable: Array = np.isfinite(each.sum(axis=1))
    if usable.sum() < 2:
        cause = "fewer than two periods identify every term"
        raise UserError(
            cause, f"Take out terms that do not vary within a {time}.", about="fama_macbeth"
        )
    inside = usable[periods.codes]
    rows = sample.keep(inside, "Drop periods that do not identify every term")
    series = rows.keep(_heads(periods)[inside], f"One regression for each {time}")
    series = replace(series, origin=sample, raw_weights=None, kind=None)
    estimates = each[periods.codes[_heads(periods) & inside]]
    bread_root, whitened = _of_series(estimates, pooled)
    return replace(
        pooled,
        problem=problem.on(series),
        coef=estimates.mean(axis=0),
        bread_root=bread_root,
        scores=Scores(whitened),
        rank=1,
        dispersion=1.0 if pooled.dispersion else 0.0,
        statistics={
            "nobs": rows.nobs,
            "periods": len(estimates),
            "outcome_mean": rows.mean(problem.values(problem.outcome)[inside]),
        },
        notes=(f"The coefficients are means over {counted(len(estimates), 'period')}.",),
        fitted=None,
    )


def _of_series(estimates: Array, pooled: Fit) -> tuple[Array, Array]:
    """The bread's root and the whitened scores of the mean of a series of estimates (T, k).

    A term whose estimates differ only by rounding, as the intercept's do on data centred within
    each period, gets a direction of its own with scores of zero, and so has no standard error.
    """
    deviations = (estimates - estimates.mean(axis=0)) / len(estimates)
    usual = np.linalg.norm(pooled.bread_root, axis=1) * pooled.dispersion**0.5
    is_constant = (np.linalg.norm(deviations, axis=0) <= ROUNDING * usual) | (usual == 0)
    basis, triangle = np.linalg.qr(np.where(is_constant, 0.0, deviations))
    own = np.eye(pooled.rank)[:, is_constant]
    scores = np.hstack([basis, np.zeros((len(basis), own.shape[1]))])
    return np.hstack([triangle.T, own]), scores if pooled.dispersion else 0 * scores
