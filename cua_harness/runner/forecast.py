"""The tokens and the cost of a model's episode that has not been played, from the usual sizes of its parts."""

from functools import cache
from typing import NamedTuple

from chartwork_ehr.roles import Role
from chartwork_ehr.tools import tools_for
from chartwork_grader.spending import Spend, Tokens, total
from cua_harness.agents.base import Appetite
from cua_harness.agents.chat import recap, sizes, tokens
from cua_harness.agents.chat.history import FULL
from cua_harness.agents.functions import functions_for
from cua_harness.env import Env

OUTPUT_TOKENS = 300
"""Assumed for each turn, thinking included."""
NOTES_TOKENS = 800
_WORDS_OF_A_TURN = 100
"""What is left of a turn once its screen and its thinking have gone."""


class _Shape(NamedTuple):
    opening: int
    """The prompt and the tools."""
    seen: int
    """What each turn is answered with."""
    carried: int
    """What a new conversation is told of earlier turns."""
    turns_to_fill: int | None
    """After this many turns, a conversation has all the images that it may."""


def _shape(appetite: Appetite, env: Env, role: Role) -> _Shape:
    budget = appetite.budget
    opening = sizes.PROMPT_TOKENS + tokens.of_json(functions_for(env, tools_for(role)))
    screen = sizes.screen_tokens(env.mode, env.space.picture if appetite.sees_images else None)
    seen = screen + (sizes.RESULT_TOKENS if env.mode in ("api", "hybrid") else 0)
    carried = max(seen, int((FULL * budget.context - opening) * recap.SHARE))
    if env.mode in ("screenshot", "dom"):
        carried = min(carried, budget.screens_kept * screen + 50 * _WORDS_OF_A_TURN)
    turns_to_fill = max(1, budget.max_images - budget.screens_kept) if appetite.sees_images else None
    return _Shape(opening, seen, carried, turns_to_fill)


@cache
def _spend(appetite: Appetite, shape: _Shape, turns: int) -> Spend:
    spends = []

    def send(size: int, cached: int, output: int) -> None:
        used = Tokens(input=size, cache_read=cached, cache_write=size - cached, output=output)
        spends.append(Spend(tokens=used, cost=appetite.cost_of(used)))

    size, cached, turns_here = shape.opening + shape.seen, 0, 0
    for _ in range(turns):
        if size > FULL * appetite.budget.context or turns_here == shape.turns_to_fill:
            send(size, cached, NOTES_TOKENS)
            size, cached, turns_here = shape.opening + NOTES_TOKENS + shape.carried, 0, 0
        send(size, cached, OUTPUT_TOKENS)
        size, cached, turns_here = size + OUTPUT_TOKENS + shape.seen, size, turns_here + 1
    return total(spends) or Spend()


def forecast(appetite: Appetite, env: Env, role: Role, turns: int) -> Spend:
    """With one action in each turn."""
    return _spend(appetite, _shape(appetite, env, role), turns)
