"""Interactions whose lower terms the model lacks."""

import itertools

from asprinted.analyses.fitted_model import FittedModel
from asprinted.formula.terms import Term
from asprinted.model.design_matrix import layout
from asprinted.model.shared_qr import SharedQR
from asprinted.records import Finding
from asprinted.wording import in_words, named


def missing_lower_terms(model: FittedModel) -> Finding | None:
    """A lower term is not missing if other terms or absorbed effects already span it."""
    present, problem = model.spec.formula.regressors, model.fit.problem
    absent = {
        lower: term
        for term in present
        for size in range(1, len(term.parts))
        for lower in map(Term, itertools.combinations(term.parts, size))
        if lower not in present
    }
    if not absent or problem.given:
        return None
    columns = {lower: layout([lower], True, model.sample) for lower in absent}
    qr = SharedQR(model.sample, [*problem.regressors, *itertools.chain(*columns.values())])
    rank = len(qr.span(problem.regressors).columns)
    missing = [
        lower
        for lower, own in columns.items()
        if len(qr.span([*problem.regressors, *own]).columns) > rank
    ]
    if not missing:
        return None
    products = in_words(dict.fromkeys(named(absent[lower].name) for lower in missing))
    return Finding(
        title="An interaction without its lower terms",
        sentence=f"The model has {products} without {in_words(named(t.name) for t in missing)}."
        " That forces the missing coefficients to zero, and the interaction takes up any effect"
        " that they have. a*b writes the product with its lower terms.",
        numbers={},
        needs_look=True,
    )
