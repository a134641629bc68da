"""The linearised variance of a stratified, clustered survey, for a subpopulation of it."""

import math
from typing import NamedTuple

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups, as_numbers, group_by
from asprinted.errors import UserError
from asprinted.formula.tree import Name
from asprinted.model.equations import EstimatingEquations
from asprinted.model.sample import Sample
from asprinted.study.standard_errors import Survey
from asprinted.variance.adjustment import parameters
from asprinted.variance.inference import Inference
from asprinted.wording import counted, named

NO_DF = "The survey's design leaves no degrees of freedom in this sample, so there are no tests."


class SurveyStrata(NamedTuple):
    """The strata of the sample's rows, and how many units the whole survey drew in each."""

    groups: Groups
    drawn: Array


def survey(equations: EstimatingEquations, se: Survey) -> Inference:
    """The design-based covariance, as Stata's `svy, subpop()` and R's svyglm on `subset(design)`.

    The meat is Σ_h (1 − f_h)·n_h/(n_h − 1)·Σ(s − s̄_h)(s − s̄_h)' over the n_h sampling units of
    stratum h. A unit with no row in the model's sample has s = 0, and still counts.
    """
    sample = equations.sample
    strata, drawn = _strata(equations, se)
    units = sample.groups(*se.dependence.clusters[0]) if se.psu else None
    sums = equations.scores.sums(units) if units else equations.scores.rows
    owners = Groups(strata.codes[units.first], strata.count) if units else strata
    freq_weights = (
        np.ones(len(sums)) if units or sample.freq_weights is None else sample.freq_weights
    )
    present = owners.sum(freq_weights)
    unsampled = 1 - drawn / _population(sample, se, strata, drawn)
    if ((drawn < 2) & (unsampled > 0)).any():
        cause = "a stratum of the survey has one sampling unit, so its variance is unknown"
        raise UserError(cause, "Join it to a similar stratum.", about=se.strata or "survey")
    scale = unsampled * (1 if se.small is False else drawn / np.maximum(drawn - 1, 1))
    means = owners.sum(sums) / drawn[:, None]
    centred = sums / freq_weights[:, None] - means[owners.codes]
    meat = centred.T @ (centred * (freq_weights * scale[owners.codes])[:, None])
    meat += means.T @ (means * (scale * (drawn - present))[:, None])

    is_svy = equations.spec.rules.survey_df == "svy"
    count, slopes = (drawn.sum(), 0) if is_svy else (present.sum(), parameters(equations) - 1)
    df = math.inf if se.small is False else float(count - strata.count - slopes)
    words = _words(se, drawn, present, df)
    clusters = (int(count),) if units else ()
    if df < 1:
        return Inference(equations, equations.bread_root, meat, math.nan, words, clusters, (NO_DF,))
    return Inference(equations, equations.bread_root, meat, df, words, clusters, adjusts_f=is_svy)


def _strata(equations: EstimatingEquations, se: Survey) -> SurveyStrata:
    """The design is every row of the data set that has a stratum, a sampling unit and a weight."""
    sample, spec = equations.sample, equations.spec
    # Where a row of the fit is a whole unit or period of a panel, those are what was sampled.
    psu = se.psu or spec.row_column

    def count() -> SurveyStrata:
        data, length = sample.data, len(sample.data.frame)
        whole = Groups(np.zeros(length, np.intp), 1)
        strata = group_by(*data.columns([se.strata])) if se.strata else whole
        freq_weights = (strata.codes >= 0).astype(float)
        if spec.weights:
            weights = as_numbers(data.columns([spec.weights.column])[0], spec.weights.column)
            freq_weights *= weights >= 0 if sample.freq_weights is None else np.fmax(weights, 0)
        if psu:
            units = group_by(*data.columns(filter(None, [se.strata, psu])))
            rows = np.flatnonzero((freq_weights > 0) & (units.codes >= 0))
            heads = rows[np.unique(units.codes[rows], return_index=True)[1]]
            freq_weights = np.bincount(heads, minlength=length)
        drawn = np.bincount(strata.codes + 1, freq_weights)[1:]
        own = group_by(strata.codes[sample.rows])
        return SurveyStrata(own, drawn[strata.codes[sample.rows[own.first]]])

    if se.strata:
        sample.groups(se.strata)  # It refuses a sample in which the stratum is missing.
    return sample.memo(("survey strata", se.strata, psu, spec.weights), count)


def _population(sample: Sample, se: Survey, strata: Groups, drawn: Array) -> Array:
    """Each stratum's population count of sampling units, which is infinite without `fpc`."""
    if se.fpc is None:
        return np.full(strata.count, np.inf)
    values = sample.numbers(Name(se.fpc))
    counts = values[strata.first]
    if not strata.holds_constant(values) or (counts < drawn).any():
        raise UserError(
            f"'{se.fpc}' is not each stratum's population count of sampling units",
            "It must be the same throughout a stratum, and no less than the number sampled.",
            about=se.fpc,
        )
    return np.asarray(counts)


def _words(se: Survey, drawn: Array, present: Array, df: float) -> str:
    units, strata = counted(drawn.sum(), "sampling unit"), counted(len(drawn), "stratum", "strata")
    design = f"{units} in {strata}"
    if present.sum() < drawn.sum():
        design += f", {present.sum():,.0f} of them in this subpopulation"
    if se.fpc:
        design += f", corrected by {named(se.fpc)}"
    tests = "normal tests" if math.isinf(df) else f"t({df:,.0f})" if df >= 1 else "no tests"
    return f"for the survey design ({design}; {tests})"
