"""The keys of a table of models."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from asprinted.errors import UserError
from asprinted.study.fields import Many, Options, Some

Beneath: TypeAlias = Literal["se", "t", "p", "interval", "none"]
Foot: TypeAlias = Literal[
    "nobs",
    "clusters",
    "outcome_mean",
    "outcome_sd",
    "r2",
    "adj_r2",
    "within_r2",
    "pseudo_r2",
    "loglik",
    "aic",
    "bic",
    "sigma",
    "rmse",
    "f",
    "first_stage_f",
]
Digits = Annotated[int, Field(ge=0, le=12)]


def _rows_of_names(given: Any) -> Any:
    nested = isinstance(given, list) and all(isinstance(row, list) for row in given)
    return given if nested else [given]


class Exhibit(Options):
    """The keys that say how any table looks. No number depends on them."""

    title: str | None = None
    note: str | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    digits: Digits | None = None


class ExtraRow(Options):
    """A further row of a table, with free `text` or a number from each model's `analysis`."""

    label: str
    text: Many[str | None] = ()
    analysis: str | None = None
    term: str | None = None
    statistic: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.text) == bool(self.analysis):
            advice = "Give `text` with an item for each column, or the name of an `analysis`."
            raise UserError(f"the row '{self.label}' needs one source", advice, about=self.label)
        return self


class Table(Exhibit):
    """The keys of a table of models. Once loaded, `models` holds them all, panel after panel."""

    models: Many[str] = ()
    panels: dict[str, Some[str]] = Field(default_factory=dict)
    layout: Literal["columns", "rows"] = "columns"
    headers: Annotated[tuple[Some[str | None], ...], BeforeValidator(_rows_of_names)] = ()
    keep: Many[str] = ()
    drop: Many[str] = ()
    order: Many[str] = ()
    indicate: dict[str, Some[str]] = Field(default_factory=dict)
    beneath: Some[Beneath] = ("se",)
    errors: Many[str] = ()
    stars: Literal["economics", "strict", "none"] = "economics"
    statistics: Many[Foot] | None = None
    rows: Many[ExtraRow] = ()
    ratios: bool = False
    published: str | None = None

    @property
    def blocks(self) -> dict[str, tuple[str, ...]]:
        """The models of each panel. A table without panels is one panel with no name."""
        return self.panels or {"": self.models}

    @model_validator(mode="after")
    def _rectangular(self) -> Self:
        if not self.models:
            raise UserError("the table has no models", "Give `models` or `panels`.")
        width, *others = map(len, self.blocks.values())
        if any(other != width for other in others):
            advice = "Give each the same number, or make two tables."
            raise UserError("the panels differ in their number of models", advice, about="panels")
        for names in self.headers:
            if len(names) != width:
                cause = f"`headers` has {len(names)} names for {width} models"
                advice = "Give one for each model; neighbours that are the same span."
                raise UserError(cause, advice, about="headers")
        for row in self.rows:
            if row.text and len(row.text) not in (1, width, len(self.models)):
                cause = f"the row '{row.label}' has {len(row.text)} items for {width} models"
                raise UserError(cause, "Give one for each, or one for all.", about=row.label)
        return self
