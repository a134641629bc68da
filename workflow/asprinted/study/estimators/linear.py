"""The options of linear estimators."""

from typing import Literal

from asprinted.study.estimators.keys import EstimatorKeys


class LeastSquares(EstimatorKeys):
    module = "least_squares"
    type: Literal["ols"]


class Instrumented(EstimatorKeys):
    module = "instrumented"
    type: Literal["liml", "gmm"]


class PanelEstimator(EstimatorKeys):
    module = "panel"
    type: Literal["random_effects", "between", "first_difference", "fama_macbeth"]


Linear = LeastSquares | Instrumented | PanelEstimator
