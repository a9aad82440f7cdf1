"""Agents that compute their actions give NumPy's numbers."""

import subprocess
import sys

import numpy as np
import pytest

from cua_harness.basics.errors import ActionError
from cua_harness.protocol import actions


def test_numpys_numbers_are_understood(dom):
    dom.reset("clinical.dispense.collected")
    for action in (
        {"type": "click", "x": np.int64(5), "y": np.float32(7.5), "count": np.uint8(1)},
        {"type": "zoom", "region": np.array([0, 0, 100, 100])},
    ):
        assert dom.step(action).error is None
    assert dom.episode.steps[1].action == {"type": "click", "x": 5, "y": 7.5, "count": 1}
    assert actions.as_json([np.bool_(True), np.array(3), np.longdouble(0.5)]) == [True, 3, 0.5]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.float32("nan"), "not valid JSON"),
        (np.complex64(1j), "not valid JSON"),
        (np.clongdouble(1j), "not valid JSON"),
        (np.timedelta64(1, "D"), "not valid JSON"),
        (np.broadcast_to(0, (10**6, 10**6)), "at most 100,000 bytes"),
        (np.zeros((10**9, 0)), "at most 100,000 bytes"),
    ],
    ids=range(6),
)
def test_what_json_cannot_hold_is_still_refused(value, cause):
    with pytest.raises(ActionError, match=cause):
        actions.as_json({"type": "click", "x": value})


def test_numpy_is_not_imported_for_it():
    script = "import sys, cua_harness.protocol.actions; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
