"""Tool calls, as the gate takes them apart and compares them."""

from functools import cache

from chartwork_ehr import units
from chartwork_ehr.lab.catalogue import ANALYTES
from chartwork_ehr.operations import Command, Operation, Query
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.tools import OPERATIONS
from chartwork_grader.harmless import is_remark

Calls = list[Json]


def call_of(name: str, **arguments: object) -> Json:
    return {"type": "tool", "name": name, "arguments": arguments}


def is_write(call: Json) -> bool:
    """Signing in is neither a write nor a read."""
    return issubclass(OPERATIONS.get(call["name"], Operation), Command)


def is_read(call: Json) -> bool:
    return issubclass(OPERATIONS.get(call["name"], Operation), Query)


@cache
def schemas_of(tool: str) -> dict[str, Json]:
    fields = OPERATIONS[tool].model_json_schema()["properties"]
    return {name: schema | schema.get("anyOf", [{}])[0] for name, schema in fields.items()}


def is_free_text(call: Json, field: str) -> bool:
    """Prose, which a check cannot hold to a value. A reason that is chosen from a list is not that."""
    schema = schemas_of(call["name"])[field]
    if (call["name"], field) == ("prescribe", "instructions"):
        return True  # Its list holds nothing that could make a prescription wrong.
    return "enum" not in schema and (is_remark("", field) or schema.get("format") == "multiline")


def with_arguments(call: Json, **arguments: object) -> Json:
    return call | {"arguments": call["arguments"] | arguments}


def in_unit(result: Json, other: bool) -> Json:
    """A lab result in its usual unit, or in another than the one that it has."""
    if not (offered := ANALYTES[result["analyte"]].units):
        return result
    unit = offered[offered.index(units.ucum(result["unit"])) - 1 if other else 0]
    return result | {"unit": unit, "value": units.convert(result["value"], result["unit"], unit)}


def substance(calls: Calls) -> list[tuple[str, Json]]:
    """What the writes among some calls amount to, whatever their free text and units."""
    writes = []
    for call in filter(is_write, calls):
        arguments = {field: value for field, value in call["arguments"].items() if not is_free_text(call, field)}
        if "results" in arguments:
            arguments["results"] = [in_unit(result, other=False) for result in arguments["results"]]
        writes.append((call["name"], arguments))
    return writes
