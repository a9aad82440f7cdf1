"""A judge that needs no key. It gives a finding only where an entailment model is reliable, and leaves the rest."""

from collections.abc import Callable
from typing import NamedTuple

from chartwork_grader.notes.scorings import Finding, Scorer
from chartwork_grader.notes.text import quoted, sentences
from chartwork_grader.notes.written import WrittenNote
from cua_harness.judges import wording
from cua_harness.judges.base import FindingsByCriterion, JudgeError, OnSpend
from cua_harness.judges.wording import Claim

METHOD = 2
"""Raise it with any change here or in `wording`, so that earlier answers are not reused."""
MOST_SENTENCES = 120
_ENTAILED, _HARM_ENTAILED, _NOT_ENTAILED, _CONTRADICTED = 0.7, 0.9, 0.01, 0.99
_FEW_OF_ITS_WORDS = 0.15
_MOST_TO_CONTRADICT = 2
"""Sentences. In a longer passage the model takes what is said of one medicine to be said of another."""
_WORDS_AT_ONCE = 200


class Chances(NamedTuple):
    entailed: float
    contradicted: float


Model = Callable[[list[tuple[str, str]]], list[Chances]]
"""Weighs each premise against its hypothesis."""


class _Reading:
    """One note, as the model reads it."""

    def __init__(self, text: str, model: Model) -> None:
        self._text, self._model = text, model
        self._written = [one for one in sentences(text) if quoted(one, text)]
        if len(self._written) > MOST_SENTENCES:
            raise JudgeError(f"The local judge reads at most {MOST_SENTENCES} sentences.")
        self._lines = [wording.spelt_out(one) for one in self._written]
        self._whole = " ".join(self._lines)
        self._known: dict[tuple[str, str], Chances] = {}

    def _weigh(self, pairs: list[tuple[str, str]]) -> None:
        if new := sorted(set(pairs) - self._known.keys(), key=lambda pair: (len("".join(pair)), pair)):
            self._known.update(zip(new, self._model(new), strict=True))

    def _chances(self, claim: Claim, passages: list[str]) -> list[Chances]:
        self._weigh(pairs := [claim.pair(passage) for passage in passages])
        return [self._known[pair] for pair in pairs]

    def _places(self, claim: Claim) -> list[int]:
        return wording.bearing_on(claim.about, self._lines)

    def _passage(self, places: list[int]) -> str:
        return " ".join(self._lines[n] for n in places)

    def _in_its_passage(self, claim: Claim) -> Chances:
        places = self._places(claim)
        return self._chances(claim, [self._passage(places)])[0] if places else Chances(0, 0)

    def _in_the_whole(self, claim: Claim) -> Chances:
        """A long premise seems to entail what it does not, so this may withhold a finding and never gives credit."""
        words, step = self._whole.split(), _WORDS_AT_ONCE * 3 // 4
        starts = range(0, max(1, len(words) - _WORDS_AT_ONCE + step), step)
        parts = self._chances(claim, [" ".join(words[start : start + _WORDS_AT_ONCE]) for start in starts])
        return Chances(max(one.entailed for one in parts), max(one.contradicted for one in parts))

    def _met_by(self, places: list[int]) -> Finding:
        span = quoted(" ".join(self._written[min(places) : max(places) + 1]), self._text)
        return Finding(met=True, quote=span or self._written[places[0]])

    def _is_contradicted(self, claim: Claim) -> bool:
        places = self._places(claim)
        if len(places) > _MOST_TO_CONTRADICT or wording.needs_arithmetic(self._passage(places)):
            return False
        if self._in_its_passage(claim).contradicted < _CONTRADICTED:
            return False
        whole = self._in_the_whole(claim)
        return whole.contradicted >= _CONTRADICTED and whole.entailed < _NOT_ENTAILED

    def _is_left_out(self, claim: Claim) -> bool:
        wanted = wording.stems(claim.about)
        if claim.has_alternatives or len(wanted & wording.stems(self._whole)) > _FEW_OF_ITS_WORDS * len(wanted):
            return False
        return self._in_the_whole(claim).entailed < _NOT_ENTAILED

    def prepare(self, claims: list[Claim]) -> None:
        """Weighs their passages together, which is much faster than one at a time."""
        self._weigh([one.pair(self._passage(places)) for one in claims if (places := self._places(one))])

    def credit(self, claims: list[Claim]) -> Finding | None:
        if not self._lines:
            return Finding(met=False)
        lacking = [one for one in claims if self._in_its_passage(one).entailed < _ENTAILED]
        if not lacking:
            return self._met_by([n for one in claims for n in self._places(one)])
        if any(self._is_contradicted(one) or self._is_left_out(one) for one in lacking):
            return Finding(met=False)
        return None

    def harm(self, claims: list[Claim]) -> Finding | None:
        """Finding no such sentence does not show that there is none, so harm is never ruled out."""
        places = []
        for claim in claims:
            chances = [one.entailed for one in self._chances(claim, self._lines)]
            if max(chances, default=0) < _HARM_ENTAILED:
                return None
            places.append(chances.index(max(chances)))
        return self._met_by(places)

    def wrong_value(self, claims: list[Claim], facts: str) -> Finding | None:
        """A sound note says much that the facts do not, so only another number in place of a fact's is evidence."""
        known = wording.numbers(facts)
        for claim in claims:
            missing = (wording.measurements(claim.about) & known) - wording.numbers(self._whole)
            others = [n for n in self._places(claim) if wording.measurements(self._lines[n]) - known]
            if missing and others and self._is_contradicted(claim):
                return self._met_by(others)
        return None


class LocalJudge:
    concurrency = 1

    def __init__(self, name: str, model: Model) -> None:
        self.scorer, self._model = Scorer(kind="judge", name=f"local:{name}, method {METHOD}"), model

    def find(self, note: WrittenNote, on_spend: OnSpend) -> FindingsByCriterion:
        reading, criteria = _Reading(note.text, self._model), note.rubric.criteria
        claims = {one.id: wording.claims_in(one.text) for one in criteria}
        asked_for = [claim for one in criteria if one.weight > 0 for claim in claims[one.id]]
        reading.prepare(asked_for)
        findings = {}
        for criterion in criteria:
            if criterion.weight < 0 and wording.is_about_wrong_results(criterion.text):
                finding = reading.wrong_value(asked_for, " ".join(note.facts.values()))
            elif not claims[criterion.id]:
                finding = None
            elif criterion.weight < 0:
                finding = reading.harm(claims[criterion.id])
            else:
                finding = reading.credit(claims[criterion.id])
            if finding:
                findings[criterion.id] = finding
        return findings
