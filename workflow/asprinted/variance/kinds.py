"""Each kind of standard error, and the function that gives it."""

from collections.abc import Callable
from typing import Any

from asprinted.estimators.fit import Fit
from asprinted.study.standard_errors import Cluster, Independent, StandardError
from asprinted.variance.bootstrap import bootstrap
from asprinted.variance.cluster import clustered
from asprinted.variance.independent import classical, robust
from asprinted.variance.inference import Inference
from asprinted.variance.serial import newey_west

KINDS: dict[str, Callable[[Fit, Any], Inference]] = {
    "iid": classical,
    **dict.fromkeys(["robust", "hc0", "hc1", "hc2", "hc3"], robust),
    "cluster": clustered,
    "hac": newey_west,
    "bootstrap": bootstrap,
}


def infer(fit: Fit, se: StandardError, only: str | None = None) -> Inference:
    """With `only`, the result may cover that term alone, where that saves work."""
    separable = isinstance(se, Independent) or (isinstance(se, Cluster) and len(se.by) == 1)
    return KINDS[se.type](fit.only(only) if only and separable else fit, se)
