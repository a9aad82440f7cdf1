import re
from collections import Counter

import pytest

from cua_harness.basics.errors import UsageError
from cua_harness.packs.loading import load_pack
from cua_harness.packs.mixes import draw
from support.common import invoke, lines, run

TASKS = load_pack().select()


def tally(tasks, by):
    return Counter(task.listing()[by] for task in tasks)


@pytest.mark.parametrize(
    ("mix", "count", "by", "expected"),
    [
        ("doctor=3,lab=1", 20, "role", {"doctor": 15, "lab": 5}),
        ("role:doctor=0.75, lab=0.25, admin=0", 8, "role", {"doctor": 6, "lab": 2}),
        ("clinical=2,operations=1", 9, "area", {"clinical": 6, "operations": 3}),
        ("dispense=1,front_office.check_in=2", 3, "workflow", {"clinical.dispense": 1, "front_office.check_in": 2}),
        ("kind", 9, "kind", {"act": 3, "must_stop": 3, "nothing_to_do": 3}),
    ],
)
def test_the_weights_decide_the_shares(mix, count, by, expected):
    assert tally(draw(TASKS, mix, count, 0), by) == expected


def test_a_draw_depends_on_the_seed_alone_and_a_larger_one_only_adds():
    drawn = [{task.id for task in draw(TASKS, "doctor=5,lab=2,admin=1", count, 3)} for count in range(1, 41)]
    assert [len(ids) for ids in drawn] == list(range(1, 41))
    assert all(drawn[n] < drawn[n + 1] for n in range(39))
    assert {task.id for task in draw(TASKS[::-1], "admin=1,lab=2,doctor=5", 40, 3)} == drawn[-1]
    assert {task.id for task in draw(TASKS, "doctor=5,lab=2,admin=1", 40, 4)} != drawn[-1]


def test_no_workflow_is_drawn_twice_before_each_is_drawn_once():
    workflows = tally(TASKS, "workflow")
    assert tally(draw(TASKS, None, len(workflows), 1), "workflow") == dict.fromkeys(workflows, 1)


def test_with_no_count_it_goes_on_until_a_group_runs_out():
    drawn, labs = tally(draw(TASKS, "lab=1,doctor=2", None, 0), "role"), tally(TASKS, "role")["lab"]
    assert drawn["lab"] == labs and abs(drawn["doctor"] - 2 * labs) <= 1


@pytest.mark.parametrize(
    ("mix", "count", "cause"),
    [
        ("docter=1", 1, "Did you mean doctor"),
        ("area:doctor=1", 1, "has the area doctor"),
        ("doctor=1,clinical=1", 1, "has area and role"),
        ("doctor=1,doctor=2", 1, "doctor twice"),
        ("doctor=0", 1, "above 0"),
        ("doctor=-1", 1, "'doctor=-1'"),
        ("doctor=nan", 1, "weights such as"),
        ("", 1, "weights such as"),
        ("dispense=1", 50, "clinical.dispense has no more"),
        (None, 10**9, f"At most {len(TASKS)} can be drawn"),
    ],
)
def test_a_mix_that_cannot_be_drawn_is_refused(mix, count, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        draw(TASKS, mix, count, 0)


def test_run_plays_the_mix_and_a_suite_refuses_one(tmp_path):
    assert run(tmp_path, "idle", "--mix", "lab=2,admin=1", "--count", 3, "--tier", "primary", tasks="*").exit_code == 0
    assert Counter(line["role"] for line in lines(tmp_path)) == {"lab": 2, "admin": 1}
    assert "leave out --mix" in invoke("run", "--agent", "idle", "--suite", "smoke", "--mix", "role").output
