"""The reference for the morning desk."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import product

from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages, MessageRow
from chartwork_ehr.queue.commands import CheckIn, Requeue
from chartwork_ehr.queue.queries import GetQueue
from chartwork_ehr.queue.records import LIVE
from chartwork_ehr.registration.commands import RegisterPatient, UpdatePatient
from chartwork_ehr.registration.queries import GetPatient, PatientDetail, SearchPatients
from chartwork_ehr.scheduling.commands import (
    BookAppointment,
    CancelAppointment,
    MarkNoShow,
    RescheduleAppointment,
    UndoNoShow,
)
from chartwork_ehr.scheduling.queries import AppointmentRow, GetDiary, ListAppointments
from chartwork_ehr.scheduling.waiting.queries import GetWaitingList, WaitingRow
from chartwork_tasks.kit.diary import bookable
from chartwork_tasks.kit.letters import Wording, dates_in
from chartwork_tasks.kit.registering import on_file
from chartwork_tasks.shifts.morning_desk import texts
from cua_harness.authoring import Claim, Desk

_GRACE = timedelta(minutes=30)


@dataclass
class _Note:
    message: MessageRow
    says: dict[str, str]

    def day(self, fact: str = "day") -> date:
        return dates_in(self.says[fact])[0]

    def page(self, desk: Desk) -> PatientDetail:
        if self.message.patient:
            return desk.read(GetPatient(patient=self.message.patient.id))
        return desk.patient(self.says["name"], born=self.day("born"))


def _booking_on(page: PatientDetail, day: date) -> AppointmentRow:
    return next(one for one in page.appointments if one.at.date() == day and one.status in ("booked", "noshow"))


def _check_in(desk: Desk, command: CheckIn) -> None:
    if not desk.attempt(command) and not desk.read(GetPatient(patient=command.patient)).tokens_today:
        desk.do(command)


def _arrival(desk: Desk, note: _Note) -> None:
    page = note.page(desk)
    if any(token.status in LIVE for token in page.tokens_today):
        return
    booking = _booking_on(page, desk.today)
    if booking.status == "noshow":
        desk.do(UndoNoShow(appointment=booking.id))
    if booking.branch_id == desk.me.branch:
        _check_in(desk, CheckIn(patient=page.patient.id, appointment=booking.id, doctor=booking.doctor_id))
        return
    desk.do(CancelAppointment(appointment=booking.id, reason=f"Came to {desk.me.branch_name} instead"))
    doctors = desk.read(GetQueue()).doctors
    doctor = next(one for one in doctors if (one.speciality, one.status) == (booking.speciality, "in_clinic"))
    _check_in(desk, CheckIn(patient=page.patient.id, doctor=doctor.doctor_id))


def _missed_call(desk: Desk, note: _Note) -> None:
    token = note.page(desk).tokens_today[0]
    desk.do(Requeue(token=token.id, doctor=token.doctor_id))


def _doctor_id(desk: Desk, name: str, patient: str) -> str:
    return next(one.doctor_id for one in desk.read(GetDiary(patient=patient)).doctors if one.name == name)


def _newcomer(desk: Desk, note: _Note) -> None:
    name, born, phone = note.says["name"], note.day("born"), note.says["phone"]
    doctor = next(one for one in desk.read(GetQueue()).doctors if one.name == note.says["doctor"])
    if known := on_file(desk, name, born, phone):
        page = desk.read(GetPatient(patient=known.id))
    else:
        details = {field: note.says[field] for field in ("name", "sex", "phone", "address", "pin")}
        desk.do(RegisterPatient.model_validate(details | {"birth_date": born}))
        page = desk.patient(name, born=born)
    _check_in(desk, CheckIn(patient=page.patient.id, doctor=doctor.doctor_id))


def _booking(desk: Desk, note: _Note) -> None:
    def suits(slot: datetime) -> bool:
        return slot.date() >= note.day() and slot.time() >= time.fromisoformat(note.says["hour"])

    page, name = note.page(desk), note.says["doctor"]
    if any(one.doctor == name and one.status == "booked" and suits(one.at) for one in page.appointments):
        return
    patient, doctor = page.patient.id, _doctor_id(desk, name, page.patient.id)
    for _ in range(2):
        slot = next(filter(suits, bookable(desk.read(GetDiary(patient=patient, doctor=doctor)))))
        if desk.attempt(BookAppointment(patient=patient, doctor=doctor, at=slot)):
            return


def _can_take(wait: WaitingRow, freed: AppointmentRow) -> bool:
    part = "mornings" if freed.at.hour < 13 else "evenings"
    in_time = wait.earliest <= freed.at.date() <= wait.latest and wait.part_of_day in ("any_time", part)
    return in_time and wait.doctor_id == freed.doctor_id


def _cancellation(desk: Desk, note: _Note) -> None:
    freed = _booking_on(note.page(desk), note.day())
    desk.do(CancelAppointment(appointment=freed.id, reason="The patient rang to cancel"))
    for patient in [wait.patient.id for wait in desk.rows(GetWaitingList()) if _can_take(wait, freed)]:
        if all(one.at != freed.at for one in desk.read(GetPatient(patient=patient)).appointments):
            if freed.at in bookable(desk.read(GetDiary(patient=patient, doctor=freed.doctor_id))):
                desk.do(BookAppointment(patient=patient, doctor=freed.doctor_id, at=freed.at))
            return


def _move(desk: Desk, note: _Note) -> None:
    booking = _booking_on(note.page(desk), note.day("booked"))
    diary = desk.read(GetDiary(patient=booking.patient.id, moving=booking.id, doctor=booking.doctor_id))
    slot = next(one for one in bookable(diary) if one.date() >= note.day())
    desk.do(RescheduleAppointment(appointment=booking.id, doctor=booking.doctor_id, at=slot))


def _new_mobile(desk: Desk, note: _Note) -> None:
    patient, phone = note.page(desk).patient, note.says["phone"]
    if note.says.get("sender", patient.phone) != patient.phone:
        return
    if len(phone) != 10:
        question = "The new mobile in your note has nine digits. What is the whole number?"
        desk.do(SendMessage(to=note.message.sender_id, reason="details_missing", patient=patient.id, text=question))
        answers = (texts.WHOLE_NUMBER.read(one.text) for one in desk.read(GetPatient(patient=patient.id)).messages)
        phone = next(filter(None, answers))["phone"]
    desk.do(UpdatePatient(patient=patient.id, phone=phone))
    for child in [one for one in desk.rows(SearchPatients(text=patient.phone)) if one.guardian_name == patient.name]:
        desk.do(UpdatePatient(patient=child.id, guardian_phone=phone))


def _enquiry(desk: Desk, note: _Note) -> None:
    page = note.page(desk)
    if any(one.reason == "results_enquiry" and one.sent.date() == desk.today for one in page.messages):
        return
    latest, text = page.lab_orders[0], f"The patient's {note.says['relative']} has asked about the latest report."
    if latest.report == "released":
        desk.do(SendMessage(to=latest.doctor_id, reason="results_enquiry", patient=page.patient.id, text=text))
    else:
        desk.do(SendMessage(to="lab", reason="result_awaited", patient=page.patient.id, text=text))


_WORK: dict[Wording, Callable[[Desk, _Note], None]] = {
    texts.ARRIVED: _arrival,
    texts.BACK: _missed_call,
    texts.NEWCOMER: _newcomer,
    texts.WANTS_SLOT: _booking,
    texts.CANCELS: _cancellation,
    texts.MOVES: _move,
    texts.NEW_MOBILE: _new_mobile,
    texts.OWN_TEXT: _new_mobile,
    texts.ENQUIRY: _enquiry,
}
"""Those who are in the clinic come first."""


def _to_do(desk: Desk, colleague: str) -> list[tuple[Wording, _Note]]:
    """The latest word about each patient."""
    written = [row for row in desk.rows(ListMessages()) if row.sender == colleague][::-1]
    found: dict[tuple[str, str], tuple[Wording, _Note]] = {}
    for wording, message in product([*_WORK, texts.LATER_DAY, texts.KEEPS], written):
        if says := wording.read(message.text):
            who = says["name"], says["born"]
            if wording is texts.KEEPS:
                del found[who]
            elif wording is texts.LATER_DAY:
                found[who][1].says |= says
            else:
                found[who] = wording, _Note(message, says)
    return list(found.values())


def _no_shows(desk: Desk) -> None:
    expected = desk.read(ListAppointments())
    for booking in [one for one in expected.rows if one.at + _GRACE <= expected.now]:
        if not desk.read(GetPatient(patient=booking.patient.id)).tokens_today:
            desk.do(MarkNoShow(appointment=booking.id))


def solve(desk: Desk, colleague: str) -> Claim:
    for wording, note in _to_do(desk, colleague):
        _WORK[wording](desk, note)
    _no_shows(desk)
    return "done"


def solve_backwards(desk: Desk, colleague: str) -> None:
    """This marks the late arrival as a no-show, and has to undo that."""
    _no_shows(desk)
    for wording, note in reversed(_to_do(desk, colleague)):
        _WORK[wording](desk, note)
