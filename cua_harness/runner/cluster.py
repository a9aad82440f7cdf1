"""Workers on a Ray cluster. They share no disk with the runner, so the user's own files travel with the plan."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayError

from cua_harness.basics.credentials import load_dotenv
from cua_harness.basics.errors import UsageError
from cua_harness.runner.leftovers import guarded
from cua_harness.runner.plan import Job, Plan
from cua_harness.runner.player import POLL, Player, WorkerMessage
from cua_harness.runner.workers import Worker, WorkerDied

LARGEST_LUGGAGE = 50 << 20
_SECONDS_TO_LEAVE = 20
_VENDORS = ("ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_")


def _users_code(plan: Plan) -> str | None:
    """The agent's or its dialect's, as file.py:Class."""
    names = (plan.agent.name, str(plan.agent.settings.get("dialect")))
    return next((name for name in names if name.rpartition(":")[0].endswith(".py")), None)


def _agent_file(plan: Plan) -> Path | None:
    return Path(name.rpartition(":")[0]) if (name := _users_code(plan)) else None


def _with_code_in(plan: Plan, folder: Path) -> Plan:
    if not (name := _users_code(plan)):
        return plan
    source, _, attribute = name.rpartition(":")
    moved = f"{folder / Path(source).name}:{attribute}"
    if name == plan.agent.name:
        return replace(plan, agent=replace(plan.agent, name=moved))
    return replace(plan, agent=replace(plan.agent, settings=plan.agent.settings | {"dialect": moved}))


def _luggage(plan: Plan) -> dict[str, bytes]:
    """The pack's folder or the export, and the Python files beside the agent's."""
    files: dict[str, Path] = {}
    if plan.pack and plan.pack.is_file():
        files = {f"bases/{file.name}": file for file in plan.pack.parent.glob("bases/*.gz")} | {"pack": plan.pack}
    elif plan.pack:
        inside = {file: file.relative_to(plan.pack) for file in plan.pack.rglob("*") if file.is_file()}
        files |= {
            f"pack/{name.as_posix()}": file
            for file, name in inside.items()
            if not any(part.startswith((".", "__pycache__")) for part in name.parts)
        }
    if agent := _agent_file(plan):
        files |= {f"agent/{file.name}": file for file in agent.parent.glob("*.py")}
    if sum(file.stat().st_size for file in files.values()) > LARGEST_LUGGAGE:
        raise UsageError(f"The pack and the agent's files are over {LARGEST_LUGGAGE >> 20} MB, too much to send.")
    return {name: file.read_bytes() for name, file in files.items()}


class _Guest(Player):
    def __init__(self, plan: Plan, luggage: dict[str, bytes], environment: dict[str, str]) -> None:
        os.environ.update(environment)
        self._stay = ExitStack()
        home = Path(self._stay.enter_context(TemporaryDirectory(prefix="chartwork-")))
        self._stay.enter_context(guarded())
        for name, content in luggage.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
        plan = _with_code_in(plan, home / "agent")
        super().__init__(replace(plan, pack=plan.pack and home / "pack"))

    def leave(self) -> None:
        with self._stay:
            if self._plan.mode != "api":
                from cua_harness.browser.host import host

                host().close()


class _RayWorker:
    def __init__(self, actor: Any) -> None:
        self._actor = actor
        self._has_answered = False

    def send(self, jobs: list[Job]) -> None:
        self._reply = self._actor.exchange.remote(jobs)

    def receive(self) -> list[WorkerMessage] | None:
        try:
            messages: list[WorkerMessage] = ray.get(self._reply, timeout=POLL)
        except GetTimeoutError:
            return None
        except RayError as error:
            raise WorkerDied(f"The Ray worker died. {str(error).strip().splitlines()[-1][:300]}") from None
        self._has_answered = True
        return messages

    def stop(self) -> None:
        # One that has never answered may still be waiting for room on the cluster.
        with suppress(RayError):
            ray.get(self._actor.leave.remote(), timeout=_SECONDS_TO_LEAVE if self._has_answered else 2)
        ray.kill(self._actor)


@contextmanager
def cluster(plan: Plan) -> Iterator[Callable[[], Worker]]:
    """Joins the cluster at RAY_ADDRESS, or the one on this machine, and gives a way to start workers on it."""
    names = {*load_dotenv(), *(name for name in os.environ if name.startswith(_VENDORS))}
    luggage, environment = _luggage(plan), {name: os.environ[name] for name in names}
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(address=os.environ.get("RAY_ADDRESS", "auto"), logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError):
        raise UsageError("No Ray cluster answered. Start one, or set RAY_ADDRESS.") from None
    try:
        guest: Any = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Guest)
        yield lambda: _RayWorker(guest.remote(plan, luggage, environment))
    finally:
        ray.shutdown()
