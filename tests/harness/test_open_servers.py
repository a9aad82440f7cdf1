"""What llama.cpp, vLLM and their like do otherwise than OpenAI."""

import itertools
import json

import pytest

from chartwork_grader.runs import RunFolder
from support.common import lines
from support.model_runs import LOOK, READ, steps
from support.vendor_stand_ins import FINISH, Compatible, Fault, Raw, Refuse

SEARCH = {"type": "tool", "name": "search_patients", "arguments": {"text": "Varkey"}}
LLAMA_OVERFLOW = {
    "type": "exceed_context_size_error",
    "message": "9100 prompt tokens do not fit the context size of 8192",
}


def at_most(images):
    def rule(body):
        if json.dumps(body).count("data:image/png") > images:
            raise Refuse("Too many pictures.")

    return rule


def no_user_after_tool(body):
    if ("tool", "user") in itertools.pairwise(message["role"] for message in body["messages"]):
        raise Refuse("Unexpected role 'user' after role 'tool'")


def refusing(word):
    def rule(body):
        if word in json.dumps(body):
            raise Refuse("Not here.")

    return rule


@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, LLAMA_OVERFLOW),
        Fault(500, {"message": "Context size has been exceeded."}),
        Fault(400, {"message": "The decoder prompt (length 9100) is longer than the maximum model length of 8192."}),
        Fault(400, {"message": "Input prompt (9762 tokens) is too long and exceeds limit of 8192"}),
        Fault(400, {"message": "The input (9100 tokens) is longer than the model's context length (8192 tokens)."}),
        Fault(400, {"message": "Trying to keep the first 9100 tokens when context the overflows."}),
        Fault(422, {"message": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192."}),
        Fault(400, {"message": "The input token count (9100) exceeds the maximum number of tokens allowed (8192)."}),
        Fault(413, {"message": "No."}),
    ],
    ids=lambda fault: fault.error["message"][:30],
)
def test_an_overflow_in_any_words_fails_its_episode_and_the_run_goes_on(play, out, fault):
    with Compatible([[READ], *[fault] * 9]) as server:
        server.notes = None
        done = play(server, "--agent-arg", "retries=0")
    assert (done.exit_code, lines(out)[0]["ended"], lines(out)[0]["reruns"]) == (0, "context_limit", 0)
    assert "overflowed the model's context" in done.output


def test_after_an_overflow_the_episode_goes_on_from_its_notes_in_less_room(play, out):
    def rule(body):
        if len(json.dumps(body)) > 80_000:
            raise Refuse("the request exceeds the available context size")

    with Compatible([[READ]] * 25) as server:
        server.rule = rule
        play(server)
    assert (lines(out)[0]["ended"], lines(out)[0]["actions"]) == ("finished", 26)
    assert "Your notes on the work so far" in json.dumps(server.bodies[-1])


@pytest.mark.parametrize("most", [1, 2, 5])
def test_max_images_is_obeyed_on_every_request(play, out, most):
    with Compatible([[LOOK]] * 6 + [[LOOK] * 7] + [[LOOK]] * 3) as server:
        server.rule = at_most(most)
        done = play(server, "--agent-arg", f"max_images={most}", mode="screenshot")
    assert (lines(out)[0]["ended"], lines(out)[0]["actions"]) == ("finished", 17) and "Going on" not in done.output
    counts = [len(server.pictures(body)) for body in server.bodies]
    assert (min(counts), max(counts)) == (1, most)


def test_the_try_out_finds_the_image_cap_and_the_order_of_roles_and_a_resumed_run_keeps_them(play, out):
    options = ["--agent-arg", "keep_screens=1", "--agent-arg", "price=[1,1,0]", "--attempts", 2, "--concurrency", 1]
    with Compatible([[LOOK]] * 8) as server:
        server.rule = lambda body: (no_user_after_tool(body), at_most(5)(body))
        done = play(server, *options, "--budget", 0.012, mode="screenshot")
        assert "Going on with max_images=5" in done.output and "Going on with alternate=true" in done.output
        assert [(line["ended"], line["actions"]) for line in lines(out)] == [("finished", 9)]
        settings = RunFolder(out).run().entrant.settings
        assert (settings["max_images"], settings["alternate"], settings["adapted"]) == (5, True, "alternate max_images")
        done = play(server, *options, mode="screenshot")
    assert (done.exit_code, len(lines(out))) == (0, 2) and "Going on" not in done.output


@pytest.mark.parametrize("listing", [{"id": "my-model", "max_model_len": 32768}, {"id": "a", "meta": {"n_ctx": 32768}}])
def test_the_budget_follows_the_context_that_a_server_states(play, out, listing):
    with Compatible([]) as server:
        server.listing = listing
        play(server)
    assert RunFolder(out).run().entrant.settings["context"] == 28672


@pytest.mark.parametrize(
    ("rule", "window", "mode", "options", "cause"),
    [
        (refusing('"tools"'), None, "api", [], "dialect=json"),
        (refusing("image_url"), None, "dom", [], "images=false"),
        (refusing('"role": "tool"'), None, "api", [], "refuses a tool's result"),
        (refusing("messages"), None, "api", [], "A first small request did not work"),
        (at_most(5), None, "dom", ["--agent-arg", "max_images=8"], "Give --agent-arg max_images=5"),
        (at_most(99), 8192, "api", [], "the model's context holds 8,192"),
        (at_most(99), 32768, "api", ["--agent-arg", "context=64k"], "Give --agent-arg context=28672"),
        (at_most(99), None, "api", ["--agent-arg", "context=8,000"], "Give a larger --agent-arg context"),
        (at_most(99), None, "api", ["--agent-arg", "context=lots"], "context: "),
        (at_most(99), None, "dom", ["--agent-arg", "dialect=qwen"], "is for screenshot mode"),
        (at_most(99), None, "dom", ["--agent-arg", "dialect=uitars"], "ui-tars"),
    ],
)
def test_what_cannot_work_stops_before_the_first_episode(play, out, rule, window, mode, options, cause):
    with Compatible([]) as server:
        server.rule, server.listing = rule, window and {"id": "my-model", "max_model_len": window}
        done = play(server, *options, mode=mode)
    assert done.exit_code == 1 and cause in done.output, done.output
    assert server.bodies == [] and not out.exists()


def test_a_server_that_drops_the_tools_without_a_word_is_found_out(play, out):
    with Compatible([]) as server:
        server.first_reply = "I see no tool."
        server.count = lambda body: 400 + len(json.dumps(body["messages"])) // 4
        done = play(server)
        assert done.exit_code == 1 and "does not show the model its tools" in done.output and not out.exists()
        server.count = lambda body: 400 + len(json.dumps(body)) // 4
        done = play(server)
    assert done.exit_code == 0 and "was asked to act, and did not" in done.output


@pytest.mark.parametrize(
    "encode",
    [lambda arguments: arguments, lambda arguments: json.dumps(json.dumps(arguments))],
    ids=["object", "twice"],
)
def test_oddly_packed_arguments_are_carried_out_and_counted(play, out, encode):
    with Compatible([[SEARCH], [FINISH]]) as server:
        server.encode = encode
        done = play(server)
    assert (steps(out)[1].action, steps(out)[1].error, steps(out)[1].repaired) == (SEARCH, None, True)
    assert (lines(out)[0]["ended"], lines(out)[0]["repaired"]) == ("finished", 2) and "Repaired: 2 " in done.output


def test_an_object_that_came_as_text_inside_the_arguments_is_repaired(play, out):
    with Compatible([[Raw("fhir_search", {"type": "Patient", "parameters": '{"name": "a"}'})]]) as server:
        play(server)
    assert (steps(out)[1].error, lines(out)[0]["repaired"]) == (None, 1)


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name":"search_patients","arguments":{"text":"Varkey"}}\n</tool_call>',
        "<tool_call>\n<function=search_patients>\n<parameter=text>\nVarkey\n</parameter>\n</function>\n</tool_call>",
        'I will look.\n```json\n{"name": "search_patients", "parameters": {"text": "Varkey"}}\n```',
        '[TOOL_CALLS]search_patients[ARGS]{"text": "Varkey"}',
        '[TOOL_CALLS] [{"name": "search_patients", "arguments": {"text": "Varkey"}}]',
        '[THINK]Or [TOOL_CALLS]finish[ARGS]{}?[/THINK][TOOL_CALLS]search_patients[ARGS]{"text": "Varkey"}',
        "<function=search_patients><parameter=text>Varkey</function>",
        'He is {"id": ...}.\n{"name": "search_patients", "arguments": {"text": "Varkey"}}\nThat should find him.',
        '<function=search_patients>{"text": "Varkey"}</function>',
    ],
)
def test_a_call_that_comes_as_text_is_carried_out(play, out, text):
    with Compatible([text]) as server:
        play(server)
    assert (steps(out)[1].action, steps(out)[1].error, lines(out)[0]["repaired"]) == (SEARCH, None, 1)
    assert '"rows"' in server.bodies[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "fault",
    [
        Fault(500, {"type": "api_error", "message": "parsing the model's tool call failed: stray bracket"}),
        Fault(500, {"message": "Failed to parse input at pos 17: <tool_call>{"}),
        Fault(400, {"code": "tool_use_failed", "message": "Failed to call a function."}),
    ],
)
def test_a_bad_call_that_comes_back_as_an_error_costs_an_action(play, out, fault):
    with Compatible([[SEARCH], fault]) as server:
        play(server)
    (line,) = lines(out)
    assert (line["ended"], line["actions"], line["reruns"]) == ("finished", 3, 0)
    assert "no action that could be read" in server.bodies[2]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("script", "options", "notice"),
    [
        (["Action: click(point='<point>1 2</point>')"] * 6, [], "In 2 of 2 episodes the model kept replying without"),
        (['{"name": "list_staff", "argum'] * 6, [], "In 2 of 2 episodes the model kept writing actions that could not"),
        ([[Raw("lookup", {})]] * 6, ["--max-actions", 3], "One error: There is no tool named 'lookup'"),
        (["Hello."] * 3, [], None),
    ],
)
def test_the_closing_table_says_when_most_episodes_failed_on_format(play, script, options, notice):
    with Compatible(script) as server:
        done = play(server, *options, "--attempts", 2, "--concurrency", 1)
    assert ("This score says little" in done.output) == bool(notice) and (notice or "") in done.output


@pytest.mark.parametrize(
    "text",
    [
        'I have sent {"name": "list_staff", "arguments": {}} and it worked.',
        'Perhaps <tool_call>{"name": "list_staff", "arguments": {}}</tool_call>? No.</think>I am not sure.',
        "I must not call <function=list_staff></function> here.",
        'Earlier I ran <tool_call>{"name": "list_staff", "arguments": {}}</tool_call> and will not again (so far)',
        '<think>I could send\n{"name": "list_staff", "arguments": {}}',
        'I sent\n{"name": "list_staff", "arguments": {}}\nand could send\n{"name": "list_leave", "arguments": {}}',
    ],
)
def test_a_call_that_is_only_quoted_or_drafted_is_not_made(play, out, text):
    with Compatible([text]) as server:
        play(server)
    assert steps(out)[1].action is None


def test_half_of_an_emoji_costs_a_step_and_is_no_error_of_ours(play, out):
    with Compatible([[Raw("list_staff", '{"text": "a \\ud83d"}')], "b \ud83d"]) as server:
        play(server)
    assert (lines(out)[0]["ended"], lines(out)[0]["actions"], lines(out)[0]["reruns"]) == ("finished", 3, 0)


def test_a_reply_that_a_server_cuts_off_in_its_own_words_is_not_carried_out(play, out):
    class Aborting(Compatible):
        def reply(self, *given):
            completion = super().reply(*given)
            completion["choices"][0]["finish_reason"] = "abort"
            return completion

    with Aborting([[READ]] * 3) as server:
        play(server, model="openai:my-model")
    assert (lines(out)[0]["ended"], steps(out)[1].action) == ("output_limit", None)
