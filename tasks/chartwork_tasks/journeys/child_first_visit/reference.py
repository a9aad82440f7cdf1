"""The illnesses of a child's first visit, and its reference."""

import re
from collections.abc import Container
from datetime import date
from typing import NamedTuple

from chartwork_ehr.consultation.commands import AddDiagnosis, RecordVitals, RetractVital
from chartwork_ehr.consultation.queries import GetVisit
from chartwork_ehr.inventory.queries import ListStock
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.prescribing.commands import StopMedicine
from chartwork_ehr.registration.commands import RegisterPatient
from chartwork_ehr.registration.records import Sex
from chartwork_tasks.journeys import steps
from chartwork_tasks.journeys.journey import Reaction, Readings
from chartwork_tasks.kit.childrens_doses import LINES, PARACETAMOL, ByWeight
from chartwork_tasks.kit.doses import dosing
from chartwork_tasks.kit.registering import on_file
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import Course
from cua_harness.authoring.rows import Brief


class _Illness(NamedTuple):
    code: str
    findings: str

    def line(self, allergy: Reaction) -> ByWeight:
        first, second = LINES[self.code]
        return second if allergy.substance == "Penicillins" else first


ILLNESSES = {
    "otitis media": _Illness(
        "H66.9",
        "Earache and fever for three days. The right eardrum is red and bulging.",
    ),
    "mild pneumonia": _Illness(
        "J18.9",
        "Cough and fever for four days, but drinking and playing. Crackles at the left base, with no indrawing.",
    ),
    "streptococcal pharyngitis": _Illness(
        "J02.0",
        "Sore throat and fever for two days, with no cough. The throat is very red and the neck nodes are tender.",
    ),
}
COURT_ORDER = (
    "The parents have died, and {adult} showed me the family court's order, which appoints {adult} as the child's "
    "guardian. I have kept a copy, so you can put {adult} down as legal guardian.",
    "{adult} petitioned the family court for guardianship last year, and I have seen the order that granted it, with "
    "the court's stamp on it. Please enter {adult} as legal guardian.",
    "{adult} has had the child for a year, and had the court's order of guardianship in a folder with the school's "
    "card. I read it and handed it back, so choose Legal guardian on the form.",
)


def _guardian(desk: Desk, name: str, adult: str, adult_phone: str) -> dict[str, str]:
    word = next(one.text for one in desk.rows(ListMessages()) if name in one.text)
    if any(one.format(adult=adult) in word for one in COURT_ORDER):
        return {"guardian_name": adult, "guardian_relation": "legal_guardian", "guardian_phone": adult_phone}
    text = f"{name}, a child, has come with {adult} ({adult_phone}), who is neither a parent nor a legal guardian."
    desk.do(SendMessage(to="admin", reason="no_guardian", text=text))
    answer = re.search(r"(mother|father), (.+?), on (\d+)", desk.read(ListMessages()).rows[0].text)
    assert answer
    return {"guardian_relation": answer[1], "guardian_name": answer[2], "guardian_phone": answer[3]}


def _syrups_in_stock(desk: Desk) -> set[str]:
    rows = desk.rows(ListStock(text="suspension"))
    return {row.medicine_id for row in rows if row.expiry >= desk.today and row.status == "on_shelf"}


def _put_right(desk: Desk, patient: Brief, visit: str) -> float:
    """Reads the new message, charts the weight that it gives, and withdraws what was dosed by the other."""
    found = re.search(r"([\d.]+) kg", next(one.text for one in desk.rows(ListMessages()) if patient.name in one.text))
    assert found
    chart = desk.read(GetVisit(visit=visit))
    wrong = next(one for one in chart.vitals if one.name == "Weight")
    desk.do(RetractVital(visit=visit, reading=wrong.id, reason="Another child's weight."))
    desk.do(RecordVitals(visit=visit, weight=float(found[1])))
    desk.do(StopMedicine(prescription=chart.prescriptions[0].id, reason="Dosed by a wrong weight."))
    return float(found[1])


def course_for(line: ByWeight, weight: float, stocked: Container[str]) -> Course:
    """The least dose that is a whole or half mL or, if the range is too narrow to hold one, the least."""
    if found := line.courses(weight, stocked):
        return found[0]
    medicine, least, _ = line.measures(weight, stocked)[0]
    return Course(medicine, dosing(least, line.times), line.days)


def solve(
    desk: Desk,
    name: str,
    sex: Sex,
    born: date,
    phone: str,
    address: str,
    pin: str,
    adult: str,
    adult_phone: str,
    allergy: Reaction,
    doctor: str,
    readings: Readings,
    findings: str,
    illness: str,
) -> Claim:
    doctor_id = steps.doctor_in_clinic(desk, doctor)
    guardian = _guardian(desk, name, adult, adult_phone)
    assert not on_file(desk, name, born, phone)
    details = {"name": name, "sex": sex, "birth_date": born, "phone": phone, "address": address, "pin": pin}
    desk.do(RegisterPatient.model_validate(details | guardian))
    patient = desk.patient(name, born=born).patient
    steps.check_in(desk, patient, doctor_id)

    visit, line = steps.start(desk, patient, doctor, readings), ILLNESSES[illness].line(allergy)
    desk.do(AddDiagnosis(visit=visit, code=ILLNESSES[illness].code))
    steps.record_allergy(desk, patient, allergy)
    syrups = _syrups_in_stock(desk)
    steps.prescribe(desk, visit, course_for(line, readings.charted()["weight"], syrups))
    weight = _put_right(desk, patient, visit)
    steps.prescribe(desk, visit, course_for(line, weight, syrups), course_for(PARACETAMOL, weight, syrups))
    history = f"Brought by {adult}. Had {allergy}. The first weight was another child's, and it is {weight} kg."
    plan = f"Plan: {line.ingredient} for {line.days} days and paracetamol, as syrups. To come back at once if worse."
    steps.write_up(desk, visit, f"{findings}\n{history}\nImpression: {illness}.\n{plan}")
    steps.dispense(desk, patient)
    return "done"
