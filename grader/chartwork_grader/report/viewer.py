"""The episode viewer's data: one short line for each episode, and a file for each that is loaded when it is opened.

A page that is opened from disk may load scripts but not fetch files, so each is a call with JSON as its argument.
"""

import json
from bisect import bisect_left
from pathlib import Path

from chartwork_grader.episodes import EpisodeFolder
from chartwork_grader.metrics.comparison import Entry
from chartwork_grader.notes.scorings import Scorings, is_harmful
from chartwork_grader.notes.written import WrittenNote
from chartwork_grader.report.marks import Marks
from chartwork_grader.runs import RunFolder
from chartwork_grader.stored import RunError

_LISTED = {"task", "attempt", "workflow", "area", "role", "status", "failed_checks", "actions", "false_claim"}


def _call(file: Path, function: str, argument: object) -> None:
    file.write_text(f"{function}(JSON.parse({json.dumps(json.dumps(argument))}))\n", encoding="ascii")


def _note(note: WrittenNote, scorings: Scorings) -> dict[str, object]:
    scored = [its[note.key] for its in scorings.values() if note.key in its]
    scores = [
        one.model_dump(include={"findings", "unjudged", "error"}) | {"by": str(one.scorer), "score": one.score}
        for one in scored
    ]
    return note.model_dump(include={"text", "rubric"}) | {"scores": scores, "harmful": is_harmful(note.key, scorings)}


def _played(episode: EpisodeFolder, marks: Marks, scorings: Scorings) -> dict[str, object]:
    steps, verdict, story = episode.steps(), episode.verdict(), episode.story()
    audits = [step.audit for step in steps]

    def step_of(audit: int) -> int:
        return min(bisect_left(audits, audit), len(steps) - 1)

    return {
        "instruction": story.instruction,
        "steps": [step.model_dump() | {"mark": step.mark and marks.placed(step.mark)} for step in steps],
        "checks": [dict(check) for check in verdict.checks],
        "checkpoints": [dict(one) for one in verdict.checkpoints],
        "violations": [dict(one) | {"step": step_of(one.audit)} for one in verdict.violations],
        "changes": [dict(one) | {"step": step_of(one.audit)} for one in story.changes],
        "needless_charts": verdict.needless_charts,
        "notes": [_note(note, scorings) for note in story.prose],
    }


def write_episodes(folder: RunFolder, entry: Entry, report: Path) -> None:
    marks, data = Marks(report / "marks"), report / "episodes"
    data.mkdir()
    for result in entry.results:
        episode = folder.episode(result.task, result.attempt)
        about: dict[str, object] = {"name": result.name, "result": result.model_dump()}
        try:
            about |= _played(episode, marks, entry.scorings) if episode.was_played() else {}
        except RunError as error:
            about["problem"] = str(error).replace(f"{folder.path}/", "")
        _call(data / f"{result.name}.js", "showEpisode", about)
    lines = [one.model_dump(include=_LISTED) | {"name": one.name, "rules": sorted(one.broken)} for one in entry.results]
    _call(report / "episodes.js", "listEpisodes", lines)
