"""The EHR's queries and commands, as the author of a reference solution needs to know them."""

import inspect
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from chartwork_ehr.errors import nearest
from chartwork_ehr.operations import Command, Operation, Ref
from chartwork_ehr.tools import OPERATIONS
from cua_harness.authoring.desk.base import result_type
from cua_harness.basics.errors import UsageError

_BY_NAME = {kind.__name__: kind for kind in OPERATIONS.values()}


def _purpose(kind: type[Operation[Any]]) -> str:
    return " ".join((inspect.getdoc(kind) or "").split())


def overview(role: str | None) -> Iterator[str]:
    for name, kind in sorted(_BY_NAME.items(), key=lambda item: (issubclass(item[1], Command), item[0])):
        if role in (None, *kind.roles):
            first = re.split(r"(?<=\.) ", _purpose(kind))[0]
            yield f"{'command' if issubclass(kind, Command) else 'query':8}{name}: {first}"


def _type(hint: Any, models: list[type[BaseModel]]) -> str:
    """As it is written in Python. The models that it names are added to `models`."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _type(parts[0], models)
    if origin is Literal:
        return " | ".join(map(repr, parts))
    if origin:
        inner = [_type(part, models) for part in parts]
        return " | ".join(inner) if origin.__name__.startswith("Union") else f"{origin.__name__}[{', '.join(inner)}]"
    if inspect.isclass(hint) and issubclass(hint, BaseModel) and hint not in models:
        models.append(hint)
    return {type(None): "None", ...: "..."}.get(hint) or str(hint.__name__)


def _field(name: str, field: FieldInfo, models: list[type[BaseModel]]) -> str:
    default = "" if field.is_required() else f" = {field.get_default(call_default_factory=True)!r}"
    notes = [f"The id of the {one.kind.noun}." for one in field.metadata if isinstance(one, Ref)]
    note = " ".join(filter(None, [*notes, field.description]))
    return f"  {name}: {_type(field.annotation, models)}{default}" + f"  # {note}" * bool(note)


def details(name: str) -> Iterator[str]:
    """By its class's name or its tool's: the import, the arguments and, for a query, every field of the result."""
    if not (kind := _BY_NAME.get(name) or OPERATIONS.get(name)):
        raise UsageError(f"There is no query or command named {name[:60]!r}.{nearest(name, _BY_NAME)}")
    models: list[type[BaseModel]] = [kind]
    use = f"desk.do({kind.__name__}(…))"
    if not issubclass(kind, Command):
        use = f"desk.read({kind.__name__}(…)) gives {_type(result_type(kind), models)}"
    yield from (f"from {kind.__module__} import {kind.__name__}", "", _purpose(kind))
    yield from (f"Roles: {', '.join(kind.roles)}", use)
    for model in models:
        yield from ("", model.__name__)
        yield from (_field(*one, models) for one in model.model_fields.items())
