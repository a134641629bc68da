"""Variances that an estimator brings with it."""

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.model.fit import Fit, OwnVariance
from asprinted.records import Statistics
from asprinted.study.standard_errors import StandardError
from asprinted.variance.inference import Inference


def own_inference(fit: Fit, se: StandardError, own: OwnVariance) -> Inference:
    kind, identity = fit.spec.estimator.type, np.eye(len(fit.terms))
    if own.root is None:
        return Inference(fit, identity, identity, np.inf, own.words, blind=identity)
    if se.small:
        cause = f"{kind} has no finite-sample rule for its {se.type} errors"
        raise UserError(cause, "Remove `small`.", about="small")

    def one_at_a_time(rows: list[Statistics], gradient: Array) -> list[Statistics]:
        if (np.count_nonzero(gradient, axis=1) > 1).any():
            raise UserError(f"{kind} gives no covariance between its terms", "Use one of them.")
        return rows

    refine = one_at_a_time if own.apart else None
    return Inference(fit, own.root, identity, np.inf, own.words, own.clusters, refine=refine)
