"""Panel estimators. Each transforms the rows, and hands them to least squares."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.timeline import Timeline
from asprinted.columns.values import Groups
from asprinted.errors import UserError
from asprinted.estimators.linear import least_squares
from asprinted.estimators.refit import solve_products
from asprinted.formula.tree import Name
from asprinted.model.design_matrix import INTERCEPT, Column
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.sample import Sample
from asprinted.model.scores import QRScores, Scores
from asprinted.model.shared_qr import grouped_products
from asprinted.wording import counted, format_number, named

WEIGHTS = {
    "first_difference": ("inverse_variance", "sampling"),
    "fama_macbeth": ("inverse_variance", "sampling", "frequency"),
}
SERIES_ERRORS = ("iid", "robust", "hc0", "hc1", "hac")


def estimate(problem: Problem) -> Fit:
    kind = problem.spec.estimator.type
    if problem.sample.origin is not None:  # A resample of rows that are already transformed.
        return least_squares.estimate(problem)
    _check(problem, kind)
    return ESTIMATORS[kind](problem)


def _check(problem: Problem, kind: str) -> None:
    spec = problem.spec
    needed = {"first_difference": ["time"], "fama_macbeth": ["time"]}.get(kind, ["unit"])
    if not all(getattr(spec.panel, key) for key in needed):
        advice = "Give the model panel: {unit: ..., time: ...}."
        raise UserError(f"{kind} needs to know the panel's {needed[0]}", advice, about=kind)
    if spec.formula.effects or problem.endogenous:
        advice = "Use ols with them, or write the effects as C(g)."
        raise UserError(f"{kind} takes no absorbed effects or instruments", advice, about=kind)
    if spec.weights and spec.weights.kind not in WEIGHTS.get(kind, ()):
        cause = f"{kind} takes no {spec.weights.kind} weights"
        raise UserError(cause, "Remove them, or use ols.", about="weights")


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
    return np.asarray((units.sum(values) / units.sizes)[units.codes])


def first_difference(problem: Problem) -> Fit:
    """Changes from the period before; a gap gives none. An intercept is a common trend."""
    sample, panel = problem.sample, problem.spec.panel
    units = sample.groups(panel.unit) if panel.unit else None
    before = Timeline(sample.values(Name(str(panel.time))), str(panel.time), units).earlier(1)

    def change(column: Column, values: Array) -> Array:
        return values if column == INTERCEPT else values - values[before]

    event = "Drop rows without the period before"
    return least_squares.estimate(_transformed(problem, before >= 0, event, change))


def between(problem: Problem) -> Fit:
    """Least squares on the units' means, as xtreg, be."""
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


def random_effects(problem: Problem) -> Fit:
    """Swamy and Arora's GLS, as xtreg, re. linearmodels gives the variance components."""
    import pandas as pd
    from linearmodels.panel import RandomEffects

    sample, panel = problem.sample, problem.spec.panel
    units = sample.groups(str(panel.unit))
    if panel.time:
        Timeline(sample.values(Name(panel.time)), panel.time, units)
    pooled = least_squares.estimate(problem)
    if min(units.count, len(sample) - units.count + 1) <= pooled.rank:
        cause = "random_effects needs more units than terms, and units that are seen repeatedly"
        raise UserError(cause, "Use fewer terms, or pooled ols.", about="random_effects")
    turn = np.empty(len(sample), int)
    turn[units.order] = np.arange(len(sample)) - np.repeat(
        np.cumsum(units.sizes) - units.sizes, units.sizes
    )
    index = pd.MultiIndex.from_arrays([units.codes, turn])
    regressors = np.column_stack(
        [_standardised(problem.values(c), INTERCEPT in pooled.columns) for c in pooled.columns]
    )
    outcome = pd.Series(problem.values(problem.outcome), index)
    parts = (
        RandomEffects(outcome, pd.DataFrame(regressors, index), check_rank=False)
        .fit()
        .variance_decomposition
    )
    shared, own = float(parts["Effects"]), float(parts["Residual"])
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


def _standardised(values: Array, centre: bool) -> Array:
    return (values - centre * values.mean()) / values.std() if np.ptp(values) else values


def fama_macbeth(problem: Problem) -> Fit:
    """The mean of one regression for each period. Its errors are those of that series."""
    spec, sample, time = problem.spec, problem.sample, str(problem.spec.panel.time)
    for se in spec.se:
        if se.type not in SERIES_ERRORS:
            cause = f"fama_macbeth has a series of estimates, to which {se.type} does not apply"
            raise UserError(cause, "Use iid, or hac.", about=se.type)
    pooled, periods = least_squares.estimate(problem), sample.groups(time)
    scores = pooled.scores
    assert isinstance(scores, QRScores)
    each = solve_products(pooled, scores, grouped_products(problem.factor.q, periods))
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
    basis, triangle = np.linalg.qr((estimates - estimates.mean(axis=0)) / len(estimates))
    return replace(
        pooled,
        problem=problem.on(series),
        coef=estimates.mean(axis=0),
        root=triangle.T,
        scores=Scores(basis),
        rank=1,
        dispersion=1.0,
        statistics={
            "nobs": rows.nobs,
            "periods": len(estimates),
            "outcome_mean": rows.mean(problem.values(problem.outcome)[inside]),
        },
        notes=(f"The coefficients are means over {counted(len(estimates), 'period')}.",),
        fitted=None,
    )


ESTIMATORS = {
    "first_difference": first_difference,
    "between": between,
    "random_effects": random_effects,
    "fama_macbeth": fama_macbeth,
}
