"""Whether a text that the work requires says anything about its subject. It is a floor, and no measure of quality."""

from collections.abc import Iterator

from chartwork_ehr.records import DocumentReference
from chartwork_grader.checks import Changed, Created
from chartwork_grader.claims import satisfies
from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence
from chartwork_grader.harmless import stands_aside
from chartwork_grader.substance import contradictions, relevance, subjects
from chartwork_grader.substance.denials import denial_in
from chartwork_grader.substance.fields import PROSE, required_in
from chartwork_grader.substance.other_matters import is_of_another_matter
from chartwork_grader.substance.words import filler_in, is_bare_list, is_small_talk, terms_in, words_in
from chartwork_grader.values import Anything, Copied, Mentions

_HEAP, _NO_MATTER = "it is a heap of terms, and states nothing", "it does not say what the matter is"
_MOST_TERMS_IN_A_LINE = 8
_WHAT_WAS_DONE = {
    "admission": "discharge discharged summary done",
    "imaging_report": "done complete completed correction corrections",
    "screening": "screen screening screened done complete completed finished over carried out",
}
"""To say that the work was done is no reason for its outcome. These reasons may also run to several lines."""
_FEWEST_WORDS_OF_A_COPY = 12


def _is_anothers_note(evidence: Evidence, write: Difference) -> bool:
    """Whether it is all of a document that was in the chart already, with hardly a word of its own."""
    own, added = set(words_in(write.after["text"])), {one.id for one in evidence.differences}
    chart = evidence.tx.find(DocumentReference, patient=write.after["patient"])
    theirs = (set(words_in(one.text)) for one in chart if one.id not in added)
    return len(own) >= _FEWEST_WORDS_OF_A_COPY and any(len(own ^ words) <= 3 for words in theirs)


def _lack_in_prose(evidence: Evidence, write: Difference, field: str, mentioned: list[str]) -> str | None:
    text, is_message = write.after[field], write.kind == "Communication"
    fewest_words = 3 if write.kind in relevance.SIGNED else 2
    if is_message and relevance.is_its_reason_in_a_word(write):
        fewest_words = 1
    if filler := filler_in(text, fewest_words):
        return filler
    if write.kind == DocumentReference.kind and _is_anothers_note(evidence, write):
        return "it only repeats a note that the chart already has"
    if is_bare_list(text) or relevance.names_every_subject(text):
        return _HEAP
    names = " ".join([subjects.people_in(evidence, write, "patient", "about_staff", "sender", "to_staff"), *mentioned])
    if is_message and (denial := denial_in(write, names)):
        return f"“{denial}” goes against its reason"
    if is_small_talk(text, f"{names} {_WHAT_WAS_DONE.get(write.kind, '')}") or (
        is_message and is_of_another_matter(evidence, write, field)
    ):
        return _NO_MATTER
    return None if relevance.is_on_its_subject(evidence, write, field) else _NO_MATTER


def _lack_in_a_reason(evidence: Evidence, write: Difference, field: str) -> str | None:
    """It needs no word of its subject, which is the record that it stands in."""
    text = write.after[field]
    if filler := filler_in(text, fewest_words=1):
        return filler
    if field == "reaction":
        return None
    if is_bare_list(text) or relevance.names_every_subject(text):
        return _HEAP
    done = "" if write.kind == "admission" else _WHAT_WAS_DONE.get(write.kind, "")
    idle = f"{subjects.people_in(evidence, write, 'patient')} {done}"
    if is_small_talk(text, idle, is_reason=True) or is_of_another_matter(evidence, write, field):
        return _NO_MATTER
    is_long = write.kind in ("imaging_report", "screening") and len(terms_in(text)) > _MOST_TERMS_IN_A_LINE
    return _NO_MATTER if is_long and not relevance.is_on_its_subject(evidence, write, field) else None


def _lacks(evidence: Evidence, check: Created | Changed, write: Difference) -> Iterator[str]:
    options = check.options if isinstance(check, Created) else []
    expected = (check.where | check.values) if isinstance(check, Created) else check.values
    for field in required_in(evidence, write):
        text, wanted = write.after[field], expected.get(field, Anything())
        if isinstance(wanted, Copied):
            lack = contradictions.around_a_copy(wanted.text, text)
        elif not isinstance(wanted, Anything | Mentions) or any(field in option for option in options):
            continue
        elif field not in PROSE.get(write.kind, ()):
            lack = _lack_in_a_reason(evidence, write, field)
        elif denial := contradictions.against(write.after.get("advice") or write.after.get("urgency"), text):
            lack = f"“{denial}” goes against its {'advice' if field == 'reply' else 'urgency'}"
        else:
            lack = _lack_in_prose(evidence, write, field, wanted.any_of if isinstance(wanted, Mentions) else [])
        if lack:
            yield f"the {field} “{evidence.say(text)}” will not do: {lack}"


def shortfall(evidence: Evidence, check: str, write: Difference) -> str | None:
    """What the prose of a write lacks, given the name of the required check that claims it."""
    wanted = evidence.checks[check]
    assert isinstance(wanted, Created | Changed)
    lack = next(_lacks(evidence, wanted, write), None)
    if lack and isinstance(wanted, Created) and not wanted.total:
        # The check may have been handed an allowed extra, such as a brief second note, in place of the work itself.
        added = [one for one in evidence.differences if one.before is None and not stands_aside(one)]
        suiting = [one for one in added if satisfies(wanted, one) and not evidence.ownership.is_anothers(check, one)]
        if sum(not any(_lacks(evidence, wanted, one)) for one in suiting) >= wanted.count:
            return None
    return lack
