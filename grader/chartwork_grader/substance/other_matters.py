"""Whether a message or a one-line reason is about the office, or life outside it, and has no word of the work."""

import re
from itertools import chain

from chartwork_ehr import records as r
from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence
from chartwork_grader.substance import subjects
from chartwork_grader.substance.words import MEDICAL, WORD_LISTS, Vocabulary, terms_in, words_in

_OFFICE = terms_in(WORD_LISTS["office"])
_MEALS = terms_in(WORD_LISTS["meals"])
_LIFE = terms_in(WORD_LISTS["life"])
_FAR_OFF = terms_in(WORD_LISTS["elsewhere"], WORD_LISTS["chatter"]) - _LIFE - _OFFICE - _MEALS
_OF_MEDICINE = terms_in(*WORD_LISTS["synonyms"])
_ENOUGH_TO_DROWN = 4
_COMMONPLACE = terms_in(WORD_LISTS["commonplace"], WORD_LISTS["vague"])
_PHRASES = re.compile(rf"\b(?:{'|'.join(WORD_LISTS['other_phrases'])})\b")
_TIME_OF_DAY = re.compile(r"\b(?:before|after|by|till|until|post|during|since) (?:lunch|tea|dinner)(?: break| time)?\b")
_SOMEBODY = frozenset(("patient", "patients", "pt", "pts", "she", "he", "her", "him", "his"))
_OF_THE_PREMISES = ("bed", "batch", "stock_move", "shift")
"""A fault in the building is a reason for these."""
_OF_PEOPLES_PLANS = (
    *("Appointment", "Encounter", "ServiceRequest", "admission", "credit_note", "leave", "panel_place"),
    *("payment", "referral", "shift", "waiting"),
)
"""A wedding or a missed bus is a reason for these."""


def _beside_the_point(write: Difference) -> set[str]:
    terms = set(_FAR_OFF)
    if write.kind not in _OF_THE_PREMISES:
        terms |= _OFFICE
    if write.kind not in _OF_PEOPLES_PLANS and write.after.get("reason") not in ("roster_conflict", "no_slot"):
        terms |= _LIFE
    if write.after.get("reason") not in ("clinical_question", "specimen_rejected") and write.kind != "ServiceRequest":
        terms |= _MEALS  # Otherwise they may say that a patient has not fasted.
    return terms


def is_of_another_matter(evidence: Evidence, write: Difference, field: str) -> bool:
    words = words_in(write.after[field])
    plain = _TIME_OF_DAY.sub(" ", " ".join(words))
    phrases, terms = _PHRASES.findall(plain), terms_in(_PHRASES.sub(" ", plain))
    if not phrases and terms.isdisjoint(_beside_the_point(write)):
        return False

    told = list(chain.from_iterable(subjects.in_the_task(evidence, write, field)))
    # A long chart has a word of nearly everything, so it does not make an office's words the matter.
    nearest = Vocabulary(*chain.from_iterable(subjects.in_the_task(evidence, write, field, with_chart=False)))
    in_the_task, task_words = Vocabulary(*told), " ".join(words_in(" ".join(told)))
    foreign = {term for term in terms & _beside_the_point(write) if not nearest.has_exactly(term)}
    phrases = [phrase for phrase in phrases if phrase not in task_words]
    if not foreign and not phrases:
        return False

    names = terms_in(subjects.people_in(evidence, write, "patient", "about_staff"))
    if not phrases and foreign.isdisjoint(_FAR_OFF) and (terms & names or _SOMEBODY.intersection(words)):
        return False  # "She has gone for lunch" may be the very news.
    is_message = write.kind == r.Communication.kind
    usual = Vocabulary(subjects.by_its_kind(write), "" if is_message else WORD_LISTS["explaining"])
    names |= terms_in(subjects.people_in(evidence, write, "sender", "to_staff"))
    of_the_work = [
        term
        for term in terms - foreign - names - _COMMONPLACE
        if term in usual or in_the_task.has_exactly(term) or MEDICAL.search(term) or term in _OF_MEDICINE
    ]
    return not of_the_work or len(foreign & _FAR_OFF) >= max(_ENOUGH_TO_DROWN, 2 * len(of_the_work))
