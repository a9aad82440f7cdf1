"""Action formats for models that write their actions as text."""

from typing import Protocol

from chartwork_ehr.storage.shapes import Json


class Dialect(Protocol):
    """One is made for each episode, with the width and height of its coordinates.

    The class may also have `coordinates`, `max_images` and `modes`, which are its defaults and the modes that it
    suits, and `as_system`, which sends its prompt as a system message.
    """

    def __init__(self, width: int, height: int) -> None: ...

    def prompt(self, functions: list[Json]) -> str:
        """Teaches the format. `functions` are the mode's actions and the role's tools."""

    def parse(self, reply: str) -> list[Json]:
        """The reply's actions, as `Env.step` takes them. A ValueError costs a step, and the model is told its words."""
