"""All that an agent is shown after a step."""

from dataclasses import dataclass, field
from typing import Any

from chartwork_grader.case import Ended


@dataclass(frozen=True)
class Observation:
    instruction: str
    steps_left: int
    screenshot: bytes | None = field(default=None, repr=False)
    """A PNG, in every mode but api."""
    page: str | None = field(default=None, repr=False)
    """The accessibility tree with `[ref=…]` marks, in dom and hybrid mode."""
    path: str | None = None
    """The address of the page on show."""
    result: Any = None
    """What the last tool call gave."""
    error: str | None = None
    """Why the last action was not carried out."""
    ended: Ended | None = None
    tools: list[dict[str, Any]] | None = field(default=None, repr=False)
    """The new tools, when this step has signed in under another role."""

    @property
    def done(self) -> bool:
        return self.ended is not None
