"""Our own actions, as JSON in the reply's text."""

import json

from chartwork_ehr.storage.shapes import Json
from cua_harness.agents.chat import packing
from cua_harness.protocol.actions import ACTIONS

_PROMPT = """\
Think briefly, and then end your reply with your next action as a JSON object. Write no other JSON.
An action has a "type" and that type's fields. For example: {example}

The actions:
{actions}"""
_SEARCH = '{"type": "tool", "name": "search_handbook", "arguments": {}}'
_TOOLS = """

Call a tool with the action {{"type": "tool", "name": NAME, "arguments": {{…}}}}. The tools:
{tools}"""


def _line(function: Json) -> str:
    fields = json.dumps(function["parameters"], ensure_ascii=False, separators=(",", ":"))
    return f"- {function['name']}: {function['description']} {fields}"


class Plain:
    def __init__(self, width: int, height: int) -> None:
        self._example = f'{{"type": "click", "x": {width // 2}, "y": {height // 4}}}'

    def prompt(self, functions: list[Json]) -> str:
        actions = [one for one in functions if one["name"] in ACTIONS["hybrid"]]
        tools = [one for one in functions if one not in actions]
        if len(actions) == 1:
            self._example = _SEARCH
        prompt = _PROMPT.format(example=self._example, actions="\n".join(map(_line, actions)))
        if tools:
            prompt += _TOOLS.format(tools="\n".join(map(_line, tools)))
        return prompt

    def parse(self, reply: str) -> list[Json]:
        actions = []
        for found in packing.objects_in(reply):
            if "type" in found and found["type"] != "function":
                actions.append(found)
            elif call := packing.as_written(found):
                actions.append(self._named(call))
        if not actions:
            raise ValueError(f"End your reply with an action as JSON, such as {self._example}")
        return actions

    def _named(self, call: packing.Written) -> Json:
        """Models that were taught to call functions slip back into that form."""
        arguments, _ = packing.unpack(call.arguments, {})
        if arguments is None:
            raise ValueError(f"The arguments of {call.name[:60]} are not a JSON object.")
        if call.name in ACTIONS["hybrid"]:
            return arguments | {"type": call.name}
        return {"type": "tool", "name": call.name, "arguments": arguments}
