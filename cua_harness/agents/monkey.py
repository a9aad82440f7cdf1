"""Well-formed actions chosen at random."""

import re
from random import Random
from typing import Any

from chartwork_ehr.dispatch import ids_in
from chartwork_ehr.operations import Ref
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.tools import OPERATIONS
from cua_harness.env import Env

_WORDS = ("a", "ra", "sh", "1", "10", "9876543210", "560038", "admin", "doctor", "1-0-1")
_KEYS = ("Tab", "Enter", "Escape", "ArrowDown", "PageDown", "Space")


def _value(schema: Json, chance: Random, ids: list[str]) -> Any:
    """`ids` are those to choose from, if it takes one."""
    schema = schema | schema.get("anyOf", [{}])[0]
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if schema.get("type") in ("integer", "number"):
        return chance.randint(1, 30)
    if schema.get("format", "").startswith("date"):
        return f"{chance.randint(1960, 2028)}-0{chance.randint(1, 9)}-1{chance.randint(0, 9)}"
    return chance.choice(ids or _WORDS)


def _tool_call(env: Env, chance: Random, ids: list[str]) -> Json:
    ids += ids_in(env.observation.result)
    tool = chance.choice(env.episode.tools())
    schema = tool["parameters"]
    names = [name for name in schema["properties"] if name in schema.get("required", ()) or chance.random() < 0.2]
    kind, arguments = OPERATIONS.get(tool["name"]), {}
    for name in names:
        takes_an_id = kind and kind.marker(name, Ref)
        arguments[name] = _value(schema["properties"][name], chance, ids if takes_an_id else [])
    return {"type": "tool", "name": tool["name"], "arguments": arguments}


def random_action(env: Env, chance: Random, ids: list[str]) -> Json:
    """`ids` gathers the ids that tool results have shown."""
    if env.mode == "api" or (env.mode == "hybrid" and chance.random() < 0.5):
        return _tool_call(env, chance, ids)
    roll = chance.random()
    if roll < 0.15:
        return {"type": "type", "text": chance.choice(_WORDS)}
    if roll < 0.3:
        return {"type": "key", "keys": chance.choice(_KEYS)}
    if roll < 0.35:
        return {"type": "scroll", "dy": chance.choice((-400, 400))}
    if refs := re.findall(r"- (?:link|button|textbox|combobox|option)\b.*?\[ref=(\w+)\]", env.observation.page or ""):
        return {"type": "click", "ref": chance.choice(refs)}
    width, height = env.space.extent
    return {"type": "click", "x": chance.randrange(width), "y": chance.randrange(height)}
