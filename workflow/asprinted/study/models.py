"""The keys of a model."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import model_validator

from asprinted.conventions import ConventionName
from asprinted.errors import UserError, unknown
from asprinted.language.formula import Formula
from asprinted.language.formulas import parse_formula
from asprinted.study.analyses import Analysis
from asprinted.study.estimators import Estimator
from asprinted.study.estimators.linear import LeastSquares
from asprinted.study.fields import ColumnName, Expression, Keys, Many, Some, parsed_by
from asprinted.study.standard_errors import Independent, StandardError

WeightKind: TypeAlias = Literal["frequency", "inverse_variance", "sampling"]
# Addresses of other numbers. A grid or a family may have the name of a model.
RESERVED = ("coef", "fit", "indicators", "choices", "joint_test", "family")
WEIGHT_ADVICE = (
    "Write one of {frequency: w}, {inverse_variance: w} and {sampling: w}:"
    " Stata's fweight, aweight and pweight."
)


class Weights(Keys):
    frequency: ColumnName | None = None
    inverse_variance: ColumnName | None = None
    sampling: ColumnName | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_kind(cls, given: object) -> object:
        if not isinstance(given, dict) or sum(name is not None for name in given.values()) != 1:
            raise UserError("weights need their kind", WEIGHT_ADVICE)
        return given

    @property
    def kind(self) -> WeightKind:
        return (
            "frequency" if self.frequency else "sampling" if self.sampling else "inverse_variance"
        )

    @property
    def column(self) -> str:
        return str(self.frequency or self.inverse_variance or self.sampling)


class Panel(Keys):
    unit: ColumnName | None = None
    time: ColumnName | None = None


class Model(Keys):
    data: str
    formula: Annotated[str, parsed_by(parse_formula)]
    subset: Expression | None = None
    weights: Weights | None = None
    treatment: ColumnName | None = None
    se: Some[StandardError] = (Independent(type="robust"),)
    convention: ConventionName = "stata"
    panel: Panel = Panel()
    estimator: Estimator = LeastSquares(type="ols")
    analyses: Many[Analysis] = ()
    audit: bool = False
    singletons: Literal["keep", "drop"] | None = None
    sample: Many[str] = ()

    @property
    def parsed(self) -> Formula:
        return parse_formula(self.formula)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        check_distinct((se.label for se in self.se), "standard errors")
        check_distinct([*RESERVED, *(item.label for item in self.analyses)], "analyses")
        if self.treatment and self.parsed.term_of(self.treatment) is None:
            names = [term.name for term in self.parsed.regressors]
            error = unknown("regressor", self.treatment, names)
            raise UserError(f"{error.cause} to be the treatment", error.advice, about="treatment")
        for analysis in self.analyses:
            if analysis.needs_treatment and not self.treatment:
                cause = f"the analysis '{analysis.type}' follows a treatment"
                raise UserError(cause, "Give the model a `treatment`.", about=analysis.type)
        return self


def check_distinct(labels: Iterable[str], what: str) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            cause = f"two {what} are called '{label}'"
            raise UserError(cause, "Give each its own `name`.", about=label)
