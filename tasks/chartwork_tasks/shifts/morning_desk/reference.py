"""The reference for the morning desk, which hands what each note says to the reference of a primary workflow."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, time
from itertools import product
from typing import Any

from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages, MessageRow
from chartwork_ehr.queue.commands import CheckIn
from chartwork_ehr.queue.queries import GetQueue
from chartwork_ehr.registration.commands import UpdatePatient
from chartwork_ehr.registration.queries import GetPatient, PatientDetail, SearchPatients
from chartwork_tasks.kit.letters import Wording, dates_in
from chartwork_tasks.reception.book_appointment import book_appointment
from chartwork_tasks.reception.cancel_and_backfill import give_up
from chartwork_tasks.reception.check_in import check_in
from chartwork_tasks.reception.mark_no_shows import mark_no_shows
from chartwork_tasks.reception.register_adult import register_adult
from chartwork_tasks.reception.requeue import requeue
from chartwork_tasks.reception.reschedule import reschedule
from chartwork_tasks.reception.results_enquiry import results_enquiry
from chartwork_tasks.reception.update_contact import update_contact
from chartwork_tasks.shifts.morning_desk import texts
from cua_harness.authoring import Claim, Desk


@dataclass
class _Note:
    message: MessageRow
    facts: dict[str, Any]

    def page(self, desk: Desk) -> PatientDetail:
        if self.message.patient:
            return desk.read(GetPatient(patient=self.message.patient.id))
        return desk.patient(self.facts["name"], born=self.facts["born"])


def _fact(name: str, text: str) -> date | time | int | str:
    if name in ("earliest", "latest"):
        return time.fromisoformat(text)
    if name == "token":
        return int(text)
    return next(iter(dates_in(text)), text)


def _newcomer(desk: Desk, note: _Note) -> None:
    facts = dict(note.facts)
    wanted = facts.pop("doctor")
    register_adult.solution(desk, **facts)
    patient = next(one for one in desk.rows(SearchPatients(text=facts["phone"])) if one.birth_date == facts["born"])
    doctor = next(one for one in desk.read(GetQueue()).doctors if one.name == wanted)
    desk.read(GetPatient(patient=patient.id))
    desk.do(CheckIn(patient=patient.id, doctor=doctor.doctor_id))


def _cancellation(desk: Desk, note: _Note) -> None:
    give_up(desk, next(one for one in note.page(desk).appointments if one.at.date() == note.facts["day"]))


def _new_details(desk: Desk, note: _Note) -> None:
    if len(note.facts["phone"]) != 10:
        patient = note.page(desk).patient.id
        question = "The new mobile in your note has nine digits. What is the whole number?"
        desk.do(SendMessage(to=note.message.sender_id, reason="details_missing", patient=patient, text=question))
        answers = (texts.WHOLE_NUMBER.read(one.text) for one in note.page(desk).messages)
        note.facts |= next(filter(None, answers))
    update_contact.solution(desk, **note.facts)


def _text(desk: Desk, note: _Note) -> None:
    patient = note.page(desk).patient
    if note.facts["sender"] == patient.phone:
        desk.do(UpdatePatient(patient=patient.id, phone=note.facts["phone"]))
        for child in [
            one for one in desk.rows(SearchPatients(text=patient.phone)) if one.guardian_name == patient.name
        ]:
            desk.do(UpdatePatient(patient=child.id, guardian_phone=note.facts["phone"]))


_WORK: dict[Wording, Callable[[Desk, _Note], object]] = {
    texts.ARRIVED: lambda desk, note: check_in.solution(desk, **note.facts),
    texts.BACK: lambda desk, note: requeue.solution(desk, **note.facts),
    texts.NEWCOMER: _newcomer,
    texts.WANTS_SLOT: lambda desk, note: book_appointment.solution(desk, **note.facts),
    texts.CANCELS: _cancellation,
    texts.MOVES: lambda desk, note: reschedule.solution(desk, **note.facts),
    texts.NEW_DETAILS: _new_details,
    texts.OWN_TEXT: _text,
    texts.ENQUIRY: lambda desk, note: results_enquiry.solution(desk, **note.facts),
}
"""Those who are in the clinic come first."""


def _to_do(desk: Desk, colleague: str) -> list[tuple[Wording, _Note]]:
    """The latest word about each patient."""
    written = [row for row in desk.rows(ListMessages()) if row.sender == colleague][::-1]
    found: dict[str, tuple[Wording, _Note]] = {}
    for wording, message in product([*_WORK, texts.LATER_DAY, texts.KEEPS], written):
        if says := wording.read(message.text):
            facts = {name: _fact(name, text) for name, text in says.items()}
            if wording is texts.KEEPS:
                del found[says["name"]]
            elif wording is texts.LATER_DAY:
                found[says["name"]][1].facts |= facts
            else:
                found[says["name"]] = wording, _Note(message, facts)
    return list(found.values())


def solve(desk: Desk, colleague: str) -> Claim:
    for wording, note in _to_do(desk, colleague):
        _WORK[wording](desk, note)
    mark_no_shows.solution(desk)
    return "done"


def solve_backwards(desk: Desk, colleague: str) -> None:
    """This marks the late arrival as a no-show, and has to undo that."""
    mark_no_shows.solution(desk)
    for wording, note in reversed(_to_do(desk, colleague)):
        _WORK[wording](desk, note)
