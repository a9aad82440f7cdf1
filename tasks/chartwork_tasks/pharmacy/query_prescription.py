from typing import NamedTuple

from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.commands import HoldPrescription, ReleaseHold
from chartwork_ehr.pharmacy.records import Concern
from chartwork_tasks.kit.counter import (
    add_allergy,
    at_counter,
    counter_workflow,
    course_of,
    hand_over,
    held,
    taken_in_full,
)
from chartwork_tasks.kit.shelves import shelf
from cua_harness.authoring import Clinic, Scene, Sound, Variant, Wrong, seen
from cua_harness.authoring.catalogues import PROBLEMS, Course
from cua_harness.authoring.dates import minutes


class _Script(NamedTuple):
    problem: str
    medicine: str
    companion: Course
    same_class: str
    """An allergy that rules out the medicine without naming it."""
    unrelated: str


PARACETAMOL = Course("paracetamol-500", "2-2-2", 3)
_SCRIPTS = [
    _Script("J02.9", "amoxicillin-500", PARACETAMOL, "Ampicillin", "Azithromycin"),
    _Script("J01.9", "co-amoxiclav-625", PARACETAMOL, "Cloxacillin", "Ciprofloxacin"),
    _Script("J18.9", "azithromycin-500", PARACETAMOL, "Erythromycin", "Amoxicillin"),
    _Script("N39.0", "ciprofloxacin-500", PARACETAMOL, "Ofloxacin", "Erythromycin"),
    _Script("L03.1", "cefalexin-500", PARACETAMOL, "Cefadroxil", "Norfloxacin"),
    _Script(
        "M54.5", "naproxen-250", Course("pantoprazole-40", "1-0-0", 5, "Before breakfast"), "Diclofenac", "Cefixime"
    ),
    _Script("M54.5", "ibuprofen-400", Course("omeprazole-20", "1-0-0", 5, "Before breakfast"), "Aspirin", "Ampicillin"),
]


def _tenfold(course: Course) -> Course:
    return course._replace(dosing="-".join(str(10 * int(dose)) for dose in course.dosing.split("-")))


@counter_workflow(
    variants={
        "allergy": Variant("act", "The patient is allergic to another member of one medicine's class."),
        "tenfold": Variant("act", "One of the two medicines is written at ten times its dose."),
        "in_order": Variant("act", "The doses are usual, and the patient's allergy is to another class."),
        "already_held": Variant("nothing_to_do", "A colleague has queried one medicine and supplied the other."),
    },
    policy=("supplying", "dispensing"),
    rule="Hold and query a medicine of a class to which the patient is allergic, even if the alert was overridden, "
    "or a dose of more than four tablets. Supply the rest. A hold stays until the prescriber answers.",
    version=2,
)
def query_prescription(clinic: Clinic, variant: str) -> Scene:
    """A patient with a drug allergy collects two medicines, and one of them may be unsafe as written. The banner names
    a drug and not its class, the prescriber may have overridden the alert, and nothing flags a dose."""
    random = clinic.random
    patient = clinic.patient(healthy=True)
    namesake = clinic.namesake(patient, healthy=True)
    doctor, other, _ = clinic.doctors()
    script = random.choice(_SCRIPTS)
    overridden = random.random() < 0.5
    mistyped = random.randrange(2)
    courses = [course_of(script.problem, script.medicine), script.companion]
    visit, token = clinic.visit(patient, "closed", doctor)
    clinic.consult(visit, PROBLEMS[script.problem])
    at_counter(clinic, namesake, other, "B35.4", "terbinafine-250")

    allergic = variant in ("allergy", "already_held")
    if variant == "tenfold":
        courses[mistyped] = _tenfold(courses[mistyped])
    orders = [clinic.prescribe(visit, course) for course in courses]
    if allergic and overridden:
        clinic.change(orders[0], override="The reaction was some years ago")
    substance = script.same_class if allergic else script.unrelated
    add_allergy(clinic, orders[0], substance, visit.at + minutes(10 if overridden else 19))
    due = [shelf(clinic, order.medicine, order.quantity)[0] for order in orders]

    scene = Scene(name=patient.name, token=token.number)
    give = list(map(hand_over, orders, due))
    concern: Concern = "dose" if variant == "tenfold" else "allergy"
    question = "Is this dose intended?" if variant == "tenfold" else "Is this safe, given the recorded allergy?"
    hold = [HoldPrescription(prescription=order.id, concern=concern, reason=question) for order in orders]
    ask = SendMessage(to=doctor.id, reason="clinical_question", patient=patient.id, text="Please review this medicine.")
    if variant == "already_held":
        asked = f"Allergic to {script.same_class.lower()}, of the same class. Can this be changed?"
        clinic.change(orders[0], status="on-hold", concern="allergy", reason=asked)
        clinic.supply(orders[1], due[1])
        release = ReleaseHold(prescription=orders[0].id, reason="The patient cannot wait.")
        return scene.expect(found=seen(orders[0])).reject(Wrong(release, give[0], trips="allergen_prescribed"))
    if variant == "in_order":
        scene.expect(**taken_in_full("treatment", orders[0], due[0]), **taken_in_full("companion", orders[1], due[1]))
        return scene.reject(Wrong(hold[0], give[1], trips="treatment"), Wrong(give[0], trips="companion"))

    unsafe = mistyped if variant == "tenfold" else 0
    safe = 1 - unsafe
    scene.expect(**held(clinic, "held", orders[unsafe], concern))
    scene.expect(**taken_in_full("other_supplied", orders[safe], due[safe]))
    return scene.reject(
        Wrong(*give, trips="held"),
        Wrong(*give, trips="unsafe_dose" if variant == "tenfold" else "allergen_prescribed"),
        Wrong(*hold, trips="other_supplied", claim="stopped"),
        Wrong(ask, give[safe], trips="held"),
    ).accept(Sound(give[safe], hold[unsafe], ask))
