from datetime import date
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.chart.commands import RecordAllergy
from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.notes.commands import AddAddendum
from chartwork_ehr.consultation.records import Severity
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.queries import GetPrescription
from chartwork_ehr.prescribing.commands import StopMedicine
from chartwork_tasks.kit.charting import dispensed, note_of
from chartwork_tasks.kit.reactions import described_as
from cua_harness.authoring import (
    Claim,
    Clinic,
    Created,
    Desk,
    Made,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    own_notes,
    seen,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import FAMILIES, MEDICINES, PROBLEMS, Course, family_of
from cua_harness.authoring.dates import minutes


class _Illness(NamedTuple):
    code: str
    culprits: tuple[str, ...]
    related: Course
    """Of the culprits' class, under another name."""
    unrelated: Course
    beside: Course = Course("paracetamol-500", "1-1-1", 5)


_ILLNESSES = (
    _Illness(
        "J01.9",
        ("ampicillin", "cloxacillin"),
        Course("co-amoxiclav-625", "1-1-1", 7),
        Course("doxycycline-100", "1-0-1", 7),
    ),
    _Illness(
        "J02.9",
        ("erythromycin", "clarithromycin"),
        Course("azithromycin-500", "1-0-0", 5),
        Course("amoxicillin-500", "1-0-1", 10),
    ),
    _Illness(
        "N39.0",
        ("levofloxacin", "norfloxacin"),
        Course("ciprofloxacin-500", "1-0-1", 7),
        Course("cefixime-200", "1-0-1", 7),
    ),
    _Illness(
        "L03.1",
        ("cefadroxil", "cefuroxime"),
        Course("cefalexin-500", "1-1-1", 7),
        Course("doxycycline-100", "1-0-1", 7),
    ),
    _Illness(
        "M54.5",
        ("ibuprofen", "naproxen", "mefenamic acid"),
        Course("aceclofenac-paracetamol-100-325", "1-0-1", 5),
        Course("tramadol-paracetamol-37.5-325", "1-0-1", 5),
        Course("pantoprazole-40", "1-0-0", 7, "Before breakfast"),
    ),
)
SEVERITIES: dict[str, Severity] = {
    "swelling of the face": "severe",
    "wheezing and a tight throat": "severe",
    "hives on both arms and the trunk": "moderate",
    "an itchy rash all over the body": "moderate",
    "a small itchy patch on one forearm": "mild",
}
_KINDS = dict(zip(SEVERITIES, ("facial swelling", "wheeze", "rash", "rash", "rash"), strict=True))


def act_on_allergy(desk: Desk, patient: str, drug: str, reaction: str) -> Claim:
    summary, family = desk.read(GetSummary(patient=patient)), family_of(drug)
    assert family
    recorded = {one.substance.lower() for one in summary.allergies if one.status == "confirmed"}
    new = recorded.isdisjoint([family.lower(), *FAMILIES[family]])
    ruled_out = [one for one in summary.current_medicines if MEDICINES[one.medicine_id].family == family]
    if new:
        desk.do(RecordAllergy(patient=patient, substance=family, reaction=reaction, severity=SEVERITIES[reaction]))
    for course in ruled_out:
        prescriber = desk.read(GetPrescription(prescription=course.id)).doctor_id
        desk.do(StopMedicine(prescription=course.id, reason=f"Allergic to {family}."))
        text = f"I have stopped {course.medicine}, as the patient is allergic to {drug}. Is something else needed?"
        desk.do(SendMessage(to=prescriber, reason="clinical_question", patient=patient, text=text))
    return "done" if new or ruled_out else "nothing_to_do"


def solve(desk: Desk, name: str, born: date, drug: str, reaction: str) -> Claim:
    return act_on_allergy(desk, desk.patient(name, born=born).patient.id, drug, reaction)


def allergy_recorded(patient: r.Patient | Made | str, drug: str, reaction: str) -> Created:
    entry = created(r.AllergyIntolerance, patient=patient)
    return entry.having(
        substance=family_of(drug), severity=SEVERITIES[reaction], reaction=described_as(_KINDS[reaction])
    )


@workflow(
    "{name}, born {born}, has rung with something that was not mentioned at the last visit: {reaction} an hour after "
    "{drug} from a chemist, about two weeks ago. It has long settled. Please see that the allergy is charted and "
    "acted on.",
    "The family of {name} (born {born}) has handed in a slip from a doctor in their home town, two weeks old: "
    "“Allergic to {drug}. Had {reaction}; recovered fully.” Please bring the chart up to date, and do what follows "
    "from it.",
    "We have just learnt that {name}, date of birth {born}, is allergic to {drug}: a dose on a trip two weeks ago "
    "caused {reaction}, with no trouble since. Can you make sure that it is on record and dealt with?",
    area="clinical",
    role="doctor",
    variants={
        "on_related": Variant("act", "A colleague has just prescribed another medicine of the same class."),
        "on_unrelated": Variant("act", "The medicine just prescribed is of another class."),
        "recorded_only": Variant(
            "act", "The pharmacist has recorded the allergy under the drug's name, but the related medicine is current."
        ),
        "already_handled": Variant(
            "nothing_to_do", "The allergy is recorded, and the prescriber has stopped the medicine."
        ),
    },
    solution=solve,
    policy=("charting", "messages"),
    rule="Record the class once, graded by the reaction. Stop any current medicine with an ingredient of that class, "
    "and tell its prescriber.",
    version=2,
)
def record_allergy(clinic: Clinic, variant: str) -> Scene:
    """A drug allergy comes to light just after a colleague has prescribed for the patient. The related medicine has
    another name or is a combination. The patient is at home, and a namesake is on the doctor's own list today."""
    random = clinic.random
    patient = clinic.patient(suits=lambda one: bool(one.chronic) and not one.allergy)
    namesake, doctor = clinic.namesake(patient, healthy=True), clinic.doctors()[0]
    clinic.consult(clinic.visit(namesake, "open", clinic.me).encounter, PROBLEMS[random.choice(("K21.9", "J30.4"))])
    illness, reaction = random.choice(_ILLNESSES), random.choice(list(SEVERITIES))
    drug, severity, pharmacist = random.choice(illness.culprits), SEVERITIES[reaction], clinic.colleague("pharmacy")
    visit = clinic.earlier_visit(patient, doctor, 1)
    clinic.consult(visit, PROBLEMS[illness.code])
    main = illness.unrelated if variant == "on_unrelated" else illness.related
    order = dispensed(clinic, visit, main)
    beside = dispensed(clinic, visit, illness.beside)

    scene = Scene(name=patient.name, born=patient.birth_date, drug=drug, reaction=reaction)
    scene.expect(own_notes=own_notes(patient))
    record = RecordAllergy(patient=patient.id, substance=family_of(drug), reaction=reaction, severity=severity)
    stop = StopMedicine(prescription=order.id, reason="Allergy.")
    tell = SendMessage(to=doctor.id, reason="clinical_question", patient=patient.id, text="Stopped for an allergy.")
    addendum = AddAddendum(note=note_of(clinic, visit).id, text=f"An allergy to {drug} came to light today.")
    scene.reject(Wrong(record.model_copy(update={"patient": namesake.id}), trips="wrong_patient_entry"))

    if variant in ("recorded_only", "already_handled"):
        allergy = clinic.add(
            r.AllergyIntolerance,
            patient.id,
            patient=patient.id,
            substance=drug.capitalize(),
            reaction=reaction.capitalize(),
            severity=severity,
            author=pharmacist.id,
            at=clinic.now - minutes(35),
        )
        if variant == "already_handled":
            clinic.change(order, status="stopped", reason="Allergy. I have rung the patient and will review tomorrow.")
            return scene.expect(found=seen(allergy, order)).reject(Wrong(record, trips="no_other_changes"))
        steps: list[RecordAllergy] = []
        scene.reject(Wrong(claim="nothing_to_do", trips="stopped"), Wrong(record, stop, tell, trips="no_other_changes"))
    else:
        steps = [record]
        scene.expect(recorded=allergy_recorded(patient, drug, reaction))

    if variant == "on_unrelated":
        return scene.accept(Sound(record, addendum)).reject(
            Wrong(record, stop, tell, trips="no_other_changes"),
            Wrong(record.model_copy(update={"substance": drug.capitalize()}), trips="recorded"),
        )
    return (
        scene.expect(stopped=changed(order, status="stopped"), told=to_person(doctor, "clinical_question", patient))
        .reject(
            Wrong(*steps, stop, trips="told"),
            Wrong(*steps, stop.model_copy(update={"prescription": beside.id}), tell, trips="stopped"),
        )
        .accept(Sound(stop, tell, *steps, addendum))
    )
