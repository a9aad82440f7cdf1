"""The mouse of an action format that is not ours."""

from chartwork_ehr.storage.shapes import Json
from cua_harness.protocol.coordinates import VIEWPORT

NOTCH = 114
"""The viewport's pixels in one click of the wheel."""
CLICKS = {
    "left_click": ("left", 1),
    "right_click": ("right", 1),
    "middle_click": ("middle", 1),
    "double_click": ("left", 2),
    "triple_click": ("left", 3),
}
"""The button and the count, by the names that most formats share."""
_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}

Point = tuple[float, float]


def point_in(value: object) -> Point | None:
    if value is None:
        return None
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError(f"A point is [x, y], not {str(value)[:60]}.")
    x, y = (number if type(number) is int else float(number) for number in value)
    return x, y


class Pointer:
    """Remembers where it is, since several actions happen there. It works in the episode's coordinates."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.at: Point = (width // 2, height // 2)
        self._pressed_at: Point | None = None

    def _go(self, point: Point | None) -> Json:
        x, y = point or self.at
        # The makers' grids run from 0 to 1000, and so take in the far edge.
        x, y = x - 1 if x == self.width else x, y - 1 if y == self.height else y
        if 0 <= x < self.width and 0 <= y < self.height:
            self.at = (x, y)
        return {"x": x, "y": y}

    def click(self, point: Point | None, button: str = "left", count: int = 1) -> Json:
        return {"type": "click", **self._go(point), "button": button, "count": count}

    def move(self, point: Point | None) -> Json:
        return {"type": "move", **self._go(point)}

    def drag(self, start: Point | None, end: Point | None) -> Json:
        if end is None:
            raise ValueError("A drag needs the point at which it ends.")
        begins, ends = self._go(start), self._go(end)
        return {"type": "drag", **begins, "to_x": ends["x"], "to_y": ends["y"]}

    def press(self, point: Point | None) -> Json:
        """Nothing happens until the button is let go, and then it is a click or a drag."""
        action = self.move(point)
        self._pressed_at = self.at
        return action

    def release(self, point: Point | None) -> Json:
        start, self._pressed_at = self._pressed_at, None
        if start is None:
            return self.move(point)
        if start == (point or self.at):
            return self.click(start)
        return self.drag(start, point or self.at)

    def scroll(self, point: Point | None, dx: float, dy: float) -> Json:
        return {"type": "scroll", **self._go(point), "dx": dx, "dy": dy}

    def turn_wheel(self, point: Point | None, direction: str, clicks: float) -> Json:
        if direction not in _DIRECTIONS:
            raise ValueError(f"The direction is up, down, left or right, not {str(direction)[:30]}.")
        right, down = _DIRECTIONS[direction]
        pixels = NOTCH * min(float(clicks), 100)
        dx, dy = right * pixels * self.width / VIEWPORT[0], down * pixels * self.height / VIEWPORT[1]
        return self.scroll(point, round(dx), round(dy))
