"""A model's call of one of our functions."""

import json
from typing import Any

from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.unicode import well_formed
from cua_harness.agents.chat import packing
from cua_harness.agents.chat.history import Briefing
from cua_harness.agents.chat.messages import Call
from cua_harness.agents.functions import as_action
from cua_harness.basics.credentials import redact
from cua_harness.env import Env


def as_written(name: str, arguments: object) -> str:
    return well_formed(f"{name} {json.dumps(arguments, ensure_ascii=False)}")


def function_call(env: Env, briefing: Briefing, name: str, given: Any, id: str | None) -> Call:
    """`given` is its arguments as they came. With no `id` it came as text, which counts as a repair."""
    schema: Json = next((one["parameters"] for one in briefing.functions if one["name"] == name), {})
    arguments, repaired = packing.unpack(given, schema)
    if arguments is None:
        name, start = redact(name)[:60], redact(str(given))[:200]
        return Call(f"{name} {start}", [f"The arguments of {name} are not a JSON object: {start}"], id)
    return Call(as_written(name, arguments), [as_action(env, name, arguments)], id, repaired=repaired or id is None)
