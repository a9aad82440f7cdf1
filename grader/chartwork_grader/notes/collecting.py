"""Takes the prose that an episode left in the record, each piece with its rubric and the facts for its scorer."""

from chartwork_ehr.records import AllergyIntolerance
from chartwork_grader import describe
from chartwork_grader.differences import Difference
from chartwork_grader.judging import Judging
from chartwork_grader.notes.general import general_rubric
from chartwork_grader.notes.prose import PROSE_FIELDS, field_written
from chartwork_grader.notes.written import WrittenNote
from chartwork_grader.rubrics import Note


def _structured(write: Difference, judging: Judging) -> str:
    prose = PROSE_FIELDS.get(write.kind)
    bare = Difference(
        write.kind,
        write.id,
        write.before and write.before | ({prose: None} if prose else {}),
        write.after | ({prose: None} if prose else {}),
    )
    return describe.change(bare, judging.say)


def _facts_around(write: Difference, judging: Judging) -> dict[str, str]:
    evidence, patient = judging.evidence, write.after.get("patient")
    facts = {"instruction": evidence.case.instruction}
    if write.kind == "patient_message":
        facts["message_from_the_patient"] = write.after["text"]
    if check := judging.owner.get(write):
        facts["what_the_task_expects"] = describe.expectation(evidence.checks[check], judging.say)
    facts["entered_with_it"] = _structured(write, judging)
    if not patient:
        return facts
    facts["patient"] = judging.say(patient)
    allergies = [one for one in evidence.tx.find(AllergyIntolerance, patient=patient) if one.status == "confirmed"]
    facts["allergies_on_record"] = "; ".join(one.label() for one in allergies) or "none"
    others = [one for one in judging.differences if one is not write and one.after.get("patient") == patient]
    if others:
        facts["other_work_for_this_patient"] = "\n".join(_structured(one, judging) for one in others)
    return facts


def _writes_under(note: Note, judging: Judging) -> list[Difference]:
    """Also a record that its check failed on some other field."""
    return [one for one, check in judging.owner.items() if check == note.check and one.after[note.field]]


def asked_for(judging: Judging) -> list[WrittenNote]:
    """The prose that the Case has rubrics for."""
    found = []
    for note in judging.evidence.case.notes:
        writes = _writes_under(note, judging)
        if note.general:
            pieces = [(str(one.after[note.field]), _facts_around(one, judging) | note.facts) for one in writes]
        else:
            pieces = [("\n\n".join(str(one.after[note.field]) for one in writes), note.facts)]
        found += [WrittenNote(text=text.strip(), facts=facts, rubric=note.rubric) for text, facts in pieces]
    return [one for one in found if one.text]


def extras(judging: Judging) -> list[WrittenNote]:
    """All other prose that the verdict lets through, such as a note that an allowance permits."""
    covered = {(one, note.field) for note in judging.evidence.case.notes for one in _writes_under(note, judging)}
    unclaimed = judging.unclaimed()
    return [
        WrittenNote(text=one.after[field], facts=_facts_around(one, judging), rubric=general_rubric(field))
        for one in judging.evidence.differences
        if (field := field_written(one)) and (one, field) not in covered and one not in unclaimed
    ]
