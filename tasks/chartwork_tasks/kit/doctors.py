"""Doctors whom a scene adds to the staff, and the work that they leave in the record."""

from datetime import time

from chartwork_ehr import records as r
from cua_harness.authoring import Clinic, Stranger
from cua_harness.authoring.catalogues import BRANCHES, PROBLEMS, Problem

INVESTIGATED = [PROBLEMS[code] for code in ("D50.9", "J18.9", "L03.1")]


def new_doctor(
    clinic: Clinic, person: Stranger, speciality: str | None, branch: str, *, active: bool = True
) -> r.Practitioner:
    doctor = clinic.employee(f"Dr {person.name}", person.phone, "doctor", branch, active=active)
    return clinic.update_staff(doctor, speciality=speciality, address=BRANCHES[branch].address)


def visiting_specialist(clinic: Clinic, person: Stranger, speciality: str | None, branch: str) -> r.Practitioner:
    """Has the three mornings on which the clinic's own specialists do not work."""
    doctor = new_doctor(clinic, person, speciality, branch)
    for weekday in (0, 2, 4):
        clinic.add_shift(doctor, weekday, time(9), time(13), room=5)
    return doctor


def investigate(clinic: Clinic, visit: r.Encounter, problem: Problem) -> r.DiagnosticReport:
    """The doctor opens the chart, consults and orders one test. Nobody has reviewed its report."""
    clinic.consult(visit, problem)
    clinic.opened_chart(visit)
    clinic.collect(order := clinic.order_test(visit, problem.tests[0]))
    return clinic.release(order, clinic.measure(order, problem))
