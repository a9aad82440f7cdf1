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
    written: int
    unscored: int
    """The written notes that nobody has scored."""
    scorers: list[ScorerScores]
    agreement: list[Agreement]
    reviewers_alpha: float | None


def score_of(result: Result, scorings: dict[str, Scoring]) -> float | None:
    return scorings[result.note].score if result.note in scorings else None


def _scores(scorer: Scorer, its: dict[str, Scoring], written: list[Result]) -> ScorerScores:
    scored = [one for one in written if score_of(one, its) is not None]
    workflows = grouped(scored, lambda one: one.workflow)

    def mean(results: list[Result]) -> float:
        return fmean(score_of(one, its) or 0 for one in results)

    return ScorerScores(
        scorer=scorer,
        scored=len(scored),
        unscored=len(written) - len(scored),
        errors=sum(its[one.note].error is not None for one in written if one.note in its),
        unjudged=sum(len(its[one.note].unjudged) for one in written if one.note in its),
        mean=mean(scored) if scored else None,
        by_workflow={name: mean(results) for name, results in workflows.items()},
        rubric_versions={
            name: sorted({its[str(one.note)].rubric_version for one in results}) for name, results in workflows.items()
        },
    )


def summarise_notes(results: Sequence[Result], scorings: Scorings) -> NoteScores | None:
    if not (asked := [one for one in results if one.asks_for_note and one.graded]):
        return None
    written = [one for one in asked if one.note]
    keys, answers = {one.note for one in written}, defaultdict[tuple[str, str], dict[Scorer, bool]](dict)
    for scorer, its in scorings.items():
        for scoring in (one for one in its.values() if one.note in keys):
            for criterion, finding in scoring.findings.items():
                answers[scoring.note, criterion][scorer] = finding.met
    paired = {
        (a, b): [(given[a], given[b]) for given in answers.values() if a in given and b in given]
        for a, b in combinations(scorings, 2)
    }
    return NoteScores(
        asked_for=len(asked),
        written=len(written),
        unscored=sum(all(score_of(one, its) is None for its in scorings.values()) for one in written),
        scorers=[_scores(scorer, its, written) for scorer, its in scorings.items()],
        agreement=[
            Agreement(scorers=two, findings=len(pairs), same=fmean(a == b for a, b in pairs), kappa=cohens_kappa(pairs))
            for two, pairs in paired.items()
            if pairs
        ],
        reviewers_alpha=krippendorffs_alpha(
            [[met for scorer, met in given.items() if scorer.kind == "reviewer"] for given in answers.values()]
        ),
    )
