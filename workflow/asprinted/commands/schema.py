"""`asprinted schema`: the study's JSON Schema, with the short forms that the loader accepts.

It is derived from the loader's own classes. It knows keys and kinds of value; what spans several
keys, or needs the data, is left to `validate`.
"""

import json
from typing import Any, TypeAlias

from pydantic.json_schema import GenerateJsonSchema

from asprinted.study.analyses.effects import Where
from asprinted.study.models import Model
from asprinted.study.study import Study

Schema: TypeAlias = dict[str, Any]
# The loader keeps every scalar as typed, so where it takes text, 2020 and true are text too.
SCALAR: Schema = {"type": ["string", "number", "boolean"]}
VARIABLE: Schema = {"type": "string", "pattern": r"\$"}
NULL: Schema = {"type": "null"}
NUMERAL = r"^\s*[-+]?([0-9_]+\.?[0-9_]*|\.[0-9]+)([eE][-+]?[0-9]+)?\s*$"
TRUTHS = [
    form
    for word in ("true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "1", "0")
    for form in dict.fromkeys([word, word.title(), word.upper()])
]
# These run before a value is checked, and widen nothing that `model_schema` does not know of.
STRICT = ("_known_keys", "_one_kind", "_at_means")


def main() -> int:
    print(schema_text(), end="")
    return 0


def schema_text() -> str:
    found = Study.model_json_schema(schema_generator=AsTyped)
    nested = _any_of(SCALAR, NULL, {"type": "array", "items": {"$ref": "#/$defs/List"}})
    found["$defs"]["List"] = nested
    lists = {"type": "object", "additionalProperties": {"$ref": "#/$defs/List"}}
    found["properties"]["lists"] = _any_of(lists, NULL)
    return json.dumps({"$schema": AsTyped.schema_dialect, **found}, indent=1) + "\n"


def _any_of(*choices: Schema) -> Schema:
    return {"anyOf": list(choices)}


def _one_or_more(item: Schema) -> Schema:
    return _any_of(item, {"type": "array", "items": item})


class AsTyped(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> Schema:
        found = super().generate_inner(schema)
        # On a list that may be one item alone, pydantic would put its limit on that item's letters.
        if "anyOf" in found and "maxLength" in found:
            found["maxItems"] = found.pop("maxLength")
        return found

    def str_schema(self, schema: Any) -> Schema:
        found = super().str_schema(schema)
        return found if "pattern" in found else found | SCALAR

    def int_schema(self, schema: Any) -> Schema:
        return _any_of(super().int_schema(schema), {"type": "string", "pattern": NUMERAL}, VARIABLE)

    def float_schema(self, schema: Any) -> Schema:
        quoted = {"type": "string", "pattern": NUMERAL}
        return _any_of(super().float_schema(schema), quoted, VARIABLE)

    def bool_schema(self, schema: Any) -> Schema:
        return _any_of({"type": "boolean"}, {"enum": [*TRUTHS, 0, 1]}, VARIABLE)

    def literal_schema(self, schema: Any) -> Schema:
        return _any_of({"enum": list(schema["expected"])}, VARIABLE)

    def tagged_union_schema(self, schema: Any) -> Schema:
        choices = {id(choice): choice for choice in schema["choices"].values()}
        return _any_of(*map(self.generate_inner, choices.values()))

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> Schema:
        """A key set to null takes its default."""
        default = schema.get("default")
        shown = {"default": default} if isinstance(default, str | int | float) else {}
        return _any_of(self.generate_inner(schema["schema"]), NULL) | shown

    def function_before_schema(self, schema: Any) -> Schema:
        found, reader = super().function_before_schema(schema), schema["function"]["function"]
        match reader.__name__:
            case "as_list":
                item = _any_of(found["items"], VARIABLE)
                return _any_of(found | {"items": item}, item)
            case "name_alone":
                return _any_of(found, {"enum": self._names(found)}, VARIABLE)
            case "_by_column":
                return _any_of(found, _one_or_more(SCALAR))
            case name if name in (*STRICT, "_as_text"):
                return found
        # A short form that is not described here must not be marked as wrong.
        return _any_of(found, {})

    def _names(self, union: Schema) -> list[str]:
        """The types that need no option."""
        kinds = [self.resolve_ref_schema(choice) for choice in union["anyOf"]]
        alone = (kind for kind in kinds if kind.get("required") == ["type"])
        return [name for kind in alone for name in kind["properties"]["type"]["anyOf"][0]["enum"]]

    def model_schema(self, schema: Any) -> Schema:
        found = super().model_schema(schema)
        # `for` replaces its variables in keys too.
        found["patternProperties"] = {VARIABLE["pattern"]: {}}
        if issubclass(schema["cls"], Where):
            found["properties"]["at"]["anyOf"].append({"const": "means"})
        if schema["cls"] is Model:
            loop = {"type": "object", "additionalProperties": _one_or_more(SCALAR)}
            found["properties"] |= {
                "data": _any_of(SCALAR, NULL),
                "like": _any_of(SCALAR, NULL) | {"description": "Copies another model's keys."},
                "for": _any_of(_one_or_more(loop), NULL) | {"description": "Repeats the model."},
            }
            del found["required"]
            found["anyOf"] = [{"required": ["formula"]}, {"required": ["like"]}]
        return found
