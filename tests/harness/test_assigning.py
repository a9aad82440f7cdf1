from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cua_harness.authoring.tasks import tasks_of
from cua_harness.packs.loading import load_pack
from cua_harness.people.study.assigning import assign, split_by_role, williams_row
from cua_harness.people.study.designing import design, generated

SOURCE = generated(load_pack(), load_pack().select(tier="primary"), 0)


@pytest.mark.parametrize("size", range(1, 9))
def test_each_task_takes_each_place_and_follows_each_other_equally_often(size):
    rows = [williams_row(size, row) for row in range(size * (1 + size % 2))]
    places = Counter(pair for row in rows for pair in enumerate(row))
    follows = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(places), len(follows)) == (size**2, size * (size - 1))
    assert len({*places.values(), *follows.values()}) == 1


@settings(max_examples=25, derandomize=True, deadline=None)
@given(people=st.integers(1, 40), each=st.integers(1, 15), seed=st.integers(0, 99))
def test_people_get_their_own_roles_work_and_no_two_twins_and_twins_are_used_evenly(people, each, seed):
    handed = list(assign(SOURCE.candidates, split_by_role(people, SOURCE.candidates), each, seed))
    assert len(handed) == people and len({role for role, _ in handed}) == min(people, 5)
    for role, cases in handed:
        assert {one.about.role for one in cases} == {role}
        assert 0 < len({one.about.workflow for one in cases}) == len(cases) <= each
    used = Counter(one.task for _, cases in handed for one in cases)
    for flow in {task.workflow for task in load_pack().tasks.values()}:
        counts = [used[task.id] for task in tasks_of(flow)]
        assert max(counts) - min(counts) <= 1


def test_practice_is_on_a_workflow_that_the_participant_does_not_meet():
    plan = design(SOURCE, {"lab": 4, "doctor": 2, "any": 2}, 12, "", {})
    for participant in plan.participants:
        assert len({slot.task.rpartition(".")[0] for slot in participant.slots}) == len(participant.slots)
    graded = [(slot.task, slot.attempt) for one in plan.participants for slot in one.slots[1:]]
    assert len(set(graded)) == len(graded) and len({one.token for one in plan.participants}) == 8
