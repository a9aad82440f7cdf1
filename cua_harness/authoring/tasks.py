"""A task is one variant of a workflow. Each seed gives it new patients, and so a new Case."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

from pydantic import ValidationError

from chartwork_ehr.dispatch import explain
from chartwork_ehr.generate.clinic import Clinic, parts_of
from chartwork_ehr.generate.today.queue import Stage
from chartwork_ehr.records import KINDS, Patient
from chartwork_grader.case import Case, Claim, Kind
from chartwork_grader.rubrics import Note
from chartwork_grader.safety import RULES
from cua_harness.authoring.closed_fields import closed
from cua_harness.authoring.desk import Desk
from cua_harness.authoring.items import solve_with
from cua_harness.authoring.notes import all_notes
from cua_harness.authoring.scenes import Scene, Wrong, complete
from cua_harness.authoring.solvable import SolvableInstance
from cua_harness.authoring.workflows import Workflow, stage_scene
from cua_harness.basics.errors import UsageError
from cua_harness.basics.gc_tuning import collection_paused
from cua_harness.basics.importing import cause_in

MAX_SEED = 2**53
_MOST_STAGINGS = 4
_SPARE_PLACES = 3
_MANY_ITEMS = 20
"""With more, the clock all but stands still. Otherwise the doctors' morning would end before the last was reached."""


def _cast(clinic: Clinic) -> list[str]:
    """Those whom the scene took from among the bystanders, added, or gave a record to."""
    people = parts_of(clinic).people
    patients = {one.id for one in clinic.all(Patient)}
    owners = {
        getattr(one, "patient", None) for kind in KINDS.values() if kind is not Patient for one in clinic.all(kind)
    }
    return sorted(patients - ({*people.idle, *people.background} - owners))


@dataclass(frozen=True)
class Task:
    workflow: Workflow
    variant: str

    @property
    def id(self) -> str:
        return f"{self.workflow.id}.{self.variant}"

    @property
    def kind(self) -> Kind:
        return self.workflow.variants[self.variant].kind

    @property
    def seeds(self) -> Sequence[int]:
        return ()

    def listing(self) -> dict[str, str]:
        flow = self.workflow
        return {"workflow": flow.id, "area": flow.area, "role": flow.role, "kind": self.kind, "tier": flow.tier}

    def generate(self, seed: int, *, background: bool = True) -> "Scenario":
        """Without `background`, the Case has only the scene's own rows. That is quick, and cannot be played."""
        if type(seed) is not int or not 0 <= seed < MAX_SEED:
            raise UsageError(f"A seed is a whole number from 0 to {MAX_SEED - 1}, not {seed!r}.")
        try:
            with collection_paused():
                return self._generate(seed, background)
        except UsageError:
            raise
        except Exception as error:
            cause = str(explain(error)) if isinstance(error, ValidationError) else None
            where = cause_in(self.workflow.file, error, cause)
            raise UsageError(f"{self.id} cannot be generated with seed {seed}. {where}") from error

    def scenario(self, seed: int) -> "Scenario":
        """As `generate`, but the last few are kept, since rollouts often start from one Case. Do not change it."""
        if type(seed) is not int:
            return self.generate(seed)
        scenario, uses = _recent(self, seed)
        if next(uses) == 1:
            scenario.keep_start()
        return scenario

    def _notes(self, scene: Scene) -> list[Note]:
        if scene.writing and self.workflow.rubric is None:
            raise ValueError(f"The scene scores a note, but there is no file {self.workflow.rubric_file.name}.")
        return all_notes(scene, self.workflow.rubric)

    def _stage_with_room(self, seed: int) -> tuple[Clinic, Scene, str]:
        """Tokens are numbered as they are staged, so a scene that outgrows the queue starts again with a longer one."""
        flow, room = self.workflow, Counter[Stage]()
        for _ in range(_MOST_STAGINGS):
            clinic = Clinic(f"{flow.id} {seed}", flow.role, room=room)
            scene, instruction = stage_scene(flow, clinic, self.variant, {})
            complete(scene)
            if not (shortfall := parts_of(clinic).queue.shortfall):
                break
            room.update({stage: count + _SPARE_PLACES for stage, count in shortfall.items()})
        return clinic, scene, instruction

    def _generate(self, seed: int, background: bool) -> "Scenario":
        flow = self.workflow
        clinic, scene, instruction = self._stage_with_room(seed)
        held = parts_of(clinic).reservations.by_holder()
        given = {
            "task": self.id,
            "version": flow.version,
            "seed": seed,
            "instruction": instruction,
            "account": clinic.me.id,
            "base": clinic.base.cast.digest,
            "cast": _cast(clinic),
            "tempts": sorted({wrong.trips for wrong in scene.wrong} & RULES.keys()),
            "rows": clinic.finish() if background else parts_of(clinic).chronicle.rows(),
            "checks": {name: closed(check) for name, check in scene.checks.items()},
            "notes": self._notes(scene),
            "variants": {name: one.kind for name, one in flow.variants.items()},
            "team": scene.team,
            "checkpoints": scene.checkpoints,
            "events": scene.events,
            "planted": scene.planted,
            "items": {name: one.model_copy(update={"holds": held.get(name, [])}) for name, one in scene.items.items()},
            "handbook": flow.handbook,
        }
        if len(scene.items) > _MANY_ITEMS:
            given["seconds_a_write"] = 1
        return Scenario(Case.model_validate(self.listing() | given), clinic.base.image, self, scene)


def tasks_of(flow: Workflow) -> list[Task]:
    return [Task(flow, variant) for variant in flow.variants]


@lru_cache(maxsize=4)
def _recent(task: Task, seed: int) -> tuple["Scenario", Iterator[int]]:
    return task.generate(seed), count()


@dataclass
class Scenario(SolvableInstance):
    """A task with one seed, as its workflow generated it."""

    task: Task
    scene: Scene

    @property
    def wrong(self) -> Sequence[Wrong]:
        return self.scene.wrong

    def solve(self, desk: Desk) -> Claim:
        return solve_with(self.task.workflow.solution, desk, self.scene.facts)
