"""Staging and steps that the workflows about money share."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.queries import GetAccount, PatientAccount
from chartwork_ehr.billing.records import Invoice
from chartwork_ehr.generate.billing import books
from chartwork_tasks.kit.loinc import CREATININE, CRP, POTASSIUM, SODIUM, URIC_ACID
from cua_harness.authoring import Clinic, Desk
from cua_harness.authoring.catalogues import BLOOD_COUNT, LIVER, PROBLEMS, Problem


class Workup(NamedTuple):
    """The tests of a pair have one price, so that only their references tell them apart on a bill."""

    problem: Problem
    panels: tuple[str, str]
    singles: tuple[str, str]
    cheap: str


WORKUPS = (
    Workup(PROBLEMS["A01.0"], (BLOOD_COUNT, LIVER), (CREATININE, SODIUM), POTASSIUM),
    Workup(PROBLEMS["J18.9"], (BLOOD_COUNT, LIVER), (CREATININE, SODIUM), CRP),
    Workup(PROBLEMS["L03.1"], (BLOOD_COUNT, LIVER), (CREATININE, URIC_ACID), CRP),
)


def attend(clinic: Clinic, visit: r.Encounter, problem: Problem, tests: Sequence[str]) -> list[r.ServiceRequest]:
    """The consultation, its prescriptions and its lab orders."""
    clinic.consult(visit, problem)
    for course in clinic.treatment(visit, problem):
        clinic.prescribe(visit, course)
    return [clinic.order_test(visit, test) for test in tests]


def report(clinic: Clinic, problem: Problem, *orders: r.ServiceRequest) -> list[r.DiagnosticReport]:
    for order in orders:
        clinic.collect(order)
    return [clinic.release(order, clinic.measure(order, problem)) for order in orders]


def billed(clinic: Clinic, visit: r.Encounter, problem: Problem, tests: Sequence[str]) -> Invoice:
    """The unpaid invoice for a consultation whose tests have been reported."""
    orders = attend(clinic, visit, problem, tests)
    report(clinic, problem, *orders)
    return books(clinic).invoice(visit, *orders)


def uninsured(clinic: Clinic, like: r.Patient | None = None) -> r.Patient:
    """A patient, or a namesake of one, whose only policies and claims are those that the scene stages."""
    while True:
        patient = clinic.patient(sex=like.sex if like else None)
        if patient.id not in books(clinic).past.policies and not (like and like.birth_date == patient.birth_date):
            return clinic.change(patient, name=like.name) if like else patient


def account_of(desk: Desk, name: str, born: date) -> PatientAccount:
    return desk.read(GetAccount(patient=desk.patient(name, born=born).patient.id))
