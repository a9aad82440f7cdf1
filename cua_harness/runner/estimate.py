"""What the episodes still to be played are likely to cost, for each tier."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from chartwork_grader.results import Result, grouped
from chartwork_grader.spending import Spend, Tokens, total
from cua_harness.packs.task_sets import Playable
from cua_harness.runner.forecast import forecast
from cua_harness.runner.schedule import Runner

TURNS_FOR_EACH_ACTION = 2
"""Assumed, for each action of the reference, which knows the handbook by heart and never goes astray."""
HANDBOOK_TURNS = 4


class Estimate(NamedTuple):
    tier: str
    episodes: int
    likely: Spend | None
    at_limit: Spend | None
    """If every episode used all of its actions."""
    seconds: float | None
    """With one episode at a time."""
    earlier: int
    """How many earlier episodes it rests on. With none it is a forecast."""


def _summed(tasks: list[Playable], earlier: list[Result], measure: Callable[[Result], float | None]) -> float | None:
    """Each task at its own earlier mean, or at the mean of all if it was not played."""
    known = grouped((one for one in earlier if measure(one) is not None), lambda one: one.task)
    means = {id: fmean(measure(one) or 0 for one in its) for id, its in known.items()}
    return sum(means.get(task.id, fmean(means.values())) for task in tasks) if means else None


def _as_earlier(tasks: list[Playable], earlier: list[Result]) -> Spend:
    def count(kind: str) -> int:
        return round(_summed(tasks, earlier, lambda one: getattr(one.tokens, kind, None)) or 0)

    tokens = Tokens(**{kind: count(kind) for kind in Tokens.model_fields})
    return Spend(tokens=tokens, cost=_summed(tasks, earlier, lambda one: one.cost))


def _forecasts(runner: Runner, tasks: list[Playable], limit: int) -> tuple[Spend | None, Spend | None]:
    if not (appetite := runner.agent.appetite):
        return None, None
    env, likely, at_limit = runner.plan.env(), [], []
    limit = min(limit, runner.plan.limits.turns or limit)
    for task in tasks:
        # The limit is at least three times what a reference takes.
        reference = env.pack.reference_actions(task.id, env.mode) or limit / 6
        turns = min(limit, round(TURNS_FOR_EACH_ACTION * reference) + HANDBOOK_TURNS)
        likely.append(forecast(appetite, env, task.workflow.role, turns))
        at_limit.append(forecast(appetite, env, task.workflow.role, limit))
    return total(likely), total(at_limit)


def estimate(runner: Runner, earlier: list[Result]) -> list[Estimate]:
    """Earlier episodes speak only for their own tier and mode."""
    remaining, estimates = [runner.tasks[job.task] for job in runner.remaining()], []
    for tier, limit in runner.run.protocol.max_actions.items():
        if not (tasks := [task for task in remaining if task.workflow.tier == tier]):
            continue
        alike = [one for one in earlier if one.graded and one.tier == tier and one.mode == runner.plan.mode]
        likely, at_limit = _forecasts(runner, tasks, limit)
        if alike:
            likely = _as_earlier(tasks, alike)
            if likely.cost is None and likely.tokens.input and runner.agent.appetite:
                likely.cost = runner.agent.appetite.cost_of(likely.tokens)
        seconds = _summed(tasks, alike, lambda one: one.seconds)
        estimates.append(Estimate(tier, len(tasks), likely, at_limit, seconds, len(alike)))
    return estimates
