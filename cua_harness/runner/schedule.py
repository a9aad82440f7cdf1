"""Hands episodes to workers, stores what comes back, and carries on when a worker does not."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from math import inf
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

from chartwork_ehr.roles import EVERYONE
from chartwork_grader.results import Result
from chartwork_grader.runs import RunFolder
from chartwork_grader.spending import Charge
from cua_harness.agents import load_agent
from cua_harness.agents.base import ADAPTED, AgentChoice
from cua_harness.basics import extras
from cua_harness.basics.errors import EnvironmentFault, UsageError
from cua_harness.packs.task_sets import Playable
from cua_harness.runner.plan import Job, Plan
from cua_harness.runner.player import POLL, Halt, Ready, WorkerMessage, Worn
from cua_harness.runner.playing import PlayedEpisode, unplayed
from cua_harness.runner.workers import InlineWorker, ProcessWorker, Worker, WorkerDied

MOST_ERRORS_IN_A_ROW = 25


@dataclass(frozen=True)
class Execution:
    """How a run is carried out. None of it bears on the score, so a run can be resumed with other values."""

    executor: Literal["process", "ray", "inline"] = "process"
    workers: int = 1
    concurrency: int | None = None
    reruns: int = 2
    """How often an episode that ended in our error is played again before the run moves on."""
    recycle_after: int = 200
    """Episodes after which a worker with a browser is replaced."""
    budget: float | None = None
    """No episode starts once the run has cost this many dollars."""
    otel: bool = False
    """Whether to send OpenTelemetry spans, to where the standard OTEL_ variables say."""
    silence: float = 600
    """Seconds after which a worker that does not answer is replaced. One that is merely busy answers all the time."""


class Runner:
    """If the same run was begun in `out`, only what is missing or was our error remains."""

    def __init__(
        self, plan: Plan, tasks: Sequence[Playable], out: Path, say: Callable[[str], None] = lambda _: None
    ) -> None:
        """`say` is given what the user should know of the try-out."""
        self.folder, self.tasks, self._say = RunFolder(out), {task.id: task for task in tasks}, say
        self.jobs = [Job(task.id, attempt) for attempt in range(1, plan.attempts + 1) for task in tasks]
        self._adopt(replace(plan, agent=self._as_begun(plan.agent)))

    def _as_begun(self, choice: AgentChoice) -> AgentChoice:
        """A run that is resumed keeps what its first try-out adapted."""
        if not (self.folder.path / "run.json").is_file():
            return choice
        entrant = self.folder.run().entrant
        if entrant.agent != choice.name:
            return choice
        stored = {name: entrant.settings[name] for name in str(entrant.settings.get(ADAPTED, "")).split()}
        return replace(
            choice, adapted={name: its for name, its in stored.items() if choice.settings.get(name, its) == its}
        )

    def _adopt(self, plan: Plan) -> None:
        self.plan = plan
        self.agent = load_agent(plan.agent, plan.env())
        self.run = plan.describe(list(self.tasks.values()), self.agent.entrant)
        self.folder.holds(self.run)

    def remaining(self) -> list[Job]:
        graded = {(result.task, result.attempt) for result in self.folder.results() if result.status != "error"}
        return [job for job in self.jobs if job not in graded]

    def _try_out(self, execution: Execution) -> list[Charge]:
        if not self.agent.try_out:
            return []
        workflows = [task.workflow for task in self.tasks.values()]
        # A long task may be a team's, and only its case says whose.
        roles = EVERYONE if any(one.tier != "primary" for one in workflows) else {one.role for one in workflows}
        tried = self.agent.try_out(sorted(roles))
        if tried.spend.cost is None and self.limits_money(execution):
            raise UsageError("A money limit needs the model's price. Give it as --agent-arg price=[IN,CACHED,OUT].")
        for remark in tried.remarks:
            self._say(remark)
        if tried.choice != self.plan.agent:
            self._adopt(replace(self.plan, agent=tried.choice))
        return [Charge(**dict(tried.spend), what="try-out")]

    def limits_money(self, execution: Execution) -> bool:
        return execution.budget is not None or self.plan.limits.cost is not None

    def play(self, execution: Execution) -> Generator[Result, None, None]:
        """Yields each result once it is stored and will not be played again. Closing it stops the workers."""
        if execution.otel:
            extras.require("otel")
        if not self.remaining():
            with self.folder.writing(self.run):
                return
        with ExitStack() as stack:
            paid = self._try_out(execution)
            start: Callable[[], Worker]
            if execution.executor == "ray":
                extras.require("ray")
                from cua_harness.runner.cluster import cluster

                start = stack.enter_context(cluster(self.plan))
            else:
                start = partial(InlineWorker if execution.executor == "inline" else ProcessWorker, self.plan)
            schedule = _Schedule(self, execution, start, stack, paid)
            if execution.otel:
                from cua_harness.runner.tracing import tracing

                schedule.on_played = stack.enter_context(tracing(self.run))
            yield from schedule.results()


class _Schedule:
    """One thread tends each worker. They share the queue and the run folder under one lock."""

    def __init__(
        self, runner: Runner, execution: Execution, start: Callable[[], Worker], stack: ExitStack, paid: list[Charge]
    ) -> None:
        self._runner, self._execution, self._start, self._stack, self._paid = runner, execution, start, stack, paid
        self._folder = runner.folder
        self.on_played: Callable[[PlayedEpisode], None] = lambda _: None
        self._lock, self._over = threading.Lock(), threading.Event()
        self._news: SimpleQueue[Result | BaseException | None] = SimpleQueue()
        self._waiting: deque[Job] = deque()
        self._begun = False
        self._in_flight = self._errors_in_a_row = 0
        self._spent = 0.0
        self._plays: Counter[Job] = Counter()

    def results(self) -> Iterator[Result]:
        workers = min(self._execution.workers, len(self._runner.remaining()))
        threads = [threading.Thread(target=self._tend, daemon=True) for _ in range(workers)]
        for thread in threads:
            thread.start()
        try:
            for news in iter(self._news.get, None):
                if isinstance(news, BaseException):
                    raise news
                yield news
        finally:
            self._over.set()
            for thread in threads:
                thread.join()

    def _tend(self) -> None:
        try:
            while not self._over.is_set():
                worker = self._start()
                try:
                    self._use(worker)
                finally:
                    worker.stop()
        except BaseException as error:
            self._over.set()
            self._news.put(error)

    def _use(self, worker: Worker) -> None:
        """Until the run is over, or the worker has died or is due to be replaced."""
        room = self._execution.concurrency or self._runner.agent.concurrency
        life = self._execution.recycle_after if self._runner.plan.mode != "api" else len(self._runner.jobs)
        held: set[Job] = set()
        ready = False
        while (held or life > 0) and not self._over.is_set():
            jobs = self._take(min(room - len(held), life) if ready else 0)
            held.update(jobs)
            life -= len(jobs)
            try:
                # A worker that is not ready may be waiting for a cluster to find it room.
                messages = self._exchange(worker, jobs, self._execution.silence if ready else inf)
            except WorkerDied as death:
                return self._lose(held, str(death))
            for message in messages:
                ready |= isinstance(message, Ready)
                life *= not isinstance(message, Worn)
                if isinstance(message, PlayedEpisode):
                    held.remove(Job(message.result.task, message.result.attempt))
                self._handle(message)
            if halts := [message for message in messages if isinstance(message, Halt)]:
                raise UsageError(halts[0].why)
        return None

    def _exchange(self, worker: Worker, jobs: list[Job], silence: float) -> list[WorkerMessage]:
        worker.send(jobs)
        polls = count()
        while (messages := worker.receive()) is None:
            # Polls are counted, not seconds, so that a machine which was asleep loses no worker.
            if next(polls) * POLL > silence:
                raise WorkerDied(f"The worker did not answer for {silence:g} seconds.")
            if self._over.is_set():
                return worker.receive() or []
        return messages

    def _take(self, most: int) -> list[Job]:
        with self._lock:
            jobs = [self._waiting.popleft() for _ in range(min(most, len(self._waiting))) if self._has_money()]
            self._in_flight += len(jobs)
            return jobs

    def _has_money(self) -> bool:
        return self._execution.budget is None or self._spent < self._execution.budget

    def _lose(self, jobs: set[Job], why: str) -> None:
        for job in sorted(jobs):
            self._handle(PlayedEpisode(unplayed(self._runner.plan, self._runner.tasks[job.task], job.attempt, why)))
        if not jobs:
            with self._lock:
                self._count_error(why, weight=MOST_ERRORS_IN_A_ROW // 3 + 1)

    def _count_error(self, why: str | None, weight: int = 1) -> None:
        self._errors_in_a_row += weight
        if self._errors_in_a_row >= MOST_ERRORS_IN_A_ROW:
            raise EnvironmentFault(f"The run stopped, because one thing after another failed. The last: {why}")

    def _handle(self, message: WorkerMessage) -> None:
        with self._lock:
            if isinstance(message, Ready):
                self._admit(message)
            elif isinstance(message, Charge):
                self._folder.ledger.add(message)
                self._spent += message.cost or 0
            elif isinstance(message, PlayedEpisode):
                self._store(message)
            if self._begun and not self._in_flight and not (self._waiting and self._has_money()):
                self._over.set()
                self._news.put(None)

    def _admit(self, worker: Ready) -> None:
        """The first worker that is ready begins the run, so a missing browser leaves no folder behind."""
        run = self._runner.run
        same = worker.environment == run.protocol.environment and run.protocol.tasks.items() <= worker.tasks.items()
        if not same or worker.pack != run.protocol.pack or worker.entrant != self._runner.agent.entrant:
            raise UsageError("A worker has another version of Chartwork, the pack or the agent than the run.")
        if not self._begun:
            self._stack.enter_context(self._folder.writing(run.model_copy(update={"versions": worker.versions})))
            for charge in self._paid:
                self._folder.ledger.add(charge)
            self._spent = sum(charge.cost or 0 for charge in self._folder.ledger.charges())
            self._waiting, self._begun = deque(self._runner.remaining()), True

    def _store(self, played: PlayedEpisode) -> None:
        job, ours = Job(played.result.task, played.result.attempt), played.result.status == "error"
        self._in_flight -= 1
        for digest, image in played.bases.items():
            self._folder.keep_base(digest, image)
        result = self._folder.episode(*job).save(played.result, played.files)
        self.on_played(played)
        self._plays[job] += 1
        if ours and self._plays[job] <= self._execution.reruns:
            self._waiting.append(job)
        else:
            self._news.put(result)
        if ours:
            self._count_error(result.error)
        else:
            self._errors_in_a_row = 0
            self._check_cost_is_known(result)

    def _check_cost_is_known(self, result: Result) -> None:
        if result.cost is not None or result.ended == "agent_error" or not result.actions:
            return
        if self._runner.run.entrant.scripted or not self._runner.limits_money(self._execution):
            return
        if not self._folder.ledger.charges():
            raise UsageError("A money limit needs the agent to keep the dollars that it has spent in its `cost`.")
