"""The long version, with caps on time and memory, is tests/benchmarks/fuzz.py."""

from contextlib import closing
from itertools import islice
from random import Random

import pytest

from cua_harness.basics.errors import ActionError
from cua_harness.browser.keys import presses
from support.fuzzing import TARGETS, outcome


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_accepted_or_clearly_refused(name, tmp_path):
    with closing(TARGETS[name](Random(0), tmp_path)) as inputs:
        assert {outcome(call) for _, call in islice(inputs, 25 if name in ("task_json", "export_line") else 120)} == {
            True,
            False,
        }


@pytest.mark.parametrize("keys", ["a " * 51, "a+" * 60 + "a", ["a+" * 30 + "a"] * 2])
def test_too_many_presses_are_refused_however_they_are_written(keys):
    with pytest.raises(ActionError, match="from 1 to 50"):
        presses(keys)
