"""Works a control that is named by a CSS selector, using only the actions that the mode has."""

from abc import ABC, abstractmethod
from typing import Any

from cua_harness.authoring.desk.base import DeskError, take
from cua_harness.authoring.desk.workplace import Workplace

# Where to click an element if it shows, or else where to scroll, and how far, to bring it into view.
_LOCATE = """selector => {
  const element = document.querySelector(selector);
  const point = element && harness.middle(element);
  if (!point || harness.exposed(element)) return point && { point };
  const within = element.parentElement.closest("select, [role=listbox], .fields");
  const shown = within && [...within.children].map(harness.exposed).filter(Boolean);
  const over = shown?.[shown.length >> 1] ?? [12, innerHeight / 2];
  return { over, distance: point[1] - over[1] };
}"""


class Hands(ABC):
    def __init__(self, env: Workplace) -> None:
        self.env = env

    def act(self, type: str, **fields: object) -> None:
        take(self.env, {"type": type} | fields)

    def get(self, selector: str, property: str) -> Any:
        """A property of the first such element, or None if there is none."""
        return self.env.window.inspect("([s, p]) => document.querySelector(s)?.[p]", [selector, property])

    def has(self, selector: str) -> bool:
        return bool(self.get(selector, "isConnected"))

    @abstractmethod
    def click(self, selector: str) -> None: ...

    @abstractmethod
    def fill(self, selector: str, text: str) -> None: ...

    @abstractmethod
    def select(self, selector: str, value: str) -> None: ...

    def look_over_page(self) -> None:
        """Takes the actions needed to have the whole page before one's eyes."""
        return


class DomHands(Hands):
    def _ref(self, selector: str) -> str:
        ref = self.env.window.inspect("selector => harness.ref(document.querySelector(selector))", selector)
        if f"[ref={ref}]" not in (self.env.observation.page or ""):
            raise DeskError(f"The page text of {self.env.observation.path} offers no ref for {selector}.")
        return str(ref)

    def click(self, selector: str) -> None:
        self.act("click", ref=self._ref(selector))

    def fill(self, selector: str, text: str) -> None:
        self.act("fill", ref=self._ref(selector), text=text)

    def select(self, selector: str, value: str) -> None:
        self.act("select", ref=self._ref(selector), option=self.get(f'{selector} option[value="{value}"]', "text"))


class PixelHands(Hands):
    """Finds controls through the DOM, but acts only by coordinates and keys, on what is in view and not covered."""

    def _scroll(self, over: list[float], distance: float) -> None:
        (x, y), (_, dy) = self.env.space.from_pixels(*over), self.env.space.from_pixels(0, distance)
        self.act("scroll", x=x, y=y, dy=dy)

    def click(self, selector: str) -> None:
        for _ in range(4):
            found = self.env.window.inspect(_LOCATE, selector)
            if not found:
                break
            if "point" in found:
                x, y = self.env.space.from_pixels(*found["point"])
                return self.act("click", x=x, y=y)
            self._scroll(found["over"], found["distance"])
        raise DeskError(f"{selector} cannot be brought into view on {self.env.observation.path}.")

    def fill(self, selector: str, text: str) -> None:
        self.click(selector)
        if self.get(selector, "value"):
            self.act("key", keys="ctrl+a")
        self.act("type", text=text) if text else self.act("key", keys="Delete")

    def select(self, selector: str, value: str) -> None:
        self.click(selector)
        self.click(f'{selector} option[value="{value}"]')

    def look_over_page(self) -> None:
        height = self.env.space.viewport[1]
        below = self.env.window.inspect("document.documentElement.scrollHeight - scrollY - innerHeight")
        for _ in range(0, int(below) - 24, height * 3 // 4):
            self._scroll([12, height / 2], height * 3 // 4)
