"""What a run is to do, in a form that can be sent to a worker."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from chartwork_ehr.fingerprint import environment_fingerprint
from chartwork_grader.protocol import Entrant, Limits, Protocol, Run
from chartwork_grader.results import Listing
from cua_harness.agents.base import AgentChoice
from cua_harness.env import Env
from cua_harness.episode.prompt import PROMPT_VERSION
from cua_harness.packs.loading import load_tasks
from cua_harness.packs.splits import Split, secret_hash, seed_of
from cua_harness.packs.task_sets import Playable
from cua_harness.protocol.coordinates import VIEWPORT, Coordinates
from cua_harness.protocol.modes import MAX_ACTIONS, Mode


class Job(NamedTuple):
    task: str
    attempt: int


@dataclass(frozen=True)
class Plan:
    agent: AgentChoice
    mode: Mode
    seed: int = 0
    attempts: int = 1
    split: Split | None = None
    secret: str | None = field(default=None, repr=False)
    suite: str | None = None
    sign_in: bool = False
    pack: Path | None = None
    coordinates: Coordinates = "pixels"
    max_actions: int | None = None
    limits: Limits = field(default_factory=Limits)

    def env(self) -> Env:
        return Env(
            self.mode,
            pack=self.pack,
            sign_in=self.sign_in,
            coordinates=self.coordinates,
            max_actions=self.max_actions,
            keep_screenshots=True,
        )

    def seed_of(self, task: Playable, attempt: int) -> int:
        return seed_of(task, attempt, self.seed, self.split, self.secret)

    def describe(self, tasks: Sequence[Playable], entrant: Entrant) -> Run:
        protocol = Protocol(
            tasks={task.id: task.workflow.version for task in tasks},
            split=self.split,
            seed=self.seed,
            secret_seed=None if self.secret is None else secret_hash(self.secret),
            pack=load_tasks(self.pack).digest,
            exported=load_tasks(self.pack).is_export,
            attempts=self.attempts,
            mode=self.mode,
            viewport=VIEWPORT,
            sign_in=self.sign_in,
            prompt=PROMPT_VERSION,
            max_actions={t.workflow.tier: self.max_actions or MAX_ACTIONS[t.workflow.tier][self.mode] for t in tasks},
            limits=self.limits,
            environment=environment_fingerprint(),
        )
        if self.coordinates != "pixels":
            named = self.coordinates if isinstance(self.coordinates, str) else "{}x{}".format(*self.coordinates)
            entrant = entrant.model_copy(update={"settings": entrant.settings | {"coordinates": named}})
        return Run(
            suite=self.suite,
            protocol=protocol,
            entrant=entrant,
            listing={task.id: Listing.model_validate(task.listing()) for task in tasks},
            held_out=sorted({task.workflow.id for task in tasks if task.workflow.held_out}),
        )


def versions(mode: Mode) -> dict[str, str]:
    """Of the software in this process. It starts the browser, if the mode has one."""
    found = {name: version(name) for name in ("chartwork", "playwright", "faker")}
    found["python"] = platform.python_version()
    if mode not in ("api", "external"):
        from cua_harness.browser.host import host

        found["browser"] = host().version()
    return found
