"""What the reference says of one exported name: how it is written, its docstring, and its fields and methods."""

import dataclasses
import inspect
import re
from collections.abc import Callable
from functools import cached_property
from textwrap import shorten
from types import ModuleType
from typing import Any, NamedTuple, get_origin

from pydantic import BaseModel

from cua_harness.authoring.documenting import docstrings
from cua_harness.basics.hints import written

_WIDTH = 110
_MACHINERY = {
    "cua_harness.authoring.workflows": {"about", "file", "handbook", "rubric", "rubric_file"},
    "chartwork_grader.checks": {"check", "fields", "matchers"},
    "chartwork_grader.values": {"holds", "ids", "match", "words"},
    "chartwork_ehr.generate.clinic": {"finish"},
    "chartwork_ehr.operations": {"access", "clinical", "concerns", "draft", "fixed", "marker", "run"},
    "chartwork_ehr.storage.records": {"columns", "document", "parse", "stored"},
}
"""By a class's module, the members that only the harness, the grader or the EHR uses."""


class Field(NamedTuple):
    name: str
    hint: Any
    default: str
    """As Python. It is empty if there is none."""
    doc: str


class Entry(NamedTuple):
    name: str
    code: str
    doc: str
    fields: tuple[Field, ...] = ()
    members: tuple["Entry", ...] = ()


def fields_of(kind: type) -> list[Field]:
    """Those of a model, a dataclass or a named tuple."""
    found: list[tuple[str, Any, Any]] = []
    if issubclass(kind, BaseModel):
        for name, info in kind.model_fields.items():
            default = dataclasses.MISSING if info.is_required() else info.get_default(call_default_factory=True)
            found.append((name, info.annotation, default))
    elif dataclasses.is_dataclass(kind):
        for one in dataclasses.fields(kind):
            found.append((one.name, one.type, one.default_factory() if callable(one.default_factory) else one.default))
    elif issubclass(kind, tuple):
        defaults = vars(kind)["_field_defaults"]
        found = [(name, hint, defaults.get(name, dataclasses.MISSING)) for name, hint in kind.__annotations__.items()]
    docs = docstrings.of_attributes(kind)
    return [
        Field(name, hint, "" if default is dataclasses.MISSING else repr(default), docs.get(name, ""))
        for name, hint, default in found
    ]


class _Text(str):
    """Lets `inspect` print a hint without quotes."""

    __repr__ = str.__str__


def _hint(hint: Any) -> Any:
    return hint if hint is inspect.Signature.empty else _Text(written(hint))


def _signature(name: str, function: Callable[..., Any], *, returns: bool = True) -> str:
    given = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=_hint(parameter.annotation))
        for parameter in given.parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    result = f" -> {written(given.return_annotation)}" if returns else ""
    text = str(inspect.Signature(parameters))
    if len(name + text + result) > _WIDTH:
        for parameter in parameters:
            text = text.replace(f", {parameter}", f",\n    {parameter}", 1)
        text = f"(\n    {text[1:-1]},\n)".replace(", *,", ",\n    *,")
    return name + text + result


def _members(kind: type) -> dict[str, Entry]:
    """Its methods and properties, each where the most general class puts it, as the most specific one has it."""
    found = {}
    for base in docstrings.own_classes(kind):
        for name, member in vars(base).items():
            if name.startswith(("_", "model_")):
                continue
            label, doc = f"{kind.__name__}.{name}", inspect.getdoc(getattr(kind, name, None)) or ""
            if isinstance(member, property | cached_property):
                getter: Any = member.fget if isinstance(member, property) else member.func
                found[name] = Entry(label, f"{name}: {written(inspect.signature(getter).return_annotation)}", doc)
            elif inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
                found[name] = Entry(label, _signature(name, getattr(kind, name)), doc)
    return found


def of_class(kind: type, *, made_by_authors: bool = True) -> Entry:
    hidden = _MACHINERY.get(kind.__module__, set())
    fields = [one for one in fields_of(kind) if one.name not in hidden]
    listed = hidden | {one.name for one in fields}
    attributes = [
        Entry(f"{kind.__name__}.{name}", "", doc)
        for name, doc in docstrings.of_attributes(kind).items()
        if name not in listed
    ]
    methods = [entry for name, entry in _members(kind).items() if name not in hidden]
    code = ""
    if made_by_authors and not fields and inspect.isfunction(start := vars(kind).get("__init__")):
        code = _signature(kind.__name__, start, returns=False)
    return Entry(kind.__name__, code, docstrings.of_class(kind), tuple(fields), (*attributes, *methods))


def _value(name: str, value: object) -> str:
    """A short one whole, and of a long collection its size and its first item."""
    if get_origin(value):
        return f"{name} = {written(value)}"
    if isinstance(value, re.Pattern):
        return f"{name}: Pattern[str]"
    if len(repr(value)) <= 2 * _WIDTH or not isinstance(value, dict | tuple):
        return f"{name} = {value!r}"
    if isinstance(value, dict):
        key = next(iter(value))
        return f"{name}[{key!r}] = {shorten(repr(value[key]), 2 * _WIDTH, placeholder=' ...')}  # of {len(value)}"
    return f"{name}[0] = {shorten(repr(value[0]), 2 * _WIDTH, placeholder=' ...')}  # of {len(value)}"


def of_name(module: ModuleType, name: str, *, made_by_authors: bool = True) -> Entry:
    thing = getattr(module, name)
    if inspect.ismodule(thing):
        return Entry(name, "", inspect.getdoc(thing) or "")
    if inspect.isclass(thing) and not get_origin(thing):
        return of_class(thing, made_by_authors=made_by_authors)
    if not get_origin(thing) and inspect.isfunction(inspect.unwrap(thing)):
        return Entry(name, _signature(name, thing), inspect.getdoc(thing) or "")
    return Entry(name, _value(name, thing), docstrings.of_value(module.__name__, name))
