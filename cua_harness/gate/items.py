"""The trials of items that share a clinic: no item's work, right or wrong, may change another's verdict."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from random import Random
from typing import cast

from chartwork_grader.checks import Seen
from chartwork_grader.grading import Verdict
from cua_harness.agents import scripted
from cua_harness.authoring.desk.base import Unsaved
from cua_harness.authoring.items import Item
from cua_harness.authoring.scenes import Sound, Wrong
from cua_harness.authoring.tasks import Scenario, Task
from cua_harness.basics.errors import UsageError
from cua_harness.basics.parallel import each
from cua_harness.env import Env
from cua_harness.gate.bench import Findings, Stop
from cua_harness.packs.combining import Worklist, combined
from cua_harness.packs.loading import load_pack

_ACTIONS_AN_ITEM = 500
_MOST_SHOWN = 5


def _mistakes(item: Item) -> list[Wrong]:
    """Not those that only fail to look, since the work on another item may show the same record."""
    return [one for one in item.scene.wrong if not isinstance(item.scene.checks.get(one.trips), Seen)]


class _Trials:
    def __init__(self, scenario: Scenario, env: Env, findings: Findings) -> None:
        self.scenario, self.env, self.findings = scenario, env, findings
        self.items = cast(Worklist, scenario.scene.facts["work"]).items
        self.random = Random(scenario.case.seed)

    def play(self, name: str, ways: Mapping[str, Wrong | Sound]) -> None:
        """Works the items in a new order, each by its reference unless `ways` has another."""
        self.env.reset(self.scenario)
        desk, refused = scripted.desk_for(self.env), set()
        for item in self.random.sample(self.items, len(self.items)):
            way = ways.get(item.name)
            try:
                if way:
                    scripted.take_steps(desk, way)
                else:
                    item.solve(desk)
            except Exception as error:
                # Other work can take away the means to err, as when an expired batch has been put in quarantine.
                if not (isinstance(error, Unsaved) and isinstance(way, Wrong)):
                    how = f"a {type(way).__name__.lower()} solution" if way else "the reference"
                    raise Stop(f"{name}: {how} of {item.name} ({item.task}) broke. {error!r}") from error
                refused.add(item.name)
        scripted.finish(self.env, "done")
        spoilt = {item for item, way in ways.items() if isinstance(way, Wrong)}
        self._judge(name, self.env.grade(), spoilt, refused)

    def _judge(self, name: str, verdict: Verdict, spoilt: set[str], refused: set[str]) -> None:
        faults, checks = [], {check.name: check for check in verdict.checks}
        for item in verdict.items:
            if item.name in refused:
                self.findings.counts["mistakes that the EHR refused"] += 1
            elif item.passed == (item.name not in spoilt):
                self.findings.counts["items passed" if item.passed else "spoilt items failed"] += 1
            elif item.passed:
                faults.append(f"{item.name} ({item.task}) passes, although it was spoilt.")
            else:
                why = [
                    f"{one}: expected {checks[one].expected}; found {checks[one].found}" for one in item.failed_checks
                ]
                faults.append(f"{item.name} ({item.task}) fails. " + " | ".join([*why, *item.stray, *item.safety]))
        if not (faults or spoilt or verdict.passed):
            unsafe = [one.detail for one in verdict.violations]
            faults.append(f"Every item passes, but not the whole. {checks['no_other_changes'].found} {unsafe or ''}")
        self.findings.faults += [f"{name}: {fault}" for fault in faults[:_MOST_SHOWN]]

    def run(self) -> None:
        self.play("With every reference", {})
        self.findings.actions["api"] = self.env.episode.actions
        if not (spoilable := [item for item in self.items if _mistakes(item)]):
            raise Stop("No item has a known-wrong solution that does more than fail to look.")
        one = self.random.choice(spoilable)
        self.play(f"With {one.name} spoilt", {one.name: self.random.choice(_mistakes(one))})
        ways: dict[str, Wrong | Sound] = {}
        for item in self.items:
            if item.scene.sound:
                ways[item.name] = self.random.choice(item.scene.sound)
        for item in self.random.sample(spoilable, len(spoilable) // 3):
            ways[item.name] = self.random.choice(_mistakes(item))
        self.play("With a third spoilt, and other sound ways", ways)


def check_items(task: Task, seed: int) -> Findings:
    """Takes a task that `combined` has made."""
    findings = Findings(task.id, seed)
    try:
        scenario = task.generate(seed)
        scenario.keep_start()
        with Env("api", max_actions=_ACTIONS_AN_ITEM * len(scenario.case.items)) as env:
            _Trials(scenario, env, findings).run()
    except (Stop, UsageError) as error:
        findings.faults.append(str(error))
    return findings


def _check(pack: Path | None, count: int, job: tuple[list[str], int]) -> Findings:
    ids, seed = job
    return check_items(combined([load_pack(pack).task(id) for id in ids], count), seed)


def sweep_items(pack: Path | None, tasks: list[Task], count: int, seeds: range, workers: int) -> Iterator[Findings]:
    """Each role's tasks among those, on each seed."""
    by_role: dict[str, list[Task]] = {}
    for task in tasks:
        by_role.setdefault(task.workflow.role, []).append(task)
    for its in by_role.values():
        # A choice that no clinic can hold is refused before any work is done.
        combined(its, count)
    jobs = [([task.id for task in its], seed) for seed in seeds for its in by_role.values()]
    return each(partial(_check, pack, count), jobs, workers)
