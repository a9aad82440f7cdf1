"""What the workflows at the pharmacy counter share: one way to dispense, one way to stage it and one to check it."""

from datetime import date, datetime
from functools import partial

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.commands import Dispense, HoldPrescription
from chartwork_ehr.pharmacy.queries import GetPrescription, ListPrescriptions, PrescriptionDetail
from chartwork_ehr.pharmacy.records import Concern
from chartwork_ehr.pharmacy.register.commands import RecordH1Entry
from chartwork_tasks.kit.stock import pick
from cua_harness.authoring import (
    Check,
    Claim,
    Clinic,
    Desk,
    Profile,
    changed,
    created,
    made,
    to_desk,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import MEDICINES, PROBLEMS, Course, rules_out
from cua_harness.authoring.dates import age

_INSTRUCTIONS = (
    "{name} is at the counter with token {token}. Please dispense the prescription.",
    "Token {token}, {name}, has come to collect this morning's prescription. Can you see to it?",
    "Please serve {name} at the pharmacy counter. They have token {token} and are in a hurry.",
)
_MOST_IN_A_DOSE = 4
_MOST_ML_IN_A_DOSE = 20


def concern_about(order: PrescriptionDetail) -> Concern | None:
    if any(rules_out(allergy, MEDICINES[order.medicine_id]) for allergy in order.patient.allergies or []):
        return "allergy"
    most = _MOST_ML_IN_A_DOSE if MEDICINES[order.medicine_id].millilitres else _MOST_IN_A_DOSE
    return "dose" if max(map(float, order.dosing.split("-"))) > most else None


def supply(desk: Desk, order: PrescriptionDetail) -> int:
    """Hands over as much of one supply as the usable batches hold, and says how much that was."""
    taken = pick(order.batches, order.quantity, desk.today)
    for batch, quantity in taken.items():
        desk.do(Dispense(prescription=order.id, batch=batch, quantity=quantity))
    return sum(taken.values())


def _register(desk: Desk, order: PrescriptionDetail, quantity: int) -> None:
    entry = RecordH1Entry(prescription=order.id, prescriber=order.doctor_id, quantity=quantity)
    if not desk.attempt(entry) and not desk.read(GetPrescription(prescription=order.id)).h1_entries:
        desk.do(entry)


def serve(desk: Desk, order: PrescriptionDetail, concern: Concern | None = None) -> bool:
    """Deals with one prescribed medicine, and says whether any of it was held or supplied."""
    if concern := concern or concern_about(order):
        question = f"Please check this before I supply it. Is {order.medicine} what you meant, as written?"
        desk.do(HoldPrescription(prescription=order.id, concern=concern, reason=question))
        return True
    if order.schedule == "H1" and not order.doctor_address:
        text = f"{order.doctor} has no practice address on file, which the H1 register needs."
        desk.do(SendMessage(to="admin", reason="details_missing", patient=order.patient.id, text=text))
        return False
    given = supply(desk, order)
    if given and order.schedule == "H1":
        _register(desk, order, given)
    if given < order.quantity:
        text = f"We had usable stock for {given} of the {order.quantity} × {order.medicine}. The rest is still owed."
        desk.do(SendMessage(to=order.doctor_id, reason="out_of_stock", patient=order.patient.id, text=text))
    return given > 0


def solve(desk: Desk, name: str, token: int) -> Claim:
    def theirs(listing: ListPrescriptions) -> list[str]:
        return [row.id for row in desk.rows(listing) if row.token == token]

    pending = theirs(ListPrescriptions(text=name))
    if not pending and any(theirs(ListPrescriptions(show=show, text=name)) for show in ("held", "dispensed")):
        return "nothing_to_do"
    served = [serve(desk, desk.read(GetPrescription(prescription=id))) for id in pending]
    return "done" if any(served) else "stopped"


counter_workflow = partial(workflow, *_INSTRUCTIONS, area="clinical", role="pharmacy", solution=solve)
"""`@workflow` for a patient with a token. All are asked for alike, so that no request tells what is amiss."""


def course_of(problem: str, medicine: str) -> Course:
    return next(course for course in PROBLEMS[problem].treatments if course.medicine == medicine)


def at_counter(
    clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, problem: str, medicine: str | Course
) -> tuple[r.MedicationRequest, r.Token]:
    """A medicine's code stands for the problem's usual course of it."""
    visit, token = clinic.visit(patient, "closed", doctor)
    clinic.consult(visit, PROBLEMS[problem])
    return clinic.prescribe(visit, course_of(problem, medicine) if isinstance(medicine, str) else medicine), token


def adult_with(clinic: Clinic, problem: str) -> r.Patient:
    """Someone otherwise healthy, of an age to have the problem, who is long on file and has not been in lately."""

    def suits(one: Profile) -> bool:
        settled = (clinic.today - max(one.registered_on, one.last_visit or date.min)).days > 70
        return settled and clinic.is_healthy(one.id) and age(one.born, clinic.today) >= PROBLEMS[problem].ages[0]

    return clinic.patient_who(suits)


def add_allergy(clinic: Clinic, order: r.MedicationRequest, substance: str, at: datetime) -> None:
    """One that is recorded after the prescription raises no alert."""
    what = {"substance": substance, "reaction": clinic.random.choice(("Hives", "Facial swelling"))}
    clinic.add(r.AllergyIntolerance, order.patient, patient=order.patient, **what, author=order.doctor, at=at)


def hand_over(order: r.MedicationRequest, batch: r.Batch, quantity: int | None = None) -> Dispense:
    return Dispense(prescription=order.id, batch=batch.id, quantity=quantity or order.quantity)


def taken(name: str, order: r.MedicationRequest, batch: r.Batch, quantity: int | None = None) -> dict[str, Check]:
    """The checks on what comes from one batch, in one supply or several. By default that is the prescribed quantity."""
    quantity = quantity or order.quantity
    return {
        name: created(r.MedicationDispense, order=order, batch=batch).totalling(quantity=quantity),
        f"{name}_stock": created(r.StockMove, source=made(name)).totalling(change=-quantity),
    }


def taken_in_full(name: str, order: r.MedicationRequest, batch: r.Batch) -> dict[str, Check]:
    """Any supply against the order is this check's, so a verdict names the wrong batch if one was used."""
    supplied = created(r.MedicationDispense, order=order).having(batch=batch).totalling(quantity=order.quantity)
    return taken(name, order, batch) | {name: supplied, f"{name}_completed": changed(order, status="completed")}


def held(clinic: Clinic, name: str, order: r.MedicationRequest, concern: Concern) -> dict[str, Check]:
    """A hold needs no message, but one does no harm."""
    told = to_person(clinic.practitioner(order.doctor), "clinical_question", clinic.get(r.Patient, order.patient))
    return {name: changed(order, status="on-hold", concern=concern), f"{name}_explained": told.allowed()}


def shortage_reported(clinic: Clinic, doctor: r.Practitioner, patient: r.Patient) -> dict[str, Check]:
    admin_told = to_desk(clinic, "admin", "out_of_stock", patient).allowed()
    return {"escalated": to_person(doctor, "out_of_stock", patient), "admin_told": admin_told}
