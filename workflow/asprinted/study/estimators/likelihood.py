"""The options of estimators that maximise a likelihood."""

from typing import Literal, Self

from pydantic import model_validator

from asprinted.errors import UserError
from asprinted.formula.formula_parser import parse_terms
from asprinted.study.estimators.options import EstimatorOptions
from asprinted.study.fields import Expression, Some, TermsText


class Binary(EstimatorOptions):
    """A logit or a probit, either of which a paper may have fitted in the other's place."""

    type: Literal["logit", "probit"]


class HeteroskedasticProbit(EstimatorOptions):
    """The keys of a probit whose log spread is linear in the terms of `variance`."""

    type: Literal["heteroskedastic_probit"]
    variance: Some[TermsText]

    @property
    def expressions(self) -> tuple[str, ...]:
        return tuple(str(part.node) for term in parse_terms(*self.variance) for part in term.parts)


class Counts(EstimatorOptions):
    """The keys of a model of counts.

    `offset` enters the index with a coefficient of one, and so does the log of `exposure`.
    """

    type: Literal["poisson", "negative_binomial"]
    offset: Expression | None = None
    exposure: Expression | None = None

    @property
    def expressions(self) -> tuple[str, ...]:
        whole = f"log({self.exposure})" if self.exposure else self.offset
        return (whole,) if whole else ()

    @model_validator(mode="after")
    def _one_offset(self) -> Self:
        if self.offset and self.exposure:
            raise UserError("`offset` and `exposure` are both given", "Keep one.")
        return self


class Tobit(EstimatorOptions):
    """The keys of a tobit: the limits at which its outcome is censored."""

    type: Literal["tobit"]
    left: float | None = None
    right: float | None = None

    @model_validator(mode="after")
    def _limits(self) -> Self:
        if self.left is None and self.right is None:
            advice = "Write {type: tobit, left: 0}, or give `right`."
            raise UserError("a tobit needs the limit at which its outcome is censored", advice)
        if self.left is not None and self.right is not None and self.left >= self.right:
            raise UserError("a tobit's `left` must lie below its `right`", "Swap them.")
        return self
