"""The options of estimators that maximise a likelihood."""

from typing import ClassVar, Literal, Self, get_args

from pydantic import model_validator

from asprinted.errors import UserError
from asprinted.formula.formula_parser import parse_terms
from asprinted.study.estimators.options import EstimatorOptions, Traits
from asprinted.study.fields import Expression, Some, TermsText


class Binary(EstimatorOptions):
    TRAITS: ClassVar = {"logit": Traits(ratio="odds ratios"), "probit": Traits()}
    type: Literal["logit", "probit"]


class Firth(EstimatorOptions):
    TRAITS: ClassVar = {"firth": Traits(ratio="odds ratios")}
    type: Literal["firth"]


class HeteroskedasticProbit(EstimatorOptions):
    TRAITS: ClassVar = {"heteroskedastic_probit": Traits()}
    type: Literal["heteroskedastic_probit"]
    variance: Some[TermsText]

    @property
    def expressions(self) -> tuple[str, ...]:
        return tuple(str(part.node) for term in parse_terms(*self.variance) for part in term.parts)


class Counts(EstimatorOptions):
    """`offset` enters the index with a coefficient of one, and so does the log of `exposure`."""

    TRAITS: ClassVar = {
        "poisson": Traits(absorbs=True, ratio="rate ratios"),
        "negative_binomial": Traits(ratio="rate ratios"),
    }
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


class Multinomial(EstimatorOptions):
    TRAITS: ClassVar = {"multinomial": Traits(ratio="relative-risk ratios")}
    type: Literal["multinomial"]


class Ordered(EstimatorOptions):
    TRAITS: ClassVar = {"ordered_logit": Traits(ratio="odds ratios"), "ordered_probit": Traits()}
    type: Literal["ordered_logit", "ordered_probit"]


class Tobit(EstimatorOptions):
    TRAITS: ClassVar = {"tobit": Traits()}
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


Likelihood = Binary | Firth | HeteroskedasticProbit | Counts | Multinomial | Ordered | Tobit
# What exp(b) is called, by the estimator's name.
RATIOS = {
    name: traits.ratio
    for options in get_args(Likelihood)
    for name, traits in options.TRAITS.items()
    if traits.ratio
}
