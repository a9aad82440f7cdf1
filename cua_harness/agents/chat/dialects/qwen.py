"""Qwen's `computer_use` function, as the cookbook of Qwen3-VL defines it.

Qwen3-VL and later point on a grid of 1000 by 1000. Qwen2.5-VL points in the pixels of a picture whose sides are
multiples of 28, which `--coordinates 1288x812` gives it.
"""

import json

from chartwork_ehr.storage.shapes import Json
from cua_harness.agents.chat import packing
from cua_harness.agents.chat.pointer import CLICKS, Pointer, point_in

_ACTIONS = {
    "key": "press `keys` together",
    "type": "type `text` into the focused field",
    "mouse_move": "move the pointer to `coordinate`",
    "left_click": "click at `coordinate`",
    "left_click_drag": "drag from the pointer to `coordinate`",
    "right_click": "click the right button at `coordinate`",
    "middle_click": "click the middle button at `coordinate`",
    "double_click": "click twice at `coordinate`",
    "triple_click": "click three times at `coordinate`",
    "scroll": "scroll what is under `coordinate` by `pixels`",
    "hscroll": "scroll it sideways by `pixels`",
    "wait": "look again",
    "terminate": "finish, with a `status`",
}
_OUTCOMES = {"success": "done", "nothing_to_do": "nothing_to_do", "failure": "stopped"}
_POINTING = (*CLICKS, "mouse_move", "scroll", "hscroll")
_PARAMETERS: Json = {
    "type": "object",
    "required": ["action"],
    "properties": {
        "action": {
            "type": "string",
            "enum": list(_ACTIONS),
            "description": "\n".join(f"* `{name}`: {words}." for name, words in _ACTIONS.items()),
        },
        "keys": {"type": "array"},
        "text": {"type": "string"},
        "coordinate": {"type": "array", "description": "(x, y), from the top left corner."},
        "pixels": {"type": "number", "description": "Positive scrolls up, and negative down."},
        "time": {"type": "number"},
        "status": {"type": "string", "enum": list(_OUTCOMES), "description": "failure if you only escalated."},
    },
}
_PROMPT = """\
# Tools

You act by calling the function whose signature is between these tags:
<tools>
{function}
</tools>

In each reply, write "Action:" and one sentence on what you do next. Then make the call, in this form:
{call}"""
_CALL = """<tool_call>
{"name": "computer_use", "arguments": {"action": "left_click", "coordinate": [x, y]}}
</tool_call>"""
_MOST_WHEEL_CLICKS = 30
"""Harnesses have taught `pixels` both as pixels and as clicks of the wheel. Nobody means to scroll this few pixels."""


class Qwen:
    coordinates = "0-999"
    modes = ("screenshot",)
    as_system = True

    def __init__(self, width: int, height: int) -> None:
        self._pointer = Pointer(width, height)

    def prompt(self, functions: list[Json]) -> str:
        size = f"{self._pointer.width}x{self._pointer.height}"
        about = f"Work a web browser by mouse and keyboard.\n* The screen's resolution is {size}."
        function = {"name": "computer_use", "description": about, "parameters": _PARAMETERS}
        return _PROMPT.format(function=json.dumps({"type": "function", "function": function}), call=_CALL)

    def parse(self, reply: str) -> list[Json]:
        actions = []
        for call in packing.calls_in(reply):
            arguments, _ = packing.unpack(call.arguments, _PARAMETERS)
            if call.name != "computer_use" or arguments is None:
                raise ValueError("Call computer_use, with an object as its arguments.")
            try:
                actions.append(self._action(arguments["action"], arguments))
            except KeyError as missing:
                raise ValueError(f"The call needs {missing}.") from None
            except (TypeError, OverflowError):
                raise ValueError("An argument has the wrong type.") from None
        if not actions:
            raise ValueError(f"End your reply with a call, in this form: {_CALL}")
        return actions

    def _action(self, name: str, given: Json) -> Json:
        pointer, point = self._pointer, point_in(given.get("coordinate"))
        if point is None and (unknown := sorted(set(given) - set(_PARAMETERS["properties"]))) and name in _POINTING:
            raise ValueError(f"There is no argument {unknown[0][:40]}. Give the point as coordinate: [x, y].")
        if name in CLICKS:
            return pointer.click(point, *CLICKS[name])
        match name:
            case "key":
                return {"type": "key", "keys": given["keys"]}
            case "type":
                return {"type": "type", "text": given["text"]}
            case "mouse_move":
                return pointer.move(point)
            case "left_click_drag":
                return pointer.drag(point_in(given.get("start_coordinate")), point)
            case "scroll" | "hscroll":
                return self._scroll(given, sideways=name == "hscroll")
            case "wait" | "screenshot":
                return {"type": name}
            case "answer":
                return {"type": "finish", "outcome": "done", "message": given.get("text", "")}
            case "terminate":
                status = given.get("status", "success")
                return {"type": "finish", "outcome": _OUTCOMES.get(status, status)}
        raise ValueError(f"There is no action {str(name)[:40]}. Use {', '.join(_ACTIONS)}.")

    def _scroll(self, given: Json, *, sideways: bool) -> Json:
        point, amount = point_in(given.get("coordinate")), float(given["pixels"])
        if abs(amount) <= _MOST_WHEEL_CLICKS:
            return self._pointer.turn_wheel(point, "right" if sideways else "up", amount)
        if sideways:
            return self._pointer.scroll(point, amount, 0)
        return self._pointer.scroll(point, 0, -amount)
