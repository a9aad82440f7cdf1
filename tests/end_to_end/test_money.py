"""Estimates and limits of cost are right, or refuse."""

import re

import pytest

from cua_harness import Env
from cua_harness.agents import load_agent
from cua_harness.agents.base import AgentChoice
from cua_harness.agents.chat import tokens
from cua_harness.agents.chat.conversation import Conversation
from cua_harness.agents.chat.history import Budget
from cua_harness.agents.chat.messages import Call, Reply
from cua_harness.runner.forecast import NOTES_TOKENS, OUTPUT_TOKENS, forecast
from support.common import invoke, lines, run
from support.model_runs import LOOK, TASK
from support.vendor_stand_ins import Anthropic, Compatible

MODEL = "anthropic:claude-opus-5-5"


def dry_run(*options, agent=MODEL):
    return invoke("run", "--agent", agent, "--dry-run", *options).output


def dollars(output):
    return float(re.search(r"Estimated cost: \$([\d,.]+\d)", output)[1].replace(",", ""))


@pytest.mark.usefixtures("play")
def test_a_dry_run_needs_no_earlier_run_and_no_key():
    costs = {
        (suite, mode): dollars(dry_run("--suite", suite, "--mode", mode))
        for suite in ("smoke", "extended")
        for mode in ("api", "screenshot")
    }
    assert costs["smoke", "api"] < costs["smoke", "screenshot"] < costs["extended", "api"]
    assert costs["extended", "api"] < costs["extended", "screenshot"] > 300
    output = dry_run("--tasks", "clinical.d*", "--mode", "dom", agent="openai:unheard-of")
    assert re.findall(r"(?m)^(\w+) +dom +\d+ +[\d,]+ ", output) in (["primary", "extended"], ["extended", "primary"])
    assert "Estimated cost: unknown. Give the price" in output


def test_an_earlier_run_speaks_only_for_its_own_tier_mode_and_agent(play, out):
    with Anthropic([[LOOK]]) as server:
        play(server)
    assert "1 earlier episode" in dry_run("--suite", "smoke", "--mode", "api", "--estimate-from", out)
    for options in (["--suite", "extended", "--mode", "api"], ["--suite", "smoke", "--mode", "dom"]):
        assert dry_run(*options, "--estimate-from", out) == dry_run(*options)
    assert "says nothing of this agent" in dry_run("--estimate-from", out, agent="anthropic:claude-sonnet-4-6")


def test_an_earlier_run_with_no_price_is_priced_by_the_one_that_is_given_now(play, out):
    with Compatible([]) as server:
        play(server)
    options = ["--tasks", TASK, "--mode", "api", "--estimate-from", out, "--agent-arg", "price=[1000,0,0]"]
    assert dollars(dry_run(*options, agent="openai:my-model")) == pytest.approx(0.6)


def test_the_forecast_is_near_to_what_the_loop_sends():
    with Env("screenshot") as env:
        env.reset(TASK)
        conversation, sent = Conversation(env, Budget()), 0
        while env.episode.actions < 60:
            sent += tokens.of_messages(conversation.messages) + tokens.of_json(conversation.briefing.functions)
            if conversation.messages[-1].request:
                conversation.take(Reply("abc" * NOTES_TOKENS))
            else:
                conversation.take(Reply("abc" * 50, calls=[Call("look", [LOOK], "id")], output_tokens=OUTPUT_TOKENS))
        expected = forecast(load_agent(AgentChoice(MODEL), env).appetite, env, "admin", 60)
    assert expected.tokens.input == pytest.approx(sent, rel=0.15)


SPENDER = """
from decimal import Decimal

class Spender:
    turns = 0

    def act(self, obs):
        self.turns += 1
        self.cost = COST
        return {"type": "tool", "name": "list_staff"}
"""


def spend(tmp_path, cost, *options):
    (tmp_path / "spender.py").write_text(SPENDER.replace("COST", cost))
    return run(tmp_path / "out", f"{tmp_path}/spender.py:Spender", *options, tasks=TASK)


@pytest.mark.parametrize("cost", ["Decimal('0.4') * self.turns", "__import__('numpy').float32(0.4) * self.turns"])
def test_any_kind_of_number_is_a_cost(tmp_path, cost):
    spend(tmp_path, cost, "--max-cost", 1)
    (line,) = lines(tmp_path / "out")
    assert (line["ended"], line["turns"], line["cost"]) == ("cost_limit", 3, pytest.approx(1.2))


@pytest.mark.parametrize(
    ("cost", "cause"),
    [("'$1'", "must be a number of dollars"), ("float('nan')", "must be a number"), ("None", "A money limit needs")],
)
def test_a_money_limit_that_cannot_be_kept_stops_the_run(tmp_path, cost, cause):
    done = spend(tmp_path, cost, "--budget", 1, "--attempts", 3, "--max-actions", 2)
    assert done.exit_code == 1 and cause in done.output and len(lines(tmp_path / "out")) <= 1
