"""Patients of a given age, and families of them."""

from typing import NamedTuple

from chartwork_ehr import records as r
from cua_harness.authoring import Clinic
from cua_harness.authoring.dates import add_months, age


class Family(NamedTuple):
    parent: r.Patient
    spouse: r.Patient
    children: list[r.Patient]


def made_older(clinic: Clinic, patient: r.Patient, years_old: int) -> r.Patient:
    years = years_old - age(patient.birth_date, clinic.today)
    return clinic.change(patient, birth_date=add_months(patient.birth_date, -12 * years))


def guardian(parent: r.Patient) -> dict[str, str]:
    relation = "mother" if parent.sex == "female" else "father"
    return {"guardian_name": parent.name, "guardian_relation": relation, "guardian_phone": parent.phone}


def family(clinic: Clinic, children: int) -> Family:
    """A couple and their children, with one surname, one address and one mobile. `parent` is the guardian."""
    random = clinic.random
    home = clinic.new_home()

    def at_home(person: r.Patient, **more: str) -> r.Patient:
        name = clinic.new_name(person.sex, home.surname)
        return clinic.change(person, name=name, phone=home.phone, address=home.address, pin=home.pin, **more)

    parent, spouse = (at_home(clinic.patient_aged(36, 52, sex)) for sex in random.sample(("female", "male"), 2))
    return Family(parent, spouse, [at_home(clinic.patient_aged(6, 15), **guardian(parent)) for _ in range(children)])
