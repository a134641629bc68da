"""The options of linear estimators."""

from typing import Literal

from asprinted.study.estimators.keys import EstimatorKeys


class LeastSquares(EstimatorKeys):
    module = "least_squares"
    type: Literal["ols"]


Linear = LeastSquares
