"""What the estimators share that are not one regression on the formula's columns."""

from collections.abc import Sequence

import numpy as np

from asprinted.arrays import Array
from asprinted.conventions import LARGE, Adjustment, Distribution, Scale, SmallSampleRule
from asprinted.errors import UserError
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.scores import Scores

M_ESTIMATION = SmallSampleRule(
    "M-estimation", LARGE, LARGE, Adjustment(Scale.G, Distribution.NORMAL), LARGE
)


class NoScores(Scores):
    """Of an estimator that is not a smooth function of its rows, or does not show them."""

    def __init__(self, estimator: str) -> None:
        self.estimator = estimator

    @property
    def rows(self) -> Array:
        cause = f"{self.estimator} does not give each row's influence"
        raise UserError(cause, "Ask for this on the same model fitted by ols.")


def row_weights(problem: Problem) -> Array:
    """(n,), summing to N."""
    weights = problem.sample.weights
    return np.ones(len(problem.sample)) if weights is None else weights


def bare_fit(
    problem: Problem, terms: Sequence[str], coef: Array, influence: Array | None = None
) -> Fit:
    """Coefficients, and how far each row moves them: `influence` (n, k), its weight included."""
    sample = problem.sample
    scores: Scores
    if influence is None:
        root, scores = np.eye(len(terms)), NoScores(problem.spec.estimator.type)
    else:
        root, scores = Scores.of_influence(influence)
    mean = sample.mean(problem.values(problem.outcome))
    return Fit(
        problem=problem,
        family="ml",
        terms=tuple(terms),
        coef=coef,
        root=root,
        scores=scores,
        rank=len(terms),
        statistics={"nobs": sample.nobs, "outcome_mean": mean},
        own_rule=M_ESTIMATION,
    )
