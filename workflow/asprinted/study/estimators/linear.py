"""The options of the relatives of least squares that have keys of their own."""

from typing import Literal

from pydantic import Field

from asprinted.study.estimators.options import EstimatorOptions, Positive
from asprinted.study.fields import ColumnName, Expression


class NonlinearLeastSquares(EstimatorOptions):
    """The keys of nls. `start` names the parameters, with their starting values."""

    type: Literal["nls"]
    start: dict[ColumnName, float] = Field(min_length=1)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.start)


class Deming(EstimatorOptions):
    """The keys of Deming regression. `ratio` is the outcome's error variance over the
    regressor's.
    """

    type: Literal["deming"]
    ratio: Positive = 1.0


class Meta(EstimatorOptions):
    """The keys of a meta-analysis. `label` names each study in the forest plot."""

    type: Literal["meta"]
    std_error: Expression
    effects: Literal["fixed", "random"] = "random"
    label: ColumnName | None = None

    @property
    def expressions(self) -> tuple[str, ...]:
        return (self.std_error,)
