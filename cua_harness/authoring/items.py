"""An item is one piece of work, staged in a clinic that it may share with others."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from chartwork_ehr import records as r
from chartwork_ehr.errors import nearest
from chartwork_ehr.generate.clinic import Clinic, parts_of, staging_item
from chartwork_grader.case import Claim, ItemScope
from chartwork_grader.checks import Skill
from chartwork_grader.rubrics import Rubric
from chartwork_grader.values import Data
from cua_harness.authoring.desk import Desk
from cua_harness.authoring.notes import scored_notes
from cua_harness.authoring.scenes import Scene, complete

Solution = Callable[..., Claim]
"""Takes a Desk, then by name whichever of the instruction's facts it needs."""
D = TypeVar("D", bound=Data)


def solve_with(solution: Solution, desk: Desk, facts: dict[str, object]) -> Claim:
    wanted = list(inspect.signature(solution).parameters)[1:]
    return solution(desk, **{name: facts[name] for name in wanted if name in facts})


def _prefixed(value: Any, item: str) -> Any:
    if isinstance(value, list):
        return [_prefixed(part, item) for part in value]
    if not isinstance(value, dict) or value.get("match") == "is":
        return value
    renamed = {key: _prefixed(part, item) for key, part in value.items()}
    if value.get("match") == "made":
        renamed["check"] = f"{item}.{value['check']}"
    for key in ("only_with", "follows"):
        if isinstance(value.get(key), str):
            renamed[key] = f"{item}.{value[key]}"
    return renamed


def _within(item: str, part: D) -> D:
    """A check, event or planted text in which the checks that it names are the item's own."""
    return part.model_validate(_prefixed(part.model_dump(), item))


@dataclass
class Item:
    """One variant of a workflow, staged as part of longer work. `Workflow.item` makes one.

    Attributes:
        name: What its checks' names begin with, as in `check_in_1.token`.
        task: The id of the task that it is an instance of.
        instruction: The colleague's request, for the longer work to pass on as it sees fit.
        scene: Its own facts, checks and solutions.
    """

    name: str
    task: str
    instruction: str
    scene: Scene
    _solution: Solution
    _clinic: Clinic
    _rubric: Rubric | None = None

    @property
    def patients(self) -> list[r.Patient]:
        """Those whom it was staged with, in the order in which it took them."""
        held = parts_of(self._clinic).reservations.by_holder().get(self.name, [])
        return [patient for key in held if (patient := self._clinic.find(r.Patient, key))]

    def solve(self, desk: Desk) -> Claim:
        """Plays its workflow's reference, with the facts of its instruction."""
        return solve_with(self._solution, desk, self.scene.facts)

    def add_to(
        self, scene: Scene, checkpoint: str | None = None, kind: Skill = "action", *, leave_out: Collection[str] = ()
    ) -> "Item":
        """Makes its checks, events and planted text part of that scene, in whose verdict it then has its own line.

        The item's prose is scored by its own workflow's rubric.

        Args:
            scene: The longer work's.
            checkpoint: The one that its checks count towards, if the scene has checkpoints.
            kind: That checkpoint's kind.
            leave_out: Checks that the longer work gives no reason to meet, such as a look at what is already done.
        """
        scene.once_staged(lambda: self._join(scene, checkpoint, kind, leave_out))
        return self

    def _join(self, scene: Scene, checkpoint: str | None, kind: Skill, leave_out: Collection[str]) -> None:
        own = self.scene
        with staging_item(self._clinic, self.name, "completion"):
            complete(own)
        if unknown := [name for name in leave_out if name not in own.checks]:
            raise ValueError(f"The item {self.name} has no check named {unknown[0]}.{nearest(unknown[0], own.checks)}")
        checks = {
            f"{self.name}.{name}": _within(self.name, check)
            for name, check in own.checks.items()
            if name not in leave_out
        }
        if checkpoint:
            scene.checkpoint(checkpoint, kind, **checks)
        else:
            scene.expect(**checks)
        scene.items[self.name] = ItemScope(task=self.task, checks=list(checks), holds=[])
        for note in scored_notes(own, self._rubric) if self._rubric else []:
            if note.check not in leave_out:
                scene.notes_of_items.append(note.model_copy(update={"check": f"{self.name}.{note.check}"}))
        scene.events += [_within(self.name, event) for event in own.events]
        scene.planted += [_within(self.name, planted) for planted in own.planted]
        scene.team += [account for account in own.team if account not in scene.team]
