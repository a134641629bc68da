"""Inference on what is built from several regressions, by the rows' influence on it."""

from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.model.fit import Fit
from asprinted.model.scores import Scores
from asprinted.records import Statistics
from asprinted.study.standard_errors import Cluster, Hac, Independent, StandardError
from asprinted.variance.inference import Inference
from asprinted.variance.registry import infer

SANDWICHES = ("hc0", "hc1", "cluster", "hac", "driscoll_kraay", "conley", "survey")


def sandwich(fit: Fit) -> StandardError:
    """The model's own error if scores are all that it needs; else one with the same dependence."""
    se = fit.spec.se[0]
    if se.type in SANDWICHES or (se.type == "robust" and fit.rule.robust != "hc3"):
        return se
    if by := getattr(se, "by", ()):
        return Cluster(type="cluster", by=by, small=se.small)
    if time := getattr(se, "time", None):
        return Hac(type="hac", time=time, lags=None, unit=fit.spec.panel.unit, small=se.small)
    return Independent(type="hc1", small=se.small)


def sandwich_notes(fit: Fit, subject: str) -> tuple[str, ...]:
    own, used = fit.spec.se[0], sandwich(fit)
    kind = {"hc1": "robust (HC1)", "cluster": "clustered", "hac": "Newey-West"}.get(used.type)
    return () if used is own else (f"{subject} needs a sandwich, so it uses {kind} errors.",)


def stacked(fit: Fit, values: Array, influence: Array) -> Inference:
    """For `values` (m,), to which each row contributes `influence` (n, m)."""
    sizes = np.sqrt(np.einsum("ij,ij->j", influence, influence))
    scores = Scores(influence / np.where(sizes > 0, sizes, 1))
    terms = tuple(map(str, range(len(values))))
    view = replace(fit, terms=terms, coef=values, root=np.diag(sizes), scores=scores)
    return infer(view, sandwich(fit))


def stacked_row(fit: Fit, value: float, influence: Array) -> Statistics:
    return stacked(fit, np.array([value]), influence[:, None]).coefficients()["0"]
