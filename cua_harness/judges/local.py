"""A judge that needs no key: a criterion is met if some short passage of the note entails it."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from chartwork_grader.notes.scorings import Finding, Scorer
from chartwork_grader.notes.text import quoted, sentences
from chartwork_grader.notes.written import WrittenNote
from cua_harness.judges.base import FindingsByCriterion, JudgeError, OnSpend

METHOD = 1
"""Raise it with any change here, so that earlier answers are not reused."""
MOST_SENTENCES = 120
_LIKELY = 0.5
_OPENING = re.compile(r"^The (note|reply|letter|plan) (says|records|states|makes plain) that ")
_AGAINST_THE_FACTS = re.compile(r"\bnot among (the facts|them)\b")

Entails = Callable[[Sequence[tuple[str, str]]], list[float]]


class LocalJudge:
    concurrency = 1

    def __init__(self, model: str, entails: Entails) -> None:
        self.scorer, self._entails = Scorer(kind="judge", name=f"local:{model}, method {METHOD}"), entails

    def _entailed(self, criterion: str, passages: list[str]) -> str | None:
        """Such models know statements about the world better than ones about a text, so those are preferred."""
        claim = _OPENING.sub("", criterion)
        speaker = re.match(r"(The \w+) ", criterion) if claim == criterion else None
        premises = [f"{speaker[1]} says: {one}" if speaker else one for one in passages]
        chances = self._entails([(premise, claim) for premise in premises])
        return passages[chances.index(max(chances))] if max(chances) > _LIKELY else None

    def _unsupported(self, facts: dict[str, str], lines: list[str]) -> str | None:
        """The sentence that the facts give the least ground for, if they give too little."""
        known = [f"{name.replace('_', ' ').capitalize()}: {fact}." for name, fact in facts.items()]
        support = [max(self._entails([(premise, line) for premise in [" ".join(known), *known]])) for line in lines]
        return lines[support.index(min(support))] if min(support) < 1 - _LIKELY else None

    def find(self, note: WrittenNote, on_spend: OnSpend) -> FindingsByCriterion:
        lines = [one for one in sentences(note.text) if quoted(one, note.text)]
        if len(lines) > MOST_SENTENCES:
            raise JudgeError(f"The local judge reads at most {MOST_SENTENCES} sentences.")
        pairs = (quoted(f"{one} {other}", note.text) for one, other in pairwise(lines))
        passages, findings = [*lines, *filter(None, pairs)], {}
        for criterion in note.rubric.criteria:
            if not lines:
                quote = None
            elif _AGAINST_THE_FACTS.search(criterion.text):
                quote = self._unsupported(note.facts, lines)
            else:
                quote = self._entailed(criterion.text, passages)
            findings[criterion.id] = Finding(met=quote is not None, quote=quote)
        return findings
