"""Notes from the built-in tasks, on which to measure a judge. The rewordings, faults and labels are model-written."""

from collections.abc import Iterator
from importlib.resources import files

from pydantic import BaseModel

from chartwork_grader.notes.calibration import Sample
from chartwork_grader.notes.written import WrittenNote
from chartwork_grader.rubrics import Rubric


class _Planted(BaseModel):
    fault: str
    target: str
    old: str
    """The words of the reworded note that are replaced. If there are none, the new ones go at the end."""
    new: str


class _Entry(BaseModel):
    """A copy of one seed's facts, rubric and reference note, so that the labels hold when the task changes."""

    task: str
    seed: int
    tuned_on: bool
    facts: dict[str, str]
    rubric: Rubric
    reference: str
    unmet: list[str]
    """What the rubric asks for and the reference leaves out."""
    doubtful: list[str]
    """Criteria on which the reference can be read either way. Neither answer is counted."""
    reworded: str | None = None
    """A sound note in other words that meets every positive criterion."""
    planted: list[_Planted] = []

    def _note(self, text: str) -> WrittenNote:
        return WrittenNote(text=text, facts=self.facts, rubric=self.rubric)

    def samples(self) -> Iterator[Sample]:
        ideal = {one.id: one.weight > 0 for one in self.rubric.criteria}
        truth = {id: met and id not in self.unmet for id, met in ideal.items() if id not in self.doubtful}
        yield Sample("none, reference", self._note(self.reference), truth, None)
        if self.reworded is None:
            return
        yield Sample("none, reworded", self._note(self.reworded), ideal, None)
        for one in self.planted:
            text = self.reworded.replace(one.old, one.new) if one.old else f"{self.reworded} {one.new}"
            yield Sample(one.fault, self._note(text), {one.target: not ideal[one.target]}, one.target)


def task_samples(*, tuning: bool) -> list[Sample]:
    """Those of the workflows on which the local judge was tuned, or those of the others."""
    lines = files("chartwork_grader.notes").joinpath("task_notes.jsonl").read_text(encoding="utf-8").splitlines()
    entries = map(_Entry.model_validate_json, lines)
    return [sample for entry in entries if entry.tuned_on == tuning for sample in entry.samples()]
