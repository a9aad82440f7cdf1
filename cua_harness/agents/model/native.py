"""The vendors' own computer actions as ours. Each of theirs is one of ours, and so costs one step.

They are read as the vendor sent them. pydantic-ai's common form refuses key names and buttons that the vendors' own
samples accept, rounds scrolls, and splits one action into several.
"""

from collections.abc import Callable
from functools import partial

from pydantic_ai.messages import ToolCallPart

from chartwork_ehr.storage.shapes import Json
from cua_harness.agents.chat.calls import as_written
from cua_harness.agents.chat.messages import Act, Call
from cua_harness.agents.chat.pointer import CLICKS, NOTCH, Point, Pointer, point_in
from cua_harness.browser.keys import MAX_PRESSES, as_text

_NO_HELD_KEYS = "Keys cannot be held during a mouse action, and no screen of the EHR needs it."
_LOOK: Json = {"type": "screenshot"}
_WAIT: Json = {"type": "wait"}


def _at(given: Json, x: str = "x", y: str = "y") -> Point | None:
    return point_in([given[x], given[y]])


def _act(translate: Callable[[], Json]) -> Act:
    try:
        return translate()
    except KeyError as missing:
        return f"That action needs {missing}."
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        return f"That action cannot be carried out. {str(error)[:200]}"


class NativeCalls:
    """One for each episode."""

    def __init__(self, width: int, height: int) -> None:
        self._pointer = Pointer(width, height)
        self._held: list[str] = []
        """The keys that Gemini has pressed and not let go."""

    def read(self, part: ToolCallPart) -> Call | None:
        """None for a call of an ordinary function."""
        details, id = part.provider_details or {}, part.tool_call_id
        if block := details.get("computer_block"):
            given = dict(block["input"])
            name = given.pop("action", block["name"])
            remark = "The pointer is at ({}, {}).".format(*self._pointer.at) if name == "cursor_position" else ""
            act = _act(partial(self._anthropic, name, given))
            return Call(as_written(name, given), [act], id, remark=remark)
        if item := details.get("computer_call"):
            actions = item.get("actions") or [item.get("action") or _LOOK]
            checks = item.get("pending_safety_checks") or []
            reasons = "; ".join(str(check.get("message") or check.get("code") or check.get("id")) for check in checks)
            acts = [_act(partial(self._openai, action)) for action in actions]
            return Call(as_written("computer", actions), acts, id, confirmation=reasons or None, needs_picture=True)
        if call := details.get("gemini_call"):
            name, given = call["name"], call["args"]
            acts = [] if self._only_holds(name, given) else [_act(partial(self._google, name, given))]
            return Call(as_written(name, given), acts, id, confirmation=details.get("confirmation"))
        return None

    def _anthropic(self, name: str, given: Json) -> Json:
        pointer, point = self._pointer, point_in(given.get("coordinate"))
        if given.get("text") and name in (*CLICKS, "scroll", "left_click_drag"):
            raise ValueError(_NO_HELD_KEYS)
        if name in CLICKS:
            return pointer.click(point, *CLICKS[name])
        match name:
            case "mouse_move":
                return pointer.move(point)
            case "left_click_drag":
                return pointer.drag(point_in(given.get("start_coordinate")), point)
            case "left_mouse_down":
                return pointer.press(point)
            case "left_mouse_up":
                return pointer.release(point)
            case "scroll":
                return pointer.turn_wheel(point, given["scroll_direction"], given["scroll_amount"])
            case "type":
                return {"type": "type", "text": given["text"]}
            case "key" | "hold_key":
                times = min(int(given.get("repeat") or 1), MAX_PRESSES + 1)
                return {"type": "key", "keys": " ".join([given["text"]] * times)}
            case "zoom" | "screenshot" if given.get("region"):
                return {"type": "zoom", "region": given["region"]}
            case "screenshot":
                return _LOOK
            case "wait" | "cursor_position":
                return _WAIT
        raise ValueError(f"There is no action {str(name)[:40]}.")

    def _openai(self, given: Json) -> Json:
        pointer, name = self._pointer, given["type"]
        if given.get("keys") and name != "keypress":
            raise ValueError(_NO_HELD_KEYS)
        match name:
            case "click" if given.get("button") == "back":
                return {"type": "back"}
            case "click" if given.get("button") == "forward":
                raise ValueError("The browser cannot go forward. Use the page's links.")
            case "click":
                button = given.get("button", "left")
                return pointer.click(_at(given), "middle" if button == "wheel" else button)
            case "double_click":
                return pointer.click(_at(given), count=2)
            case "move":
                return pointer.move(_at(given))
            case "drag":
                return pointer.drag(_at(given["path"][0]), _at(given["path"][-1]))
            case "scroll":
                return pointer.scroll(_at(given), given.get("scroll_x", 0), given.get("scroll_y", 0))
            case "keypress":
                return {"type": "key", "keys": given["keys"]}
            case "type":
                return {"type": "type", "text": given["text"]}
            case "wait" | "screenshot":
                return {"type": name}
        raise ValueError(f"There is no action {str(name)[:40]}.")

    def _on_grid(self, given: Json, x: str = "x", y: str = "y") -> Point:
        return int(given[x]) * self._pointer.width // 1000, int(given[y]) * self._pointer.height // 1000

    def _only_holds(self, name: str, given: Json) -> bool:
        """Holding a modifier and letting a key go cost nothing, as they are part of a chord for other vendors."""
        key = as_text(given.get("key"))
        if name == "key_up":
            self._held = [held for held in self._held if held != key]
            return True
        if name == "key_down" and key in ("ctrl", "Shift", "Alt"):
            self._held = [*(held for held in self._held if held != key), key]
            return True
        return False

    def _google(self, name: str, given: Json) -> Json:
        """Its browser and its desktop name some arguments differently, and both are taken."""
        decision = given.get("safety_decision", {}).get("decision", "require_confirmation")
        if decision != "require_confirmation":
            raise ValueError("The vendor's safety check did not allow it.")
        match name:
            case "type":
                return {"type": "type", "text": given["text"] + ("\n" if given.get("press_enter") else "")}
            case "press_key" | "key_down":
                return {"type": "key", "keys": [*self._held, given["key"]] if self._held else given["key"]}
            case "hotkey":
                return {"type": "key", "keys": [*self._held, *given["keys"]] if self._held else given["keys"]}
            case "wait":
                return _WAIT
            case "take_screenshot":
                return _LOOK
        if self._held:
            raise ValueError(_NO_HELD_KEYS)
        return self._google_mouse(name, given)

    def _google_mouse(self, name: str, given: Json) -> Json:
        pointer = self._pointer
        if name == "drag_and_drop" and "start_x" in given:
            return pointer.drag(self._on_grid(given, "start_x", "start_y"), self._on_grid(given, "end_x", "end_y"))
        point = self._on_grid(given)
        match name:
            case "drag_and_drop":
                return pointer.drag(point, self._on_grid(given, "destination_x", "destination_y"))
            case "scroll" if "magnitude" in given:
                return pointer.turn_wheel(point, given["direction"], given["magnitude"] * pointer.height / 1000 / NOTCH)
            case "scroll":
                return pointer.turn_wheel(point, given["direction"], given.get("magnitude_in_wheel_clicks", 3))
            case "move":
                return pointer.move(point)
            case "mouse_down":
                return pointer.press(point)
            case "mouse_up":
                return pointer.release(point)
        return pointer.click(point, *CLICKS["left_click" if name == "click" else name])
