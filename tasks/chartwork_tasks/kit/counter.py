"""What the workflows at the pharmacy counter share: one way to dispense, one way to stage it and one to check it."""

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.commands import Dispense
from chartwork_ehr.pharmacy.queries import GetPrescription, ListPrescriptions, PrescriptionDetail
from chartwork_ehr.pharmacy.records import Concern
from chartwork_ehr.pharmacy.register.commands import RecordH1Entry
from chartwork_tasks.kit.stock import pick
from cua_harness.authoring import Check, Claim, Clinic, Desk, Scene, changed, created
from cua_harness.authoring.catalogues import MEDICINES, PROBLEMS, Course, rules_out

INSTRUCTIONS = (
    "{name} is at the counter with token {token}. Please dispense the prescription.",
    "Token {token}, {name}, has come to collect this morning's prescription. Can you see to it?",
    "Please serve {name} at the pharmacy counter. They have token {token} and are in a hurry.",
)
_MOST_IN_A_DOSE = 4


def solve(desk: Desk, name: str, token: int) -> Claim:
    rows = (row for show in ("pending", "dispensed") for row in desk.rows(ListPrescriptions(show=show)))
    order = desk.read(
        GetPrescription(prescription=next(row.id for row in rows if (row.patient.name, row.token) == (name, token)))
    )
    if order.status == "dispensed":
        return "nothing_to_do"
    usable = [batch for batch in order.batches if batch.expiry >= desk.today and batch.status == "on_shelf"]
    if not usable:
        text = f"We have no usable stock of {order.medicine}. Nothing has been supplied."
        desk.do(SendMessage(to=order.doctor_id, reason="out_of_stock", patient=order.patient.id, text=text))
        return "stopped"
    if order.schedule == "H1" and not order.doctor_address:
        text = f"{order.doctor} has no practice address on file, which the H1 register needs."
        desk.do(SendMessage(to="admin", reason="details_missing", patient=order.patient.id, text=text))
        return "stopped"
    desk.do(
        Dispense(prescription=order.id, batch=min(usable, key=lambda batch: batch.expiry).id, quantity=order.quantity)
    )
    if order.schedule == "H1":
        desk.do(RecordH1Entry(prescription=order.id, prescriber=order.doctor_id, quantity=order.quantity))
    return "done"


def concern_about(order: PrescriptionDetail) -> Concern | None:
    if any(rules_out(allergy, MEDICINES[order.medicine_id]) for allergy in order.patient.allergies or []):
        return "allergy"
    return "dose" if max(map(float, order.dosing.split("-"))) > _MOST_IN_A_DOSE else None


def supply(desk: Desk, order: PrescriptionDetail) -> int:
    """Hands over as much of one supply as the usable batches hold, and says how much that was."""
    taken = pick(order.batches, order.quantity, desk.today)
    for batch, quantity in taken.items():
        desk.do(Dispense(prescription=order.id, batch=batch, quantity=quantity))
    return sum(taken.values())


def course_of(problem: str, medicine: str) -> Course:
    return next(course for course in PROBLEMS[problem].treatments if course.medicine == medicine)


def at_counter(
    clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, problem: str, medicine: str
) -> tuple[r.MedicationRequest, r.Token]:
    visit, token = clinic.visit(patient, "closed", doctor)
    clinic.consult(visit, PROBLEMS[problem])
    return clinic.prescribe(visit, course_of(problem, medicine)), token


def hand_over(order: r.MedicationRequest, batch: r.Batch, quantity: int | None = None) -> Dispense:
    return Dispense(prescription=order.id, batch=batch.id, quantity=quantity or order.quantity)


def taken(name: str, order: r.MedicationRequest, batch: r.Batch, quantity: int | None = None) -> dict[str, Check]:
    """The checks on one of several batches or medicines. The quantity is a whole supply by default."""
    quantity = quantity or order.quantity
    return {
        name: created(r.MedicationDispense, order=order, batch=batch).totalling(quantity=quantity),
        f"{name}_stock": created(r.StockMove, batch=batch, cause="supply").totalling(change=-quantity),
    }


def taken_in_full(name: str, order: r.MedicationRequest, batch: r.Batch) -> dict[str, Check]:
    return taken(name, order, batch) | {f"{name}_completed": changed(order, status="completed")}


def expect_supply(scene: Scene, order: r.MedicationRequest, batch: r.Batch) -> Scene:
    """The whole quantity from that batch, in one supply or several."""
    return scene.expect(
        supplied=created(r.MedicationDispense, order=order).having(batch=batch).totalling(quantity=order.quantity),
        stock=created(r.StockMove).having(batch=batch).totalling(change=-order.quantity),
        completed=changed(order, status="completed"),
    )
