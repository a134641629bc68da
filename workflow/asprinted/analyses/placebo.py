"""Placebos: the same model with an outcome or a treatment that should show nothing."""

from dataclasses import replace

from asprinted.analyses.fitted import Fitted
from asprinted.analyses.headings import ESTIMATES
from asprinted.errors import UserError
from asprinted.language.expressions import parse_expression
from asprinted.language.formulas import parse_term
from asprinted.language.tree import plain
from asprinted.records import Finding, NumberTable
from asprinted.study.analyses.diagnostics import Placebo
from asprinted.wording import in_words, named


def run(model: Fitted, options: Placebo) -> Finding:
    spec, formula, real = model.spec, model.spec.formula, model.treatment_term
    variants = []
    for outcome in map(parse_expression, options.outcomes):
        # A control that becomes the outcome would explain itself.
        terms = tuple(term for term in formula.terms if term.name != plain(outcome))
        changed = replace(formula, outcome=outcome, terms=terms)
        variants.append((plain(outcome), "outcome", replace(spec, formula=changed)))
    for term in map(parse_term, options.treatments):
        changed = formula.with_treatment(real, term)
        variants.append((term.name, "treatment", replace(spec, formula=changed, treatment=term)))
    numbers, rows = {}, {}
    refits = model.refit([variant for _, _, variant in variants])
    for (name, role, _), fitted in zip(variants, refits, strict=True):
        if name in numbers:
            raise UserError(f"{name} is tried twice", "Use two placebos, each with a `name`.")
        numbers[name] = fitted.row(fitted.treatment) | {"nobs": fitted.sample.nobs}
        rows[name] = f"{named(name)}, as the {role}"
    failed = [named(name) for name, row in numbers.items() if row["p_value"] < model.alpha]
    sentence = "No placebo shows an association that can be told from zero."
    if failed:
        sentence = (
            f"{len(failed)} of {len(numbers)} placebos show an association where none should be"
            f" ({in_words(failed)}), which suggests confounding."
        )
    return Finding(
        title="Placebos",
        sentence=sentence,
        numbers=numbers,
        needs_look=bool(failed),
        tables=(NumberTable(rows=rows, columns=ESTIMATES | {"nobs": "N"}),),
    )
