"""Many items of one role's primary workflows, drawn at random and staged in one clinic."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from chartwork_ehr.generate.clinic import Clinic
from chartwork_grader.case import Claim
from cua_harness.authoring.desk import Desk
from cua_harness.authoring.items import Item
from cua_harness.authoring.scenes import Scene
from cua_harness.authoring.tasks import Task
from cua_harness.authoring.workflows import MOST_ITEMS, Variant, Workflow
from cua_harness.basics.errors import UsageError


@dataclass
class Worklist:
    items: list[Item]

    def __str__(self) -> str:
        return "\n".join(f"{n}. {item.instruction}" for n, item in enumerate(self.items, start=1))


def _draw(tasks: Sequence[Task], count: int, random: Random) -> list[Task]:
    """Each workflow is as likely as any other. The first asks for some act, so that idling cannot pass."""
    twins: dict[Workflow, list[Task]] = {}
    for task in tasks:
        twins.setdefault(task.workflow, []).append(task)
    drawn = [random.choice([task for task in tasks if task.kind != "nothing_to_do"])]
    while len(drawn) < count:
        if drawn[-1].workflow.once_a_day:
            del twins[drawn[-1].workflow]
        drawn.append(random.choice(random.choice(list(twins.values()))))
    return drawn


def _solve(desk: Desk, work: Worklist) -> Claim:
    for item in work.items:
        item.solve(desk)
    return "done"


def combined(tasks: Sequence[Task], count: int) -> Task:
    """A task whose every seed draws that many items from those tasks, which are all one role's."""
    flows = list(dict.fromkeys(task.workflow for task in tasks))
    if not 1 <= count <= MOST_ITEMS:
        raise UsageError(f"A clinic holds from 1 to {MOST_ITEMS} items, not {count}.")
    if count > len(flows) and all(flow.once_a_day for flow in flows):
        names = ", ".join(flow.name for flow in flows)
        raise UsageError(f"A clinic cannot hold {count} items of {names}, since each can happen only once a day.")
    if all(task.kind == "nothing_to_do" for task in tasks):
        raise UsageError("Choose at least one task in which there is something to do.")

    def stage(clinic: Clinic, variant: str) -> Scene:
        clinic.move_clock_past_a_slot()
        work = Worklist([task.workflow.item(clinic, task.variant) for task in _draw(tasks, count, clinic.random)])
        scene = Scene(work=work)
        for item in work.items:
            item.add_to(scene)
        return scene

    flow = Workflow(
        name=f"{flows[0].role}_items",
        area=flows[0].area,
        role=flows[0].role,
        tier="extended",
        version=1,
        policy=(),
        instructions=["Please see to each of these, in any order.\n{work}"],
        variants={"drawn": Variant("act", "The items are drawn at random.")},
        stage=stage,
        solution=_solve,
        handbook=flows[0].handbook,
    )
    return Task(flow, "drawn")
