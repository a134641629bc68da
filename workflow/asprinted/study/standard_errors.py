"""The kinds of standard error, and their options."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field

from asprinted.study.fields import ColumnName, Draws, Keys, Many, Some, name_alone


class ErrorKeys(Keys):
    type: str
    name: str | None = None
    small: bool | None = None

    @property
    def label(self) -> str:
        return self.name or self.type

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a row needs to be in the sample."""
        return ()

    def in_panel(self, unit: str | None, time: str | None) -> Self:
        """With the model's `panel` filling in a `time` or `unit` that was left out."""
        given = dict(self)
        filled = {"unit": unit, "time": time}
        return self.model_copy(update={k: given[k] or filled[k] for k in filled if k in given})


class Independent(ErrorKeys):
    type: Literal["iid", "robust", "hc0", "hc1", "hc2", "hc3"]


class Cluster(ErrorKeys):
    type: Literal["cluster"]
    by: Some[ColumnName]

    @property
    def columns(self) -> tuple[str, ...]:
        return self.by


class Hac(ErrorKeys):
    type: Literal["hac"]
    time: ColumnName | None = None
    unit: ColumnName | None = None
    lags: int | None = Field(None, ge=0)
    prewhite: bool | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.time, self.unit]))


class Bootstrap(ErrorKeys):
    type: Literal["bootstrap"]
    reps: Draws = 2000
    by: Many[ColumnName] = Field((), max_length=1)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.by


StandardError = Annotated[
    Independent | Cluster | Hac | Bootstrap,
    Field(discriminator="type"),
    BeforeValidator(name_alone),
]
