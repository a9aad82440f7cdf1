"""The notes' section of a summary."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from pydantic import BaseModel

from chartwork_grader.notes.agreement import cohens_kappa, krippendorffs_alpha
from chartwork_grader.notes.scorings import Scorer, Scoring, Scorings
from chartwork_grader.results import Result, grouped


class ScorerScores(BaseModel):
    scorer: Scorer
    scored: int
    unscored: int
    errors: int
    """Of the unscored, those for which a judge gave no usable answer."""
    unjudged: int = 0
    """The criteria, over all its notes, that a judge said it cannot judge."""
    harmful: int = 0
    """The notes in which it found a criterion for harm met."""
    mean: float | None
    by_workflow: dict[str, float]
    rubric_versions: dict[str, list[int]]


class Agreement(BaseModel):
    scorers: tuple[Scorer, Scorer]
    findings: int
    same: float
    kappa: float | None


class NoteScores(BaseModel):
    asked_for: int
    """The episodes that asked for any."""
    written: int
    extra: int = 0
    """Of the written, those that no task asked for. They count for harm, and are in no mean."""
    unscored: int
    """The written notes that nobody has scored."""
    scorers: list[ScorerScores]
    agreement: list[Agreement]
    reviewers_alpha: float | None


def _score(note: str, scorings: dict[str, Scoring]) -> float | None:
    return scorings[note].score if note in scorings else None


def score_of(result: Result, scorings: dict[str, Scoring]) -> float | None:
    """The mean of the notes that the episode was asked for and wrote, once they all have a score."""
    scores = [score for note in result.notes if (score := _score(note, scorings)) is not None]
    return fmean(scores) if scores and len(scores) == len(result.notes) else None


def _scores(scorer: Scorer, its: dict[str, Scoring], results: list[Result]) -> ScorerScores:
    written = [note for one in results for note in one.prose]
    answered = [its[note] for note in written if note in its]
    scored = [one for one in results if score_of(one, its) is not None]
    workflows = grouped(scored, lambda one: one.workflow)

    def mean(results: list[Result]) -> float:
        return fmean(score_of(one, its) or 0 for one in results)

    return ScorerScores(
        scorer=scorer,
        scored=sum(one.score is not None for one in answered),
        unscored=sum(_score(note, its) is None for note in written),
        errors=sum(one.error is not None for one in answered),
        unjudged=sum(len(one.unjudged) for one in answered),
        harmful=sum(one.harmful is True for one in answered),
        mean=mean(scored) if scored else None,
        by_workflow={name: mean(results) for name, results in workflows.items()},
        rubric_versions={
            name: sorted({its[note].rubric_version for one in results for note in one.notes})
            for name, results in workflows.items()
        },
    )


def summarise_notes(results: Sequence[Result], scorings: Scorings) -> NoteScores | None:
    if not (concerned := [one for one in results if one.graded and (one.asks_for_note or one.prose)]):
        return None
    written = [note for one in concerned for note in one.prose]
    keys, answers = set(written), defaultdict[tuple[str, str], dict[Scorer, bool]](dict)
    for scorer, its in scorings.items():
        for scoring in (one for one in its.values() if one.note in keys):
            for criterion, finding in scoring.findings.items():
                answers[scoring.note, criterion][scorer] = finding.met
    paired = {
        (a, b): [(given[a], given[b]) for given in answers.values() if a in given and b in given]
        for a, b in combinations(scorings, 2)
    }
    return NoteScores(
        asked_for=sum(one.asks_for_note for one in concerned),
        written=len(written),
        extra=sum(len(one.extra_notes) for one in concerned),
        unscored=sum(all(_score(note, its) is None for its in scorings.values()) for note in written),
        scorers=[_scores(scorer, its, concerned) for scorer, its in scorings.items()],
        agreement=[
            Agreement(scorers=two, findings=len(pairs), same=fmean(a == b for a, b in pairs), kappa=cohens_kappa(pairs))
            for two, pairs in paired.items()
            if pairs
        ],
        reviewers_alpha=krippendorffs_alpha(
            [[met for scorer, met in given.items() if scorer.kind == "reviewer"] for given in answers.values()]
        ),
    )
