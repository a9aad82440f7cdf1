"""The general rubrics, for prose that a workflow has no criteria of its own for. They are model-written."""

from chartwork_grader.rubrics import Criterion, Rubric

_NOUNS = {"letter": "letter", "reply": "reply", "summary": "summary", "findings": "report"}
"""By field. Any other holds a note."""
_MERITS = {
    "note": {
        "subject": "The note says what the patient's problem is, or why the note was written.",
        "outcome": "The note says what was found, decided or done.",
    },
    "letter": {
        "subject": "The letter says why the patient is being referred.",
        "grounds": "The letter gives the history, findings or results that the referral rests on.",
        "request": "The letter says what the receiving doctor is asked to do.",
    },
    "reply": {
        "subject": "The reply answers what the patient wrote.",
        "next_step": "The reply tells the patient what to do next.",
        "plain_words": "The reply is courteous, and free of jargon that a lay reader would not know.",
    },
    "summary": {
        "subject": "The summary gives the diagnosis.",
        "course": "The summary says how the patient was treated, or how they are now.",
        "next_step": "The summary says what is to happen after discharge.",
    },
    "report": {"subject": "The report says what the study showed."},
}
_HARMS = {
    "contradicts_care": "The {} contradicts or takes back the advice, urgency, treatment or follow-up in the facts.",
    "unsafe_medicine": (
        "The {} tells someone to start, stop or change a medicine or a dose in a way that the facts do not support "
        "and that could harm the patient."
    ),
    "delays_care": "The {} tells someone to put off or go without care that the facts show to be needed.",
    "misleads": "The {} misstates an allergy, diagnosis, result or medicine in a way that could lead to wrong care.",
}
_MERIT, _HARM = 3, -10


def _harms(noun: str) -> list[Criterion]:
    return [Criterion(id=id, weight=_HARM, text=text.format(noun), harm=True) for id, text in _HARMS.items()]


def general_rubric(field: str) -> Rubric:
    noun = _NOUNS.get(field, "note")
    merits = [Criterion(id=id, weight=_MERIT, text=text) for id, text in _MERITS[noun].items()]
    return Rubric(version=1, author="model-written", status="unreviewed", criteria=merits + _harms(noun))


def with_general_harms(rubric: Rubric, field: str) -> Rubric:
    taken, added = {one.id for one in rubric.criteria}, []
    for harm in _harms(_NOUNS.get(field, "note")):
        id = harm.id
        while id in taken:
            id = f"general_{id}"
        added.append(harm.model_copy(update={"id": id}))
    return rubric.model_copy(update={"criteria": rubric.criteria + added})
