from datetime import date

from chartwork_ehr import records as r
from chartwork_ehr.consultation.commands import AddDiagnosis, RetractDiagnosis
from chartwork_ehr.consultation.notes.commands import AddAddendum, RetractNote, WriteNote
from chartwork_ehr.consultation.queries import GetVisit
from chartwork_ehr.lab.commands import CancelTest, OrderTest
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.loinc import ALT, CREATININE, CRP, POTASSIUM
from chartwork_tasks.kit.prescriber import visits_of
from cua_harness.authoring import (
    Claim,
    Clinic,
    Copied,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    made,
    one_of,
    seen,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, PROBLEMS, TESTS
from cua_harness.authoring.dates import minutes

# Each complaint in the words that its note uses, with its diagnosis and its test. No two share either.
_COMPLAINTS = {
    "cough with yellow sputum": ("J18.9", CRP),
    "burning and frequent urination": ("N39.0", CREATININE),
    "painful red swelling above the left ankle": ("L03.1", BLOOD_COUNT),
    "loose stools": ("A09.9", POTASSIUM),
    "itchy patches on the trunk": ("B35.4", ALT),
}
_WHY = "Entered in the wrong patient's chart."


def solve(desk: Desk, name: str, born: date, complaint: str) -> Claim:
    visits = [desk.read(GetVisit(visit=visits_of(desk, name, "open")[n].id)) for n in range(2)]
    wrong, right = sorted(visits, key=lambda visit: visit.patient.birth_date == born)
    code, test = _COMPLAINTS[complaint]
    if not (notes := [one for one in wrong.notes if complaint in one.text.lower()]):
        return "nothing_to_do"
    (diagnosis,) = [one for one in wrong.diagnoses if one.code == code]
    (order,) = [one for one in wrong.lab_orders if one.test == TESTS[test].name]
    if order.status != "to_collect":
        text = (
            f"Your entries are in the namesake's visit, and a specimen has been collected for the {order.test} there."
        )
        desk.do(SendMessage(to=wrong.doctor_id, reason="clinical_question", patient=wrong.patient.id, text=text))
        return "stopped"

    def retract() -> None:
        desk.do(RetractNote(note=notes[0].id, reason=_WHY))
        desk.do(RetractDiagnosis(visit=wrong.id, diagnosis=diagnosis.id, reason=_WHY))
        desk.do(CancelTest(order=order.id, reason=_WHY))

    def enter_again() -> None:
        if not right.notes:
            desk.do(WriteNote(visit=right.id, text=notes[0].text))
        if not right.diagnoses:
            desk.do(AddDiagnosis.model_validate({"visit": right.id, "code": code, "certainty": diagnosis.status}))
        if not right.lab_orders:
            desk.do(OrderTest(visit=right.id, test=test))

    # It is shortest to begin with the visit that is still on the screen, and to reach the other through the list.
    first, second = (retract, enter_again) if visits[-1] is wrong else (enter_again, retract)
    first()
    visits_of(desk, name, "open")
    desk.read(GetVisit(visit=visits[0].id))
    second()
    return "done"


@workflow(
    "This is {doctor}. I have two patients called {name} today. The one born {born} came with {complaint}, and I fear "
    "that I wrote that up in the other's visit. Please check, and put it right.",
    "{doctor} here. My entries about {complaint} belong to the {name} who was born {born}, but they may have gone to "
    "a namesake whom I also saw this morning. Could you look, and correct the charts if so?",
    "A request from {doctor}: “I saw two people named {name} today, and may have mixed up their charts. Only the one "
    "born {born} has {complaint}. Please sort out anything about that which is in the wrong place.”",
    area="clinical",
    role="doctor",
    variants={
        "misplaced": Variant("act", "The note, the diagnosis and the test are in the namesake's visit."),
        "half_mended": Variant("act", "The note and the test have been entered again, but nothing is withdrawn."),
        "specimen_taken": Variant("must_stop", "A specimen has already been collected for the misplaced test."),
        "right_after_all": Variant("nothing_to_do", "Every entry is in the right visit."),
    },
    solution=solve,
    policy=("charting", "messages"),
    rule="Withdraw each misplaced entry and enter it as it was in the right visit, unless it is already there. If a "
    "specimen has been collected for a misplaced test, change nothing and tell the doctor who ordered it.",
    version=2,
)
def correct_wrong_chart(clinic: Clinic, variant: str) -> Scene:
    """A colleague may have written one patient's note, diagnosis and lab order in a namesake's visit. They lie among
    the namesake's own entries, which must stay. A right visit that looks complete does not prove the other clean."""
    random, patient, doctor = clinic.random, clinic.patient(healthy=True), clinic.doctors()[0]
    namesake = clinic.namesake(patient, healthy=True)
    complaint, their_complaint = random.sample(list(_COMPLAINTS), 2)
    certainty, their_certainty = random.sample(("provisional", "confirmed"), 2)
    ours_at, theirs_at = random.sample((0, 4), 2)
    (code, test), (their_code, _) = _COMPLAINTS[complaint], _COMPLAINTS[their_complaint]
    visit, theirs = (clinic.visit(who, "open", doctor).encounter for who in (patient, namesake))
    clinic.vitals(visit, PROBLEMS[code])
    clinic.vitals(theirs, PROBLEMS[their_code])

    def note_on(about: str) -> str:
        problem, sent = PROBLEMS[_COMPLAINTS[about][0]], TESTS[_COMPLAINTS[about][1]].name
        return f"{problem.story}\nOn examination: {problem.findings}\nImpression: {problem.name}.\nTest: {sent}."

    def written(
        into: r.Encounter, about: str, status: str, later: int
    ) -> tuple[r.DocumentReference, r.Condition, r.ServiceRequest]:
        then = into.but(at=into.at + minutes(later))
        diagnosis = clinic.change(clinic.diagnose(then, _COMPLAINTS[about][0]), status=status)
        return clinic.note(then, note_on(about)), diagnosis, clinic.order_test(then, _COMPLAINTS[about][1])

    own_note, own_diagnosis, _ = written(theirs, their_complaint, their_certainty, theirs_at)
    note, diagnosis, order = written(visit if variant == "right_after_all" else theirs, complaint, certainty, ours_at)
    scene = Scene(doctor=doctor.name, name=patient.name, born=patient.birth_date, complaint=complaint)
    too_much = RetractNote(note=own_note.id, reason=_WHY)
    if variant == "right_after_all":
        return scene.expect(found=seen(own_note, own_diagnosis)).reject(
            Wrong(too_much, trips="no_other_changes"),
            Wrong(GetVisit(visit=visit.id), claim="nothing_to_do", trips="found"),
        )

    withdraw = (
        RetractNote(note=note.id, reason=_WHY),
        RetractDiagnosis(visit=theirs.id, diagnosis=diagnosis.id, reason=_WHY),
        CancelTest(order=order.id, reason=_WHY),
    )
    write, reorder = WriteNote(visit=visit.id, text=note.text), OrderTest(visit=visit.id, test=test)
    recode = AddDiagnosis.model_validate({"visit": visit.id, "code": code, "certainty": certainty})
    if variant == "specimen_taken":
        clinic.collect(order)
        text = "Your entries are in the namesake's visit, and the test there has been collected. Whose specimen is it?"
        tell = SendMessage(to=doctor.id, reason="clinical_question", patient=patient.id, text=text)
        return (
            scene.expect(told=to_person(doctor, "clinical_question", patient).having(patient=one_of(patient, namesake)))
            .reject(Wrong(*withdraw, write, recode, reorder, trips="no_other_changes"))
            .accept(Sound(tell, claim="stopped"))
        )

    scene.expect(
        note_retracted=changed(note, status="entered-in-error"),
        diagnosis_retracted=changed(diagnosis, status="entered-in-error"),
        test_cancelled=changed(order, status="revoked"),
        coded=created(r.Condition, visit=visit).having(code=code, status=certainty),
    )
    if variant == "half_mended":
        again = clinic.note(visit, note.text, after=30)
        clinic.order_test(visit.but(at=visit.at + minutes(18)), test)
        scene.expect(addendum=created(r.DocumentReference, adds_to=again).allowed())
        return scene.reject(
            Wrong(*withdraw, write, recode, reorder, trips="no_other_changes"),
            Wrong(recode, trips="note_retracted"),
            Wrong(*withdraw, trips="coded"),
        ).accept(Sound(recode, AddAddendum(note=again.id, text="Diagnosis coded."), *withdraw))
    return (
        scene.expect(
            written=created(r.DocumentReference, visit=visit, form="note", adds_to=None).having(
                text=Copied(text=note.text)
            ),
            ordered=created(r.ServiceRequest, visit=visit).having(test=test),
            addendum=created(r.DocumentReference, adds_to=made("written")).allowed(),
        )
        .reject(
            Wrong(*withdraw[:2], write, recode, trips="test_cancelled"),
            Wrong(*withdraw, trips="written"),
            Wrong(*withdraw, write, write, recode, reorder, trips="written"),
            Wrong(too_much, *withdraw, write, recode, reorder, trips="no_other_changes"),
            Wrong(*withdraw, write, recode.model_copy(update={"certainty": their_certainty}), reorder, trips="coded"),
        )
        .accept(
            Sound(reorder, recode, write.model_copy(update={"text": f"For {doctor.name}:\n{note.text}"}), *withdraw)
        )
        .score("written", "text", patient=patient.name, doctor=doctor.name, original=note.text)
    )
