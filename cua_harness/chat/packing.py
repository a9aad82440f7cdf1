"""Reads calls that are well meant but oddly packed: encoded twice, or written into the text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from chartwork_ehr.storage.shapes import Json

LONGEST_TEXT = 200_000
"""Characters at the end of a reply in which calls are looked for."""
_MOST_OBJECTS = 200
_OPENING = re.compile(r'\{\s*"')
_NO_PROSE = re.compile(r"(?:[\s,;`\[\]]|json|</?tool_call>)*")
_FUNCTION = re.compile(r"<function=([\w.-]+)>((?:(?!<function=).)*?)</function>", re.S)
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?((?:(?!<parameter=).)*?)\n?</parameter>", re.S)
_NAMED_BEFORE = re.compile(r"\[TOOL_CALLS\]\s*([\w.-]+)\s*+(?:\[ARGS\]\s*)?(?=\{)")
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


def _objects_in(text: str) -> Iterator[tuple[str, Json]]:
    """The outermost JSON objects, each with the text before it. No part of a broken one is taken."""
    end = 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OPENING.search(text, end)):
            return
        before = text[end : opening.start()]
        try:
            found, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Its JSON is broken: {str(error)[:100]}.") from None
        yield before, found
    raise ValueError(f"It has more than {_MOST_OBJECTS} JSON objects.")


def last_objects_in(text: str) -> list[Json]:
    """Those that come last, with no prose between them. Prose may quote an action that has been taken already."""
    last: list[Json] = []
    for before, found in _objects_in(text):
        if _NO_PROSE.fullmatch(before):
            last.append(found)
        else:
            last = [found]
    return last


def ends_like_a_call(text: str) -> bool:
    return text.rstrip().endswith(("}", "]", ")", ">", "```"))


def after_thinking(text: str) -> str:
    """Where a chat template opens the thinking itself, the server leaves it in the text, with its drafts of calls."""
    return text.rpartition("</think>")[2][-LONGEST_TEXT:]


def as_written(found: Json) -> Written | None:
    call = found["function"] if isinstance(found.get("function"), dict) else found
    key = next((key for key in ("arguments", "parameters") if key in call), None)
    if key and isinstance(call.get("name"), str):
        return Written(call["name"], call[key])
    return None


def calls_in(text: str) -> list[Written]:
    """In the forms that the templates of Qwen, Hermes, Llama and Mistral teach. A broken one is a ValueError."""
    if tagged := _FUNCTION.findall(text):
        return [Written(name, dict(_PARAMETER.findall(body)) or body.strip()) for name, body in tagged]
    if names := _NAMED_BEFORE.findall(text):
        objects_after = _objects_in(text.partition("[TOOL_CALLS]")[2])
        return [Written(name, found) for name, (_, found) in zip(names, objects_after, strict=False)]
    if "<tool_call>" in text:
        objects = [found for _, found in _objects_in(text.partition("<tool_call>")[2])]
    else:
        objects = last_objects_in(text)
        if not ends_like_a_call(text):
            return []
    return [call for found in objects if (call := as_written(found))]
