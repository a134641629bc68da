"""Inference for functions of the coefficients, and its wording."""

import math
from collections.abc import Mapping

import numpy as np

from asprinted.analyses.margins.averages import Estimate
from asprinted.records import Statistics
from asprinted.variance.inference import Inference
from asprinted.wording import format_number, percent


def inferred(inference: Inference, estimates: Mapping[str, Estimate]) -> dict[str, Statistics]:
    """Give each estimate's error, test and interval by the delta method.

    What is just one coefficient keeps that coefficient's own inference.
    """
    values, gradients = (np.array(each) for each in zip(*estimates.values(), strict=True))
    found = dict(zip(estimates, inference.combinations(values, gradients), strict=True))
    for name, estimate in estimates.items():
        if found[name]["std_error"] > 0:
            found[name] |= inference.own.get(sole_coefficient(inference, estimate) or "", {})
    return found


def zero_variance(inference: Inference, estimates: Mapping[str, Estimate]) -> tuple[str, ...]:
    """Give the note that says why some estimates have no error, if their variance is zero."""
    gradients = np.array([estimate.gradient for estimate in estimates.values()])
    return inference.zero_variance_notes(list(estimates), gradients)


def sole_coefficient(inference: Inference, estimate: Estimate) -> str | None:
    """Name the term whose coefficient the estimate is, if it is no more than that."""
    fit, places = inference.fit, np.flatnonzero(estimate.gradient)
    alone = len(places) == 1 and math.isclose(estimate.gradient[places[0]], 1)
    same = alone and math.isclose(estimate.value, fit.coef[places[0]])
    return fit.terms[places[0]] if same else None


def how_inferred(inference: Inference) -> str:
    """Write the note that says how a table's intervals were found."""
    own = (
        " Only a lone coefficient keeps its percentile interval; the others are symmetric."
        if inference.own
        else ""
    )
    level = percent(inference.fit.spec.level)
    return f"{level} intervals by the delta method, from errors that are {inference.words}.{own}"


def with_interval(row: Statistics, level: float) -> str:
    """Write an estimate with its confidence interval, for a sentence."""
    if math.isnan(row["conf_low"]):
        return f"{format_number(row['estimate'])} (no interval)"
    return (
        f"{format_number(row['estimate'])} ({percent(level)} interval"
        f" {format_number(row['conf_low'])} to {format_number(row['conf_high'])})"
    )
