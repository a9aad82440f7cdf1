from chartwork_ehr.messages.commands import SendMessage
from cua_harness.agents import scripted
from cua_harness.env import Env
from cua_harness.packs.combining import combined
from cua_harness.packs.loading import load_pack


def test_a_needless_report_on_one_delivery_fails_that_delivery_alone():
    tasks = [load_pack().task(f"back_office.receive_stock.{variant}") for variant in ("short", "as_ordered")]
    scenario = combined(tasks, 8).generate(0)
    items = scenario.scene.facts["work"].items
    in_order = next(item for item in items if item.task.endswith("as_ordered"))
    assert any(item.task.endswith("short") for item in items)
    with Env("api", max_actions=300) as env:
        env.reset(scenario)
        desk = scripted.desk_for(env)
        text = f"Delivery {in_order.scene.facts['delivery']} was short."
        desk.do(SendMessage(to="admin", reason="stock_discrepancy", text=text))
        for item in items:
            item.solve(desk)
        scripted.finish(env, "done")
        assert env.grade().failed_items == [in_order.name]
