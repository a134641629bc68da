"""Manski's bounds on an average effect, which assume only that the outcome is bounded."""

from dataclasses import replace

import numpy as np

from asprinted.analyses.charts import intervals
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import ESTIMATES
from asprinted.analyses.stacked import sandwich_notes, stacked_row
from asprinted.columns.values import is_binary
from asprinted.errors import UserError
from asprinted.estimators.causal.propensity import treatment_of
from asprinted.estimators.custom_fit import row_weights
from asprinted.formula.terms import Formula
from asprinted.records import Finding, NumberTable
from asprinted.study.analyses.causal import Bounds
from asprinted.study.estimators import OLS
from asprinted.wording import counted, format_number, named, percent

ROWS = {"lower": "Lower bound", "upper": "Upper bound"}


def run(model: FittedModel, options: Bounds) -> Finding:
    """Each row's unseen outcome is put at one end of the range, and then at the other."""
    formula = Formula(model.spec.formula.outcome, (model.treatment_term,))
    (plain,) = model.refit([replace(model.spec, formula=formula, estimator=OLS)])
    plain = plain.against_reference()
    problem, sample = plain.fit.problem, plain.sample
    (column, treated), outcome = treatment_of(problem), plain.values(problem.outcome)
    name, low, high = problem.outcome.name, options.low, options.high
    if is_binary(outcome):
        low, high = low or 0.0, 1.0 if high is None else high
    if low is None or high is None:
        cause = f"the bounds need the least and the most that {name} can be"
        raise UserError(cause, "Give `low` and `high`.")
    if outside := ((outcome < low) | (outcome > high)).sum():
        cause = f"{name} lies outside `low` and `high` in {counted(outside, 'row')}"
        raise UserError(cause, "Give the range of all that it can be.")
    worst = np.where(treated, outcome - high, low - outcome)
    bound = sample.mean(worst)
    influence = (worst - bound) * row_weights(problem) / sample.nobs
    mean = replace(plain.fit, rank=1)
    lower, upper = (stacked_row(mean, end, influence) for end in (bound, bound + high - low))
    numbers = {"lower": lower, "upper": upper}
    columns = {key: heading for key, heading in ESTIMATES.items() if key != "p_value"}
    drawn = {heading: numbers[key] for key, heading in ROWS.items()}
    caption = "The ends of the range in which the average effect must lie"
    interval = (
        f"{percent(model.spec.level)} interval for that range {format_number(lower['conf_low'])}"
        f" to {format_number(upper['conf_high'])}"
    )
    interval = interval if lower["std_error"] > 0 else "no interval, since its variance is zero"
    return Finding(
        title="Bounds without assumptions",
        sentence=f"Assuming only that {named(name)} lies between {low:g} and {high:g}, the average"
        f" effect of {named(column.name)} is between {format_number(bound)} and"
        f" {format_number(upper['estimate'])} ({interval}).",
        numbers=numbers,
        tables=(NumberTable(rows=ROWS, columns=columns),),
        charts=(intervals("ends", caption, f"Effect of {named(column.name)}", drawn),),
        notes=sandwich_notes(mean, "A bound"),
        section="effects",
    )
