"""Residual plots and tests."""

import math

import numpy as np
from scipy import special

from asprinted.analyses import residual_tests as tests
from asprinted.analyses.charts import ZERO_ACROSS, binned_means, cloud, short
from asprinted.analyses.fitted import Fitted
from asprinted.analyses.headings import TEST
from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.design import matrix
from asprinted.estimators.scores import IndexScores
from asprinted.language.timeline import Timeline
from asprinted.language.tree import Name
from asprinted.records import Chart, Finding, Layer, NumberTable, Statistics
from asprinted.study.analyses.diagnostics import Residuals
from asprinted.variance.adjustment import parameters
from asprinted.wording import in_words, named

MOST_FOR_WHITE = 25
HEADINGS = {
    "breusch_pagan": "Breusch-Pagan: constant variance",
    "white": "White: constant variance",
    "reset": "RESET: no missed curvature",
    "jarque_bera": "Jarque-Bera: normality",
    "durbin_watson": "Durbin-Watson: 2 without serial correlation",
    "breusch_godfrey": "Breusch-Godfrey: no serial correlation",
}
SIGNS = {
    "breusch_pagan": "unequal variance",
    "white": "unequal variance",
    "reset": "curvature that the model misses",
    "jarque_bera": "a shape that is not normal",
    "breusch_godfrey": "serial correlation",
}


def run(model: Fitted, options: Residuals) -> Finding:
    fit, sample = model.fit, model.sample
    if not isinstance(fit.scores, IndexScores) or fit.fitted is None:
        raise UserError(f"{model.spec.estimator.type} has no residuals", "Remove the analysis.")
    mass = np.ones(len(sample))
    if sample.weights is not None and sample.kind != "inverse_variance":
        mass = sample.weights
    design, root = fit.scores.design, np.broadcast_to(sample.root_weights, len(sample))
    found = tests.Residuals(
        errors=fit.scores.residual / np.sqrt(mass),
        mass=mass,
        design=design,
        regressors=design if sample.weights is None else design / root[:, None],
        fitted=fit.fitted(),
        root_weights=root,
        residual_df=sample.nobs - parameters(fit),
    )
    numbers = _tests(model, found, options.time or model.spec.panel.time)
    rejected = [name for name in SIGNS if numbers.get(name, {}).get("p_value", 1) < model.alpha]
    classical = model.spec.se[0].type == "iid"

    return Finding(
        title="Residuals",
        sentence=_sentence(rejected, classical),
        numbers=numbers,
        needs_look="reset" in rejected or (classical and bool(set(rejected) - {"jarque_bera"})),
        tables=(NumberTable(rows={name: HEADINGS[name] for name in numbers}, columns=TEST),),
        charts=_charts(model, found, fit.scores.leverage),
        notes=_notes(numbers, classical),
    )


def _tests(model: Fitted, found: tests.Residuals, time: str | None) -> dict[str, Statistics]:
    sample, unit = model.sample, model.spec.panel.unit
    narrow = found.design.shape[1] <= MOST_FOR_WHITE
    numbers = {
        "breusch_pagan": tests.heteroskedasticity(found, products=False),
        "white": tests.heteroskedasticity(found, products=True)
        if narrow
        else {"statistic": math.nan},
        "reset": tests.reset(found, centred=model.spec.formula.intercept),
        "jarque_bera": tests.jarque_bera(found),
    }
    if time:
        timeline = Timeline(sample.values(Name(time)), time, sample.groups(unit) if unit else None)
        numbers |= tests.serial_correlation(found, timeline)
    return numbers


def _sentence(rejected: list[str], classical: bool) -> str:
    if not rejected:
        return "No test finds a pattern in the residuals."
    sentence = f"The residuals show {in_words(dict.fromkeys(SIGNS[name] for name in rejected))}"
    if classical and set(rejected) - {"jarque_bera", "reset"}:
        return f"{sentence}, so the classical standard errors may mislead."
    return f"{sentence}."


def _notes(numbers: dict[str, Statistics], classical: bool) -> tuple[str, ...]:
    notes = [
        f"{HEADINGS[name].split(':')[0]} is not computed: the model has too many or too few terms"
        " for it, or too few rows."
        for name, test in numbers.items()
        if math.isnan(test["statistic"])
    ]
    if not classical:
        notes.append(
            "These classical tests assume independent rows, and RESET equal variances too. The"
            " model's own standard errors do not, so read the p-values as a rough guide."
        )
    return tuple(notes)


def _charts(model: Fitted, found: tests.Residuals, leverage: Array) -> tuple[Chart, ...]:
    copies, weights = model.sample.copies, model.sample.weights
    leverage = leverage if copies is None else leverage / copies
    sigma = (found.weighted @ found.weighted / found.residual_df) ** 0.5
    standard = found.errors / ((sigma or 1.0) * np.sqrt(np.maximum(1 - leverage, 1e-12)))
    raw = found.weighted / found.root_weights

    def scatter(name: str, caption: str, x: tuple[str, Array], y: tuple[str, Array]) -> Chart:
        layers = [cloud(x[1], y[1], copies)]
        layers += [] if name == "leverage" else [binned_means(x[1], y[1], weights, "Binned means")]
        layers += [] if name == "scale" else [ZERO_ACROSS]
        return Chart(name=name, caption=caption, x_label=x[0], y_label=y[0], layers=tuple(layers))

    fitted, residual = ("Fitted value", found.fitted), ("Residual", raw)
    charts = [scatter("fitted", "Residuals against fitted values", fitted, residual)]
    for column in model.fit.columns:
        if [column.name] == model.fit.treatment_terms:
            values = named(column.name), matrix([column], model.sample)[:, 0]
            charts.append(scatter("treatment", "Residuals against the treatment", values, residual))
    spread = "√|standardised residual|", np.sqrt(abs(standard))
    scaled = "Standardised residual", standard
    return (
        *charts,
        _quantiles(standard, found.mass),
        scatter("scale", "Spread against fitted values", fitted, spread),
        scatter("leverage", "Residuals against leverage", ("Leverage", leverage), scaled),
    )


def _quantiles(standard: Array, mass: Array) -> Chart:
    edge = special.ndtri(1 - 0.5 / len(standard))
    normal = np.linspace(-edge, edge, min(len(standard), 80))
    weights = mass if np.ptp(mass) else None
    observed = np.quantile(standard, special.ndtr(normal), weights=weights, method="inverted_cdf")
    diagonal = Layer(kind="line", x=(-edge, edge), y=(-edge, edge), series="Normal")
    return Chart(
        name="quantiles",
        caption="Normal Q-Q plot",
        x_label="Normal quantile",
        y_label="Standardised residual",
        layers=(Layer(kind="points", x=short(normal), y=short(observed)), diagonal),
    )
