"""What the checks on instruments share."""

import math
from dataclasses import replace

import numpy as np

from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.model.fit import Fit
from asprinted.model.scores import QRScores
from asprinted.records import Statistics
from asprinted.study.standard_errors import (
    Bootstrap,
    Cluster,
    FewClusters,
    Hac,
    Independent,
    StandardError,
    Wild,
)
from asprinted.variance.inference import Inference
from asprinted.variance.registry import infer


def need_instruments(model: FittedModel) -> None:
    if model.fit.family != "iv":
        raise UserError(
            "the model has no instruments", "Write y ~ controls | endogenous ~ instruments."
        )


def as_f(test: Statistics, inference: Inference) -> float:
    return test["statistic"] / (test["df"] if math.isinf(inference.df) else 1)


def sandwich_like(se: StandardError) -> StandardError:
    """The large-sample sandwich that allows for the same dependence as `se`."""
    if isinstance(se, Bootstrap) and se.block:
        return Hac(type="driscoll_kraay", time=se.time, lags=se.block - 1, small=False)
    if isinstance(se, Bootstrap | FewClusters | Wild) and se.by:
        return Cluster(type="cluster", by=se.by, small=False)
    if se.type in ("bootstrap", "hc1", "hc2", "hc3"):
        return Independent(type="hc0", small=False)
    return se.model_copy(update={"small": False})


def moment_variance(fit: Fit, basis: Array, gap: Array) -> Array:
    """(j, j): of the sums of `basis` (p, j) times the residual `gap`, under the model's errors."""
    count, factor = basis.shape[1], fit.problem.factor
    moments = replace(
        fit,
        terms=tuple(map(str, range(count))),
        coef=np.zeros(count),
        root=np.eye(count),
        scores=QRScores(factor, basis, gap),
        dispersion=float(gap @ gap) / fit.sample.nobs,
    )
    se = sandwich_like(fit.spec.se[0])
    if se.type == "robust" and moments.rule.robust == "hc3":
        se = Independent(type="hc0")
    return infer(moments, se).covariance()
