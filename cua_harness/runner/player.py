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
from cua_harness.runner.playing import PlayedEpisode, play_episode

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


WorkerMessage = Ready | Halt | Worn | Charge | PlayedEpisode


class Player:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._messages: SimpleQueue[WorkerMessage] = SimpleQueue()
        self._bases_sent: set[str] = set()
        try:
            env = plan.env()
            self._agent = load_agent(plan.agent, env)
            tasks = {id: task.workflow.version for id, task in env.pack.tasks.items()}
            software = versions(plan.mode), environment_fingerprint()
            self._messages.put(Ready(*software, self._agent.entrant, tasks, env.pack.digest))
        except (UsageError, EnvironmentFault) as error:
            self._messages.put(Halt(str(error)))

    def _play(self, job: Job) -> None:
        def on_spend(spend: Spend) -> None:
            self._messages.put(Charge(**dict(spend), what=f"{job.task}.{job.attempt}"))

        meter = Meter(self._plan.limits, on_spend)
        try:
            played = play_episode(self._plan, self._agent, job, meter)
        except BaseException as error:
            cause = str(error) if isinstance(error, UsageError) else f"{job.task} could not be graded: {error!r}"
            return self._messages.put(Halt(redact(cause)))
        if meter.left_running:
            self._messages.put(Worn())
        return self._messages.put(played)

    def exchange(self, jobs: list[Job]) -> list[WorkerMessage]:
        for job in jobs:
            threading.Thread(target=self._play, args=[job], name="chartwork-episode", daemon=True).start()
        messages = []
        with suppress(Empty):
            messages.append(self._messages.get(timeout=POLL))
            while True:
                messages.append(self._messages.get_nowait())
        for played in (message for message in messages if isinstance(message, PlayedEpisode)):
            played.bases = {digest: image for digest, image in played.bases.items() if digest not in self._bases_sent}
            self._bases_sent.update(played.bases)
        return messages
