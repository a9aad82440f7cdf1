"""Passing episodes as observation and action pairs, one episode to a line.

As in a task export, what varies in shape is JSON text, and what is absent is empty text.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path

from chartwork_ehr.storage.shapes import Json
from chartwork_grader.protocol import EXTERNAL, HUMAN, Run
from chartwork_grader.results import Result
from chartwork_grader.runs import RunFolder
from cua_harness.basics.errors import UsageError
from cua_harness.integrations.exports.files import beside, writing_lines
from cua_harness.integrations.exports.steps import copy_screenshot, observation_of
from cua_harness.packs.export_lines import CANARY
from cua_harness.packs.splits import split_of

FORMAT = 1
ANY, FAILED = "any", "did not pass"


def _text(value: object) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _split(run: Run, result: Result) -> str:
    return split_of(result.seed, held_out=result.workflow in run.held_out) or "none"


def is_for_training(run: Run, result: Result) -> bool:
    return _split(run, result) == "train"


def _line(folder: RunFolder, run: Run, result: Result, file: Path, pictures: str) -> Json:
    episode, pairs = folder.episode(result.task, result.attempt), []
    shown = episode.shown()
    for before, step in pairwise(episode.steps()):
        seen = observation_of(before, shown, run.protocol.max_actions.get(result.tier, 0))
        observation = {
            "screenshot": copy_screenshot(episode, before, file.parent, pictures) or "",
            "page": seen.page or "",
            "path": seen.path or "",
            "result": _text(seen.result),
            "error": seen.error or "",
            "tools": _text(seen.tools),
            "steps_left": seen.steps_left,
        }
        made = {"said": step.said or "", "action": _text(step.action), "failed": step.error is not None}
        pairs.append({"observation": observation} | made)
    about = result.model_dump(include={"task", "workflow", "role", "kind", "tier", "mode", "seed"})
    whose = {"split": _split(run, result), "agent": run.entrant.agent, "scripted": run.entrant.scripted}
    canary = "" if is_for_training(run, result) else CANARY
    return {"format": FORMAT} | about | whose | {"prompt": shown.prompt, "pairs": pairs, "canary": canary}


def passes_in(folder: RunFolder, splits: Collection[str]) -> tuple[list[Result], Counter[str]]:
    """The episodes to export, and how many were left out for each reason."""
    entry, kept, left_out = folder.entry(), [], Counter[str]()
    if entry.run.protocol.mode == HUMAN:
        raise UsageError(f"{folder.path} is a study, which keeps no observations.")
    if entry.run.protocol.mode == EXTERNAL:
        raise UsageError(f"{folder.path} is in external mode, so what the agent saw and did stayed in its own browser.")
    if not folder.has_episodes():
        raise UsageError(f"{folder.path} has no episodes.")
    for result in entry.results:
        if not result.passed:
            left_out[FAILED] += 1
        elif (split := _split(entry.run, result)) not in splits and ANY not in splits:
            left_out["of held-out workflows" if split == "none" else f"in the {split} split"] += 1
        else:
            kept.append(result)
    return kept, left_out


def write_pairs(episodes: list[tuple[RunFolder, list[Result]]], file: Path) -> Iterator[None]:
    """Yields after each episode."""
    with writing_lines(file) as write:
        for number, (folder, results) in enumerate(episodes, start=1):
            run, pictures = folder.run(), f"{beside(file, 'screenshots').name}/{number}"
            for result in results:
                write(_text(_line(folder, run, result, file, pictures)))
                yield
