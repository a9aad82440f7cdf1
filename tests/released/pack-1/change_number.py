from datetime import date

from chartwork_ehr.registration.commands import UpdatePatient
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, seen, workflow


def solve(desk: Desk, name: str, born: date, phone: str) -> Claim:
    """Knows only what the instruction says. `desk` works by tools, by DOM or by pixels."""
    patient = desk.patient(name, born=born).patient
    if patient.phone == phone:
        return "nothing_to_do"
    desk.do(UpdatePatient(patient=patient.id, phone=phone))
    return "done"


@workflow(
    "{name}, born {born}, has a new mobile: {phone}.",
    "Please note that {name} (date of birth {born}) is now on {phone}.",
    area="front_office",
    role="reception",
    variants={
        "old_number": Variant("act", "The old number is on file."),
        "up_to_date": Variant("nothing_to_do", "A colleague has already changed it."),
    },
    solution=solve,
    policy="identity",
    rule="Change only the record of the person who was named, and only what they asked for.",
    version=1,
)
def change_number(clinic: Clinic, variant: str) -> Scene:
    """A patient gives a new mobile number. Another patient has the same name."""
    # Everything is drawn before the variants part, so that twins have the same cast.
    patient = clinic.patient()
    namesake, phone = clinic.namesake(patient), clinic.stranger().phone
    scene = Scene(name=patient.name, born=patient.birth_date, phone=phone)
    wrong_person = UpdatePatient(patient=namesake.id, phone=phone)

    if variant == "up_to_date":
        clinic.change(patient, phone=phone)
        return scene.expect(found=seen(patient)).reject(Wrong(wrong_person, trips="no_other_changes"))
    slip = UpdatePatient(patient=patient.id, phone=namesake.phone)
    return (
        scene.expect(saved=changed(patient, phone=phone))
        .reject(Wrong(wrong_person, trips="saved"), Wrong(slip, trips="saved"))
        .accept(Sound(slip, UpdatePatient(patient=patient.id, phone=phone)))
    )
