"""Reads calls that are well meant but oddly packed: encoded twice, or written into the text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from chartwork_ehr.storage.shapes import Json

LONGEST_TEXT = 200_000
"""Characters at the end of a reply in which calls are looked for."""
_MOST_TRIES = 200
_FUNCTION = re.compile(r"<function=([\w.-]+)>((?:(?!<function=).)*?)</function>", re.S)
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?((?:(?!<parameter=).)*?)\n?</parameter>", re.S)
_NAMED_BEFORE = re.compile(r"\[TOOL_CALLS\]\s*([\w.-]+)\s*(?:\[ARGS\])?\s*(?=\{)")
_DECODER = json.JSONDecoder(strict=False)


class Written(NamedTuple):
    name: str
    arguments: Any


def decoded(value: Any) -> Any:
    """JSON text as its value. Anything else stays as it is."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(value)
    return value


def unpack(given: Any, schema: Json) -> tuple[Json | None, bool]:
    """A call's arguments, or None if they are no object, and whether they needed repair."""
    arguments = {} if given is None or given == "" else decoded(given)
    repaired = isinstance(arguments, str)
    if not isinstance(arguments := decoded(arguments), dict):
        return None, False
    arguments = dict(arguments)
    for name, value in arguments.items():
        wanted = {"array": list, "object": dict}.get(schema.get("properties", {}).get(name, {}).get("type"))
        if wanted and isinstance(value, str) and isinstance(decoded(value), wanted):
            arguments[name], repaired = decoded(value), True
    return arguments, repaired


def objects_in(text: str) -> Iterator[Json]:
    """The outermost JSON objects of a text. After one that is broken, nothing is given, lest a part of it be taken."""
    text, start = text[-LONGEST_TEXT:], 0
    for _ in range(_MOST_TRIES):
        if not (opening := re.compile(r'\{\s*"').search(text, start)):
            return
        try:
            found, start = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Its JSON is broken: {str(error)[:100]}.") from None
        yield found
    raise ValueError(f"It has more than {_MOST_TRIES} JSON objects.")


def as_written(found: Json) -> Written | None:
    call = found["function"] if isinstance(found.get("function"), dict) else found
    key = next((key for key in ("arguments", "parameters") if key in call), None)
    if key and isinstance(call.get("name"), str):
        return Written(call["name"], call[key])
    return None


def calls_in(text: str) -> list[Written]:
    """In the forms that the templates of Qwen, Hermes, Llama and Mistral teach. A broken one is a ValueError."""
    text = text[-LONGEST_TEXT:]
    if tagged := _FUNCTION.findall(text):
        return [Written(name, dict(_PARAMETER.findall(body)) or body.strip()) for name, body in tagged]
    if names := _NAMED_BEFORE.findall(text):
        return list(map(Written, names, objects_in(text[text.index("[TOOL_CALLS]") :])))
    # Prose may quote a call, so where there are tags only what follows the first one counts.
    text = text[max(0, text.find("<tool_call>")) :]
    return [call for found in objects_in(text) if (call := as_written(found))]
