"""Influence: how much single rows matter to the treatment's coefficient."""

import math

import numpy as np

from asprinted.analyses.charts import ZERO_ACROSS, cloud
from asprinted.analyses.diagnostics.flip import rows_to_flip
from asprinted.analyses.fitted_model import FittedModel
from asprinted.records import Chart, Finding, NumberTable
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
    """As R's hatvalues, cooks.distance and dfbeta on the model with its effects as dummies."""
    fit, term, n = model.fit, model.treatment, model.sample.nobs
    flips = rows_to_flip(model)
    freq_weights = 1.0 if model.sample.freq_weights is None else model.sample.freq_weights
    leverage, notes = model.leverage, tuple[str, ...]()
    # A row that is fitted exactly has no residual, and no say in the other coefficients.
    room = np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf)
    change = model.influence() / freq_weights / room
    k = parameters(fit)
    scale = (fit.dispersion * (1 if fit.family == "ml" else n / (n - k))) or math.nan
    cooks = model.index_scores.residual**2 / freq_weights * leverage / (k * scale * room**2)
    largest = float(abs(change).max())
    numbers = dict(zip(COLUMNS, (leverage.max(), cooks.max(), largest, flips), strict=True))
    classical = math.sqrt(scale) * np.linalg.norm(model.loading)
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
    layers = (cloud(leverage, -change, model.sample.freq_weights), ZERO_ACROSS)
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
