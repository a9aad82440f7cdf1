"""Where a `Player` runs: in a process of its own, or in this one."""

import multiprocessing
import os
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Protocol

from chartwork_ehr.generate.base import check_cache
from cua_harness.basics.parallel import follow_parent
from cua_harness.packs.loading import load_tasks
from cua_harness.runner.leftovers import SECONDS_TO_TIDY_UP, descendants, end_leftovers, new_mark
from cua_harness.runner.plan import Job, Plan
from cua_harness.runner.player import POLL, Player, WorkerMessage


class WorkerDied(Exception):
    pass


class Worker(Protocol):
    def send(self, jobs: list[Job]) -> None:
        """Begins an exchange."""

    def receive(self) -> list[WorkerMessage] | None:
        """Ends the exchange, or gives None after a moment if it is not over yet."""

    def stop(self) -> None: ...


class InlineWorker:
    """For debugging: a breakpoint in the agent has the terminal."""

    def __init__(self, plan: Plan) -> None:
        self._mode, self._player, self._jobs = plan.mode, Player(plan), list[Job]()

    def send(self, jobs: list[Job]) -> None:
        self._jobs = jobs

    def receive(self) -> list[WorkerMessage]:
        return self._player.exchange(self._jobs)

    def stop(self) -> None:
        if self._mode != "api":
            from cua_harness.browser.host import host

            host().recycle()


def _serve(plan: Plan, pipe: Connection, mark: str) -> None:
    os.environ[mark] = "1"
    follow_parent()
    player = Player(plan)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(player.exchange(pipe.recv()))


class ProcessWorker:
    def __init__(self, plan: Plan) -> None:
        if not load_tasks(plan.pack).is_export:
            check_cache()
        # Spawned, because Playwright's threads do not survive a fork.
        spawning = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawning.Pipe()
        self._mark = new_mark()
        self._process = spawning.Process(target=_serve, args=(plan, theirs, self._mark), name="chartwork-worker")
        self._process.start()
        theirs.close()

    def send(self, jobs: list[Job]) -> None:
        with suppress(OSError):
            self._pipe.send(jobs)

    def receive(self) -> list[WorkerMessage] | None:
        with suppress(EOFError, OSError):
            if self._pipe.poll(POLL):
                messages: list[WorkerMessage] = self._pipe.recv()
                return messages
            if self._process.is_alive():
                return None
        self._process.join(1)
        raise WorkerDied(f"The worker process died (exit status {self._process.exitcode}).")

    def stop(self) -> None:
        """What the agent started in this worker ends with it."""
        assert self._process.pid
        started = descendants(self._process.pid) if self._process.is_alive() else set()
        self._pipe.close()
        self._process.join(3)
        self._process.kill()
        self._process.join()
        closed_its_browser = self._process.exitcode == 0
        self._process.close()
        end_leftovers(self._mark, started, after_seconds=0 if closed_its_browser else SECONDS_TO_TIDY_UP)
