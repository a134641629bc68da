"""Each kind of standard error, and the function that gives it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from asprinted.model.fit import Fit
from asprinted.study.standard_errors import Cluster, Independent, StandardError
from asprinted.variance.bootstrap import bootstrap
from asprinted.variance.cluster import clustered
from asprinted.variance.conley import conley
from asprinted.variance.cr2_cr3 import bias_reduced, jackknife
from asprinted.variance.hac import driscoll_kraay, newey_west
from asprinted.variance.hc import classical, robust
from asprinted.variance.inference import Inference
from asprinted.variance.own import own_inference
from asprinted.variance.survey import survey
from asprinted.variance.wild import wild

KINDS: dict[str, Callable[[Fit, Any], Inference]] = {
    "iid": classical,
    **dict.fromkeys(["robust", "hc0", "hc1", "hc2", "hc3"], robust),
    "cluster": clustered,
    "cr2": bias_reduced,
    "cr3": jackknife,
    "wild": wild,
    "hac": newey_west,
    "driscoll_kraay": driscoll_kraay,
    "conley": conley,
    "survey": survey,
    "bootstrap": bootstrap,
}


def is_separable(se: StandardError) -> bool:
    """Whether one coefficient's variance can be had without the others'."""
    return isinstance(se, Independent) or (isinstance(se, Cluster) and len(se.by) == 1)


def infer(fit: Fit, se: StandardError, only: str | None = None) -> Inference:
    """With `only`, the result may cover that term alone, where that saves work."""
    fit.spec.estimator.check_error(se.type)
    if only is not None:
        fit.index(only)
    if fit.own_variance and (own := fit.own_variance(se)):
        return replace(own_inference(fit, se, own), only=only)
    if only is None:
        return KINDS[se.type](fit, se)
    return (
        KINDS[se.type](fit.only(only), se)
        if is_separable(se)
        else replace(KINDS[se.type](fit, se), only=only)
    )
