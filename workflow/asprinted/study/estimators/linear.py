"""The options of linear estimators."""

from typing import Literal

from asprinted.study.estimators.options import EstimatorOptions


class LeastSquares(EstimatorOptions):
    module = "linear.least_squares"
    type: Literal["ols"]


class Instrumented(EstimatorOptions):
    module = "linear.liml_gmm"
    type: Literal["liml", "gmm"]


class PanelEstimator(EstimatorOptions):
    module = "linear.panel"
    type: Literal["random_effects", "between", "first_difference", "fama_macbeth"]


Linear = LeastSquares | Instrumented | PanelEstimator
