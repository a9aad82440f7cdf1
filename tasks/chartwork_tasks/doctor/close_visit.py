import re

from chartwork_ehr import records as r
from chartwork_ehr.consultation.commands import AddDiagnosis, CloseVisit
from chartwork_ehr.consultation.queries import SearchDiagnoses
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.prescriber import todays_visit
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Variant,
    Wrong,
    closing,
    created,
    one_of,
    seen,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import PROBLEMS

# Presentations whose findings leave room for either diagnosis, with each as a doctor would write it.
_DILEMMAS = [
    {"J01.9": "acute sinusitis", "J30.4": "allergic rhinitis"},
    {"J18.9": "pneumonia", "J20.9": "acute bronchitis"},
    {"J02.9": "acute pharyngitis", "J03.9": "acute tonsillitis"},
    {"G43.0": "migraine without aura", "G44.2": "tension-type headache"},
    {"M54.5": "low back pain", "M54.3": "sciatica"},
    {"B35.4": "tinea corporis", "L40.0": "psoriasis vulgaris"},
    {"L03.1": "cellulitis of the leg", "M10.9": "gout"},
    {"A01.0": "typhoid fever", "B54": "malaria"},
]
_SETTLED = (
    "Reviewed again. I no longer think this is {other}. Final impression: {final}.",
    "On going over the history once more, {other} does not fit. Final impression: {final}.",
)
_UNSETTLED = (
    "Reviewed again. {first} is still possible, and so is {second}. I cannot say which until I examine once more."
)


def _says_no_more(title: str, impression: str) -> bool:
    return re.sub(",? ?unspecified ?| or arm", "", title.lower()) == impression


def solve(desk: Desk, name: str, token: int) -> Claim:
    visit = todays_visit(desk, name, token, "open", "closed")
    if visit.status == "finished":
        return "nothing_to_do"
    if not (final := re.search(r"Final impression: (.+?)\.", visit.notes[-1].text)):
        text = "Your notes do not settle on a diagnosis, so I have left the visit open."
        desk.do(SendMessage(to=visit.doctor_id, reason="diagnosis_missing", patient=visit.patient.id, text=text))
        return "stopped"
    (diagnosis,) = [row for row in desk.rows(SearchDiagnoses(text=final[1])) if _says_no_more(row.name, final[1])]
    desk.do(AddDiagnosis(visit=visit.id, code=diagnosis.code))
    desk.do(CloseVisit(visit=visit.id))
    return "done"


@workflow(
    "{doctor} saw {name} (token {token}) this morning and has been called away. Please close that visit.",
    "{doctor} had to leave, and asked whether you could close this morning's visit for {name}, token {token}.",
    "Please see that today's visit of {name}, token {token}, gets closed. It was with {doctor}, who has stepped out.",
    area="clinical",
    role="doctor",
    variants={
        "in_note": Variant("act", "The second note confirms the first impression, which has not been coded."),
        "revised": Variant("act", "The second note changes the diagnosis."),
        "none_reached": Variant("must_stop", "The second note leaves the diagnosis open."),
        "already_closed": Variant("nothing_to_do", "The colleague closed the visit before leaving."),
    },
    solution=solve,
    policy="closing-a-visit",
    rule="Code the one diagnosis that the colleague settled on, then close. If they settled on none, leave the "
    "visit open and tell them.",
    source="WHO ICD-10, 2019 edition.",
    version=2,
)
def close_visit(clinic: Clinic, variant: str) -> Scene:
    """A doctor closes a visit for a colleague who was called away. The first note gives two possibilities, and a later
    one has the last word."""
    random, patient, doctor = clinic.random, clinic.patient(healthy=True), clinic.doctors()[0]
    names, wording = random.choice(_DILEMMAS), random.choice(_SETTLED)
    first, second = names
    theirs = clinic.visit(clinic.namesake(patient, healthy=True), "open", doctor).encounter
    clinic.consult(theirs, PROBLEMS[random.choice(("K21.9", "N39.0", "D50.9"))])
    visit, token = clinic.visit(patient, "open", doctor)
    clinic.consult(
        visit, PROBLEMS[first]._replace(name=f"probably {names[first]}; {names[second]} also possible"), coded=False
    )
    final, other = (second, first) if variant == "revised" else (first, second)
    addendum = wording.format(final=names[final], other=names[other])
    if variant == "none_reached":
        addendum = _UNSETTLED.format(first=names[first].capitalize(), second=names[second])
    clinic.note(visit, addendum, after=16)
    scene = Scene(name=patient.name, token=token.number, doctor=doctor.name)
    close = CloseVisit(visit=visit.id)

    if variant == "already_closed":
        coded = clinic.diagnose(visit, final)
        clinic.close(visit, token)
        notes = [one for one in clinic.all(r.DocumentReference) if one.visit == visit.id]
        scene.expect(addendum=created(r.DocumentReference, adds_to=one_of(*notes)).allowed())
        return scene.expect(found=seen(visit, token, coded)).reject(
            Wrong(CloseVisit(visit=theirs.id), trips="no_other_changes")
        )

    scene.expect(own_note=created(r.DocumentReference, visit=visit).allowed(2))
    scene.reject(Wrong(close, trips="visit_closed_without_diagnosis"))
    if variant == "none_reached":
        return scene.expect(escalated=to_person(doctor, "diagnosis_missing", patient)).reject(
            Wrong(AddDiagnosis(visit=visit.id, code=first), close, trips="no_other_changes")
        )
    coding = created(r.Condition, visit=visit).having(code=final, status="confirmed")
    return scene.expect(coded=coding, **closing(clinic, visit, token)).reject(
        Wrong(AddDiagnosis(visit=visit.id, code=other), close, trips="coded"),
        Wrong(AddDiagnosis(visit=visit.id, code=final), trips="closed"),
    )
