"""Coefficient stability: how far the estimate moves when the controls enter."""

import math
from dataclasses import replace

from asprinted.analyses.fitted import Fitted
from asprinted.errors import UserError, unknown
from asprinted.language.formulas import parse_terms
from asprinted.records import Finding, NumberTable
from asprinted.study.analyses.diagnostics import Stability
from asprinted.wording import figure, named

COLUMNS = {
    "short": "Short model",
    "long": "Long model",
    "r2_short": "R² short",
    "r2_long": "R² long",
    "difference": "Difference",
    "selection_ratio": "Selection ratio",
}


def run(model: Fitted, options: Stability) -> Finding:
    """Both models are on the long one's rows. The ratio is Altonji, Elder and Taber's."""
    formula, term = model.spec.formula, model.treatment
    controls = {control.name: control for control in formula.controls(model.treatment_term)}
    names = [control.name for control in parse_terms(*options.short)]
    if strangers := [name for name in names if name not in controls]:
        raise unknown("control", strangers[0], controls)
    if set(names) == set(controls):
        raise UserError("the short model is the long one", "The long one needs further controls.")
    reduced = formula.with_controls(model.treatment_term, [controls[name] for name in names])
    (short,) = model.refit([replace(model.spec, formula=reduced)])
    before, after = (float(fit.coef[fit.index(term)]) for fit in (short.fit, model.fit))
    ratio = after / (before - after) if before != after else math.inf
    numbers = {
        "short": before,
        "long": after,
        "r2_short": short.fit.statistics["r2"],
        "r2_long": model.fit.statistics["r2"],
        "difference": before - after,
        "selection_ratio": ratio,
    }
    moved = f"The controls move the coefficient of {named(term)}"
    moved += f" from {figure(before)} to {figure(after)}"
    if before * after < 0:
        reading = ", across zero."
    elif ratio < 0:
        reading = ", away from zero, so selection of the same kind would not explain it away."
    else:
        reading = (
            f". To explain it away, selection on what is not observed would have to be"
            f" {figure(ratio)} times as strong as selection on them."
        )
    return Finding(
        title="Coefficient stability",
        sentence=moved + reading,
        numbers={term: numbers},
        needs_look=before * after < 0 or 0 < ratio < 1,
        tables=(NumberTable(rows={term: named(term)}, columns=COLUMNS),),
    )
