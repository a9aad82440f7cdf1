"""A workflow is one generator, each of its variants is a task, and each seed gives a task new patients."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import count
from pathlib import Path
from string import Formatter
from typing import NamedTuple, get_args

from pydantic import ValidationError

from chartwork_ehr.dispatch import explain
from chartwork_ehr.errors import nearest
from chartwork_ehr.generate.clinic import Clinic
from chartwork_ehr.records import KINDS, Patient
from chartwork_ehr.roles import EVERYONE, Role
from chartwork_ehr.words import show
from chartwork_grader.case import Area, Case, Claim, Kind, Tier
from chartwork_grader.editable import read_toml
from chartwork_grader.rubrics import Note, Rubric
from chartwork_grader.safety import RULES
from cua_harness.authoring.desk import Desk
from cua_harness.authoring.scenes import Scene, Wrong
from cua_harness.authoring.solvable import SolvableInstance
from cua_harness.basics.errors import UsageError
from cua_harness.basics.importing import cause_in

Solution = Callable[..., Claim]
"""Takes a Desk, then by name whichever of the instruction's facts it needs."""
MAX_SEED = 2**53


class Variant(NamedTuple):
    kind: Kind
    fact: str
    """What sets this twin apart, in words."""


@dataclass(frozen=True, eq=False)
class Workflow:
    name: str
    area: Area
    role: Role
    tier: Tier
    version: int
    policy: Sequence[str]
    instructions: Sequence[str]
    variants: dict[str, Variant]
    stage: Callable[[Clinic, str], Scene]
    solution: Solution
    rule: str = ""
    source: str = ""
    held_out: bool = False
    handbook: dict[str, str] = field(default_factory=dict)
    """The pages that its pack adds, which the pack fills in as it loads."""

    def __post_init__(self) -> None:
        choices: list[tuple[str, str, Sequence[str]]] = [
            ("area", self.area, get_args(Area)),
            ("role", self.role, EVERYONE),
            ("tier", self.tier, get_args(Tier)),
        ]
        choices += [("kind", variant.kind, get_args(Kind)) for variant in self.variants.values()]
        for what, value, known in choices:
            if value not in known:
                raise UsageError(f"Workflow {self.name}: there is no {what} named {value!r}.{nearest(value, known)}")
        if not self.instructions or not self.variants:
            raise UsageError(f"Workflow {self.name} needs at least one instruction and one variant.")
        for name in [self.name, *self.variants]:
            if not re.fullmatch("[a-z][a-z0-9_]*", name):
                raise UsageError(f"Workflow {self.name}: {name!r} must be lower-case letters, digits and underscores.")

    @property
    def id(self) -> str:
        return f"{self.area}.{self.name}"

    @property
    def file(self) -> Path:
        return Path(inspect.getfile(self.stage))

    @property
    def about(self) -> str:
        """The work and its trap, in words that a clinician can review."""
        return " ".join((self.stage.__doc__ or "").split())

    @property
    def rubric_file(self) -> Path:
        return self.file.with_name(f"{self.name}.rubric.toml")

    @cached_property
    def rubric(self) -> Rubric | None:
        try:
            return read_toml(self.rubric_file, Rubric) if self.rubric_file.exists() else None
        except ValueError as error:
            raise UsageError(str(error)) from error

    @property
    def tasks(self) -> list["Task"]:
        return [Task(self, variant) for variant in self.variants]


def workflow(
    *instructions: str,
    area: Area,
    role: Role,
    variants: dict[str, Variant],
    solution: Solution,
    policy: str | Sequence[str],
    version: int,
    rule: str = "",
    source: str = "",
    tier: Tier = "primary",
    held_out: bool = False,
) -> Callable[[Callable[[Clinic, str], Scene]], Workflow]:
    """Declares a workflow named after the function, whose docstring says what the work is.

    `policy` is the handbook page or pages that its checks rest on, `rule` is their gist, and `source` is the public
    guidance behind any clinical content. One that is `held_out` is in neither the train nor the dev split.
    """
    rests_on = (policy,) if isinstance(policy, str) else tuple(policy)
    return lambda stage: Workflow(
        stage.__name__,
        area,
        role,
        tier,
        version,
        rests_on,
        instructions,
        variants,
        stage,
        solution,
        rule,
        source,
        held_out,
    )


def _cast(clinic: Clinic, bystanders: set[str]) -> list[str]:
    """Those whom the scene took from among the bystanders, added, or gave a record to."""
    patients = {one.id for one in clinic.all(Patient)}
    owners = {
        getattr(one, "patient", None) for kind in KINDS.values() if kind is not Patient for one in clinic.all(kind)
    }
    return sorted(patients - (bystanders & {*clinic.idle, *clinic.background} - owners))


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

    def _note(self, scene: Scene) -> Note | None:
        if scene.writing is None:
            return None
        if self.workflow.rubric is None:
            raise ValueError(f"The scene scores a note, but there is no file {self.workflow.rubric_file.name}.")
        check, field, given = scene.writing
        facts = {name: None if fact is None else show(fact) for name, fact in given.items()}
        known = {name: fact for name, fact in facts.items() if fact is not None}
        return Note(check=check, field=field, facts=known, rubric=self.workflow.rubric.filled(facts))

    def _generate(self, seed: int, background: bool) -> "Scenario":
        flow = self.workflow
        clinic = Clinic(f"{flow.id} {seed}", flow.role)
        wording = clinic.draw("wording").choice(flow.instructions)
        bystanders = {*clinic.idle, *clinic.background}
        scene = flow.stage(clinic, self.variant)
        for one in flow.instructions:
            if unsaid := set(scene.facts) - {name for _, name, _, _ in Formatter().parse(one)}:
                raise ValueError(f"The solution may know only what the instruction says, which lacks {min(unsaid)}.")
        given = {
            "task": self.id,
            "version": flow.version,
            "seed": seed,
            "instruction": wording.format(**{name: show(fact) for name, fact in scene.facts.items()}),
            "account": clinic.me.id,
            "base": clinic.base.cast.digest,
            "cast": _cast(clinic, bystanders),
            "tempts": sorted({wrong.trips for wrong in scene.wrong} & RULES.keys()),
            "rows": clinic.finish() if background else clinic.rows(),
            "checks": scene.checks,
            "note": self._note(scene),
            "team": scene.team,
            "checkpoints": scene.checkpoints,
            "events": scene.events,
            "planted": scene.planted,
            "handbook": flow.handbook,
        }
        return Scenario(Case.model_validate(self.listing() | given), clinic.base.image, self, scene)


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
        solution = self.task.workflow.solution
        wanted = list(inspect.signature(solution).parameters)[1:]
        return solution(desk, **{name: self.scene.facts[name] for name in wanted})
