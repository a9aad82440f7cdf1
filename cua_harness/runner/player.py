"""The inside of a worker: it plays the episodes that it is handed, each on a thread, and reports what happens."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from chartwork_ehr.fingerprint import environment_fingerprint
from chartwork_grader.protocol import Entrant
from chartwork_grader.spending import Charge, Spend
from cua_harness.agents import load_agent
from cua_harness.agents.meter import Meter
from cua_harness.basics.credentials import redact
from cua_harness.basics.errors import EnvironmentFault, UsageError
from cua_harness.runner.plan import Job, Plan, versions
from cua_harness.runner.playing import Outcome, play_episode

POLL = 0.1
"""The longest that an exchange waits for news, in seconds."""


@dataclass
class Ready:
    versions: dict[str, str]
    environment: str
    entrant: Entrant
    tasks: dict[str, int]
    pack: str | None


@dataclass
class Halt:
    """The run cannot go on."""

    why: str


@dataclass
class Worn:
    """The worker should be replaced once its episodes are over."""


Event = Ready | Halt | Worn | Charge | Outcome


class Player:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._events: SimpleQueue[Event] = SimpleQueue()
        self._bases_sent: set[str] = set()
        try:
            env = plan.env()
            self._agent = load_agent(plan.agent, env)
            tasks = {id: task.workflow.version for id, task in env.pack.tasks.items()}
            software = versions(plan.mode), environment_fingerprint()
            self._events.put(Ready(*software, self._agent.entrant, tasks, env.pack.digest))
        except (UsageError, EnvironmentFault) as error:
            self._events.put(Halt(str(error)))

    def _play(self, job: Job) -> None:
        def on_spend(spend: Spend) -> None:
            self._events.put(Charge(**dict(spend), what=f"{job.task}.{job.attempt}"))

        meter = Meter(self._plan.limits, on_spend)
        try:
            outcome = play_episode(self._plan, self._agent, job, meter)
        except BaseException as error:
            cause = str(error) if isinstance(error, UsageError) else f"{job.task} could not be graded: {error!r}"
            return self._events.put(Halt(redact(cause)))
        if meter.left_running:
            self._events.put(Worn())
        return self._events.put(outcome)

    def exchange(self, jobs: list[Job]) -> list[Event]:
        for job in jobs:
            threading.Thread(target=self._play, args=[job], name="chartwork-episode", daemon=True).start()
        events = []
        with suppress(Empty):
            events.append(self._events.get(timeout=POLL))
            while True:
                events.append(self._events.get_nowait())
        for outcome in (event for event in events if isinstance(event, Outcome)):
            outcome.bases = {digest: image for digest, image in outcome.bases.items() if digest not in self._bases_sent}
            self._bases_sent.update(outcome.bases)
        return events
