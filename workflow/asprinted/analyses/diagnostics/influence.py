"""Influence: how much single rows matter to the treatment's coefficient."""

import math

import numpy as np

from asprinted.analyses.charts import ZERO_ACROSS, cloud
from asprinted.analyses.diagnostics.flip import rows_to_flip
from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.records import Chart, Finding, NumberTable, Statistics
from asprinted.study.analyses.diagnostics import Influence
from asprinted.variance.adjustment import parameters
from asprinted.wording import counted, format_number, named, percent

HANDFUL = 5
COLUMNS = {
    "max_leverage": "Largest leverage",
    "max_cooks": "Largest Cook's distance",
    "max_dfbeta": "Largest change from one row",
    "rows_to_flip": "Rows to change the sign",
}


def run(model: FittedModel, options: Influence) -> Finding:
    """Find how far single rows move the effect, and how few rows would change its sign.

    The measures are R's hatvalues, cooks.distance and dfbeta, with absorbed effects as dummies.
    """
    return _present(model, *_compute(model))


def _compute(model: FittedModel) -> tuple[Statistics, Array, Array, float]:
    """The summary, each row's leverage and dfbeta, and the effect's classical standard error."""
    fit, n, freq_weights = model.fit, model.sample.nobs, model.freq_weights
    flips, leverage = rows_to_flip(model), model.leverage
    # A row that is fitted exactly has no residual, and no say in the other coefficients.
    one_minus_h = np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf)
    dfbeta = model.influence() / freq_weights / one_minus_h
    k = parameters(fit)
    scale = (fit.dispersion * (1 if fit.family == "ml" else n / (n - k))) or math.nan
    cooks = model.index_scores.residual**2 / freq_weights * leverage / (k * scale * one_minus_h**2)
    largest = (leverage.max(), cooks.max(), float(abs(dfbeta).max()))
    numbers = dict(zip(COLUMNS, (*largest, flips), strict=True))
    return numbers, leverage, dfbeta, math.sqrt(scale) * float(np.linalg.norm(model.loading))


def _present(
    model: FittedModel, numbers: Statistics, leverage: Array, dfbeta: Array, classical: float
) -> Finding:
    term, n, notes = model.treatment, model.sample.nobs, tuple[str, ...]()
    largest, flips = numbers["max_dfbeta"], numbers["rows_to_flip"]
    brittle = flips <= min(HANDFUL, n / 100) and model.is_significant
    ending = "no set of rows was found whose removal changes its sign"
    if not math.isnan(flips):
        ending = f"removing {counted(flips, 'chosen row')} ({percent(flips / n)}) changes its sign"
    if not model.is_least_squares:
        notes += ("Outside least squares, the changes from one row are one-step approximations.",)
    if model.is_transformed:
        notes += (f"The rows are those that {model.spec.estimator.type} fits, once transformed.",)
    note = (
        "The rows are found by a greedy search through at most half of the sample, and confirmed by"
        " refitting; fewer may do."
    )
    layers = (cloud(leverage, -dfbeta, model.sample.freq_weights), ZERO_ACROSS)
    return Finding(
        title="Influential rows",
        sentence=f"Leaving out one row moves the {model.noun} of {named(term)},"
        f" {format_number(model.estimate)}, by at most {format_number(largest)}; {ending}.",
        numbers={term: numbers},
        needs_look=bool(largest > classical or brittle),
        tables=(
            NumberTable(
                rows={term: named(term)}, columns=COLUMNS, counts=("rows_to_flip",), note=note
            ),
        ),
        charts=(
            Chart(
                name="changes",
                caption=f"The change in the {model.noun} when one row is left out",
                x_label="Leverage",
                y_label=f"Change in the {model.noun}",
                layers=layers,
                wide=True,
            ),
        ),
        notes=notes,
    )
