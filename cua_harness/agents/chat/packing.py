"""Reads calls that are well meant but oddly packed: encoded twice, or written into the text.

Prose may quote a call, and making that again could write twice. So a call in text counts only if it ends the reply or
has its lines to itself.
"""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from chartwork_ehr.storage.shapes import Json

LONGEST_TEXT = 200_000
"""Characters at the end of a reply in which calls are looked for."""
_MOST_OBJECTS = 200
_OPENING = re.compile(r'\{\s*"|(?<=\])\{\s*\}')
_NO_PROSE = re.compile(r"(?:\[TOOL_CALLS\][\w.-]*|\[ARGS\]|<\|\w+\|>|</?tool_call>|json|[\s,;`\[\]])*+")
_FUNCTION = re.compile(r"<function=([\w.-]+)>((?:(?!<function=).)*?)</function>", re.S)
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?")
_NAMED_BEFORE = re.compile(r"\[TOOL_CALLS\]([\w.-]+)(?:\[ARGS\])?$")
_THINKING_ENDS = re.compile(r"</think>|\[/THINK\]")
_THINKING_BEGINS = re.compile(r"<think>|\[THINK\]")
_DECODER = json.JSONDecoder(strict=False)


class Written(NamedTuple):
    name: str
    arguments: Any


class _Found(NamedTuple):
    start: int
    end: int
    value: Json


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


def without_thinking(text: str) -> str:
    """A server with no parser for thinking leaves it in the text, with its drafts of calls."""
    return _THINKING_BEGINS.split(_THINKING_ENDS.split(text)[-1])[0][-LONGEST_TEXT:]


def ends_like_a_call(text: str) -> bool:
    return text.rstrip().endswith(("}", "]", ")", ">", "```"))


def _parameters_in(body: str) -> Json | str:
    """Models often leave a closing tag out, so a value also ends where the next begins."""
    _, *parts = _PARAMETER.split(body)
    values = [text.partition("</parameter>")[0].removesuffix("\n") for text in parts[1::2]]
    return dict(zip(parts[::2], values, strict=True)) or body.strip()


def _xml_calls(text: str) -> list[_Found]:
    return [
        _Found(call.start(), call.end(), {"name": call[1], "arguments": _parameters_in(call[2])})
        for call in _FUNCTION.finditer(text)
    ]


def _json_objects(text: str) -> list[_Found]:
    """The outermost ones. It is an error if the last is broken, and no part of a broken one is taken."""
    found: list[_Found] = []
    end, broken = 0, None
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OPENING.search(text, end)):
            if broken:
                raise ValueError(f"Its JSON is broken: {broken[:100]}.")
            return found
        try:
            value, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            broken, end = str(error), f"{text}\n".index("\n", opening.start())
            continue
        if named := _NAMED_BEFORE.search(text[max(0, opening.start() - 100) : opening.start()]):
            value = {"name": named[1], "arguments": value}
        found.append(_Found(opening.start(), end, value))
        broken = None
    raise ValueError(f"It has more than {_MOST_OBJECTS} JSON objects.")


def _runs(text: str, found: list[_Found]) -> list[list[_Found]]:
    """Those with no prose between them go together."""
    runs: list[list[_Found]] = []
    for one in found:
        if runs and _NO_PROSE.fullmatch(text, runs[-1][-1].end, one.start):
            runs[-1].append(one)
        else:
            runs.append([one])
    return runs


def _is_meant(text: str, run: list[_Found]) -> bool:
    before, after = text[: run[0].start], text[run[-1].end :]
    if _NO_PROSE.fullmatch(after):
        return True
    return bool(_NO_PROSE.fullmatch(before.rpartition("\n")[2]) and _NO_PROSE.fullmatch(after.partition("\n")[0]))


def objects_in(text: str) -> list[Json]:
    """The JSON objects and XML calls that a reply means to act by. Raises ValueError if that is unclear."""
    found = _xml_calls(text)[-_MOST_OBJECTS:] or _json_objects(text)
    meant = [run for run in _runs(text, found) if _is_meant(text, run)]
    if len(meant) > 1 and "<tool_call>" not in text:
        raise ValueError("It has actions in several places. Write only those that you take now, at its end.")
    return [one.value for run in meant for one in run]


def as_written(found: Json) -> Written | None:
    call = found["function"] if isinstance(found.get("function"), dict) else found
    key = next((key for key in ("arguments", "parameters") if key in call), None)
    if key and isinstance(call.get("name"), str):
        return Written(call["name"], call[key])
    return None


def calls_in(text: str) -> list[Written]:
    """In the forms that the chat templates of Qwen, Hermes, Llama and Mistral teach."""
    return [call for found in objects_in(text) if (call := as_written(found))]
