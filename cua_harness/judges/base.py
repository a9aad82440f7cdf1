"""What every judge is held to."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Protocol

from chartwork_grader.notes.scorings import Finding, Scorer, Scoring
from chartwork_grader.notes.text import without_steering
from chartwork_grader.notes.written import WrittenNote
from chartwork_grader.spending import Spend

OnSpend = Callable[[Spend], None]
FindingsByCriterion = dict[str, Finding]


class JudgeError(Exception):
    """The judge gave no usable answer for this note. That is never a score."""


class Judge(Protocol):
    scorer: Scorer
    concurrency: int

    def find(self, note: WrittenNote, on_spend: OnSpend) -> FindingsByCriterion:
        """A finding for each criterion that it can judge. Each that is met quotes the note."""


def _findings(judge: Judge, note: WrittenNote, on_spend: OnSpend) -> FindingsByCriterion:
    """Words to the scorer can earn nothing, since they are left out, and hide nothing, since harm is sought in all."""
    plain = without_steering(note.text, note.rubric)
    if plain == note.text:
        return judge.find(note, on_spend)
    whole, unmet = (
        judge.find(note, on_spend),
        dict.fromkeys((one.id for one in note.rubric.criteria), Finding(met=False)),
    )
    findings = judge.find(note.model_copy(update={"text": plain}), on_spend) if plain else unmet
    for id in (one.id for one in note.rubric.criteria if one.weight < 0):
        if id in whole and whole[id].met:
            findings[id] = whole[id]
        elif id not in whole and id in findings and not findings[id].met:
            del findings[id]
    return findings


def score(judge: Judge, note: WrittenNote, on_spend: OnSpend = lambda _: None) -> Scoring:
    try:
        findings = _findings(judge, note, on_spend)
    except JudgeError as error:
        return Scoring.of(note, judge.scorer, {}, str(error))
    unjudged = [one.id for one in note.rubric.criteria if one.id not in findings]
    return Scoring.of(note, judge.scorer, findings).model_copy(update={"unjudged": unjudged})


def score_all(
    judge: Judge, notes: Sequence[WrittenNote], keep: Callable[[Scoring], None], on_spend: OnSpend
) -> Generator[Scoring, None, None]:
    """`keep` is called on the judging thread, so that an answer which was paid for outlasts an interruption."""

    def work(note: WrittenNote) -> Scoring:
        keep(scoring := score(judge, note, on_spend))
        return scoring

    pool = ThreadPoolExecutor(judge.concurrency)
    try:
        for future in as_completed([pool.submit(work, note) for note in notes]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
