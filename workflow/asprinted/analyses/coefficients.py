"""A model's coefficients under each of its standard errors, and its fit statistics."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from asprinted.analyses.coded_terms import coded_terms
from asprinted.analyses.estimands import Estimand
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.group_means import group_means
from asprinted.analyses.margins.delta import inferred
from asprinted.analyses.registry import UNASKED, imported
from asprinted.analyses.statistics import as_f, sample_variance
from asprinted.errors import UserError
from asprinted.model.design_matrix import matrix
from asprinted.model.fit import Fit
from asprinted.records import Finding, ModelResult, Statistics
from asprinted.variance.inference import Inference
from asprinted.variance.registry import infer
from asprinted.wording import counted, in_words, named


def model_result(fit: Fit) -> ModelResult:
    """Collect a fit's coefficients under each error, its statistics and its unasked findings."""
    model, (headline, *others) = FittedModel(fit), fit.spec.se
    inferences = {headline.label: model.inference} | {se.label: infer(fit, se) for se in others}
    statistics = fit.statistics | outcome_statistics(fit) | under_headline(model.inference)
    findings, failures = _unasked(model)
    estimands: dict[str, Estimand] = {}
    with suppress(UserError):  # The reading of the effect gives the cause.
        estimands = model.estimands
    notes = [*fit.notes, *(note for found in inferences.values() for note in found.notes)]
    if collinear := [term for term in fit.omitted if term not in fit.separating]:
        shown = _unnaming_groups(model, collinear)
        shown[6:] = [f"{len(shown) - 6} more"] if len(shown) > 6 else []
        notes.append(f"Omitted as collinear with other terms or absorbed: {in_words(shown)}.")
    if math.isnan(statistics.get("f", 0)):
        notes.append(
            "The model's F cannot be computed: its variance supports too few restrictions."
        )
    order = fit.terms_of(fit.problem.endogenous + fit.problem.exogenous)
    shown_terms = dict.fromkeys([*fit.terms, *fit.omitted])
    return ModelResult(
        coefficients={name: dict(_coefficients(found)) for name, found in inferences.items()},
        statistics=statistics,
        terms=tuple(
            dict.fromkeys([*(term for term in order if term in shown_terms), *shown_terms])
        ),
        omitted=fit.omitted,
        treatment=tuple(fit.treatment_terms),
        errors={name: found.words for name, found in inferences.items()},
        account=fit.sample.account,
        coded_terms=coded_terms(fit),
        effects={name: _effects(found, estimands) for name, found in inferences.items()},
        is_averaged=bool(estimands) and model.is_averaged,
        arms=tuple(estimands),
        findings=findings,
        notes=tuple(dict.fromkeys(notes + failures)),
    )


def _unnaming_groups(model: FittedModel, terms: list[str]) -> list[str]:
    """Give words for some terms. In data that are not shared, groups' dummies are only counted."""
    columns = {column.name: column for column in model.fit.problem.regressors}
    words, hidden = [], Counter[str]()
    for term in terms:
        column = columns.get(term)
        if column and not model.sample.data.facts.is_shared and model.names_a_group(column):
            hidden[column.term.name] += 1
        else:
            words.append(named(term))
    return words + [f"{counted(count, 'level')} of {named(name)}" for name, count in hidden.items()]


def _effects(inference: Inference, estimands: dict[str, Estimand]) -> dict[str, Statistics]:
    """Give inference for the effects of interest that are identified."""
    estimates = {}
    for arm, estimand in estimands.items():
        with suppress(UserError):
            estimates[arm] = estimand.of(inference.fit)
    return inferred(inference, estimates) if estimates else {}


def _unasked(model: FittedModel) -> tuple[dict[str, Finding], list[str]]:
    """What cannot be computed leaves a note, once for each cause, and never stops the fit."""
    findings, failures = {}, dict[str, str]()
    has = {None: True, "treatment": model.spec.treatment, "instruments": model.fit.family == "iv"}
    for name, entry in UNASKED.items():
        if name not in model.spec.estimator.traits.findings or not has[entry.needs]:
            continue
        try:
            if finding := imported(entry.function)(model):
                findings[entry.address or name] = finding
        except UserError as error:
            failures.setdefault(error.cause, f"There is no {entry.noun}: {error.cause}.")
    return findings, list(failures.values())


def _coefficients(inference: Inference) -> Iterator[tuple[str, Statistics]]:
    """Where exp(b) is a ratio of odds or rates, that too, with the ends of its interval."""
    fit = inference.fit
    ratios = set(fit.terms_of(fit.columns)) if fit.spec.estimator.traits.ratio else set()
    for term, row in inference.coefficients().items():
        if term in ratios:
            ends = [row[name] for name in ("estimate", "conf_low", "conf_high")]
            ratio, low, high = (math.inf if end > 700 else math.exp(end) for end in ends)
            error = ratio * row["std_error"]
            row |= {"ratio": ratio, "ratio_std_error": error, "ratio_low": low, "ratio_high": high}
        yield term, row


def outcome_statistics(fit: Fit) -> Statistics:
    """Give the outcome's SD, and its mean and SD in the control and treated groups."""
    if "outcome_mean" not in fit.statistics:
        return {}
    sample, values = fit.sample, fit.problem.values(fit.problem.outcome)
    if sample.origin and fit.spec.estimator.traits.row not in ("unit", "change"):
        sample = sample.origin
        values = matrix([fit.problem.outcome], sample)[:, 0]
    spread = {"outcome_sd": math.sqrt(sample_variance(sample, values))}
    is_transformed = fit.spec.estimator.traits.row in ("unit", "change")
    return spread if is_transformed else spread | group_means(fit.spec, sample, values)


def under_headline(inference: Inference) -> Statistics:
    """Give the statistics that depend on the error: the model's F, and counts of clusters."""
    fit, found = inference.fit, {}
    slopes = [column.name for column in fit.columns if column.factors and column.name in fit.terms]
    if slopes and fit.family != "ml":
        places = [fit.terms.index(term) for term in slopes]
        test = inference.large_sample_wald(fit.coef[places], np.eye(len(fit.terms))[places])
        found["f"] = as_f(test, inference)
    if inference.clusters:
        found["clusters"] = min(inference.clusters)
    if len(inference.clusters) > 1:
        found |= {f"clusters_{way}": count for way, count in enumerate(inference.clusters, 1)}
    return found
