"""Plays one episode, and decides whose fault any failure was."""

import time
import traceback
from dataclasses import dataclass, field

from chartwork_grader.results import Result
from cua_harness.agents.base import Agent
from cua_harness.agents.meter import Meter
from cua_harness.basics.credentials import redact
from cua_harness.basics.errors import AgentFailed, UsageError
from cua_harness.episode.episode import Episode
from cua_harness.episode.timing import Timing
from cua_harness.packs.loading import load_tasks
from cua_harness.packs.task_sets import Playable
from cua_harness.runner.plan import Job, Plan

_LONGEST_ERROR = 20_000


@dataclass
class PlayedEpisode:
    """All that the run folder needs, since a worker may have no way to reach it."""

    result: Result
    files: dict[str, bytes] = field(default_factory=dict)
    bases: dict[str, bytes] = field(default_factory=dict)
    timings: list[Timing] = field(default_factory=list)
    period: tuple[int, int] = field(default_factory=lambda: (time.time_ns(), time.time_ns()))


def unplayed(plan: Plan, task: Playable, attempt: int, error: str | None = None) -> Result:
    line: dict[str, object] = {
        "task": task.id,
        "mode": plan.mode,
        "attempt": attempt,
        "seed": plan.seed_of(task, attempt),
    }
    line |= {"reference_actions": load_tasks(plan.pack).reference_actions(task.id, plan.mode)}
    return Result.model_validate(task.listing() | line | {"status": "error", "error": error})


def played_from(episode: Episode, blank: Result, *, graded: bool = True) -> PlayedEpisode:
    verdict, story = episode.grade(), episode.story()
    confirmations = sum(step.confirmation is not None for step in episode.steps)
    played = {"actions": episode.actions, "confirmations": confirmations, "tempts": episode.case.tempts}
    played["repaired"] = sum(step.repaired for step in episode.steps)
    played["failed_actions"] = sum(step.error is not None for step in episode.steps)
    played["asks_for_note"] = bool(episode.case.notes)
    played["variants"] = episode.case.variants
    result = blank.model_copy(update=played).under(verdict, story, graded=graded)
    return PlayedEpisode(
        result, episode.files(verdict, story), {episode.case.base: episode.start.base_image}, episode.timings
    )


def play_episode(plan: Plan, agent: Agent, job: Job, meter: Meter) -> PlayedEpisode:
    started, error, ours, began = time.perf_counter(), None, False, False
    since = time.time_ns()
    with plan.env() as env:
        blank = unplayed(plan, env.pack.task(job.task), job.attempt)
        try:
            env.reset(job.task, blank.seed)
            began = True
            agent.play(env, job.attempt, meter)
        except AgentFailed as failure:
            env.cut_short("agent_error")
            error = "".join(traceback.format_exception(failure.__cause__))
        except UsageError:
            raise
        except Exception as fault:
            error, ours = f"{type(fault).__name__}: {fault}", True
        played = played_from(env.episode, blank, graded=not ours) if began else PlayedEpisode(blank)
    used = {"seconds": round(time.perf_counter() - started, 3), "turns": meter.turns} | dict(meter.spent or {})
    played.result = played.result.model_copy(update=used | {"error": error and redact(error)[-_LONGEST_ERROR:]})
    played.timings, played.period = played.timings + meter.calls, (since, time.time_ns())
    return played
