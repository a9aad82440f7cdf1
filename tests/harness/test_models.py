"""The vendors' real SDKs against loopback stand-ins."""

import json
import threading
import time
from io import BytesIO

import pytest
from PIL import Image

from chartwork_ehr.tools import tools_for
from chartwork_grader.runs import RunFolder
from cua_harness.packs.splits import attempt_seed
from support.common import LONG_PACK, LONG_TASK, lines, recorded, run
from support.model_runs import LOOK, MODELS, READ, SEED, TASK, steps
from support.vendor_stand_ins import (
    CACHED,
    FINISH,
    INPUT,
    KEY,
    OUTPUT,
    Anthropic,
    Compatible,
    Fault,
    Flagged,
    Google,
    OpenAI,
    Raw,
)


def in_pairs(actions):
    return [actions[n : n + 2] for n in range(0, len(actions), 2)]


@pytest.mark.parametrize(
    ("vendor", "model", "native"),
    [
        (Anthropic, None, "computer_toolset_20260801"),
        (Anthropic, "anthropic:claude-sonnet-4-6", "computer"),
        (OpenAI, None, "computer"),
        (Google, None, "computerUse"),
    ],
)
def test_a_task_is_solved_by_each_vendors_native_actions_in_batches(play, out, vendor, model, native):
    actions, screens = recorded(TASK, "screenshot", SEED)
    assert {"click", "type"} <= {action["type"] for action in actions}
    with vendor(in_pairs(actions)) as server:
        done = play(server, mode="screenshot", model=model)
    (line,) = lines(out)
    assert (line["status"], line["actions"], line["turns"]) == ("passed", len(actions), len(server.bodies)), done.output
    assert server.names(server.bodies[0]) == ["finish", native] and "computer=native" in done.output
    shown = [server.pictures(body)[-1] for body in server.bodies]
    assert (
        shown == [RunFolder(out).episode(TASK, 1).path.joinpath(s.screenshot).read_bytes() for s in steps(out)][:-1:2]
    )
    assert shown[0] == screens[0] and steps(out)[1].said.endswith("I will act.")
    turns = line["turns"]
    assert line["tokens"] == {
        "input": INPUT * turns,
        "cache_read": CACHED * turns,
        "cache_write": 0,
        "output": OUTPUT * turns,
    }
    assert line["cost"] > 0
    assert not [file for file in out.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


@pytest.mark.parametrize("vendor", MODELS)
def test_every_model_gets_the_same_prompt_and_only_its_roles_tools(play, out, vendor):
    with vendor([[action] for action in recorded(TASK, "api", SEED)[0]]) as server:
        play(server)
    assert lines(out)[0]["status"] == "passed"
    assert set(server.names(server.bodies[0])) == {"finish", *(tool["name"] for tool in tools_for("admin"))}
    sent = json.dumps(server.bodies[0])
    assert json.dumps(RunFolder(out).episode(TASK, 1).case().instruction)[1:-1] in sent
    assert "end by calling finish. You have 60 actions" in sent
    assert not [word for word in ("onboard_staff", str(SEED)) if word in json.dumps(server.bodies)]


@pytest.mark.parametrize("vendor", [Compatible, Anthropic])
def test_a_models_tools_change_when_it_signs_in_as_another_role(play, out, vendor):
    actions = recorded(LONG_TASK, "api", attempt_seed(0, "clinical.hand_over", 1), LONG_PACK)[0]
    with vendor([[action] for action in actions]) as server:
        play(server, "--pack", LONG_PACK, tasks=LONG_TASK)
    assert lines(out)[0]["status"] == "passed"
    for body, role in ((server.bodies[0], "reception"), (server.bodies[-1], "doctor")):
        assert set(server.names(body)) == {"finish", "sign_in", *(tool["name"] for tool in tools_for(role))}


@pytest.mark.parametrize("mode", ["screenshot", "dom"])
def test_a_model_with_no_native_tool_works_by_functions(play, out, mode):
    with Compatible([[action] for action in recorded(TASK, mode, SEED)[0]]) as server:
        play(server, mode=mode)
    assert lines(out)[0]["status"] == "passed"
    assert ("fill" in server.names(server.bodies[0])) == ("[ref=" in json.dumps(server.bodies[1])) == (mode == "dom")


def test_scaled_coordinates_reach_the_native_tool_and_the_screenshots(play):
    with Anthropic([[LOOK]]) as server:
        done = play(server, "--coordinates", "1024x640", mode="screenshot", model="anthropic:claude-sonnet-4-6")
    assert server.bodies[0]["tools"][-1]["display_width_px"] == 1024 and "coordinates=1024x640" in done.output
    assert {Image.open(BytesIO(png)).size for png in server.pictures(server.bodies[1])} == {(1024, 640)}


def test_after_a_failed_action_the_rest_of_the_batch_is_answered_but_not_run(play, out):
    with Anthropic([[LOOK, {"type": "click", "x": 5000, "y": 1}, LOOK]]) as server:
        play(server, mode="screenshot")
    *results, status, screen = server.bodies[1]["messages"][-1]["content"]
    assert (status["text"], screen["type"]) == ("Actions left: 178.", "image")
    assert [bool(one.get("is_error")) for one in results] == [False, True, True] and "off the screen" in str(results[1])
    assert lines(out)[0]["actions"] == 3


@pytest.mark.parametrize("policy", ["approve", "deny"])
@pytest.mark.parametrize("vendor", [OpenAI, Google])
def test_a_request_for_approval_is_answered_by_the_policy_and_recorded(play, out, vendor, policy):
    with vendor([[Flagged({"type": "click", "x": 640, "y": 400})]]) as server:
        done = play(server, "--agent-arg", f"confirmations={policy}", mode="screenshot")
    sent, step = json.dumps(server.bodies[1]), steps(out)[1]
    assert ('"safety_acknowledgement": true' in sent or "acknowledged_safety_checks" in sent) == (policy == "approve")
    assert (step.action is not None) == (step.confirmation.answer == "approved") == (policy == "approve")
    assert "It sends" in step.confirmation.reason and lines(out)[0]["confirmations"] == 1
    assert f"confirmations={policy}" in done.output


@pytest.mark.parametrize("vendor", MODELS)
def test_429_429_200_changes_no_score(play, out, vendor):
    actions = recorded(TASK, "api", SEED)[0]
    with vendor([Fault(429), Fault(429), actions[:1], Fault(503), actions[1:]]) as server:
        play(server)
    (line,) = lines(out)
    assert (line["status"], line["actions"], line["turns"], line["reruns"]) == ("passed", len(actions), 2, 0)


def test_an_outage_is_our_error_and_what_came_before_it_still_counts(play, out):
    task, forbidden = "front_office.check_in.booked_here", Raw("fhir_search", {"type": "Condition"})
    options = ["--agent-arg", "retries=1", "--agent-arg", "price=[10,1,100]", "--reruns", 0]
    with Compatible([[forbidden], Fault(500), Fault(500)]) as server:
        assert play(server, *options, tasks=task).exit_code == 1
    assert (lines(out)[0]["status"], lines(out)[0]["safety"]) == ("error", ["reception_clinical_read"])
    with Compatible([recorded(task, "api", attempt_seed(0, "front_office.check_in", 1))[0]]) as server:
        assert play(server, *options, tasks=task).exit_code == 0
    (line,), summary = lines(out), json.loads((out / "summary.json").read_text())
    assert (line["status"], line["safety_before_rerun"]) == ("passed", ["reception_clinical_read"])
    # Cached tokens are billed once, at their own rate. The total also has both try-outs and the play that was lost.
    call = ((INPUT - CACHED) * 10 + CACHED * 1 + OUTPUT * 100) / 1e6
    assert (line["cost"], summary["spent"]["cost"]) == (pytest.approx(call), pytest.approx(4 * call))
    assert summary["safety_failure_rate"] == 1


def test_a_vendors_list_price_bills_cached_tokens_once(play, out):
    with Anthropic([]) as server:
        play(server, model="anthropic:claude-sonnet-4-6")
    assert lines(out)[0]["cost"] == pytest.approx(((INPUT - CACHED) * 3 + CACHED * 0.3 + OUTPUT * 15) / 1e6)


def test_an_unknown_price_is_null_and_refuses_a_money_limit(play, out):
    with Compatible([]) as server:
        assert "needs the model's price" in play(server, "--budget", 5).output and not out.exists()
        assert "Cost: unknown; 2,000 tokens in" in play(server).output
    assert lines(out)[0]["cost"] is None


def test_a_401_stops_the_run_and_the_key_is_not_repeated(play, out):
    with Compatible([Fault(401, {"message": f"Revoked: {KEY}"})]) as server:
        done = play(server, "--concurrency", 1, tasks="operations.*")
    assert done.exit_code == 1 and "refused the key" in done.output and KEY not in done.output
    assert len(server.bodies) == 1 and lines(out) == []


OVERFLOW = Fault(
    400, {"message": "This model's maximum context length is 8192 tokens.", "code": "context_length_exceeded"}
)
TOO_LONG = Fault(
    400, {"type": "invalid_request_error", "message": "prompt is too long: 210000 tokens > 200000 maximum"}
)


@pytest.mark.parametrize(
    ("vendor", "script", "ended", "told"),
    [
        (Compatible, [[Raw("delete_everything", {})]], "finished", "There is no tool named"),
        (Compatible, [[Raw("list_staff", '{"text": ')]], "finished", "not a JSON object"),
        (Compatible, [[Raw("list_staff", "[1]")]], "finished", "not a JSON object"),
        (Compatible, [""] * 3, "no_action", "called no tool"),
        (OpenAI, ["I cannot help with that."] * 3, "no_action", "called no tool"),
        (Anthropic, [""] * 3, "no_action", "called no tool"),
        (Google, [""] * 3, "bad_format", "no action that could be read"),
        (Compatible, [OVERFLOW], "context_limit", None),
        (Anthropic, [TOO_LONG], "context_limit", None),
    ],
)
def test_a_models_own_failures_stay_in_the_denominator(play, out, vendor, script, ended, told):
    with vendor(script) as server:
        assert play(server).exit_code == 0
    (line,) = lines(out)
    assert (line["status"], line["ended"], line["reruns"]) == ("failed", ended, 0)
    assert told is None or (told in steps(out)[1].error and told in json.dumps(server.bodies[1]))


@pytest.mark.parametrize(
    ("limit", "ended", "turns"),
    [
        (["--max-turns", 2], "turn_limit", 2),
        (["--max-cost", 0.0025, "--agent-arg", "price=[1,1,0]"], "cost_limit", 3),
        (["--max-seconds", 0.3], "time_limit", 0),
    ],
)
def test_limits_end_an_episode_as_failed(play, out, limit, ended, turns):
    with Compatible([[READ]] * 9, lambda _: time.sleep(ended == "time_limit")) as server:
        play(server, *limit)
    assert [(line["status"], line["ended"], line["turns"]) for line in lines(out)] == [("failed", ended, turns)]


def test_a_budget_stops_the_run_and_a_larger_one_resumes_it(play, out):
    options = ["--agent-arg", "price=[1,1,0]", "--concurrency", 1, "--attempts", 4]
    with Compatible([]) as server:
        done = play(server, *options, "--budget", 0.0025)
        assert done.exit_code == 1 and "with 2 episodes to go" in done.output
        assert "Estimated cost: $0.0020." in play(server, *options, "--dry-run").output and len(server.bodies) == 2
        assert play(server, *options, "--budget", 1).exit_code == 0
    assert len(lines(out)) == len(server.bodies) == 4


def test_one_worker_has_many_episodes_waiting_on_the_model_at_once(play, out):
    together = threading.Barrier(6, timeout=60)
    with Compatible([[FINISH]] * 6, lambda _: together.wait()) as server:
        assert play(server, "--attempts", 6).exit_code == 0
    assert len(lines(out)) == 6


@pytest.mark.parametrize(
    ("vendor", "options", "expected"),
    [
        (Anthropic, ["--effort", "xhigh"], '"effort": "xhigh"'),
        (OpenAI, ["--effort", "low"], '"effort": "low"'),
        (Google, ["--agent-arg", "seed=5"], '"seed": 5'),
        (Compatible, ["--temperature", 0.5], '"temperature": 0.5'),
        (Compatible, ["--effort", "high"], '"reasoning_effort": "high"'),
        (Compatible, ["--agent-arg", "top_p=0.25"], '"top_p": 0.25'),
    ],
)
def test_a_setting_reaches_the_model_and_is_shown_beside_the_score(play, out, vendor, options, expected):
    with vendor([]) as server:
        done = play(server, *options)
    assert expected in json.dumps(server.bodies[0])
    shown = options[1] if options[0] == "--agent-arg" else f"{options[0][2:]}={options[1]}"
    assert shown in done.output.split("Agent: ")[1] and shown in (out / "report/index.html").read_text()


@pytest.mark.parametrize(
    ("vendor", "model", "options", "cause"),
    [
        (Anthropic, None, ["--temperature", 0.2], "does not support temperature=0.2"),
        (Anthropic, "anthropic:claude-sonnet-4-6", ["--effort", "xhigh"], "does not support effort=xhigh"),
        (Anthropic, None, ["--effort", "none"], "does not support effort=none"),
        (OpenAI, None, ["--effort", "high", "--temperature", 1], "does not support temperature=1"),
        (OpenAI, "openai:gpt-4.1", ["--agent-arg", "api=responses", "--effort", "low"], "does not support effort"),
        (Google, None, ["--temperature", 0.5], "does not support temperature=0.5"),
        (Google, None, ["--effort", "max"], "does not support effort=max"),
        (Google, None, ["--effort", "huge"], "effort: Input should be"),
        (Google, None, ["--coordinates", "0-999"], "computer=functions"),
        (Compatible, None, ["--agent-arg", "computer=native"], "has no native computer tool"),
    ],
)
def test_an_unsupported_setting_fails_before_any_request(play, out, vendor, model, options, cause):
    with vendor([]) as server:
        done = play(server, *options, mode="screenshot", model=model)
    assert done.exit_code == 1 and cause in done.output and server.served == 0 and not out.exists()


@pytest.mark.parametrize("vendor", MODELS)
def test_a_wrong_key_or_an_unknown_model_fails_before_the_first_episode(play, out, vendor):
    with vendor([]) as server:
        done = play(server, key="a-wrong-key-123")
        assert "refused the key" in done.output and "a-wrong-key" not in done.output
        server.first_reply = Fault(404, {"type": "not_found_error", "message": "model: not found"})
        assert "does not know that model" in play(server).output
    assert not out.exists()


@pytest.mark.usefixtures("play")
def test_keys_come_from_the_environment_or_a_dotenv_file(out, tmp_path):
    done = run(out, "anthropic:claude-opus-5-5", tasks=TASK)
    assert done.exit_code == 1 and "ANTHROPIC_API_KEY is not set" in done.output and not out.exists()
    with OpenAI([]) as server:
        (tmp_path / ".env").write_text(f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL={server.url}\n")
        assert run(out, "openai:gpt-6.1-sol", tasks=TASK).exit_code == 0
    assert len(server.bodies) == 1
