"""A model's coefficients under each of its standard errors, and its fit statistics."""

import math

from asprinted.estimators.fit import Fit
from asprinted.records import ModelResult, Statistics
from asprinted.variance.inference import Inference
from asprinted.variance.kinds import infer
from asprinted.wording import in_words, named


def model_result(fit: Fit) -> ModelResult:
    inferences = {se.label: infer(fit, se) for se in fit.spec.se}
    statistics = fit.statistics | _under_headline(next(iter(inferences.values())))
    notes = [*fit.notes, *(note for found in inferences.values() for note in found.notes)]
    if fit.omitted:
        shown = [named(term) for term in fit.omitted[:6]]
        shown += [f"{len(fit.omitted) - 6} more"] * (len(fit.omitted) > 6)
        notes.append(f"Omitted as collinear with earlier terms or absorbed: {in_words(shown)}.")
    if math.isnan(statistics.get("f", 0)):
        notes.append(
            "The model's F cannot be computed: its variance supports too few restrictions."
        )
    order = [column.name for column in fit.problem.endogenous + fit.problem.exogenous]
    shown_terms = dict.fromkeys([*fit.terms, *fit.omitted])
    return ModelResult(
        coefficients={name: found.coefficients() for name, found in inferences.items()},
        statistics=statistics,
        terms=tuple(
            dict.fromkeys([*(term for term in order if term in shown_terms), *shown_terms])
        ),
        omitted=fit.omitted,
        treatment=tuple(fit.treatment_terms),
        errors={name: found.words for name, found in inferences.items()},
        account=fit.sample.account,
        notes=tuple(dict.fromkeys(notes)),
    )


def _under_headline(inference: Inference) -> Statistics:
    """The F that every slope is zero, and the number of clusters."""
    fit, found = inference.fit, {}
    slopes = [column.name for column in fit.columns if column.factors and column.name in fit.terms]
    if slopes and fit.family != "ml":
        test = inference.jointly_zero(slopes)
        found["f"] = test["statistic"] / (test["df"] if math.isinf(inference.df) else 1)
    if inference.clusters:
        found["clusters"] = min(inference.clusters)
    return found
