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
from asprinted.study.standard_errors import StandardError
from asprinted.variance.inference import Inference
from asprinted.variance.registry import infer


def need_instruments(model: FittedModel) -> None:
    if model.fit.family != "iv":
        raise UserError(
            "the model has no instruments", "Write y ~ controls | endogenous ~ instruments."
        )


def as_f(test: Statistics, inference: Inference) -> float:
    return test["statistic"] / (test["df"] if math.isinf(inference.df) else 1)


def large_sample_error(fit: Fit) -> StandardError:
    """Give the error with no finite-sample factor that allows for the model's own dependence."""
    se = fit.spec.se[0]
    return (se if se.is_classical else fit.sandwich()).model_copy(update={"small": False})


def moment_variance(fit: Fit, basis: Array, gap: Array) -> Array:
    """(j, j): of the sums of `basis` (p, j) times the residual `gap`, under the model's errors."""
    count, qr = basis.shape[1], fit.problem.qr
    moments = replace(
        fit,
        terms=tuple(map(str, range(count))),
        coef=np.zeros(count),
        bread_root=np.eye(count),
        scores=QRScores(qr, basis, gap),
        dispersion=float(gap @ gap) / fit.sample.nobs,
    )
    return infer(moments, large_sample_error(moments)).covariance()
