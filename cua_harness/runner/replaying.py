"""Plays a stored episode's actions again, and holds the outcome to the stored one."""

from collections.abc import Iterator
from typing import Any

from chartwork_grader.episodes import EpisodeFolder
from chartwork_grader.protocol import Protocol
from cua_harness.env import Env
from cua_harness.episode.instance import TaskInstance


def replay(episode: EpisodeFolder, protocol: Protocol, launch: dict[str, Any] | None = None) -> Iterator[str]:
    """Yields each way in which the replay differs. It needs the run's folder alone, and no generator or agent."""
    case, end, steps = episode.case(), episode.end(), episode.steps()
    with Env(
        protocol.mode,
        viewport=protocol.viewport,
        coordinates=end.coordinates,
        max_actions=protocol.max_actions.get(case.tier),
        screenshots=False,
        launch=launch,
    ) as env:
        env.reset(TaskInstance(case, episode.base(case)), password=end.password)
        for step in steps[1:]:
            env.step(step.action)
        if end.ending.ended:
            env.cut_short(end.ending.ended)
        for then, now in zip(steps, env.episode.steps, strict=False):
            if (then.audit, then.path, then.result) != (now.audit, now.path, now.result):
                yield f"step {then.number} is the first to go another way"
                break
        logs = env.episode.database.logs()
        if logs.changes != end.logs.changes:
            yield "it leaves another record"
        elif logs.audit != end.logs.audit:
            yield "it leaves another audit log"
        elif env.episode.ending != end.ending:
            yield "it ends in another way"
        elif (verdict := env.grade()) != episode.verdict():
            yield f"it gets another verdict ({'passed' if verdict.passed else 'failed'})"
