"""An operation as a tool's JSON Schema.

A model pays for every tool's schema with every request, so a schema holds only what is needed to make a sound call.
What many tools share is said once, in `CONVENTIONS`. Bounds are left out, since a refusal names its bound.
"""

import re
from typing import Any

from chartwork_ehr.listing import Listing
from chartwork_ehr.operations import Explained, Operation, Query, Ref
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.shapes import Json

CONVENTIONS = (
    "An argument that is named for a record, such as patient, visit or doctor, takes its id. Dates are YYYY-MM-DD. "
    "A reason, remark or title holds 200 characters. In a tool that lists, `text` keeps the rows that "
    "hold all its words and dates, `sort` names a field of the rows (with - before it for descending order), "
    "`page` counts from 1, and a choice that is left out takes its first value."
)
"""Goes in the prompt of every agent that has the tools."""

_SAID_ONCE = {Listing.model_fields[name].description for name in ("text", "sort")}
_OTHER_NAMES = {"staff member": ("doctor", "staff", "about_staff", "investigator")}
_UNIT = re.compile(r".*\((.+)\)")


def _description(name: str, field: Json, ref: Ref | None) -> str:
    words = []
    if ref and name not in (ref.kind.noun.split()[-1], *_OTHER_NAMES.get(ref.kind.noun, ())):
        words.append(f"{ref.kind.noun.capitalize()} id.")
    # A form gives the unit in the field's label.
    if (unit := _UNIT.fullmatch(field.get("title", ""))) and unit[1] not in name:
        words.append(f"In {unit[1]}." if "description" in field else unit[1])
    if "description" in field and field["description"] not in _SAID_ONCE:
        words.append(field["description"])
    return " ".join(words)


def _value(schema: Json, definitions: Json) -> Json:
    """With no $ref and no null, which several vendors and frameworks refuse."""
    if "$ref" in schema:
        return _object(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        choices = [_value(one, definitions) for one in schema["anyOf"] if one.get("type") != "null"]
        return choices[0] if len(choices) == 1 else {"anyOf": choices}
    value: Json = {word: schema[word] for word in ("type", "enum") if word in schema}
    if schema.get("format") in ("date", "date-time"):
        value["format"] = schema["format"]
    if "items" in schema:
        value["items"] = _value(schema["items"], definitions)
    if schema.get("type") == "object":
        value["additionalProperties"] = True
    return value


def _needs_default(name: str, field: Json, kind: type[Operation[Any]] | None) -> bool:
    """Whether the field has a default that a model could not take for granted."""
    if not field.get("default") or name == "page":
        return False
    is_first_choice = field["default"] in field.get("enum", [])[:1]
    return not (is_first_choice and kind and issubclass(kind, Query))


def _object(schema: Json, definitions: Json, kind: type[Operation[Any]] | None = None) -> Json:
    properties = {}
    for name, field in schema["properties"].items():
        value = _value(field, definitions)
        if _needs_default(name, field, kind):
            value["default"] = field["default"]
        if description := _description(name, field, kind.marker(name, Ref) if kind else None):
            value["description"] = description
        properties[name] = value
    if "required" not in schema:
        return {"type": "object", "properties": properties}
    return {"type": "object", "properties": properties, "required": schema["required"]}


def tool_schema(kind: type[Operation[Any]], role: Role) -> Json:
    schema = kind.model_json_schema()
    for name, field in schema["properties"].items():
        if explained := kind.marker(name, Explained):
            field["description"] = explained.words(role)
    return {
        "name": kind.tool_name(),
        "description": " ".join(schema["description"].split()),
        "parameters": _object(schema, schema.get("$defs", {}), kind),
    }
