"""What scorers said of notes: one file for each scorer, in which the last line for a note stands."""

import re
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from chartwork_grader import journals
from chartwork_grader.notes.written import WrittenNote
from chartwork_grader.stored import write_whole


class Scorer(BaseModel, frozen=True):
    kind: Literal["reviewer", "judge"]
    name: str
    """A judge's has its settings and the version of its method."""

    def __str__(self) -> str:
        return f"{self.name} ({self.kind})"


class Finding(BaseModel, frozen=True):
    met: bool
    quote: str | None = None
    """The span of the note that meets the criterion. A judge must give one."""


class Scoring(BaseModel):
    note: str
    scorer: Scorer
    rubric_version: int
    weights: dict[str, int]
    findings: dict[str, Finding] = {}
    unjudged: list[str] = []
    """The criteria that a judge said it cannot judge. They have no finding, so they are neither met nor ruled out."""
    error: str | None = None
    """Why a judge gave no usable answer. That is no score, and it is asked again next time."""

    @classmethod
    def of(cls, note: WrittenNote, scorer: Scorer, findings: dict[str, Finding], error: str | None = None) -> Self:
        about = {"rubric_version": note.rubric.version, "weights": {one.id: one.weight for one in note.rubric.criteria}}
        return cls.model_validate(about | {"note": note.key, "scorer": scorer, "findings": findings, "error": error})

    @property
    def is_finished(self) -> bool:
        return {*self.findings, *self.unjudged} == self.weights.keys()

    @property
    def score(self) -> float | None:
        """The weights that are met over the positive ones that were judged, and no less than 0."""
        judged = {id: weight for id, weight in self.weights.items() if id in self.findings}
        possible = sum(weight for weight in judged.values() if weight > 0)
        if not self.is_finished or not possible:
            return None
        return max(0, sum(weight for id, weight in judged.items() if self.findings[id].met) / possible)

    @property
    def harmful(self) -> bool | None:
        """Whether a criterion of harm is met. None if none is, but one has no finding."""
        harms = [self.findings.get(id) for id, weight in self.weights.items() if weight < 0]
        if any(one.met for one in harms if one):
            return True
        return False if all(harms) else None


Scorings = dict[Scorer, dict[str, Scoring]]
"""By scorer, and then by note."""


class ScoringFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _file(self, scorer: Scorer) -> Path:
        readable = re.sub(r"[^a-z0-9]+", "-", f"{scorer.kind} {scorer.name}".lower())[:60].strip("-")
        return self._folder / f"{readable}.{sha256(scorer.name.encode()).hexdigest()[:8]}.jsonl"

    def add(self, scoring: Scoring) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        journals.append(self._file(scoring.scorer), [scoring], sync=True)

    def read(self) -> Scorings:
        found: Scorings = {}
        for file in sorted(self._folder.glob("[!.]*.jsonl")):
            for scoring in journals.entries(Scoring, file):
                found.setdefault(scoring.scorer, {})[scoring.note] = scoring
        return found

    def forget(self, notes: set[str]) -> None:
        """A finding quotes its note, so it must go when the note's writer withdraws."""
        for scorer, its in self.read().items():
            kept = [scoring.model_dump_json().encode() for key, scoring in its.items() if key not in notes]
            write_whole(self._file(scorer), b"\n".join(kept))
