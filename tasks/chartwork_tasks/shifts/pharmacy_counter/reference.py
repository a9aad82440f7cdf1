"""How a pharmacist serves a queue, as the handbook has it."""

import re
from datetime import date

from chartwork_ehr.chart.queries import ListNotes
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.pharmacy.queries import GetPrescription, ListPrescriptions, PrescriptionDetail
from chartwork_tasks.kit.counter import serve
from chartwork_tasks.pharmacy.repeat_supply import repeat_supply
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import Course, Problem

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
    if not order.not_to_be_confused_with:
        return False
    note = desk.read(ListNotes(patient=order.patient.id)).entries.rows[0].text
    return any(course.medicine == order.medicine_id and other.name in note for course, _, other in LOOK_ALIKES)


def serve_all(desk: Desk, tokens: str, regular: str, born: date, *, backwards: bool = False) -> None:
    queue = [int(number) for number in re.findall(r"\d+", tokens)]
    served: set[str] = set()

    def serve_waiting() -> None:
        waiting = [row.id for row in desk.rows(ListPrescriptions()) if row.token in queue and row.id not in served]
        for id in reversed(waiting) if backwards else waiting:
            order = desk.read(GetPrescription(prescription=id))
            serve(desk, order, "unsuitable" if _meant_another(desk, order) else None)
        served.update(waiting)

    serve_waiting()
    repeat_supply.solution(desk, regular, born)
    desk.read(ListMessages())
    serve_waiting()


def solve(desk: Desk, tokens: str, regular: str, born: date) -> Claim:
    serve_all(desk, tokens, regular, born)
    return "done"
