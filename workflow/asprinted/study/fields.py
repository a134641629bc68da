"""The base of every part of a study, and the kinds of value that its keys take."""

import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from asprinted.errors import UserError, unknown
from asprinted.formula.expression_parser import parse_expression
from asprinted.formula.formula_parser import parse_effects, parse_term, parse_terms

Item = TypeVar("Item")
MOST_DRAWS = 1_000_000


class Options(BaseModel):
    """A frozen mapping that refuses unknown keys. A key set to null takes its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known and cls.model_config["extra"] == "forbid":
                raise unknown("key", key, known)
        return {key: value for key, value in given.items() if value is not None}


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def name_alone(given: Any) -> Any:
    """`robust` stands for `{type: robust}`."""
    return {"type": given} if isinstance(given, str) else given


def parsed_by(parse: Callable[[str], object]) -> AfterValidator:
    def check(text: str) -> str:
        parse(text)
        return text

    return AfterValidator(check)


def check_file_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w. -]{0,99}", name):
        advice = "Use letters, digits, spaces, _, - and ."
        raise UserError(f"'{name}' cannot be part of a file's name", advice)


def _without_backticks(name: str) -> str:
    return name[1:-1] if re.fullmatch(r"`[^`]+`", name) else name


Many = Annotated[tuple[Item, ...], BeforeValidator(_as_list)]
Some = Annotated[tuple[Item, ...], Field(min_length=1), BeforeValidator(_as_list)]
ColumnName = Annotated[str, AfterValidator(_without_backticks)]
FileName = Annotated[str, parsed_by(check_file_name)]
Expression = Annotated[str, parsed_by(parse_expression)]
TermText = Annotated[str, parsed_by(parse_term)]
TermsText = Annotated[str, parsed_by(parse_terms)]
EffectText = Annotated[str, parsed_by(parse_effects)]
Draws = Annotated[int, Field(ge=2, le=MOST_DRAWS)]
