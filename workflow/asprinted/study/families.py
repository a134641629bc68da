"""The keys of a family of tests."""

from typing import Self

from pydantic import model_validator

from asprinted.errors import UserError
from asprinted.study.fields import Draws, Many, Options


class Family(Options):
    """The keys of a family of tests, of each model's `term` or else of its treatment's effects."""

    table: str | None = None
    models: Many[str] = ()
    term: str | None = None
    reps: Draws = 9_999

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.table) == bool(self.models):
            raise UserError("a family is a table or a list of models", "Give `table` or `models`.")
        return self
