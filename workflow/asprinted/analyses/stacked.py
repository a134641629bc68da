"""Inference on what is built from several regressions, by the rows' influence on it."""

import numpy as np

from asprinted.arrays import Array
from asprinted.model.fit import Fit
from asprinted.records import Statistics
from asprinted.variance.inference import Inference
from asprinted.variance.registry import infer_sandwich


def sandwich_notes(fit: Fit, subject: str) -> tuple[str, ...]:
    """Give a note on which errors `subject` uses, where they are not the model's own."""
    used = fit.sandwich()
    if used is fit.spec.se[0]:
        return ()
    kind = "clustered" if used.dependence.clusters else "robust (HC1)"
    if used.dependence.serial:
        kind = "Driscoll-Kraay"
    return (f"{subject} needs a sandwich, so it uses {kind} errors.",)


def stacked(fit: Fit, values: Array, influence: Array) -> Inference:
    """Give the covariance of `values` (m,), to which each row of the fit adds
    `influence` (n, m).
    """
    return infer_sandwich(fit.derived(values, influence), fit.sandwich())


def stacked_row(fit: Fit, value: float, influence: Array) -> Statistics:
    """Give the error, test and interval of one value, to which each row adds `influence` (n,)."""
    return stacked(fit, np.array([value]), influence[:, None]).coefficients()["0"]
