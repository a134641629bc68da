"""The options of penalised fits."""

from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError, model_validator

from asprinted.errors import UserError
from asprinted.study.estimators.options import EstimatorOptions, Positive
from asprinted.study.fields import Many, TermsText


def _penalty(given: object) -> object:
    """Check the penalty as a whole, so that one message names both of its forms."""
    with suppress(ValidationError):
        return given if given == "plugin" else TypeAdapter(Positive).validate_python(given)
    advice = "Give a number above zero, or plugin. Leave it out for cross-validation."
    raise UserError(f"the penalty cannot be '{given}'", advice, about="penalty")


class Penalised(EstimatorOptions):
    """The keys of the lasso, ridge and elastic net. `penalty` is glmnet's lambda, and
    `mix` its alpha. Without a number, the penalty is by cross-validation or the `plugin` rule.
    """

    type: Literal["lasso", "ridge", "elastic_net"]
    penalty: Annotated[Positive | Literal["plugin"], BeforeValidator(_penalty)] | None = None
    folds: int = Field(10, ge=2, le=100)
    mix: float | None = Field(None, ge=0, le=1)
    keep: Many[TermsText] = ()

    @property
    def share_of_lasso(self) -> float:
        """The lasso's share of the penalty, from 0 for ridge to 1."""
        usual = {"ridge": 0.0, "elastic_net": 0.5}.get(self.type, 1.0)
        return usual if self.mix is None else self.mix

    @model_validator(mode="after")
    def _mix_is_free(self) -> Self:
        if self.mix is not None and self.type in ("lasso", "ridge"):
            raise UserError(f"{self.type} has no `mix`", "Use elastic_net.", about="mix")
        if self.penalty == "plugin" and self.share_of_lasso < 1:
            advice = "Give a number, or leave it out for cross-validation."
            raise UserError("the plug-in penalty is for a pure lasso", advice, about="penalty")
        return self


class LassoSelection(Penalised):
    """The keys of least squares on the terms that a lasso selects."""

    type: Literal["post_lasso", "double_selection"]  # type: ignore[assignment]
    mix: float | None = Field(None, gt=0, le=1)
