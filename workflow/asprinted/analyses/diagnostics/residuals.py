"""Residual tests, chosen for the kind of model, with their plots."""

import math
from dataclasses import replace

import numpy as np

from asprinted.analyses.diagnostics import residual_tests as tests
from asprinted.analyses.diagnostics.partial import basis_of
from asprinted.analyses.diagnostics.residual_charts import autocorrelation_chart, residual_charts
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import TEST
from asprinted.analyses.stacked import sandwich_notes, stacked
from asprinted.arrays import Array
from asprinted.columns.timeline import Timeline
from asprinted.errors import UserError
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fixed_effects import MOST_LEVELS
from asprinted.model.shared_qr import SharedQR, independent
from asprinted.records import Finding, NumberTable, Statistics
from asprinted.study.analyses.diagnostics import Residuals
from asprinted.variance.adjustment import parameters
from asprinted.variance.hc import working_weights
from asprinted.wording import in_words

MOST_FOR_WHITE = 25
HEADINGS = {
    "breusch_pagan": "Breusch-Pagan: constant variance",
    "white": "White: constant variance",
    "reset": "RESET: no missed curvature",
    "ovtest": "RESET to the fourth power: no missed curvature",
    "robust_reset": "RESET under the model's errors: no missed curvature",
    "jarque_bera": "Jarque-Bera: normality",
    "durbin_watson": "Durbin-Watson: 2 without serial correlation",
    "breusch_godfrey": "Breusch-Godfrey: no serial correlation",
    "wooldridge": "Wooldridge: no serial correlation within units",
}
CURVATURE, UNEQUAL, SERIAL = (
    "curvature that the model misses",
    "unequal variance",
    "serial correlation",
)
SIGNS = {
    "breusch_pagan": UNEQUAL,
    "white": UNEQUAL,
    "reset": CURVATURE,
    "robust_reset": CURVATURE,
    "jarque_bera": "a shape that is not normal",
    "breusch_godfrey": SERIAL,
    "wooldridge": SERIAL,
}


def run(model: FittedModel, options: Residuals) -> Finding:
    """Test the residuals for unequal variance, curvature, normality and serial correlation."""
    found, time = _scaled(model), options.time or model.spec.panel.time
    timeline = model.sample.timeline(time, model.spec.panel.unit) if time else None
    numbers = _variance(model, found) | _curvature(model, found) | _serial(model, found, timeline)
    ordered = {name: numbers[name] for name in HEADINGS if name in numbers}
    return _present(model, found, timeline, ordered)


def _scaled(model: FittedModel) -> tests.ScaledResiduals:
    fit, sample, scores = model.fit, model.sample, model.index_scores
    if fit.fitted is None:
        raise UserError(f"{model.spec.estimator.type} has no residuals", "Remove the analysis.")
    if model.fits_exactly:
        raise UserError("the model fits exactly", "Remove the analysis.")
    mass = np.ones(len(sample))
    if sample.weights is not None and sample.kind != "inverse_variance":
        mass = sample.weights
    return tests.ScaledResiduals(
        scores.residual / np.sqrt(mass), mass, sample.nobs - parameters(fit)
    )


def _present(
    model: FittedModel,
    found: tests.ScaledResiduals,
    timeline: Timeline | None,
    numbers: dict[str, Statistics],
) -> Finding:
    assert model.fit.fitted
    notes = _notes(model, numbers)
    try:
        leverage = model.leverage
    except UserError:
        leverage = None
        notes += ("The effects have too many levels for leverage, so it is not used here.",)
    charts = residual_charts(model, found, model.fit.fitted(), leverage)
    charts += [autocorrelation_chart(model, found, timeline)] if timeline else []
    sentence, needs_look = _reading(model, numbers)
    table = NumberTable(rows={name: HEADINGS[name] for name in numbers}, columns=TEST)
    return Finding(
        title="Residuals",
        sentence=sentence,
        numbers=numbers,
        needs_look=needs_look,
        tables=(table,) if numbers else (),
        charts=tuple(charts),
        notes=notes,
    )


def _variance(model: FittedModel, found: tests.ScaledResiduals) -> dict[str, Statistics]:
    """On the regressors as they stand, or the instruments: absorbing would hide their levels."""
    if model.fit.family == "ml":
        return {}
    problem = model.fit.problem
    columns = [column for column in problem.exogenous + problem.instruments if column.factors]
    qr = problem.qr
    if model.sample.absorbed:
        qr = SharedQR(replace(model.sample, fixed_effects=()), columns, given=problem.given)
        found = _unshrunk(model, found)
    basis = basis_of(qr, [INTERCEPT, *columns])[:, 1:]
    root = np.broadcast_to(model.sample.root_weights, len(model.sample))

    def regressors(rows: slice) -> Array:
        return np.asarray(qr.q[rows] @ basis / root[rows, None])

    numbers = {"breusch_pagan": tests.heteroskedasticity(found, regressors, products=False)}
    numbers["white"] = {"statistic": math.nan}
    if len(columns) < MOST_FOR_WHITE:
        numbers["white"] = tests.heteroskedasticity(found, regressors, products=True)
    return numbers | {"jarque_bera": tests.jarque_bera(found)}


def _unshrunk(model: FittedModel, found: tests.ScaledResiduals) -> tests.ScaledResiduals:
    """Absorbing shrinks the residuals of small groups, and leaves a singleton none."""
    sample = model.sample
    if not sample.absorbed or sample.absorbed.minor_levels > MOST_LEVELS:
        return found
    one_minus_h = 1 - sample.absorbed.leverage(sample.weights) / model.freq_weights
    resid = found.resid / np.sqrt(np.maximum(one_minus_h, 1e-9))
    return replace(found, resid=resid, mass=found.mass * (one_minus_h > 1e-9))


def _curvature(model: FittedModel, found: tests.ScaledResiduals) -> dict[str, Statistics]:
    """Ramsey's test of the square and cube of Xb: his F, and a score test under the model's errors.

    The effects are not part of Xb here, since their estimates hold each row's own error.
    """
    fit, sample = model.fit, model.sample
    if fit.family == "iv" or fit.terms != tuple(column.name for column in fit.columns):
        return {}
    index = sum(model.values(column) * b for column, b in zip(fit.columns, fit.coef, strict=True))
    design, root = model.index_scores.design, sample.root_weights
    if fit.family == "ml" and sample.absorbed:
        root = np.sqrt(np.asarray(working_weights(fit)))
    elif fit.family == "ml" and fit.columns[0] == INTERCEPT:
        root = design @ np.linalg.solve(fit.bread_root, np.eye(len(fit.coef))[0])
    elif fit.family == "ml":
        return {}
    scaled = np.asarray(index)
    if model.spec.formula.intercept:
        scaled = scaled - sample.mean(scaled)
    scaled /= sample.mean(scaled**2) ** 0.5 or 1.0
    squares = scaled**2
    powers = np.column_stack([squares, squares * scaled, squares**2])
    if sample.absorbed:
        sample.absorbed.remove(powers, working_weights(fit))
    powers *= np.reshape(root, (-1, 1))
    floors = 1e-6 * np.linalg.norm(powers, axis=0) + 1e-9
    powers -= design @ (design.T @ powers)
    del design
    kept, to_fourth, _ = independent(powers, floors)
    added, numbers = to_fourth[:, : sum(place < 2 for place in kept)], {}
    if fit.family != "ml":
        numbers["reset"] = tests.added_columns(found, added)
        numbers["ovtest"] = tests.added_columns(found, to_fourth)
    if fit.family == "ml" or not model.spec.se[0].is_classical:
        numbers["robust_reset"] = {"statistic": math.nan}
        if count := added.shape[1]:
            moments = added * found.weighted[:, None]
            inference = stacked(fit, moments.sum(axis=0), moments)
            numbers["robust_reset"] = inference.wald(inference.equations.coef, np.eye(count))
    return numbers


def _serial(
    model: FittedModel, found: tests.ScaledResiduals, timeline: Timeline | None
) -> dict[str, Statistics]:
    """Absorbing correlates a unit's residuals by itself, which the classical tests would find."""
    sample, unit = model.sample, model.spec.panel.unit
    if timeline is None or model.fit.family == "ml":
        return {}
    if sample.absorbed and unit and any(sample.absorbed.nested(sample.groups(unit))):
        raw = found.weighted / sample.root_weights
        return {"wooldridge": tests.wooldridge(raw, timeline, sample.groups(unit))}
    return tests.serial_correlation(found, model.index_scores.design, timeline)


def _reading(model: FittedModel, numbers: dict[str, Statistics]) -> tuple[str, bool]:
    """A finding matters if the model's errors do not allow for it. Such tests share the level."""
    p_values = {
        name: test["p_value"] for name, test in numbers.items() if test.get("p_value", -1) >= 0
    }
    p_values.pop("ovtest", None)  # One test of curvature is read, so that it gets no second chance.
    if "robust_reset" in numbers:
        p_values.pop("reset", None)
    if not p_values:
        return "No test applies to this model's residuals; the plots show them.", False
    ignored = {UNEQUAL} if model.spec.se[0].is_classical else set()
    ignored |= {SERIAL} if model.clusters == () else set()
    matter = [name for name in p_values if SIGNS[name] in {CURVATURE, *ignored}]
    firm = {SIGNS[name] for name in matter if p_values[name] < model.alpha / len(matter)}
    signs = dict.fromkeys(SIGNS[name] for name, p in p_values.items() if p < model.alpha)
    if not signs:
        return "No test finds a pattern in the residuals.", False
    ending = ", so the model's standard errors may mislead" if firm & ignored else ""
    return f"The residuals show {in_words(signs)}{ending}.", bool(firm)


def _notes(model: FittedModel, numbers: dict[str, Statistics]) -> tuple[str, ...]:
    notes = [
        f"{HEADINGS[name].split(':')[0]} is not computed: the model has too many or too few terms"
        " for it, or too few rows."
        for name, test in numbers.items()
        if math.isnan(test["statistic"])
    ]
    if "robust_reset" in numbers:
        notes += sandwich_notes(model.fit, "RESET under the model's errors")
    if model.fit.family == "ml":
        notes.append(
            "The tests of variance, normality and serial correlation are for linear models."
        )
    elif not model.spec.se[0].is_classical:
        notes.append(
            "Breusch-Pagan, White, Jarque-Bera, Breusch-Godfrey and the plain RESETs are classical:"
            " they assume independent rows, and from Jarque-Bera on equal variances too. The"
            " model's errors do not, so those p-values are a rough guide."
        )
    if model.fit.family == "iv":
        notes.append(
            "With instruments RESET is left out, and the tests of variance, on the instruments,"
            " assume that the first stage's variance is constant too."
        )
    if model.sample.absorbed and "breusch_pagan" in numbers:
        notes.append(
            "Residuals in one absorbed group are tied to each other, so where groups are very"
            " small the tests of variance and normality reject too often."
        )
    return tuple(notes)
