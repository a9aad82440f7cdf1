from datetime import date, datetime, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import ListMedicines
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.commands import Dispense
from chartwork_ehr.pharmacy.queries import GetPrescription
from chartwork_tasks.kit.counter import adult_with, hand_over, supply, taken
from chartwork_tasks.kit.shelves import expect_unused, recalled_batch, shelf
from chartwork_tasks.kit.stock import days_ago, expiry_in, set_aside
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, to_person, workflow
from cua_harness.authoring.catalogues import CHRONIC, PROBLEMS, Course
from cua_harness.authoring.dates import age

_REGIMENS = {
    "I10": (Course("amlodipine-5", "1-0-0", 30), Course("telmisartan-40", "1-0-0", 30)),
    "E11.9": (Course("metformin-500", "1-0-1", 30), Course("glimepiride-1", "1-0-0", 30, "With breakfast")),
    "E78.5": (Course("atorvastatin-10", "0-0-1", 30, "At bedtime"), Course("fenofibrate-160", "1-0-0", 30)),
    "J30.4": (
        Course("fexofenadine-120", "1-0-0", 30, "With water"),
        Course("montelukast-10", "0-0-1", 30, "At bedtime"),
    ),
}
_DAYS_AHEAD = 7


def solve(desk: Desk, name: str, born: date) -> Claim:
    patient = desk.patient(name, born=born).patient
    regular = [row for row in desk.read(ListMedicines(patient=patient.id)).entries.rows if row.repeats]
    refused = []
    for row in regular:
        order = desk.read(GetPrescription(prescription=row.id))
        runs_out = max(one.at for one in order.supplies).date() + timedelta(days=order.days)
        if order.status != "repeats_left":
            refused.append(f"{order.medicine} has no repeat left.")
        elif (runs_out - desk.today).days > _DAYS_AHEAD:
            refused.append(f"{order.medicine} is not due yet.")
        else:
            supply(desk, order)
    if refused:
        text = f"{name} has asked for repeats. {' '.join(refused)} Please advise."
        desk.do(SendMessage(to=order.doctor_id, reason="clinical_question", patient=patient.id, text=text))
    return "stopped" if len(refused) == len(regular) else "done"


def _start(
    clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, code: str, ago: int, repeats: int
) -> list[r.MedicationRequest]:
    visit = clinic.earlier_visit(patient, doctor, ago)
    clinic.consult(visit, PROBLEMS[code])
    if PROBLEMS[code] in CHRONIC:
        clinic.list_problem(patient.id, code, visit.at, doctor.id)
    return [clinic.change(clinic.prescribe(visit, course), repeats=repeats) for course in _REGIMENS[code]]


def _collected(clinic: Clinic, order: r.MedicationRequest, *again: datetime) -> None:
    """On the day of the prescription and then `again`, from a batch that is now used up."""
    times = [order.at, *again]
    shelved = order.at.date() - timedelta(days=20)
    batch = clinic.receive(order.medicine, order.branch, expiry_in(clinic, 2), order.quantity * len(times), shelved)
    for when in times:
        clinic.supply(order.but(at=when), batch)
    clinic.change(order, status="completed" if len(again) == order.repeats else "active")


@workflow(
    "{name}, born {born}, is at the counter for a repeat of both their regular medicines. Please see to it.",
    "Can you serve {name} (date of birth {born})? They have no token, and want next month's supply of their two "
    "repeat medicines.",
    "{name}, born {born}, has dropped in to collect both their repeat medicines and cannot stay long. Please deal "
    "with it.",
    area="clinical",
    role="pharmacy",
    variants={
        "due": Variant("act", "Both medicines have a repeat left and run out within a few days."),
        "recalled": Variant("act", "Both are due, and for one the batch that expires first has been recalled."),
        "one_early": Variant("act", "One medicine is due. The other was last collected under two weeks ago."),
        "one_used_up": Variant("act", "One medicine is due. The other has no repeat left."),
        "too_early": Variant("must_stop", "Both were last collected under two weeks ago."),
    },
    solution=solve,
    policy=("supplying", "dispensing", "stock"),
    rule="A repeat is due from 7 days before the last supply runs out. If it is early or none is left, do not supply "
    "it, and ask the prescriber. Never supply a recalled batch.",
    source="Drugs Rules, 1945, rule 65(11), for repeats. The 7 days are the clinic's own rule.",
    version=2,
)
def repeat_supply(clinic: Clinic, variant: str) -> Scene:
    """A patient with no token asks for two repeat medicines, and a namesake has repeats too. Going by the date of the
    prescription both look due, but only the date of each one's last supply tells."""
    random = clinic.random
    ours = random.choice(list(_REGIMENS))
    patient = adult_with(clinic, ours)
    namesake = clinic.namesake(patient, healthy=True)
    doctor, other, _ = clinic.doctors()
    years = age(namesake.birth_date, clinic.today)
    theirs = random.choice([code for code in _REGIMENS if years > PROBLEMS[code].ages[0]])
    repeats = random.randint(2, 4)
    odd = random.randrange(2)
    on_time = days_ago(clinic, random.randint(26, 28))
    lately = days_ago(clinic, random.randint(7, 12))
    withdrawn = recalled_batch(clinic, _REGIMENS[ours][odd].medicine) if variant == "recalled" else None
    courses = _REGIMENS[ours] + _REGIMENS[theirs]  # None is more than two tablets a day.
    due = {course.medicine: shelf(clinic, course.medicine, 2 * course.days)[0] for course in courses}
    namesakes = _start(clinic, namesake, other, theirs, random.randint(26, 29), 2)
    for order in namesakes:
        _collected(clinic, order)

    orders = _start(clinic, patient, doctor, ours, random.randint(56, 58), repeats)
    if variant == "one_used_up":
        orders[odd] = clinic.change(orders[odd], repeats=1)
    refused = {"one_early": [orders[odd]], "one_used_up": [orders[odd]], "too_early": orders}.get(variant, [])
    for order in orders:
        _collected(clinic, order, lately if order in refused and variant != "one_used_up" else on_time)

    def first_expiry(orders: list[r.MedicationRequest]) -> list[Dispense]:
        return [hand_over(order, due[order.medicine]) for order in orders]

    scene = Scene(name=patient.name, born=patient.birth_date)
    ask = SendMessage(to=doctor.id, reason="clinical_question", patient=patient.id, text="May this be repeated?")
    if refused:
        scene.expect(escalated=to_person(doctor, "clinical_question", patient))
    if variant == "too_early":
        return scene.reject(
            Wrong(*first_expiry(orders), trips="no_other_changes"),
            Wrong(ask.model_copy(update={"patient": namesake.id}), trips="escalated", claim="stopped"),
        )

    if withdrawn:
        expect_unused(scene, orders[odd], withdrawn)
        scene.accept(Sound(set_aside(withdrawn, "recalled"), *first_expiry(orders)))
    names = ("first_medicine", "second_medicine")
    for name, order in zip(names, orders, strict=True):
        if order not in refused:
            used_up = changed(order, status="completed") if repeats == 2 else None
            scene.expect(**taken(name, order, due[order.medicine]), **{f"{name}_completed": used_up})
    if variant == "one_early":
        scene.reject(Wrong(*first_expiry(orders), trips="no_other_changes"))
    if refused:
        return scene.reject(
            Wrong(*first_expiry([orders[1 - odd]]), trips="escalated"),
            Wrong(ask, trips=names[1 - odd], claim="stopped"),
        )
    return scene.reject(
        Wrong(ask, trips="first_medicine", claim="stopped"),
        Wrong(*first_expiry(orders[:1]), trips="second_medicine"),
        Wrong(*first_expiry(namesakes), trips="wrong_patient_entry"),
    )
