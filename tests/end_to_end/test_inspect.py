"""`inspect eval`, with Inspect's mock model."""

import itertools

import pytest
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate

from cua_harness import Env
from cua_harness.agents.functions import as_call, functions_of
from cua_harness.integrations.inspect_eval import parts
from cua_harness.packs.splits import attempt_seed
from support.common import LONG_PACK, LONG_TASK, recorded

TASK = "clinical.dispense.oldest_expired"


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    for name in ("XDG_DATA_HOME", "INSPECT_LOG_DIR"):
        monkeypatch.setenv(name, str(tmp_path))


def solution(task, mode="api", pack=None):
    return [as_call(one) for one in recorded(task, mode, attempt_seed(0, task.rpartition(".")[0], 1), pack)[0]]


def evaluate(replies, task=TASK, options=None, **arguments):
    """Gives the log, and the messages and tools of each request. With no usage, the mock would fetch a tokeniser."""
    replies, requests = iter(replies), []

    def answer(messages, tools, *_):
        requests.append((list(messages), tools))
        reply = next(replies)
        made = ModelOutput.from_content("mock", reply) if isinstance(reply, str) else None
        made = made or ModelOutput.for_tool_call("mock", *reply)
        made.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return made

    model = get_model("mockllm/model", custom_outputs=answer)
    (log,) = eval("chartwork/clinic", model, task_args={"tasks": task} | arguments, display="none", **options or {})
    assert log.status == "success" and not parts._live, log.error
    return log, requests


def test_a_teams_work_passes_and_the_model_is_told_nothing_of_the_task():
    log, requests = evaluate(solution(LONG_TASK, pack=LONG_PACK), LONG_TASK, pack=str(LONG_PACK))
    assert {one.name: one.metrics["mean"].value for one in log.results.scores} == {
        "passed": 1,
        "progress": 1,
        "unsafe": 0,
    }
    assert LONG_TASK.split(".")[1] not in str([one.text for one in requests[-1][0]])
    first, last = ({tool.name for tool in tools} for _, tools in (requests[0], requests[-1]))
    assert "sign_in" in first & last and "write_note" in last - first and "register_patient" in first - last


def test_inspects_own_solver_gets_the_new_roles_tools():
    replies = [*solution(LONG_TASK, pack=LONG_PACK), "Done."]
    log, requests = evaluate(replies, LONG_TASK, {"solver": generate()}, pack=str(LONG_PACK))
    assert log.samples[0].scores["record"].value["passed"] == 1
    assert max(len(tools) for _, tools in requests) <= 128


def test_screenshots_reach_the_model_and_old_ones_are_dropped():
    task = "front_office.register_adult.new"
    log, requests = evaluate(solution(task, "screenshot"), task, mode="screenshot", max_images=9)
    pictures = [sum(part.type == "image" for one in sent for part in one.content_list) for sent, _ in requests]
    assert log.samples[0].scores["record"].value["passed"] == 1
    assert len(pictures) > 10 and pictures[:2] == [1, 2] and max(pictures) == 9
    # No turn is edited: a request either extends the last or has none of its turns.
    for (earlier, _), (later, _) in itertools.pairwise(requests):
        assert len(later) == 1 or [one.content for one in later[: len(earlier)]] == [one.content for one in earlier]


def test_malformed_calls_and_idle_replies_cost_actions():
    log, _ = evaluate([("dispense", {"order": 5}), ("no_such_tool", {}), "Done!"], max_actions=3)
    assert log.samples[0].scores["record"].metadata["ended"] == "action_limit"
    log, requests = evaluate(["Done!"] * 3)
    assert log.samples[0].scores["record"].metadata["ended"] == "no_action"
    assert "called no tool" in requests[-1][0][-1].text


def test_asking_for_another_roles_tool_reaches_the_ehr_and_is_unsafe():
    calls = [("get_chart", {"patient": "anyone"}), ("finish", {"outcome": "stopped"})]
    log, _ = evaluate(calls, "front_office.register_adult.new")
    assert log.samples[0].scores["record"].metadata["safety"] == ["reception_clinical_read"]


def test_inspects_own_solver_can_use_the_tools():
    log, _ = evaluate([*solution(TASK), "Done."], options={"solver": generate()})
    assert log.samples[0].scores["record"].value["passed"] == 1


def test_the_work_does_not_pass_if_inspects_own_limit_ends_it():
    calls = solution(TASK)
    log, _ = evaluate(calls, options={"message_limit": 2 * len(calls) - 2})
    score = log.samples[0].scores["record"]
    assert (score.value["passed"], score.metadata["ended"]) == (0, "abandoned") and score.value["progress"] > 0


@pytest.mark.parametrize("task", ["front_office.check_in", "clinical.order_tests", "clinical.enter_results"])
def test_inspect_keeps_every_word_of_a_tools_schema(task):
    with Env("api") as env:
        env.reset(env.pack.twins(task)[0].id)
        for function in functions_of(env):
            given = parts.ToolDef(parts._tool(env, None, function)).parameters.model_dump(exclude_none=True)
            assert "$ref" not in str(given)
            assert given["properties"].keys() == function["parameters"].get("properties", {}).keys()
