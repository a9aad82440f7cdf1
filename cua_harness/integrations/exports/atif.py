"""A run's episodes in Harbor's Agent Trajectory Interchange Format, which refuses any key that it does not know."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from chartwork_ehr.storage.shapes import Json
from chartwork_grader.episodes import EpisodeFolder, Step
from chartwork_grader.protocol import EXTERNAL, HUMAN, Run
from chartwork_grader.results import Result
from chartwork_grader.runs import RunFolder
from chartwork_grader.stored import write_whole
from cua_harness.agents import VENDORS
from cua_harness.agents.functions import as_call, outcome_text, page_text
from cua_harness.basics.errors import UsageError
from cua_harness.integrations.exports.files import require_empty
from cua_harness.integrations.exports.steps import copy_screenshot, observation_of
from cua_harness.packs.export_lines import CANARY
from cua_harness.protocol.observation import Observation

VERSION = "ATIF-v1.8"


def _content(text: str, seen: Observation, picture: str | None) -> str | list[Json]:
    text = "\n\n".join(filter(None, [text, page_text(seen)]))
    image = {"type": "image", "source": {"media_type": "image/png", "path": picture}}
    return [{"type": "text", "text": text}, image] if picture else text


def _turn(step: Step, content: str | list[Json] | None) -> Json:
    """A step with no action is a reply that could not be turned into one."""
    turn: Json = {"source": "agent", "message": step.said or ""}
    result: Json = {"content": content}
    if step.action is not None:
        name, arguments = as_call(step.action)
        result["source_call_id"] = id = f"call_{step.number}"
        turn["tool_calls"] = [{"tool_call_id": id, "function_name": name, "arguments": arguments}]
    return turn | ({"observation": {"results": [result]}} if content else {})


def _steps(episode: EpisodeFolder, run: Run, result: Result, out: Path) -> Iterator[Json]:
    shown, steps = episode.shown(), episode.steps()
    prompt = shown.prompt_for_functions or shown.prompt or episode.story().instruction
    for step in steps:
        seen = observation_of(step, shown, run.protocol.max_actions.get(result.tier, 0))
        seen = replace(seen, ended=result.ended if step is steps[-1] else None)
        picture = copy_screenshot(episode, step, out, "screenshots")
        if step.number == 0:
            yield {"source": "user", "message": _content(prompt, seen, picture)}
        elif result.mode in (HUMAN, EXTERNAL):
            yield _turn(step, None)
        else:
            yield _turn(step, _content(outcome_text(seen), seen, picture))


def _agent(episode: EpisodeFolder, run: Run) -> Json:
    entrant = run.entrant
    agent: Json = {"name": entrant.agent, "version": run.versions.get("chartwork", "unknown")}
    if entrant.agent.partition(":")[0] in VENDORS:
        agent["model_name"] = entrant.agent.partition(":")[2]
    if tools := {tool["name"]: tool for offered in episode.shown().tools.values() for tool in offered}:
        agent["tool_definitions"] = [{"type": "function", "function": tool} for tool in tools.values()]
    return agent | {"extra": entrant.model_dump(include={"scripted", "settings"})}


def _metrics(result: Result) -> Json:
    found: Json = {} if result.cost is None else {"total_cost_usd": result.cost}
    if used := result.tokens:
        found |= {"total_prompt_tokens": used.input, "total_completion_tokens": used.output}
        found["total_cached_tokens"] = used.cache_read
    return found


def played_in(folder: RunFolder) -> list[Result]:
    """Without those that an error of ours ended before their first observation."""
    if not (played := [one for one in folder.entry().results if folder.episode(one.task, one.attempt).has_steps()]):
        raise UsageError(f"{folder.path} holds no episode that was played.")
    return played


def write_trajectories(folder: RunFolder, results: list[Result], out: Path) -> Iterator[None]:
    """Yields after each episode."""
    run = folder.run()
    require_empty(out)
    out.mkdir(parents=True, exist_ok=True)
    for result in results:
        episode = folder.episode(result.task, result.attempt)
        steps = [{"step_id": id} | step for id, step in enumerate(_steps(episode, run, result, out), start=1)]
        trajectory = {
            "schema_version": VERSION,
            "session_id": f"{result.name}.{result.seed}",
            "agent": _agent(episode, run),
            "steps": steps,
            "final_metrics": _metrics(result) | {"total_steps": len(steps)},
            "extra": {"chartwork": result.model_dump(mode="json"), "canary": CANARY},
        }
        write_whole(out / f"{result.name}.json", json.dumps(trajectory, indent=1).encode() + b"\n")
        yield
