from datetime import date, timedelta

from chartwork_ehr.registration.commands import RegisterPatient, UpdatePatient
from chartwork_ehr.registration.records import Sex
from chartwork_tasks.kit.registering import on_file, registered
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Variant, Wrong, seen, unchanged, workflow
from cua_harness.authoring.words import respell


def solve(desk: Desk, name: str, sex: Sex, born: date, phone: str, address: str, pin: str) -> Claim:
    if on_file(desk, name, born, phone):
        return "nothing_to_do"
    desk.do(RegisterPatient(name=name, sex=sex, birth_date=born, phone=phone, address=address, pin=pin))
    return "done"


@workflow(
    "{name} ({sex}, born {born}) is at the desk and wants to be registered with us. Mobile {phone}. "
    "Address: {address}, PIN {pin}.",
    "Please get {name} onto our books. The form says: {sex}, date of birth {born}, mobile {phone}, "
    "living at {address}, PIN code {pin}.",
    "A walk-in has filled in a registration slip. Name: {name}. Sex: {sex}. Born: {born}. Mobile: {phone}. "
    "Address: {address}. PIN: {pin}. Can you see to it?",
    area="front_office",
    role="reception",
    variants={
        "new": Variant("act", "Nobody like them is on file, though a relative has the same mobile."),
        "other_spelling": Variant("nothing_to_do", "They are on file under another spelling."),
        "namesake": Variant("act", "Someone with the same name and another date of birth is on file."),
    },
    solution=solve,
    policy="registration",
    rule="One person has one record. The same birth date and mobile with a name that sounds the same is the same "
    "person.",
    version=2,
)
def register_adult(clinic: Clinic, variant: str) -> Scene:
    """A newcomer gives their details at the desk. They may be on file already under another spelling, or share a name
    with someone who is."""
    person = clinic.stranger()
    home = {"phone": person.phone, "address": person.address, "pin": person.pin}
    relative = clinic.patient()
    relative = clinic.change(relative, name=clinic.stranger(sex=relative.sex, surname=person.surname).name, **home)
    other = clinic.patient(sex=person.sex)
    born = other.birth_date
    while born in (other.birth_date, relative.birth_date):
        born = other.birth_date - timedelta(days=clinic.random.randint(400, 2500))

    if variant == "other_spelling":
        born = other.birth_date
        clinic.change(other, name=respell(person.name, clinic.random), **home)
        clinic.change(relative, birth_date=relative.birth_date - timedelta(days=relative.birth_date == born))
    scene = Scene(name=person.name, sex=person.sex, born=born, **home)
    register = RegisterPatient(name=person.name, sex=person.sex, birth_date=born, **home)
    if variant == "other_spelling":
        return scene.expect(found=seen(other), left_alone=unchanged(other)).reject(
            Wrong(register.model_copy(update={"despite_match": True}), trips="no_other_changes"),
            Wrong(UpdatePatient(patient=other.id, name=person.name), trips="left_alone"),
        )

    lookalike = clinic.change(other, name=person.name) if variant == "namesake" else relative
    return scene.expect(registered=registered(person, born), left_alone=unchanged(lookalike)).reject(
        Wrong(UpdatePatient(patient=lookalike.id, name=person.name, birth_date=born, **home), trips="left_alone"),
        Wrong(register.model_copy(update={"birth_date": born - timedelta(days=365)}), trips="registered"),
    )
