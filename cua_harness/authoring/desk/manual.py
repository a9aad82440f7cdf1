"""The EHR's queries and commands, as the author of a reference solution needs to know them."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from chartwork_ehr.errors import nearest
from chartwork_ehr.operations import Command, Operation, Ref
from chartwork_ehr.tools import OPERATIONS
from cua_harness.authoring.desk.base import result_type
from cua_harness.basics.errors import UsageError
from cua_harness.basics.hints import written

_BY_NAME = {kind.__name__: kind for kind in OPERATIONS.values()}


def _purpose(kind: type[Operation[Any]]) -> str:
    return " ".join((inspect.getdoc(kind) or "").split())


def overview(role: str | None) -> Iterator[str]:
    for name, kind in sorted(_BY_NAME.items(), key=lambda item: (issubclass(item[1], Command), item[0])):
        if role in (None, *kind.roles):
            first = re.split(r"(?<=\.) ", _purpose(kind))[0]
            yield f"{'command' if issubclass(kind, Command) else 'query':8}{name}: {first}"


def _field(name: str, field: FieldInfo, models: list[type[BaseModel]]) -> str:
    default = "" if field.is_required() else f" = {field.get_default(call_default_factory=True)!r}"
    notes = [f"The id of the {one.kind.noun}." for one in field.metadata if isinstance(one, Ref)]
    note = " ".join(filter(None, [*notes, field.description]))
    return f"  {name}: {written(field.annotation, models)}{default}" + f"  # {note}" * bool(note)


def details(name: str) -> Iterator[str]:
    """By its class's name or its tool's: the import, the arguments and, for a query, every field of the result."""
    if not (kind := _BY_NAME.get(name) or OPERATIONS.get(name)):
        raise UsageError(f"There is no query or command named {name[:60]!r}.{nearest(name, _BY_NAME)}")
    models: list[type[BaseModel]] = [kind]
    use = f"desk.do({kind.__name__}(…))"
    if not issubclass(kind, Command):
        use = f"desk.read({kind.__name__}(…)) gives {written(result_type(kind), models)}"
    yield from (f"from {kind.__module__} import {kind.__name__}", "", _purpose(kind))
    yield from (f"Roles: {', '.join(kind.roles)}", use)
    for model in models:
        yield from ("", model.__name__)
        yield from (_field(*one, models) for one in model.model_fields.items())
