"""UI-TARS's thoughts and actions, as ByteDance's action parser reads them.

UI-TARS-1.5 points in the pixels of a picture whose sides are multiples of 28, so it is sent one that needs no scaling.
The first UI-TARS points on a grid of 1000 by 1000, which `--coordinates 0-999` gives it.
"""

import re

from chartwork_ehr.storage.shapes import Json
from cua_harness.agents.chat.pointer import Point, Pointer

_PROMPT = """\
You are a GUI agent. From the work, your earlier actions and the screenshots, choose the next action.

## Output Format
Thought: ...
Action: ...

## Action Space
click(point='<point>x1 y1</point>')
left_double(point='<point>x1 y1</point>')
right_single(point='<point>x1 y1</point>')
drag(start_point='<point>x1 y1</point>', end_point='<point>x2 y2</point>')
hotkey(key='ctrl c') # Keys that are pressed together, with spaces between them.
type(content='xxx') # Escape quotes and newlines as in Python. A \\n at the end presses Enter.
scroll(point='<point>x1 y1</point>', direction='down or up or right or left')
wait()
finished(content='xxx') # Begin the content with done: or nothing_to_do: or, if you only escalated, stopped:

## Note
- Write the Thought in English. Keep in it any value that you will need later.

## User Instruction"""
_CLICKS = {"click": ("left", 1), "left_single": ("left", 1), "left_double": ("left", 2), "right_single": ("right", 1)}
_WHEEL_CLICKS = 5
"""As the makers' parser scrolls."""
_CALL = re.compile(r"(\w+)\((.*)\)", re.S)
_BETWEEN_CALLS = re.compile(r"""(?<=['"(]\))\s*\n(?=\w+\()""")
_ARGUMENT = re.compile(r"""(\w+)\s*=\s*(['"])(.*?)\2""", re.S)
# The model often leaves a quote in its text unescaped, so the text runs to the last quote.
_CONTENT = re.compile(r"""\s*content\s*=\s*(['"])(.*)\1\s*""", re.S)
_OUTCOME = re.compile(r"\s*(nothing[ _]to[ _]do|stopped)\s*(?:$|[:.,;!\n-])")
_ESCAPES = {"n": "\n", "t": "\t", "'": "'", '"': '"', "\\": "\\"}


def _point(given: dict[str, str], *names: str) -> Point | None:
    """A point, or the middle of a box, in any of the makers' notations."""
    text = next((given[name] for name in names if name in given), None)
    if text is None:
        return None
    numbers = [float(number) for number in re.findall(r"-?\d{1,9}(?:\.\d+)?", text)]
    if len(numbers) not in (2, 4):
        raise ValueError(f"A point is two numbers, not {text[:60]}.")
    return (numbers[0] + numbers[-2]) / 2, (numbers[1] + numbers[-1]) / 2


def _content(arguments: str) -> str:
    if not arguments.strip():
        return ""
    if not (quoted := _CONTENT.fullmatch(arguments)):
        raise ValueError("Give the text as content='…'.")
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), quoted[2])


class UiTars:
    coordinates = (1288, 812)
    max_images = 5
    modes = ("screenshot",)

    def __init__(self, width: int, height: int) -> None:
        self._pointer = Pointer(width, height)

    def prompt(self, functions: list[Json]) -> str:
        return _PROMPT

    def parse(self, reply: str) -> list[Json]:
        if not (begins := re.search(r"\bAction:\s*(?=\w+\()", reply)):
            raise ValueError("End your reply with a line such as Action: click(point='<point>x1 y1</point>')")
        actions = []
        for written in _BETWEEN_CALLS.split(reply[begins.end() :].strip().removesuffix("```").strip()):
            if not (call := _CALL.fullmatch(written)):
                raise ValueError(f"That is not a whole action: {written[:100]}")
            actions.append(self._action(call[1], call[2]))
        return actions

    def _action(self, name: str, arguments: str) -> Json:
        if name == "type":
            return {"type": "type", "text": _content(arguments)}
        if name == "finished":
            message = _content(arguments)
            named = _OUTCOME.match(message.lower())
            outcome = named[1].replace(" ", "_") if named else "done"
            return {"type": "finish", "outcome": outcome, "message": message}
        given = {key: text for key, _, text in _ARGUMENT.findall(arguments[:1000])}
        point = _point(given, "point", "start_point", "start_box")
        if name in _CLICKS:
            if point is None:
                raise ValueError(f"{name} needs a point.")
            return self._pointer.click(point, *_CLICKS[name])
        match name:
            case "hover":
                return self._pointer.move(point)
            case "drag" | "select":
                return self._pointer.drag(point, _point(given, "end_point", "end_box"))
            case "scroll":
                return self._pointer.turn_wheel(point, given.get("direction", "").lower(), _WHEEL_CLICKS)
            case "hotkey" | "press":
                keys = re.sub(r"(?i)\b(page|arrow) (?=up|down|left|right)", r"\1", given.get("key", ""))
                return {"type": "key", "keys": "+".join(keys.split())}
            case "wait":
                return {"type": "wait"}
            case "call_user":
                return {"type": "finish", "outcome": "stopped"}
        raise ValueError(f"There is no action {name[:40]}.")
