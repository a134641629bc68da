"""The linearised variance of a stratified, clustered survey."""

import math

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.errors import UserError
from asprinted.formula.tree import Name
from asprinted.model.equations import EstimatingEquations
from asprinted.study.standard_errors import Survey
from asprinted.variance.adjustment import parameters
from asprinted.variance.inference import Inference
from asprinted.wording import counted, named


def survey(equations: EstimatingEquations, se: Survey) -> Inference:
    """Σ_h (1 − f_h)·n_h/(n_h − 1)·Σ(s − s̄_h)(s − s̄_h)' over sampling units, as svy and svyglm."""
    sample = equations.sample
    strata = sample.groups(se.strata) if se.strata else Groups(np.zeros(len(sample), np.intp), 1)
    units = sample.groups(*filter(None, [se.strata, se.psu])) if se.psu else None
    sums = equations.scores.sums(units) if units else equations.scores.rows
    owners = Groups(strata.codes[units.first], strata.count) if units else strata
    copies = np.ones(len(sums)) if units or sample.copies is None else sample.copies
    drawn = owners.sum(copies)
    unsampled = 1 - drawn / _population(equations, se, strata, drawn)
    if ((drawn < 2) & (unsampled > 0)).any():
        cause = "a stratum has one sampling unit in this sample, so its variance is unknown"
        raise UserError(cause, "Join it to a similar stratum.", about=se.strata or "survey")
    scale = unsampled * (1 if se.small is False else drawn / np.maximum(drawn - 1, 1))
    centred = sums / copies[:, None] - (owners.sum(sums) / drawn[:, None])[owners.codes]
    meat = centred.T @ (centred * (copies * scale[owners.codes])[:, None])
    df = (
        drawn.sum()
        - strata.count
        - equations.spec.rules.survey_df_loses_slopes * (parameters(equations) - 1)
    )
    if df < 1:
        raise UserError(
            "the design leaves no degrees of freedom", "Use fewer terms.", about="survey"
        )
    design = [counted(drawn.sum(), "sampling unit"), counted(strata.count, "stratum", "strata")]
    words = f"for the survey design ({' in '.join(design)}"
    words += f", corrected by {named(se.fpc)}" if se.fpc else ""
    words += "; normal tests)" if se.small is False else f"; t({df:,.0f}))"
    clusters = (units.count,) if units else ()
    return Inference(
        equations,
        equations.root,
        meat,
        math.inf if se.small is False else float(df),
        words,
        clusters,
    )


def _population(equations: EstimatingEquations, se: Survey, strata: Groups, drawn: Array) -> Array:
    if se.fpc is None:
        return np.full(strata.count, np.inf)
    values = equations.sample.numbers(Name(se.fpc))
    counts = values[strata.first]
    if (counts[strata.codes] != values).any() or (counts < drawn).any():
        raise UserError(
            f"'{se.fpc}' is not each stratum's population count of sampling units",
            "It must be the same throughout a stratum, and no less than the number sampled.",
            about=se.fpc,
        )
    return np.asarray(counts)
