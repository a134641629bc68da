"""Hausman's tests: instruments against least squares, and fixed against random effects."""

from dataclasses import replace

import numpy as np

from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import TEST
from asprinted.analyses.statistics import chi_squared
from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.linear import least_squares
from asprinted.estimators.linear.panel import unit_means
from asprinted.formula.terms import Effect
from asprinted.formula.tree import Name
from asprinted.model.fit import Fit
from asprinted.records import Finding, NumberTable, Statistics
from asprinted.study.analyses.iv import Identification
from asprinted.study.estimators import OLS, PlainEstimator
from asprinted.study.models import Panel
from asprinted.variance.registry import infer
from asprinted.wording import p_is


def run(model: FittedModel, options: Identification) -> Finding:
    """Test least squares against the instrumented estimate, or random effects against fixed."""
    name, test = _compute(model)
    if np.isnan(test["p_value"]):
        cause = "the variance supports too few restrictions for this test"
        raise UserError(cause, "Use fewer terms.")
    return _present(model, name, test)


def _compute(model: FittedModel) -> tuple[str, Statistics]:
    """The name and the numbers of the form of the test that suits the model and its errors."""
    if model.fit.family == "iv":
        return "Wu-Hausman", _endogeneity(model.fit)
    random = _random_effects(model)
    if model.spec.se[0].is_classical:
        return "Hausman", _contrast(random)
    return "Hausman, by regression on the units' means", _mundlak(random.fit)


def _present(model: FittedModel, name: str, test: Statistics) -> Finding:
    pair = "Fixed and random effects"
    if model.fit.family == "iv":
        pair = "Least squares and the instrumented estimate"
    differ = test["p_value"] < model.alpha
    reading = "differ by more than chance" if differ else "cannot be told apart"
    return Finding(
        title="Hausman's test",
        sentence=f"{pair} {reading} ({p_is(test['p_value'])}).",
        numbers={"": test},
        needs_look=differ and model.fit.family == "random",
        tables=(NumberTable(rows={"": name}, columns=TEST),),
    )


def _added(fit: Fit, values: list[Array]) -> Statistics:
    """The test, under the model's errors, of further columns in its least-squares regression."""
    extra, problem = (
        fit.problem.columns_for(values),
        fit.problem.regression(fit.problem.outcome, []),
    )
    wider = least_squares.estimate(problem.with_arrays([*fit.columns, *extra], extra))
    terms = [column.name for column in extra if column.name in wider.terms]
    if not terms:
        raise UserError("the two estimators are the same here", "Remove the test.")
    if fit.family == "random":  # It is still the GLS regression, under that family's rule.
        wider = replace(wider, family="random")
    return infer(wider, fit.spec.se[0]).jointly_zero(terms)


def _endogeneity(fit: Fit) -> Statistics:
    """The first stages' fitted values, added to least squares."""
    problem, qr = fit.problem, fit.problem.qr
    instruments = qr.span(problem.exogenous + problem.instruments).basis
    endogenous = qr.of([column for column in fit.columns if column in problem.endogenous])
    fitted = qr.q @ (instruments @ (instruments.T @ endogenous))
    return _added(fit, [column / fit.sample.root_weights for column in fitted.T])


def _random_effects(model: FittedModel) -> FittedModel:
    spec = model.spec
    if model.fit.family == "random":
        return model
    effects = spec.formula.fixed_effects
    unit = effects[0].groups[0] if len(effects) == 1 and len(effects[0].groups) == 1 else None
    if model.fit.family != "ols" or not isinstance(unit, Name) or effects[0].trends:
        raise UserError(
            "the model has no instruments, random effects or single absorbed effect",
            "Write other effects as C(g).",
        )
    formula = replace(spec.formula, fixed_effects=(), intercept=True)
    estimator, panel = (
        PlainEstimator(type="random_effects"),
        Panel(unit=unit.name, time=spec.panel.time),
    )
    return model.refit([replace(spec, formula=formula, estimator=estimator, panel=panel)])[0]


def _contrast(random: FittedModel) -> Statistics:
    """d'(V_fixed − V_random)⁻¹d, as Stata's hausman and plm's phtest."""
    spec = random.spec
    formula = replace(spec.formula, fixed_effects=(Effect((Name(str(spec.panel.unit)),)),))
    (fixed,) = random.refit([replace(spec, formula=formula, estimator=OLS)])
    places = [random.fit.index(term) for term in fixed.fit.terms]
    if fixed.fits_exactly:
        raise UserError("the model fits exactly", "Remove the test.")
    scale = fixed.inference.std_errors()
    difference = (fixed.fit.coef - random.fit.coef[places]) / scale
    variance = fixed.inference.covariance() - random.inference.covariance()[np.ix_(places, places)]
    variance /= np.outer(scale, scale)
    size = float(difference @ np.linalg.pinv(variance, 1e-9, hermitian=True) @ difference)
    if size < 0:
        cause = "the statistic is negative, as the two variances are not ordered in this sample"
        raise UserError(cause, "Use robust errors, whose form of the test cannot be negative.")
    count = int(np.linalg.matrix_rank(variance, rtol=1e-9, hermitian=True))
    return chi_squared(size, count)


def _mundlak(fit: Fit) -> Statistics:
    """The regressors' deviations from their units' means, added to the GLS regression."""
    units = fit.sample.groups(str(fit.spec.panel.unit))
    values = [fit.problem.values(column) for column in fit.columns if column.factors]
    deviations = ((one - unit_means(units, one), np.linalg.norm(one)) for one in values)
    return _added(fit, [one for one, size in deviations if np.linalg.norm(one) > 1e-12 * size])
