"""The kinds of standard error, and their options."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from asprinted.errors import UserError
from asprinted.study.fields import ColumnName, Draws, Many, Options, Some, name_alone

COLUMN_KEYS = ("time", "unit", "lat", "lon", "strata", "psu", "fpc")
OneColumn = Annotated[Some[ColumnName], Field(max_length=1)]


class ErrorOptions(Options):
    type: str
    name: str | None = None
    small: bool | None = None

    @property
    def label(self) -> str:
        return self.name or self.type

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a row needs to be in the sample."""
        given = vars(self)
        return (*given.get("by", ()), *(given[key] for key in COLUMN_KEYS if given.get(key)))

    def in_panel(self, unit: str | None, time: str | None) -> Self:
        """With the model's `panel` filling in a `time` or `unit` that was left out."""
        return self


class Independent(ErrorOptions):
    type: Literal["iid", "robust", "hc0", "hc1", "hc2", "hc3"]


class Cluster(ErrorOptions):
    type: Literal["cluster"]
    by: Annotated[Some[ColumnName], Field(max_length=6)]


class FewClusters(ErrorOptions):
    type: Literal["cr2", "cr3"]
    by: OneColumn


class Wild(ErrorOptions):
    type: Literal["wild"]
    by: OneColumn
    reps: Draws = 9999
    draws: Literal["rademacher", "webb"] = "rademacher"


class Hac(ErrorOptions):
    type: Literal["hac", "driscoll_kraay"]
    time: ColumnName | None = None
    unit: ColumnName | None = None
    lags: int | None = Field(default=None, ge=0, le=1_000_000)
    prewhite: bool | None = None

    def in_panel(self, unit: str | None, time: str | None) -> Self:
        return self.model_copy(update={"unit": self.unit or unit, "time": self.time or time})


class Conley(ErrorOptions):
    type: Literal["conley"]
    lat: ColumnName
    lon: ColumnName
    km: float = Field(gt=0)


class Survey(ErrorOptions):
    type: Literal["survey"]
    strata: ColumnName | None = None
    psu: ColumnName | None = None
    fpc: ColumnName | None = None


class Bootstrap(ErrorOptions):
    type: Literal["bootstrap"]
    reps: Draws = 2000
    by: Annotated[Many[ColumnName], Field(max_length=1)] = ()
    block: int | None = Field(None, ge=1)
    time: ColumnName | None = None

    @model_validator(mode="after")
    def _one_scheme(self) -> Self:
        if (self.by and self.block) or (self.time and not self.block):
            advice = "Give `by` for clusters, or `block` and `time` for a series."
            raise UserError("the bootstrap draws rows, clusters or blocks of periods", advice)
        return self

    def in_panel(self, unit: str | None, time: str | None) -> Self:
        return self.model_copy(update={"time": self.time or time}) if self.block else self


StandardError = Annotated[
    Independent | Cluster | FewClusters | Wild | Hac | Conley | Survey | Bootstrap,
    Field(discriminator="type"),
    BeforeValidator(name_alone),
]
