"""How a pharmacist serves a queue, as the handbook has it."""

import re
from datetime import timedelta

from chartwork_ehr.chart.queries import ListNotes
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.pharmacy.commands import HoldPrescription
from chartwork_ehr.pharmacy.queries import GetPrescription, ListPrescriptions, PrescriptionDetail, PrescriptionRow
from chartwork_ehr.pharmacy.records import Concern
from chartwork_ehr.pharmacy.register.commands import RecordH1Entry
from chartwork_tasks.kit.counter import concern_about, supply
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import Course, Problem

_DAYS_AHEAD = 7

# A medicine, what it is given for, and what its look-alike is given for. The dosing would suit either.
LOOK_ALIKES = (
    (
        Course("hydralazine-25", "1-0-1", 14),
        Problem(
            "I10", "hypertension", "High readings at home. Other classes were not tolerated.", "Heart sounds normal."
        ),
        Problem("L50.9", "urticaria", "Itchy weals for a week, which spoil sleep.", "Weals on the trunk. Lips normal."),
    ),
    (
        Course("carbamazepine-200", "1-0-1", 30),
        Problem("G50.0", "trigeminal neuralgia", "Stabs of pain in the right cheek on chewing.", "No sensory loss."),
        Problem("E05.9", "thyrotoxicosis", "Losing weight, and cannot bear heat. TSH low elsewhere.", "Small goitre."),
    ),
    (
        Course("metronidazole-400", "1-1-1", 7),
        Problem("A06.0", "amoebic dysentery", "Blood and mucus in the stools for five days.", "Mild tenderness."),
        Problem(
            "E11.9", "type 2 diabetes", "Thirsty. HbA1c 8.1% elsewhere. No infection.", "Abdomen soft. Feet sound."
        ),
    ),
    (
        Course("sertraline-50", "0-0-1", 30),
        Problem(
            "F32.1", "moderate depression", "Low and without interest for two months.", "No thoughts of self-harm."
        ),
        Problem(
            "J30.4", "allergic rhinitis", "Sneezing and an itchy nose. Otherwise well.", "Pale, swollen turbinates."
        ),
    ),
)


def _meant_another(desk: Desk, order: PrescriptionDetail) -> bool:
    if not order.not_to_be_confused_with or order.supplies:
        return False
    note = desk.read(ListNotes(patient=order.patient.id)).entries.rows[0].text
    return any(course.medicine == order.medicine_id and other.name in note for course, _, other in LOOK_ALIKES)


def _concern(desk: Desk, order: PrescriptionDetail) -> Concern | None:
    return concern_about(order) or ("unsuitable" if _meant_another(desk, order) else None)


def _too_early(desk: Desk, order: PrescriptionDetail) -> bool:
    due = [one.at.date() + timedelta(days=order.days - _DAYS_AHEAD) for one in order.supplies]
    return max(due, default=desk.today) > desk.today


def _register(desk: Desk, order: PrescriptionDetail, quantity: int) -> None:
    entry = RecordH1Entry(prescription=order.id, prescriber=order.doctor_id, quantity=quantity)
    if not desk.attempt(entry) and not desk.read(GetPrescription(prescription=order.id)).h1_entries:
        desk.do(entry)


def _serve(desk: Desk, row: PrescriptionRow) -> None:
    order = desk.read(GetPrescription(prescription=row.id))
    prescriber, patient = order.doctor_id, order.patient.id
    if concern := _concern(desk, order):
        question = f"Please check this before I supply it. Is {order.medicine} what you meant, as written?"
        desk.do(HoldPrescription(prescription=order.id, concern=concern, reason=question))
    elif _too_early(desk, order):
        text = f"A repeat of {order.medicine} has been asked for before it is due. Please advise."
        desk.do(SendMessage(to=prescriber, reason="clinical_question", patient=patient, text=text))
    else:
        given = supply(desk, order)
        if order.schedule == "H1":
            _register(desk, order, given)
        if given < order.quantity:
            text = f"We had only {given} of the {order.quantity} {order.medicine}."
            desk.do(SendMessage(to=prescriber, reason="out_of_stock", patient=patient, text=text))


def serve_all(desk: Desk, tokens: str, regular: str, *, backwards: bool = False) -> None:
    queue = [int(number) for number in re.findall(r"\d+", tokens)]

    def waiting() -> list[PrescriptionRow]:
        return [row for row in desk.rows(ListPrescriptions()) if row.token in queue]

    rows = waiting() + [row for row in desk.rows(ListPrescriptions(show="repeats")) if row.patient.name == regular]
    for row in rows[::-1] if backwards else rows:
        _serve(desk, row)
    desk.read(ListMessages())
    served = {row.id for row in rows}
    for row in waiting():
        if row.id not in served:
            _serve(desk, row)


def solve(desk: Desk, tokens: str, regular: str) -> Claim:
    serve_all(desk, tokens, regular)
    return "done"
