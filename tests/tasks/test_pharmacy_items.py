import pytest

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


@pytest.mark.parametrize(
    ("texts", "failed"),
    [
        (["{1} was short. This is apart from {0}.", "{0} was short too."], []),
        (["{1} was short.", "The other delivery was short too."], [0]),
        (["{1} was short.", "As I said, {1} was short."], [0, 1]),
        (["A delivery was short."], [0, 1]),
        (["Note no. {2} was short.", "{3} was short."], []),
    ],
)
def test_a_report_counts_for_a_delivery_that_it_names(api, texts, failed):
    scenario = combined([load_pack().task("back_office.receive_stock.short")], 2).generate(0)
    items = scenario.scene.facts["work"].items
    first, second = (item.scene.facts["delivery"] for item in items)
    api.reset(scenario)
    desk = scripted.desk_for(api)
    desk.instead = lambda command: [] if isinstance(command, SendMessage) else [command]
    for item in items:
        item.solve(desk)
    desk.instead = None
    for text in texts:
        text = text.format(first, second, first.removeprefix("DN-"), second.lower().replace("-", ""))
        desk.do(SendMessage(to="admin", reason="stock_discrepancy", text=text))
    scripted.finish(api, "done")
    verdict = api.grade()
    assert (verdict.passed, verdict.failed_items) == (not failed, [items[n].name for n in failed])
