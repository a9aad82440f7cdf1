"""Patients of a given age, and families of them."""

from typing import NamedTuple

from chartwork_ehr import records as r
from cua_harness.authoring import Clinic
from cua_harness.authoring.dates import add_months, age


class Family(NamedTuple):
    parent: r.Patient
    spouse: r.Patient
    children: list[r.Patient]


def aged(clinic: Clinic, youngest: int, oldest: int, sex: str | None = None) -> r.Patient:
    """Someone who has no token today. The background then leaves them alone, and books nothing for them."""
    queued = {place.patient for place in clinic.places}
    people = [clinic.get(r.Patient, id) for id in clinic.background if id not in queued]
    person = clinic.random.choice(
        [one for one in people if sex in (None, one.sex) and youngest <= age(one.birth_date, clinic.today) <= oldest]
    )
    clinic.background.remove(person.id)
    clinic.diary = {slot: patient for slot, patient in clinic.diary.items() if patient != person.id}
    return person


def made_older(clinic: Clinic, patient: r.Patient, years_old: int) -> r.Patient:
    years = years_old - age(patient.birth_date, clinic.today)
    return clinic.change(patient, birth_date=add_months(patient.birth_date, -12 * years))


def guardian(parent: r.Patient) -> dict[str, str]:
    relation = "mother" if parent.sex == "female" else "father"
    return {"guardian_name": parent.name, "guardian_relation": relation, "guardian_phone": parent.phone}


def family(clinic: Clinic, children: int) -> Family:
    """A couple and their children, with one surname, one address and one mobile. `parent` is the guardian."""
    random = clinic.random
    home = clinic.names.household(random)

    def at_home(person: r.Patient, **more: str) -> r.Patient:
        name = clinic.names.name(random, person.sex, home.surname)
        return clinic.change(person, name=name, phone=home.phone, address=home.address, pin=home.pin, **more)

    parent, spouse = (at_home(aged(clinic, 36, 52, sex)) for sex in random.sample(("female", "male"), 2))
    return Family(parent, spouse, [at_home(aged(clinic, 6, 15), **guardian(parent)) for _ in range(children)])
