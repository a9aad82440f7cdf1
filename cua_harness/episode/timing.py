"""When the parts of an episode took place. A worker notes them, and the runner can turn them into spans."""

import time
from typing import NamedTuple

from chartwork_ehr.tools import OPERATIONS
from chartwork_grader.episodes import Step
from cua_harness.protocol.actions import ACTIONS

Attributes = dict[str, str | int | float | bool | list[str]]


class Timing(NamedTuple):
    name: str
    start: int
    """In nanoseconds since the epoch, like `end`."""
    end: int
    attributes: Attributes
    failed: bool = False

    @classmethod
    def since(cls, start: int, name: str, attributes: Attributes, *, failed: bool = False) -> "Timing":
        return cls(name, start, time.time_ns(), attributes, failed)


def of_step(step: Step, start: int) -> Timing:
    """An action's or tool's name is noted only if it is one of ours, since an agent can put any text there."""
    action, attributes = (
        step.action if isinstance(step.action, dict) else {},
        Attributes({"chartwork.step": step.number}),
    )
    for key, field, known in (("action", "type", ACTIONS["hybrid"]), ("tool", "name", OPERATIONS)):
        if isinstance(name := action.get(field), str) and name in known:
            attributes[f"chartwork.{key}"] = name
    return Timing.since(start, "step", attributes, failed=step.error is not None)
