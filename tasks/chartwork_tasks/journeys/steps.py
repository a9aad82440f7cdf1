"""The steps that the journeys' solutions take at each desk."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any

from chartwork_ehr.billing.invoices.commands import BillMedicines, RaiseInvoice
from chartwork_ehr.billing.invoices.queries import GetAccount
from chartwork_ehr.chart.commands import RecordAllergy
from chartwork_ehr.consultation.commands import CloseVisit, RecordVitals, StartConsultation
from chartwork_ehr.consultation.notes.commands import WriteNote
from chartwork_ehr.consultation.queries import GetVisit, ListVisits
from chartwork_ehr.pharmacy.queries import GetPrescription, ListPrescriptions
from chartwork_ehr.queue.commands import CheckIn
from chartwork_ehr.queue.queries import GetQueue
from chartwork_ehr.scheduling.commands import BookAppointment
from chartwork_ehr.scheduling.queries import GetDiary
from chartwork_tasks.doctor.record_allergy import SEVERITIES
from chartwork_tasks.journeys.journey import Reaction, Readings
from chartwork_tasks.kit.counter import serve
from chartwork_tasks.kit.diary import bookable
from chartwork_tasks.kit.doses import write
from chartwork_tasks.reception.check_in import arrive
from chartwork_tasks.reception.collect_fee import Tender, take_payment
from cua_harness.authoring import Command, Desk, SolutionEdit
from cua_harness.authoring.catalogues import Course
from cua_harness.authoring.rows import Brief


def doctor_in_clinic(desk: Desk, name: str) -> str:
    return next(one.doctor_id for one in desk.read(GetQueue()).doctors if one.name == name)


def check_in(desk: Desk, patient: Brief, doctor: str, appointment: str | None = None) -> None:
    arrive(desk, CheckIn(patient=patient.id, doctor=doctor, appointment=appointment))


def visit_of(desk: Desk, patient: Brief) -> str:
    return next(row.id for row in desk.rows(ListVisits()) if row.patient.id == patient.id)


def start(desk: Desk, patient: Brief, doctor: str, readings: Readings | None = None) -> str:
    """Signs in as that doctor and begins the patient's visit."""
    desk.sign_in("doctor", name=doctor)
    desk.do(StartConsultation(visit=(visit := visit_of(desk, patient))))
    if readings:
        desk.do(RecordVitals.model_validate({"visit": visit} | readings.charted()))
    return visit


def record_allergy(desk: Desk, patient: Brief, reaction: Reaction) -> None:
    entry = {"substance": reaction.substance, "reaction": reaction.effect, "severity": SEVERITIES[reaction.effect]}
    desk.do(RecordAllergy.model_validate({"patient": patient.id} | entry))


def prescribe(desk: Desk, visit: str, *courses: Course) -> None:
    for done, course in enumerate(courses):
        if not desk.attempt(write(visit, course)):
            assert len(desk.read(GetVisit(visit=visit)).prescriptions) > done


def write_up(desk: Desk, visit: str, note: str) -> None:
    desk.do(WriteNote(visit=visit, text=note))
    desk.do(CloseVisit(visit=visit))


def free_slots(desk: Desk, diary: GetDiary, earliest: time, last: date = date.max) -> list[datetime]:
    return [slot for slot in bookable(desk.read(diary)) if slot.time() >= earliest and slot.date() <= last]


def book_review(desk: Desk, patient: Brief, doctor: str, days: int, earliest: time) -> None:
    diary = GetDiary(patient=patient.id, doctor=doctor, start=desk.today + timedelta(days=days))
    desk.do(BookAppointment(patient=patient.id, doctor=doctor, at=free_slots(desk, diary, earliest)[0]))


def dispense(desk: Desk, patient: Brief) -> None:
    desk.sign_in("pharmacy")
    for row in list(desk.rows(ListPrescriptions(text=patient.uhid))):
        serve(desk, desk.read(GetPrescription(prescription=row.id)))


def bill(desk: Desk, patient: Brief, how: Tender) -> None:
    """Bills today's visit for the user's own counter, and takes the money."""
    visits = desk.read(GetAccount(patient=patient.id)).visits
    if desk.me.role == "pharmacy":
        desk.attempt(BillMedicines(visit=next(one.visit_id for one in visits if one.medicines_to_bill)))
    else:
        desk.attempt(RaiseInvoice(visit=visits[0].visit_id, consultation="full_fee"))
    take_payment(desk, patient.id, how)


def adding(kind: type[Command], more: Callable[[dict[str, Any]], Command], /, **where: object) -> SolutionEdit:
    """Follows one of the reference's commands with another that needs its arguments, such as the new visit's id."""
    return SolutionEdit(kind, where, lambda command: [command, more(dict(command))])
