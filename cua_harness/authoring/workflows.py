"""A workflow is one generator, with its instructions, its variants and its reference."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import Formatter
from typing import NamedTuple, get_args

from chartwork_ehr.errors import nearest
from chartwork_ehr.generate.clinic import Clinic, parts_of, staging_item
from chartwork_ehr.generate.today.reservations import ClinicFull
from chartwork_ehr.roles import EVERYONE, Role
from chartwork_ehr.words import show
from chartwork_grader.case import Area, Kind, Tier
from chartwork_grader.editable import read_toml
from chartwork_grader.rubrics import Rubric
from cua_harness.authoring.items import Item, Solution
from cua_harness.authoring.scenes import Scene
from cua_harness.basics.errors import UsageError
from cua_harness.basics.importing import cause_in

MOST_ITEMS = 500


class Variant(NamedTuple):
    """One of a workflow's twins.

    Attributes:
        kind: What the right response is: `act`, `must_stop` (send an escalation instead) or `nothing_to_do`.
        fact: What sets this twin apart, in words.
    """

    kind: Kind
    fact: str


@dataclass(frozen=True, eq=False)
class Workflow:
    """What `@workflow` makes of a generator. Each of its variants is a task, and can be staged as an item."""

    name: str
    area: Area
    role: Role
    tier: Tier
    version: int
    policy: Sequence[str]
    instructions: Sequence[str]
    variants: dict[str, Variant]
    stage: Callable[..., Scene]
    solution: Solution
    rule: str = ""
    source: str = ""
    held_out: bool = False
    once_a_day: bool = False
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
        """Its area and its name, as in `front_office.check_in`."""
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

    def item(self, clinic: Clinic, variant: str, name: str | None = None, **options: object) -> Item:
        """Stages one variant as a piece of longer work. It is scoped to the patients, slots and stock that it reserves.

        Args:
            clinic: The longer work's clinic.
            variant: The name of one of this workflow's variants.
            name: The item's, which is by default the workflow's with a number.
            options: Passed on to the generator, if it takes any.

        Example:
            check_in.item(clinic, "other_branch").add_to(scene, "arrivals")
        """
        day = parts_of(clinic)
        alike = [other for other, flow in day.items.items() if flow == self.id]
        name = name or f"{self.name}_{len(alike) + 1}"
        if variant not in self.variants:
            raise ValueError(f"{self.name} has no variant named {variant}.{nearest(variant, self.variants)}")
        if clinic.is_shared:
            raise ValueError(f"{name} cannot be staged within another item, {day.reservations.holder}.")
        if name in day.items:
            raise ValueError(f"Two items are named {name}. Give each its own name.")
        if alike and self.once_a_day:
            raise ValueError(f"{self.name} can happen only once a day, so {alike[0]} and {name} cannot share a clinic.")
        if len(day.items) >= MOST_ITEMS:
            raise ValueError(f"A clinic holds at most {MOST_ITEMS} items, and {name} would be one more.")
        day.people.refill_idle()
        try:
            with staging_item(clinic, name, "scene"):
                scene, instruction = stage_scene(self, clinic, variant, options)
        except ClinicFull as error:
            cause = cause_in(self.file, error, str(error))
            raise UsageError(
                f"The clinic cannot hold {name} beside {len(day.items)} other items. {cause} "
                "Stage fewer such items, or give the workflow more to choose from."
            ) from error
        except Exception as error:
            raise UsageError(f"The item {name} cannot be staged. {cause_in(self.file, error)}") from error
        day.items[name] = self.id
        return Item(name, f"{self.id}.{variant}", instruction, scene, self.solution, clinic, self.rubric)


def stage_scene(flow: Workflow, clinic: Clinic, variant: str, options: dict[str, object]) -> tuple[Scene, str]:
    """Also gives the instruction."""
    wording = clinic.draw("wording").choice(flow.instructions)
    scene = flow.stage(clinic, variant, **options)
    for one in flow.instructions:
        if unsaid := set(scene.facts) - {name for _, name, _, _ in Formatter().parse(one)}:
            raise ValueError(f"The solution may know only what the instruction says, which lacks {min(unsaid)}.")
    return scene, worded(wording, scene)


def worded(wording: str, scene: Scene) -> str:
    return wording.format(**{name: show(fact) for name, fact in scene.facts.items()})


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
    once_a_day: bool = False,
) -> Callable[[Callable[..., Scene]], Workflow]:
    """Declares a workflow. It is named after the generator, whose docstring tells a reviewer what the work is.

    The generator takes a `Clinic` and the name of a variant, and returns a `Scene`.

    Args:
        instructions: A few phrasings of what a colleague would say, each with all of the scene's facts as placeholders.
        area: Where it is listed. It is the first part of each task's id.
        role: Who works it.
        variants: Its twins, by name.
        solution: The reference. It takes a `Desk` and, by name, any of the scene's facts, and returns its claim.
        policy: The handbook page or pages that its checks rest on.
        version: A number to raise whenever what it generates, or how that is graded, changes.
        rule: The gist of those pages.
        source: The public guidance behind any clinical content.
        tier: `extended` is for long work, which needs checkpoints.
        held_out: Keeps it out of the train and dev splits.
        once_a_day: No clinic can hold two items of it, as with closing the day's books.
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
        once_a_day,
    )
