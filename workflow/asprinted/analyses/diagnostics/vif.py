"""Variance inflation factors."""

import numpy as np

from asprinted.analyses.charts import MOST_ROWS
from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.model.design_matrix import Column
from asprinted.records import Finding, NumberTable
from asprinted.study.analyses.diagnostics import Vif
from asprinted.wording import format_number, named

WORTH_A_LOOK = 10


def run(model: FittedModel, options: Vif) -> Finding:
    """Fox and Monette's generalised VIF, as car::vif; for one column it is 1/(1 − R²)."""
    if len({column.term for column in model.fit.columns if column.factors}) < 2:
        raise UserError("collinearity needs two terms or more", "Remove vif from this model.")
    slopes, triangle, inverse = _roots(model)
    numbers, per_column = {}, {}
    for term in dict.fromkeys(column.term for column in slopes):
        own = [index for index, column in enumerate(slopes) if column.term == term]
        sides = (np.linalg.qr(side).R for side in (triangle[:, own], inverse[own].T))
        logarithm = 2 * sum(np.log(abs(side.diagonal())).sum() for side in sides)
        numbers[term.name] = {"vif": float(np.exp(logarithm))}
        per_column[term.name] = float(np.exp(logarithm / len(own)))
    ranked = sorted(per_column, key=lambda name: -per_column[name])
    treatment = model.spec.treatment
    subject = treatment.name if treatment and treatment.name in per_column else ranked[0]
    rows = {name: named(name) for name in numbers if name in (subject, *ranked[:MOST_ROWS])}
    notes = {
        "A category has one generalised factor for all its levels, with no root taken.": (
            len(numbers) < len(slopes)
        ),
        "The effects are absorbed first.": bool(model.spec.formula.effects),
        "Instrumented terms enter by their fitted values.": model.fit.family == "iv",
        "Rows are weighted by their information in the likelihood.": model.fit.family == "ml",
        f"The largest of {len(numbers)} are shown.": len(rows) < len(numbers),
    }
    note = " ".join(note for note, holds in notes.items() if holds)
    return Finding(
        title="Collinearity",
        sentence=f"Overlap with the other regressors makes the standard error of {named(subject)}"
        f" {format_number(per_column[subject] ** 0.5)} times as large as it would be without it.",
        numbers=numbers,
        needs_look=per_column[subject] > WORTH_A_LOOK,
        tables=(NumberTable(rows=rows, columns={"vif": "Variance inflation factor"}, note=note),),
    )


def _roots(model: FittedModel) -> tuple[list[Column], Array, Array]:
    """The slopes, T and T⁻¹, where T'T is their information once the rest is partialled out."""
    fit = model.fit
    slopes = [column for column in fit.columns if column.factors]
    if model.is_least_squares:
        # Columns are centred even where the model has no intercept.
        span = fit.problem.factor.span([*model.constant, *slopes])
        slopes = [column for column in span.columns if column.factors]
        triangle = span.triangle[-len(slopes) :, -len(slopes) :]
        return slopes, triangle, np.linalg.inv(triangle)
    kind, advice = model.spec.estimator.type, "Ask for vif on the same model fitted by ols."
    if kind == "fama_macbeth":
        raise UserError(f"{kind} takes its variance from the periods, not the regressors", advice)
    if not all(column.name in fit.terms for column in slopes):
        raise UserError(f"{kind} does not give each column one coefficient", advice)
    inverse = np.linalg.qr(fit.root[[fit.index(column.name) for column in slopes]].T).R.T
    return slopes, np.linalg.inv(inverse), inverse
