"""Variance inflation factors."""

import numpy as np

from asprinted.analyses.fitted import Fitted
from asprinted.errors import UserError
from asprinted.estimators.design import INTERCEPT
from asprinted.records import Finding, NumberTable
from asprinted.study.analyses.diagnostics import Vif
from asprinted.wording import figure, named

WORTH_A_LOOK = 10


def run(model: Fitted, options: Vif) -> Finding:
    """Fox and Monette's generalised VIF, as car::vif; for one column it is 1/(1 − R²)."""
    factor = model.fit.problem.factor
    span = factor.span([INTERCEPT, *(column for column in model.fit.columns if column.factors)])
    slopes = [column for column in span.columns if column.factors]
    if len({column.term for column in slopes}) < 2:
        raise UserError("collinearity needs two terms or more", "Remove vif from this model.")
    triangle = span.triangle[-len(slopes) :, -len(slopes) :]
    inverse = np.linalg.inv(triangle)
    numbers, per_column = {}, {}
    for term in dict.fromkeys(column.term for column in slopes):
        own = [index for index, column in enumerate(slopes) if column.term == term]
        sides = (np.linalg.qr(side).R for side in (triangle[:, own], inverse[own].T))
        logarithm = 2 * sum(np.log(abs(side.diagonal())).sum() for side in sides)
        numbers[term.name] = {"vif": float(np.exp(logarithm))}
        per_column[term.name] = float(np.exp(logarithm / len(own)))
    treatment = model.spec.treatment
    subject = treatment.name if treatment else max(per_column, key=per_column.__getitem__)
    inflation = per_column.get(subject, max(per_column.values()))
    note = "A category has one generalised factor for all its levels, with no root taken."
    return Finding(
        title="Collinearity",
        sentence=f"Overlap with the other regressors makes the standard error of {named(subject)}"
        f" {figure(inflation**0.5)} times as large as it would be without it.",
        numbers=numbers,
        needs_look=inflation > WORTH_A_LOOK,
        tables=(
            NumberTable(
                rows={name: named(name) for name in numbers},
                columns={"vif": "Variance inflation factor"},
                note=note if len(numbers) < len(slopes) else "",
            ),
        ),
    )
