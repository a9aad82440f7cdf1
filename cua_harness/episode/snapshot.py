"""A moment in an episode that rollouts can branch from."""

from dataclasses import dataclass

from chartwork_ehr.storage.logs import Logs
from chartwork_grader.case import Ending
from chartwork_grader.episodes import Step
from cua_harness.episode.instance import TaskInstance
from cua_harness.protocol.coordinates import Space
from cua_harness.protocol.modes import Mode
from cua_harness.protocol.observation import Observation


@dataclass(frozen=True, repr=False)
class Snapshot:
    """Holds the answers, so keep it from the agent.

    A browser's state (a half-filled form, the focus, the scroll, the history) cannot be copied, but episodes are
    deterministic. So a snapshot is the steps so far, and restoring plays them again.
    """

    mode: Mode
    space: Space
    start: TaskInstance
    limit: int
    password: str | None
    steps: tuple[Step, ...]
    screenshots: dict[str, bytes]
    ending: Ending
    logs: Logs
    observation: Observation
