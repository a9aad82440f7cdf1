"""The ways to work a task, and how many actions each allows."""

from typing import Literal, get_args

from chartwork_ehr.errors import nearest
from cua_harness.basics.errors import UsageError

Mode = Literal["screenshot", "dom", "api", "hybrid", "external"]
MODES: tuple[Mode, ...] = ("screenshot", "dom", "api", "hybrid")
"""Those that an `Env` plays. In external mode the agent has its own browser, so only the episode server offers it."""

# One constant for each tier and mode, so that a limit says nothing about the task. The gate holds each to at least
# three times what the reference needs. In external mode an action is a request, and a search sends one for each key.
MAX_ACTIONS: dict[str, dict[Mode, int]] = {
    "primary": {"screenshot": 180, "dom": 120, "api": 60, "hybrid": 120, "external": 2000},
    "extended": {"screenshot": 900, "dom": 600, "api": 300, "hybrid": 600, "external": 10_000},
}


def parse_mode(name: str, among: tuple[Mode, ...] = MODES) -> Mode:
    for mode in among:
        if name == mode:
            return mode
    if name == "external":
        raise UsageError("External mode is for an agent that brings its own browser. `chartwork episodes` serves it.")
    hint = nearest(str(name), get_args(Mode))
    raise UsageError(f"There is no mode named {name!r}.{hint} The modes are {', '.join(MODES)}.")
