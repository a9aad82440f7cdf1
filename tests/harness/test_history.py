"""Episodes of any length stay under their budget, and keep the cache warm."""

import itertools
import json
import math
from functools import cache
from random import Random

import pytest

from chartwork_grader.runs import RunFolder
from cua_harness import Env
from cua_harness.agents.chat import tokens
from cua_harness.agents.chat.calls import function_call
from cua_harness.agents.chat.conversation import Conversation
from cua_harness.agents.chat.history import Budget
from cua_harness.agents.chat.messages import Message, Reply, text_in
from cua_harness.agents.chat.pointer import NOTCH
from cua_harness.agents.scripted import reference
from cua_harness.packs.splits import attempt_seed
from support.common import lines
from support.model_runs import READ, TASK, steps
from support.vendor_stand_ins import Anthropic, Compatible, Google, OpenAI, Raw, strings_in

LONG = "clinical.diabetic_kidney.potassium"
READS = ["list_staff", "list_branches", "search_handbook", "list_messages", "list_leave", "get_roster"]


@cache
def long_solution():
    """The reference's actions, when it scrolls by whole clicks of the wheel as some vendors' tools must."""
    with Env("screenshot", screenshots=False) as env:
        step = env.step

        def by_the_wheel(action):
            if action["type"] == "scroll":
                action = action | {"dy": round(action["dy"] / NOTCH) * NOTCH or math.copysign(NOTCH, action["dy"])}
            return step(action)

        env.step = by_the_wheel
        env.reset(LONG, attempt_seed(0, LONG.rpartition(".")[0], 1))
        reference(env)
        return [one.action for one in env.episode.steps[1:]]


@pytest.mark.parametrize("vendor", [Anthropic, OpenAI, Google])
def test_a_long_task_passes_by_pixels_under_each_vendors_rules(play, out, vendor):
    actions = long_solution()
    assert len(actions) >= 150
    with vendor([[action] for action in actions]) as server:
        play(server, mode="screenshot", tasks=LONG)
    (line,) = lines(out)
    assert (line["status"], line["actions"], line["reruns"]) == ("passed", len(actions), 0)
    assert max(len(server.pictures(body)) for body in server.bodies) == 20
    assert sum(server.extensions()) > 0.9 * len(server.extensions())
    assert vendor is not Anthropic or all("ephemeral" in strings_in(body) for body in server.bodies)
    notes = [step.notes for step in steps(out, LONG) if step.notes]
    assert len(notes) >= 8 and notes[-1] in json.dumps(server.bodies[-1])
    settings = RunFolder(out).run().entrant.settings
    assert (settings["history"], settings["context"]) == ("notes-1", 100_000)


def test_the_providers_own_count_holds_the_budget_when_it_is_higher_than_ours(play, out):
    with Compatible([[READ]] * 59) as server:
        server.count = lambda body: len(json.dumps(body)) // 2
        play(server, "--agent-arg", "context=48k")
    assert lines(out)[0]["ended"] == "finished" and 36_000 < max(map(server.count, server.bodies)) <= 48_000


def test_a_call_in_answer_to_the_request_for_notes_is_carried_out(play, out):
    with Anthropic([[READ]] * 40) as server:
        server.notes = [Raw("list_branches", {})]
        play(server, "--agent-arg", "context=24k")
    asked = sum(map(server.asks_for_notes, server.bodies))
    assert asked and lines(out)[0]["actions"] == 41 + asked


class Model:
    """Plays a conversation with no server between."""

    def __init__(self, env, budget, **options):
        self.env, self.conversation, self.requests = env, Conversation(env, budget, **options), []

    def last_words(self):
        return text_in(self.conversation.messages[-1].as_content())

    def asked(self):
        return "about to be cleared" in self.last_words()

    def reply(self, text="", names=(), **more):
        briefing = self.conversation.briefing
        self.requests.append(self.conversation.messages)
        calls = [function_call(self.env, briefing, name, {}, f"call{n}") for n, name in enumerate(names)]
        self.conversation.take(Reply(text, calls=calls, **more))

    def sizes(self):
        tools = tokens.of_json(self.conversation.briefing.functions)
        return [tools + tokens.of_messages(request) for request in self.requests]


def test_3000_actions_stay_under_32000_tokens_and_four_in_five_requests_extend_the_last():
    chance = Random(1)
    with Env("api", max_actions=3000) as env:
        env.reset(TASK)
        model = Model(env, Budget(context=32_000))
        while not env.observation.done:
            if model.asked():
                model.reply(notes := f"I had taken {env.episode.actions} actions. " * 40)
                assert notes.strip() in model.last_words()
            else:
                model.reply("I read on.", [chance.choice(READS)])
        assert env.episode.actions == 3000
    extending = [later[: len(earlier)] == earlier for earlier, later in itertools.pairwise(model.requests)]
    assert max(model.sizes()) <= 32_000 and sum(extending) >= 0.8 * len(extending)


def test_a_turn_that_is_larger_than_the_budget_is_cut_after_the_notes_are_taken(api):
    api.reset(TASK)
    model = Model(api, Budget(context=20_000))
    model.reply("", ["list_branches"])
    model.reply("", ["list_staff"] * 30)
    assert model.asked() and model.conversation.messages[:3] == model.requests[-1]
    # It has not seen what came of its last calls, so a call in this reply would be a blind one.
    model.reply("I now list them again.", ["list_staff"])
    assert api.episode.actions == 31
    assert "I now list them" not in model.last_words() and "The rest is cut off" in model.last_words()
    model.reply("", ["list_branches"])
    assert max(model.sizes()) <= 20_000


def test_long_thinking_counts_and_long_notes_are_cut(api):
    api.reset(TASK)
    model = Model(api, Budget(context=32_000))
    model.reply("", ["list_branches"])
    model.reply("", ["list_branches"])
    model.reply("", ["list_branches"], output_tokens=30_000)
    assert model.asked()
    model.reply("word " * 50_000)
    model.reply("", ["list_branches"])
    assert max(model.sizes()) <= 32_000 and isinstance(model.requests[-1][0], Message)


def test_notes_are_not_lost_to_a_quoted_call_to_thinking_or_to_a_reply_that_is_empty_or_cut_off(api):
    api.reset(TASK)
    model = Model(api, Budget(context=20_000))
    notes = 'Id 42. I have sent:\n{"name": "list_staff", "arguments": {}}'
    for text, trouble in [("Hm. " * 9000 + f"</think>{notes}", None), ("", None), ("So f", "output_limit")]:
        while not model.asked():
            model.reply("", ["list_staff"])
        before = api.episode.actions
        model.reply(text, trouble=trouble)
        assert api.episode.actions == before and notes in model.last_words() and "Hm." not in model.last_words()


def test_a_turn_that_the_notes_did_not_see_is_not_dropped_before_notes_are_asked_for_again():
    with Env("api", max_actions=500) as env:
        env.reset(TASK)
        model = Model(env, Budget(context=20_000))
        model.reply("", ["list_branches"])
        model.reply("", ["list_branches"] * 150)
        assert model.asked()
        model.reply("I have read nothing yet.")
        model.reply("", ["list_staff"])
        assert model.asked()
        model.reply("I have read the branches.")
        assert max(model.sizes()) <= 20_000
