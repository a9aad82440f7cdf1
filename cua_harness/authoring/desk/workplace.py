"""What a desk needs of the environment that it works in. `Env` is one."""

from typing import TYPE_CHECKING, Protocol

from cua_harness.episode.episode import Episode
from cua_harness.protocol.coordinates import Space
from cua_harness.protocol.modes import Mode
from cua_harness.protocol.observation import Observation

if TYPE_CHECKING:
    # Playwright is slow to import, and work by tools has no need of it.
    from cua_harness.browser.window import Window


class Workplace(Protocol):
    mode: Mode
    space: Space
    observation: Observation

    @property
    def episode(self) -> Episode: ...

    @property
    def window(self) -> "Window": ...

    def step(self, action: object) -> Observation: ...
