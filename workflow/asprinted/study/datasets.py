"""The keys of a data set and of its steps."""

from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from asprinted.errors import UserError, unknown
from asprinted.study.fields import ColumnName, Expression, Keys, Many


class Filter(Keys):
    filter: Expression


class Derive(Keys):
    derive: dict[ColumnName, Expression]
    by: Many[ColumnName] = ()
    time: ColumnName | None = None


class Aggregate(Keys):
    aggregate: dict[ColumnName, Expression]
    by: Many[ColumnName] = ()
    weights: ColumnName | None = None


VERBS = ("filter", "derive", "aggregate")


def _verb(step: Any) -> str:
    keys = list(step if isinstance(step, dict) else getattr(type(step), "model_fields", [step]))
    verb = next((verb for verb in VERBS if verb in keys), None)
    if verb is None:
        raise unknown("step", keys[0] if keys and isinstance(keys[0], str) else "", VERBS)
    return verb


Step = Annotated[
    Annotated[Filter, Tag("filter")]
    | Annotated[Derive, Tag("derive")]
    | Annotated[Aggregate, Tag("aggregate")],
    Discriminator(_verb),
]


class DataSet(Keys):
    file: str | None = None
    parent: str | None = Field(None, alias="from")
    steps: Many[Step] = ()

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.file is None) == (self.parent is None):
            raise UserError("a data set has either `file` or `from`", "Give exactly one of them.")
        return self

    @property
    def needs(self) -> list[str]:
        """The other data sets that this one is made from."""
        return [self.parent] if self.parent else []
