"""Two tasks of every primary workflow go through the same gate as `chartwork tasks check`, and the others'
solutions are played.

In the browser, and for the extended tier's mutants, there is time only for a sample. test_screens.py works every
command's form, test_long_work.py puts a long task through it all, and the sweeps in docs/tasks.md do the rest.
"""

import pytest

from chartwork_ehr.roles import EVERYONE
from cua_harness.agents import scripted
from cua_harness.authoring import Sound, reference
from cua_harness.authoring.tasks import tasks_of
from cua_harness.gate import Findings, check_task, long_work
from cua_harness.gate.bench import Bench
from cua_harness.gate.items import check_items
from cua_harness.gate.trials import staged
from cua_harness.packs.combining import combined
from cua_harness.packs.loading import load_pack

FLOWS = {task.workflow.id: task.workflow for task in load_pack().select(tier="primary")}
LONG = {task.workflow.id: task.workflow for task in load_pack().select(tier="extended")}
SEEDS = {id: 1000 + n for n, id in enumerate(FLOWS)}


def gated(id):
    """Its first `act` task, and its last of another kind if it has one."""
    tasks = sorted(tasks_of(FLOWS[id]), key=lambda task: task.kind != "act")
    return [tasks[0], tasks[-1]]


@pytest.mark.parametrize("id", FLOWS)
def test_two_tasks_of_every_workflow_by_tools_and_the_solutions_of_the_rest(api, id):
    assert {task.id: check_task(task, SEEDS[id]).faults for task in gated(id)} == {task.id: [] for task in gated(id)}
    for task in (task for task in tasks_of(FLOWS[id]) if task not in gated(id)):
        scenario = staged(task, SEEDS[id]).scenario
        for way in [Sound(reference()), *scenario.scene.sound, *scenario.scene.wrong]:
            api.reset(scenario)
            scripted.play(api, way)
            verdict = api.grade()
            as_due = verdict.passed if isinstance(way, Sound) else way.trips in verdict.failed_checks + verdict.safety
            assert as_due, f"{task.id}: {verdict}"


@pytest.mark.parametrize(
    ("id", "mode"), [("clinical.repeat_supply", "dom"), ("front_office.update_contact", "screenshot")]
)
def test_the_browser_trials_in_each_mode(id, mode):
    assert check_task(tasks_of(FLOWS[id])[0], SEEDS[id], [mode]).faults == []


@pytest.mark.parametrize("id", LONG)
def test_every_long_task_is_solved_and_one_of_each_needs_all_its_checkpoints(api, id):
    seed = 2000 + list(LONG).index(id)
    findings = Findings(id, seed)
    for task in tasks_of(LONG[id]):
        bench = Bench(task.scenario(seed), api, findings)
        long_work.events(bench)
    bench.scenario.keep_start()
    long_work.checkpoints(bench)
    assert findings.faults == [] and findings.counts["checkpoints named when dropped"] >= 5


@pytest.mark.parametrize("role", EVERYONE)
def test_each_roles_items_share_a_clinic(role):
    findings = check_items(combined(load_pack().select(role=role, tier="primary"), 50), 3000)
    assert findings.faults == [] and findings.counts["spoilt items failed"] >= 12
