"""The keys of an entry of printed numbers."""

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from asprinted.errors import UserError
from asprinted.study.fields import Options


class Published(Options):
    """One entry of `published`: an address with statistics as printed, or a CSV file of them."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str] = Field(init=False)

    file: str | None = None
    model: str | None = None
    analysis: str | None = None
    se: str | None = None
    term: str | None = None
    where: str | None = None
    accept: str | None = None

    @property
    def figures(self) -> dict[str, str]:
        """The printed text of each statistic, which is every key that is not part of
        the address.
        """
        return self.__pydantic_extra__

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.file and (self.model or self.figures):
            raise UserError("an entry with `file` holds no numbers itself", "Make two entries.")
        if not self.file and not (self.model and self.figures):
            advice = "Write {model: main, term: x, estimate: 0.12}, or {file: printed.csv}."
            raise UserError("the entry needs a model and a printed statistic", advice)
        return self
