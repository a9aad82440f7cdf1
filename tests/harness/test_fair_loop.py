"""Every vendor is shown the same, and pays the same."""

import json
import re
from io import BytesIO

import pytest
from PIL import Image

from chartwork_grader.runs import RunFolder
from support.common import lines, recorded
from support.model_runs import LOOK, MODELS, READ, SEED, TASK, play_against, steps
from support.vendor_stand_ins import (
    KEY,
    Anthropic,
    Compatible,
    Fault,
    Google,
    Native,
    OpenAI,
    Raw,
    Refuse,
    Stopped,
    strings_in,
)

VENDORS = [Anthropic, OpenAI, Google]


def key(keys):
    return {"type": "key", "keys": keys}


def shown(server):
    """For each request: its pictures, its lines about the actions left, and whether it asks for notes."""
    return [
        (
            [Image.open(BytesIO(png)).tobytes() for png in server.pictures(body)],
            re.findall(r"Actions left: \d+", " ".join(strings_in(server.talk(body)))),
            server.asks_for_notes(body),
        )
        for body in server.bodies
    ]


@pytest.mark.usefixtures("play")
def test_one_script_gives_every_vendor_the_same_screens_lines_and_costs(tmp_path):
    handbook, nowhere = {"type": "click", "x": 64, "y": 400}, {"type": "click", "x": 5120, "y": 8}
    down = {"type": "scroll", "x": 640, "y": 400, "dy": 228}
    script = [[key("Tab"), handbook, down, key("Tab"), down, handbook, LOOK]] * 6
    script += [[key("Down"), key("Down"), key("Down"), key("Enter")], [LOOK, down, LOOK], [down, nowhere, down]]
    script += ["Nothing to say.", [down], [key("Tab")], [down]]
    seen = []
    for vendor in [*VENDORS, Compatible]:
        with vendor(script) as server:
            play_against(out := tmp_path / vendor.__name__, server, "--agent-arg", "max_images=9", mode="screenshot")
        (line,) = lines(out)
        seen.append((shown(server), server.extensions(), line["actions"], line["turns"], line["ended"]))
    assert seen[0] == seen[1] == seen[2] == seen[3]
    requests, extensions, actions, *_ = seen[0]
    assert actions == 6 * 7 + 1 + 3 + 2 + 4 + 1
    assert [len(pictures) for pictures, *_ in requests[:7]] == [1, 2, 3, 4, 5, 6, 7] and all(extensions[:6])
    assert requests[1][1] == ["Actions left: 180", "Actions left: 173"] and any(asks for *_, asks in requests)


@pytest.mark.parametrize(
    ("vendor", "sent", "ours"),
    [
        (Anthropic, Native("key", {"text": "Down Down Down Return"}), key("Down Down Down Return")),
        (Anthropic, Native("key", {"text": "Prior", "repeat": 2}), key("Prior Prior")),
        (Anthropic, Native("key", {"text": "Esc cmd+a Control+a ISO_Left_Tab"}), None),
        (OpenAI, Native("keypress", {"keys": ["ARROWDOWN", "RETURN"]}), key(["ARROWDOWN", "RETURN"])),
        (OpenAI, Native("keypress", {"keys": ["CMD", "NUMPAD5"]}), None),
        (OpenAI, Native("click", {"x": 9, "y": 9, "button": "back"}), {"type": "back"}),
        (
            OpenAI,
            Native("scroll", {"x": 9, "y": 9, "scroll_x": 30, "scroll_y": 40}),
            {"type": "scroll", "x": 9, "y": 9, "dx": 30, "dy": 40},
        ),
        (Google, Native("hotkey", {"keys": ["Control", "A"]}), key(["Control", "A"])),
        (Google, Native("type", {"text": "", "press_enter": True}), {"type": "type", "text": "\n"}),
        (
            Google,
            Native("drag_and_drop", {"x": 500, "y": 500, "destination_x": 750, "destination_y": 500}),
            {"type": "drag", "x": 640, "y": 400, "to_x": 960, "to_y": 400},
        ),
        (
            Google,
            Native("scroll", {"x": 500, "y": 500, "direction": "up", "magnitude": 500}),
            {"type": "scroll", "x": 640, "y": 400, "dx": 0, "dy": -400},
        ),
    ],
)
def test_what_a_vendors_own_sample_accepts_is_one_step(play, out, vendor, sent, ours):
    elsewhere = recorded(TASK, "screenshot", SEED)[0][0]
    with vendor([[elsewhere], [sent]]) as server:
        play(server, mode="screenshot")
    *_, taken, _ = played = steps(out)
    assert (len(played), taken.error) == (4, None) and ours in (None, taken.action)


def test_geminis_held_keys_are_one_chord_and_one_step(play, out):
    def hold(name, down, up=None):
        return [Native("key_down", {"key": name}), *down, Native("key_up", {"key": up or name})]

    chord = hold("Shift_L", [Native("press_key", {"key": "Tab"})], up="shift")
    with Google([chord, hold("Return", []), hold("Control_L", [])]) as server:
        play(server, mode="screenshot")
    assert [step.action for step in steps(out)[1:-1]] == [key(["Shift", "Tab"]), key("Return"), {"type": "wait"}]


@pytest.mark.parametrize("mode", ["screenshot", "dom"])
def test_openai_is_told_to_shrink_no_screen(play, mode):
    with OpenAI([[LOOK]]) as server:
        play(server, mode=mode)
    assert re.findall(r'"detail": "(\w+)"', json.dumps(server.bodies[1])) == ["original"] * 2


def test_a_malformed_native_action_costs_a_step_after_those_before_it(play, out):
    with OpenAI([[LOOK, Native("click", {"x": 3}), LOOK]]) as server:
        play(server, mode="screenshot")
    assert [step.error for step in steps(out)[1:]] == [None, "That action needs 'y'.", None]
    assert "action 2 of 3" in json.dumps(server.bodies[1])


@pytest.mark.parametrize("model", ["gemini-3.5-flash", "gemini-3.1-pro-preview", "gemini-9-ultra"])
def test_a_gemini_with_no_native_tool_points_on_its_grid(play, out, model):
    with Google([[{"type": "click", "x": 500, "y": 500}]]) as server:
        done = play(server, mode="screenshot", model=f"google:{model}")
    assert (steps(out)[1].mark.x, steps(out)[1].mark.y) == (640, 400) and "coordinates=0-999" in done.output
    assert "x runs from 0 to 999" in json.dumps(server.bodies[0])


@pytest.mark.parametrize(
    ("vendor", "model", "options", "tool"),
    [
        (Anthropic, "anthropic:claude-opus-5-6", [], "computer_toolset_20260801"),
        (Anthropic, "anthropic:claude-sonnet-5-6", [], "computer_toolset_20260801"),
        (Anthropic, "anthropic:claude-sonnet-5-5", ["--effort", "none"], "computer_toolset_20260801"),
        (Anthropic, "anthropic:claude-saga-7-2", ["--effort", "high"], "computer_toolset_20260801"),
        (OpenAI, "openai:gpt-9", ["--agent-arg", "api=responses", "--effort", "high"], "computer"),
    ],
)
def test_the_newest_models_and_unheard_of_ones_get_past_the_dropping_of_screens(
    play, out, vendor, model, options, tool
):
    with vendor([[LOOK]] * 12) as server:
        play(server, *options, "--agent-arg", "max_images=6", mode="screenshot", model=model)
    (line,) = lines(out)
    assert (line["ended"], line["actions"], line["reruns"]) == ("finished", 13, 0) and not all(server.extensions())
    assert server.names(server.bodies[0]) == ["finish", tool]
    assert (line["cost"] is not None) == ("-5-" in model)


def test_a_model_that_refuses_the_computer_tool_gets_functions(play, out):
    def rule(body):
        if "computer_toolset" in json.dumps(body):
            raise Refuse("This model does not support that tool.")

    with Anthropic([[LOOK]]) as server:
        server.rule = rule
        done = play(server, mode="screenshot", model="anthropic:claude-saga-7-2")
    assert "Going on with computer=functions" in done.output and lines(out)[0]["ended"] == "finished"
    assert RunFolder(out).run().entrant.settings["computer"] == "functions"


@pytest.mark.parametrize(("why", "ended"), [("length", "output_limit"), ("refusal", "refusal")])
@pytest.mark.parametrize("vendor", MODELS)
def test_the_reason_for_stopping_is_read_and_half_a_call_is_not_made(play, out, vendor, why, ended):
    with vendor([Stopped(why, [READ]), Stopped(why), Stopped(why)]) as server:
        done = play(server)
    assert (lines(out)[0]["status"], lines(out)[0]["ended"]) == ("failed", ended)
    assert [step.action for step in steps(out)[1:]] == [None] * 3
    assert {"length": "Raise --agent-arg max_tokens", "refusal": "kept refusing"}[why] in done.output


def test_a_prompt_that_a_vendors_filter_blocks_is_a_refusal(play, out):
    with OpenAI([Fault(400, {"code": "content_policy_violation", "message": "Flagged."})] * 3) as server:
        assert play(server).exit_code == 0
    assert lines(out)[0]["ended"] == "refusal"


@pytest.mark.parametrize("vendor", MODELS)
def test_a_page_goes_as_plain_text(play, vendor):
    with vendor([[LOOK]]) as server:
        play(server, mode="dom")
    (page,) = [text for text in strings_in(server.talk(server.bodies[1])[1:]) if "The page at" in text]
    assert page.startswith("Done.\nActions left: 119.\nThe page at /") and 'link "Handbook"' in page


@pytest.mark.parametrize(("price", "write"), [("[10,1,100]", 12.5), ("[10,1,100,20]", 20)])
def test_a_given_price_bills_cache_writes_at_their_own_rate(play, out, price, write):
    with Anthropic([]) as server:
        server.written = 500
        play(server, "--agent-arg", f"price={price}")
        done = play(server, "--agent-arg", "price=[10,1,100]", "--agent-arg", "cache=1h")
    assert lines(out)[0]["cost"] == pytest.approx((100 * 10 + 400 * 1 + 500 * write + 50 * 100) / 1e6)
    assert done.exit_code == 1 and "price=[IN,CACHED,OUT,WRITE]" in done.output


@pytest.mark.parametrize(
    "body", ['{"api_key": "abcdefgh1234"}', '{"a": [{"accessToken": "abcdefgh1234"}]}', '{"a": "sk-%s"}' % ("x" * 30)]
)
def test_a_key_inside_a_setting_is_refused(play, out, body):
    with Compatible([]) as server:
        done = play(server, "--agent-arg", f"extra_body={body}")
        assert "keys belong in the environment" in done.output and "abcdefgh" not in done.output and not out.exists()
        assert play(server, "--agent-arg", 'extra_body={"eos_token": "<|im_end|>", "top_k": 5}').exit_code == 0


def test_a_key_inside_an_action_is_stored_nowhere(play, out, monkeypatch):
    monkeypatch.setenv("SORT_KEY", "information")
    other = "sk-ant-" + "a1" * 20
    message = Raw("send_message", {"to": "lab", "reason": "information", "text": f"Use {KEY} or {other}."})
    with Compatible([[message], f"My key is {KEY}.", [Raw("list_staff", "x" * 180 + KEY)]]) as server:
        play(server)
    assert steps(out)[1].error is None and steps(out)[1].action["arguments"]["text"] == "Use [OPENAI_API_KEY] or [KEY]."
    episode = RunFolder(out).episode(TASK, 1)
    stored = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file()).decode(errors="replace")
    stored += episode.end().model_dump_json()
    assert KEY[:15] not in stored and other not in stored


@pytest.mark.parametrize("vendor", MODELS)
def test_a_proxy_is_not_used_for_this_machine(play, out, vendor, monkeypatch):
    with Compatible([]) as proxy, vendor([]) as server:
        for name in ("HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert play(server).exit_code == 0
    assert (len(server.bodies), proxy.served) == (1, 0)
