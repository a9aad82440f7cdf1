"""What keeps the front desk's items apart when they share a clinic."""

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from cua_harness.agents import scripted
from cua_harness.env import Env
from cua_harness.gate.items import check_items
from cua_harness.packs.combining import combined
from cua_harness.packs.loading import load_pack


@pytest.mark.parametrize("reported", [0, 1])
def test_a_message_counts_for_the_unregistered_child_whom_it_names(reported: int) -> None:
    scenario = combined([load_pack().task("front_office.register_minor.no_guardian")], 2).generate(0)
    item = scenario.scene.facts["work"].items[reported]
    text = f"{item.scene.facts['name'].upper()} has come with no parent."
    with Env("api") as env:
        env.reset(scenario)
        scripted.desk_for(env).do(SendMessage(to="admin", reason="no_guardian", text=text))
        scripted.finish(env, "done")
        assert [one.name for one in env.grade().items if one.passed] == [item.name]


def test_more_arrivals_than_the_physicians_have_slots_for() -> None:
    tasks = load_pack().select(["*.check_in", "*.requeue", "*.mark_no_shows"], "reception", "primary")
    assert check_items(combined(tasks, 50), 0).faults == []


def test_only_its_own_line_waits_for_a_slot_that_an_item_frees() -> None:
    tasks = load_pack().select(["*.cancel_and_backfill"], "reception", "primary")
    scenario = combined(tasks, 18).generate(0)
    with scenario.database() as database, database.transaction() as tx:
        for name, item in scenario.case.items.items():
            freed = tx.get(r.Appointment, scenario.case.checks[f"{name}.other_cancelled"].id)
            waiting = tx.find(r.Waiting, doctor=freed.doctor)
            in_time = {one.id for one in waiting if one.earliest <= freed.at.date() <= one.latest}
            assert in_time
            assert in_time <= set(item.holds)
