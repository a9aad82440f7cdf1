"""Tasks to choose from and play, whether workflows generate them or an exported file holds them."""

import sys
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import Generic, Protocol, TypeVar, get_args

from chartwork_ehr.errors import nearest
from chartwork_ehr.roles import EVERYONE, Role
from chartwork_grader.case import Tier
from cua_harness.authoring.solvable import SolvableInstance
from cua_harness.basics.errors import UsageError


class WorkflowSummary(Protocol):
    """What is known of a task's workflow without its code."""

    @property
    def id(self) -> str: ...
    @property
    def version(self) -> int: ...
    @property
    def role(self) -> Role: ...
    @property
    def tier(self) -> Tier: ...
    @property
    def held_out(self) -> bool: ...


class Playable(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def workflow(self) -> WorkflowSummary: ...
    @property
    def seeds(self) -> Sequence[int]:
        """Those of its stored cases. A generator has none, and takes any."""

    def listing(self) -> dict[str, str]: ...
    def scenario(self, seed: int) -> SolvableInstance: ...


T = TypeVar("T", bound=Playable, covariant=True)


def matches(task: str, globs: Sequence[str]) -> bool:
    """A glob that matches a workflow's id, or an area, takes all of its tasks. With none, every task matches."""
    return any(fnmatchcase(task, glob) or fnmatchcase(task, f"{glob}.*") for glob in globs or ["*"])


def unmatched(globs: Sequence[str], tasks: Collection[str]) -> list[str]:
    return [glob for glob in dict.fromkeys(globs) if not any(matches(task, [glob]) for task in tasks)]


def report_unmatched(globs: Sequence[str], tasks: Collection[str], among: str) -> None:
    """Says on stderr which globs have added nothing to a choice that others have filled."""
    for glob in unmatched(globs, tasks):
        print(f"{glob!r} selects nothing {among}.", file=sys.stderr)


class TaskSet(Generic[T]):
    tasks: dict[str, T]
    lengths: dict[str, dict[str, float]]
    """The reference's actions, by task and mode."""
    digest: str | None = None
    """Of an exported file, or of a private pack's code, rubrics, handbook pages and first Cases."""
    is_export = False

    def task(self, id: str) -> T:
        if not isinstance(id, str) or id not in self.tasks:
            raise self._unknown(id, list(self.tasks))
        return self.tasks[id]

    @staticmethod
    def _unknown(id: object, names: list[str]) -> UsageError:
        close = [known for known in names if str(id) in known]
        hint = f" Did you mean {close[0]}?" if close else nearest(str(id), names)
        return UsageError(f"There is no task {id!r}.{hint} `chartwork tasks list` shows them all.")

    def reference_actions(self, task: str, mode: str) -> float | None:
        """In hybrid mode an agent can take the tools' shorter way."""
        return self.lengths.get(task, {}).get("api" if mode == "hybrid" else mode)

    def select(self, globs: Sequence[str] = (), role: str | None = None, tier: str | None = None) -> list[T]:
        for name, given, known in (("role", role, EVERYONE), ("tier", tier, get_args(Tier))):
            if given not in (None, *known):
                raise UsageError(f"There is no {name} {given!r}. Choose from {', '.join(known)}.")
        chosen = set() if globs else set(self.tasks)
        for glob in globs:
            if not (matching := {id for id in self.tasks if matches(id, [glob])}):
                raise self._unknown(glob, [*self.tasks, *{task.workflow.id for task in self.tasks.values()}])
            chosen |= matching
        tasks = [self.tasks[id] for id in self.tasks if id in chosen]
        tasks = [task for task in tasks if role in (None, task.workflow.role) and tier in (None, task.workflow.tier)]
        if not tasks:
            raise UsageError("No task matches that choice of tasks, role and tier.")
        filters = [f"the {name} {given}" for name, given in (("role", role), ("tier", tier)) if given]
        if filters:
            report_unmatched(globs, [task.id for task in tasks], f"with {' and '.join(filters)}")
        return tasks
