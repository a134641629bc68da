"""The keys of a table of descriptive statistics."""

from collections import Counter
from typing import Literal, Self, TypeAlias

from pydantic import model_validator

from asprinted.errors import UserError
from asprinted.formula.formula_parser import parse_term
from asprinted.study.fields import ColumnName, Expression, Some, TermText
from asprinted.study.models import Weights
from asprinted.study.tables import Exhibit

Statistic: TypeAlias = Literal[
    "nobs",
    "missing",
    "mean",
    "sd",
    "variance",
    "std_error",
    "median",
    "mode",
    "min",
    "max",
    "range",
    "skewness",
    "kurtosis",
    "p1",
    "p5",
    "p10",
    "p25",
    "p50",
    "p75",
    "p90",
    "p95",
    "p99",
]
# Those that Stata's summarize and tabstat print.
PERCENTILES = {f"p{percent}": percent for percent in (1, 5, 10, 25, 50, 75, 90, 95, 99)}
MeansTest: TypeAlias = Literal["pooled", "welch", "robust", "none"]
PercentileRule: TypeAlias = Literal["stata", "interpolated"]
LOOK = (*Exhibit.model_fields, "statistics", "shares")


class Descriptive(Exhibit):
    """A descriptive table summarises the variables `of`, over all rows and in the groups `by`."""

    type: Literal["summary", "correlation", "covariance", "crosstab"] = "summary"
    data: str = ""  # Loading fills it in where the study has one data set.
    of: Some[TermText]
    by: ColumnName | None = None
    subset: Expression | None = None
    weights: Weights | None = None
    test: MeansTest = "pooled"
    percentiles: PercentileRule = "stata"
    pairwise: bool = False
    statistics: Some[Statistic] | None = None
    shares: Literal["column", "row", "none"] = "column"

    @property
    def is_matrix(self) -> bool:
        """Tell whether the table has a cell for each pair of variables."""
        return self.type in ("correlation", "covariance")

    def check_percentiles(self) -> None:
        """Refuse a rule for percentiles that the table's weights do not allow."""
        if self.percentiles == "interpolated" and self.weights and not self.weights.frequency:
            cause = "percentiles are interpolated only without weights or with frequencies"
            raise UserError(cause, "Take `percentiles` out.", about="percentiles")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for text in self.of:
            if len(parse_term(text).parts) != 1:
                raise UserError(f"'{text}' is not one variable", "Write I(a * b).", about=text)
        for name, count in Counter(parse_term(text).name for text in self.of).items():
            if count > 1:
                raise UserError(f"'{name}' is listed twice", "Keep one of them.", about=name)
        if self.type == "crosstab" and not self.by:
            raise UserError("a cross-table needs `by`", "Name the variable of its columns.")
        self.check_percentiles()
        if self.pairwise and not self.is_matrix:
            cause = "`pairwise` is for correlations and covariances"
            raise UserError(cause, "Take it out.", about="pairwise")
        return self
