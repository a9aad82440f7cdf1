"""Models that write their actions as text."""

import json
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from chartwork_grader.runs import RunFolder
from cua_harness.agents.chat.dialects.loading import BUILT_IN
from cua_harness.browser.host import host
from support.common import lines, recorded
from support.model_runs import SEED, TASK, steps
from support.vendor_stand_ins import Compatible, Raw


def in_qwen(action):
    at = {"coordinate": [round(action["x"] / 1.28), round(action["y"] / 0.8)]} if "x" in action else {}
    arguments = {
        "click": lambda: {"action": "left_click"} | at,
        "type": lambda: {"action": "type", "text": action["text"]},
        "key": lambda: {"action": "key", "keys": action["keys"].split("+")},
        "scroll": lambda: {"action": "scroll", "pixels": -action["dy"] / 0.8} | at,
        "finish": lambda: {"action": "terminate", "status": "success"},
    }[action["type"]]()
    return f"Action: Go on.\n<tool_call>\n{json.dumps({'name': 'computer_use', 'arguments': arguments})}\n</tool_call>"


def in_ui_tars(action):
    at = f"({round(action['x'] * 1288 / 1280)},{round(action['y'] * 812 / 800)})" if "x" in action else ""
    call = {
        "click": lambda: f"click(start_box='<|box_start|>{at}<|box_end|>')",
        "type": lambda: f"type(content={action['text']!r})",
        "key": lambda: f"hotkey(key='{action['keys'].lower().replace('+', ' ')}')",
        "finish": lambda: "finished(content='The account is there.')",
    }[action["type"]]()
    return f"Thought: I go on.\nAction: {call}"


def in_json(action):
    return f"I go on.\n```json\n{json.dumps(action)}\n```"


@pytest.mark.parametrize(
    ("dialect", "mode", "write", "coordinates", "size"),
    [
        ("qwen", "screenshot", in_qwen, "0-999", (1280, 800)),
        ("ui-tars", "screenshot", in_ui_tars, "1288x812", (1288, 812)),
        ("json", "screenshot", in_json, None, (1280, 800)),
        ("json", "api", in_json, None, None),
    ],
)
def test_a_task_passes_through_each_dialect(play, out, dialect, mode, write, coordinates, size):
    actions = recorded(TASK, mode, SEED)[0]
    with Compatible(map(write, actions)) as server:
        # A GUI model answers a request for notes as it does any other: with its next action.
        server.notes = None
        play(server, "--agent-arg", f"dialect={dialect}", mode=mode)
    (line,), recorded_settings = lines(out), RunFolder(out).run().entrant.settings
    assert (line["status"], line["actions"], line["repaired"]) == ("passed", len(actions), 0)
    assert (recorded_settings["dialect"], recorded_settings.get("coordinates")) == (dialect, coordinates)
    assert not any("tools" in body for body in server.bodies)
    assert (server.bodies[0]["messages"][0]["role"] == "system") == (dialect == "qwen")
    for body in server.bodies if size else []:
        assert {Image.open(BytesIO(png)).size for png in server.pictures(body)} == {size}
        assert len(server.pictures(body)) <= recorded_settings["max_images"]
        assert server.pictures(body["messages"][-1])


def qwen(**arguments):
    return f"<tool_call>{json.dumps({'name': 'computer_use', 'arguments': arguments})}</tool_call>"


def click(x, y, button="left", count=1):
    return {"type": "click", "x": x, "y": y, "button": button, "count": count}


def scroll(dx, dy):
    return {"type": "scroll", "x": 500, "y": 500, "dx": dx, "dy": dy}


XML = "<function=computer_use>\n<parameter=action>\n{}\n</parameter>\n<parameter={}>\n{}\n</parameter>\n</function>"


@pytest.mark.parametrize(
    ("dialect", "reply", "action"),
    [
        ("qwen", qwen(action="double_click", coordinate=[1000, 0]), click(999, 0, count=2)),
        ("qwen", qwen(action="scroll", pixels=-400), scroll(0, 400)),
        ("qwen", qwen(action="scroll", pixels=-4), scroll(0, 570)),
        ("qwen", qwen(action="hscroll", pixels=200), scroll(200, 0)),
        ("qwen", qwen(action="terminate", status="failure"), {"type": "finish", "outcome": "stopped"}),
        ("qwen", XML.format("right_click", "coordinate", "[3, 4]"), click(3, 4, "right")),
        ("qwen", XML.format("type", "text", "560038"), {"type": "type", "text": "560038"}),
        ("ui-tars", "Thought: x\nAction: click(point='<point>200 300</point>')", click(200, 300)),
        ("ui-tars", "Action: left_double(start_box='[10, 20, 30, 40]')", click(20, 30, count=2)),
        ("ui-tars", "Action: type(content='D'Souza (né \\'A\\')\\n')", {"type": "type", "text": "D'Souza (né 'A')\n"}),
        (
            "ui-tars",
            "Action: type(content='Action: stop(now)\nBP(left)')",
            {"type": "type", "text": "Action: stop(now)\nBP(left)"},
        ),
        ("ui-tars", "Action: hotkey(key='page down')", {"type": "key", "keys": "pagedown"}),
        ("ui-tars", "Action: scroll(direction='up')", scroll(0, -712)),
        ("ui-tars", "Action: call_user()", {"type": "finish", "outcome": "stopped"}),
        (
            "ui-tars",
            "Action: finished(content='nothing_to_do: it is booked')",
            {"type": "finish", "outcome": "nothing_to_do", "message": "nothing_to_do: it is booked"},
        ),
        ("json", 'So {this} is it:\n{"type": "wait"}\nThat will do.', {"type": "wait"}),
        ("json", 'I have done {"type": "back"}, so now:\n{"type": "wait"}', {"type": "wait"}),
        ("json", '{"name": "wait", "arguments": {}}', {"type": "wait"}),
    ],
)
def test_the_makers_notations_are_read(dialect, reply, action):
    assert BUILT_IN[dialect](1000, 1000).parse(reply) == [action]


@pytest.mark.parametrize(
    ("dialect", "reply"),
    [
        ("json", 'I should not yet send {"type": "finish", "outcome": "done"} because work is left.'),
        ("json", '{"name": "fhir_read", "arguments":\n {"type": "Patient"}, oops}'),
        ("qwen", qwen(action="left_click", x=100, y=700)),
    ],
)
def test_what_is_unclear_is_not_guessed_at(dialect, reply):
    with pytest.raises(ValueError):
        BUILT_IN[dialect](1000, 1000).parse(reply)


@pytest.mark.parametrize(
    ("content", "outcome"),
    [("Stopped lisinopril as asked.", "done"), ("Nothing to do: booked.", "nothing_to_do"), ("stopped", "stopped")],
)
def test_ui_tars_names_an_outcome_only_by_a_word_that_stands_alone(content, outcome):
    assert BUILT_IN["ui-tars"](1000, 1000).parse(f"Action: finished(content='{content}')")[0]["outcome"] == outcome


_SCRAPS = ["Action: ", "click(", "type(content='", "')", ")", "point='<point>1 2", "'", "\n", "<tool_call>", "{", "}"]
_SCRAPS += ['"name": "computer_use"', '"arguments": ', '"action": "scroll"', '"type": ', ",", "[", "]", "1e999", "null"]
_VALUES = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=3)
_CALLS = st.fixed_dictionaries(
    {"action": st.sampled_from(["scroll", "key", "left_click", "left_click_drag", "terminate"]) | _VALUES},
    optional=dict.fromkeys(["coordinate", "pixels", "keys", "status"], _VALUES),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(_SCRAPS), max_size=14).map("".join) | _CALLS.map(lambda call: qwen(**call)))
def test_any_reply_gives_actions_or_a_reason(reply):
    for kind in BUILT_IN.values():
        try:
            assert all(isinstance(action, dict) for action in kind(1000, 1000).parse(reply))
        except ValueError as reason:
            assert str(reason)


def test_a_call_that_the_server_took_out_of_the_text_is_still_read(play, out):
    with Compatible([[Raw("computer_use", {"action": "terminate", "status": "nothing_to_do"})]]) as server:
        play(server, "--agent-arg", "dialect=qwen", mode="screenshot")
    assert lines(out)[0]["claimed"] == "nothing_to_do"


OWN = """
class Terse:
    coordinates = "0-999"

    def __init__(self, width, height):
        self.width = width

    def prompt(self, functions):
        return f"Write TAP X Y, up to {self.width}."

    def parse(self, reply):
        word, *numbers = reply.split()
        if word != "TAP":
            raise ValueError("Begin with TAP.")
        return [{"type": "click", "x": int(numbers[0]), "y": int(numbers[1])}]
"""


def test_a_users_own_prompt_and_parser(play, out, tmp_path):
    # With a user's code, a run ends the processes that begin during it. So the shared browser begins first.
    host().version()
    (tmp_path / "terse.py").write_text(OWN)
    with Compatible(["TAP 500 500", "Hello", "TAP 5"]) as server:
        play(server, "--agent-arg", "dialect=terse.py:Terse", mode="screenshot")
        assert "Write TAP X Y, up to 1000." in json.dumps(server.bodies[0])
        assert steps(out)[1].mark.x == 640 and steps(out)[2].error.endswith("Begin with TAP.")
        assert lines(out)[0]["ended"] == "agent_error" and "IndexError" in lines(out)[0]["error"]
        (tmp_path / "terse.py").write_text(OWN + "\n")
        assert (
            "holds a different run" in play(server, "--agent-arg", "dialect=terse.py:Terse", mode="screenshot").output
        )
