"""The actions, and which of them each mode has. No action runs code."""

import json
import math
from numbers import Integral, Real
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from chartwork_ehr.dispatch import explain
from chartwork_ehr.errors import nearest
from chartwork_grader.case import Claim
from cua_harness.basics.credentials import without_keys
from cua_harness.basics.errors import ActionError
from cua_harness.protocol.modes import Mode

MAX_BYTES = 100_000
MAX_DEPTH = 12
_TOO_LARGE = f"An action can be at most {MAX_BYTES:,} bytes of JSON."

Text = Annotated[str, Field(max_length=20_000)]
ElementRef = Annotated[str, Field(max_length=24)]
KeyNames = Annotated[str, Field(max_length=400)]
Distance = Annotated[float, Field(ge=-100_000, le=100_000)]


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Finish(Action):
    """End the episode. `outcome` is done, nothing_to_do, or stopped (you only escalated). `message` is optional."""

    outcome: Claim
    message: Text = ""


class Tool(Action):
    """Call the tool `name` with the object `arguments`."""

    name: str
    arguments: dict[str, Any] = {}


class Click(Action):
    """Click at `x`, `y`. Optional: `button` (left, right or middle) and `count` (1 to 3)."""

    x: float | None = None
    y: float | None = None
    ref: ElementRef | None = None
    button: Literal["left", "right", "middle"] = "left"
    count: int = Field(1, ge=1, le=3)

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if [self.x, self.y].count(None) != (0 if self.ref is None else 2):
            raise ValueError("Give either x and y, or a ref")
        return self


class Move(Action):
    """Move the pointer to `x`, `y`."""

    x: float
    y: float


class Drag(Move):
    """Drag from `x`, `y` to `to_x`, `to_y`."""

    to_x: float
    to_y: float


class Scroll(Action):
    """Scroll what lies under `x`, `y` (the centre if left out) by `dx` and `dy`; a positive `dy` goes down."""

    x: float | None = None
    y: float | None = None
    dx: Distance = 0
    dy: Distance = 0


class Type(Action):
    """Type `text` into the focused field. A newline presses Enter and a tab presses Tab."""

    text: Text


class Key(Action):
    """Press `keys`, such as "Enter", "ctrl+a" or ["ctrl", "a"]."""

    keys: KeyNames | Annotated[list[KeyNames], Field(min_length=1, max_length=5)]


class Back(Action):
    """Go back one page."""


class Wait(Action):
    """Look again. Pages have always finished loading before you see them."""

    seconds: float = 0


class Screenshot(Action):
    """Look again."""


class Zoom(Action):
    """See `region`, given as [left, top, right, bottom], enlarged. Coordinates still refer to the whole screen."""

    region: tuple[float, float, float, float]


class Fill(Action):
    """Replace the text of the field `ref` with `text`."""

    ref: ElementRef
    text: Text


class Select(Action):
    """Choose the `option` with that label in the list `ref`."""

    ref: ElementRef
    option: Text


class Goto(Action):
    """Open the EHR's page at `path`, which starts with a slash."""

    path: Annotated[str, Field(max_length=2000)]


_ALWAYS: tuple[type[Action], ...] = (Finish,)
_PIXELS = (Click, Move, Drag, Scroll, Type, Key, Back, Wait, Screenshot, Zoom)
_DOM = (*_PIXELS, Fill, Select, Goto)
_BY_MODE: dict[Mode, tuple[type[Action], ...]] = {
    "screenshot": _PIXELS,
    "dom": _DOM,
    "api": (Tool,),
    "hybrid": (*_DOM, Tool),
    "external": (),
}
ACTIONS = {mode: {kind.__name__.lower(): kind for kind in [*kinds, *_ALWAYS]} for mode, kinds in _BY_MODE.items()}


def _deeper_than(value: object, levels: int) -> bool:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return children is not None and (levels == 0 or any(_deeper_than(child, levels - 1) for child in children))


def _plain(value: object) -> object:
    """Stands in for what JSON's encoder does not know, such as NumPy's numbers, booleans and arrays."""
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value)
    if hasattr(value, "__array_interface__") and hasattr(value, "tolist"):
        if math.prod(max(1, length) for length in value.__array_interface__["shape"]) > MAX_BYTES:
            raise ActionError(_TOO_LARGE)
        return value.tolist()
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def _text_of(action: object) -> str:
    """Stops at the limit, since a small object that holds one part many times can be huge as JSON."""
    pieces, size = [], 0
    encoder = json.JSONEncoder(ensure_ascii=False, default=_plain)
    for piece in [action] if isinstance(action, str) else encoder.iterencode(action):
        if (size := size + len(piece.encode())) > MAX_BYTES:
            raise ActionError(_TOO_LARGE)
        pieces.append(piece)
    return "".join(pieces)


def as_json(action: object) -> JsonValue:
    """The action as plain JSON, whether it came as an object or as JSON text."""
    try:
        value: JsonValue = json.loads(without_keys(_text_of(action)))
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise ActionError(f"The action is not valid JSON: {str(error)[:200]}.") from None
    if _deeper_than(value, MAX_DEPTH):
        raise ActionError(f"An action can be nested at most {MAX_DEPTH} deep.")
    return value


def parse(action: JsonValue, mode: Mode) -> Action:
    offered = ACTIONS[mode]
    if not isinstance(action, dict) or not isinstance(name := action.get("type"), str):
        raise ActionError('An action is an object with a "type", such as {"type": "finish", "outcome": "done"}.')
    if name not in offered:
        hint = "" if name in ACTIONS["hybrid"] else nearest(name, offered)
        raise ActionError(f"There is no action {name[:40]!r} in {mode} mode.{hint} Use {', '.join(offered)}.")
    try:
        parsed = offered[name].model_validate({k: v for k, v in action.items() if k != "type" and v is not None})
    except ValidationError as error:
        raise ActionError(f"Malformed {name} action. {explain(error)}") from None
    if mode == "screenshot" and isinstance(parsed, Click) and parsed.ref is not None:
        raise ActionError("In screenshot mode a click takes x and y, not a ref.")
    return parsed
