"""The options of linear estimators."""

from dataclasses import replace
from typing import ClassVar, Literal

from asprinted.study.estimators.options import EstimatorOptions, Traits

ON_PANEL_ROWS = Traits(weights=(), least_squares="transformed", refits_by_products=True)


class LeastSquares(EstimatorOptions):
    TRAITS: ClassVar = {
        "ols": Traits(
            instruments="allowed", absorbs=True, least_squares="plain", refits_by_products=True
        )
    }
    type: Literal["ols"]


class Instrumented(EstimatorOptions):
    TRAITS: ClassVar = {
        "liml": Traits(instruments="needed", absorbs=True),
        "gmm": Traits(instruments="needed", absorbs=True, follows_errors=True),
    }
    type: Literal["liml", "gmm"]


class PanelEstimator(EstimatorOptions):
    TRAITS: ClassVar = {
        "random_effects": replace(ON_PANEL_ROWS, panel="unit"),
        "between": replace(ON_PANEL_ROWS, panel="unit", row="unit"),
        "first_difference": replace(
            ON_PANEL_ROWS, panel="time", row="change", weights=("inverse_variance", "sampling")
        ),
        "fama_macbeth": Traits(
            panel="time", row="period", errors=("iid", "robust", "hc0", "hc1", "hac")
        ),
    }
    type: Literal["random_effects", "between", "first_difference", "fama_macbeth"]


Linear = LeastSquares | Instrumented | PanelEstimator
