"""The reference for the walk-in journey, desk by desk."""

from datetime import date, time

from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.commands import AddDiagnosis
from chartwork_ehr.inventory.queries import ListStock
from chartwork_ehr.registration.commands import RegisterPatient
from chartwork_ehr.registration.queries import GetPatient
from chartwork_tasks.journeys import steps
from chartwork_tasks.journeys.journey import Reaction, Readings
from chartwork_tasks.kit.doses import drug
from chartwork_tasks.kit.infections import FEVER, INFECTIONS, PARACETAMOL, first_safe_line
from chartwork_tasks.kit.registering import on_file
from chartwork_tasks.reception.collect_fee import Tender
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import DIAGNOSES, EGFR, MEDICINES, Course
from cua_harness.authoring.rows import Brief

_LEAST_EGFR = 45


def arrive(desk: Desk, name: str, born: date, doctor: str, *, phone: str, address: str, pin: str) -> tuple[Brief, str]:
    """Gives the patient, checked in, and the doctor's id."""
    doctor_id = steps.doctor_in_clinic(desk, doctor)
    if known := on_file(desk, name, born, phone):
        patient = desk.read(GetPatient(patient=known.id)).patient
    else:
        desk.do(RegisterPatient(name=name, sex="female", birth_date=born, phone=phone, address=address, pin=pin))
        patient = desk.patient(name, born=born).patient
    steps.check_in(desk, patient, doctor_id)
    return patient, doctor_id


def consult(
    desk: Desk, patient: Brief, doctor: str, allergy: Reaction, readings: Readings, findings: str, illness: str
) -> Course:
    visit = steps.start(desk, patient, doctor, readings)
    infection = next(one for one in INFECTIONS.values() if one.name == illness)
    steps.record_allergy(desk, patient, allergy)
    chart = desk.read(GetSummary(patient=patient.id))
    line = first_safe_line(infection.code, chart)
    assert line
    if any(one.code_id == EGFR and float(one.value) < _LEAST_EGFR for one in chart.latest_results):
        line = infection.treatments[1] if drug(line.medicine) == "nitrofurantoin" else line
    assert any(row.medicine_id == line.medicine for row in desk.rows(ListStock(text=MEDICINES[line.medicine].name)))
    desk.do(AddDiagnosis(visit=visit, code=infection.code))
    courses = [line, PARACETAMOL] if readings.charted()["temperature"] >= FEVER else [line]
    steps.prescribe(desk, visit, *courses)
    problems = ", ".join(DIAGNOSES[one.code] for one in chart.problems) or "none"
    history = f"Had {allergy}. Problems on file: {problems}."
    plan = " and ".join(f"{MEDICINES[one.medicine].name} for {one.days} days" for one in courses)
    advice = "Review after the antibiotic, or sooner if worse."
    steps.write_up(desk, visit, f"{findings} {readings}.\n{history}\nImpression: {illness}.\nPlan: {plan}. {advice}")
    return line


def solve(
    desk: Desk,
    name: str,
    born: date,
    phone: str,
    address: str,
    pin: str,
    allergy: Reaction,
    earliest: time,
    doctor: str,
    readings: Readings,
    findings: str,
    illness: str,
    fee: Tender,
    medicines: Tender,
) -> Claim:
    patient, doctor_id = arrive(desk, name, born, doctor, phone=phone, address=address, pin=pin)
    line = consult(desk, patient, doctor, allergy, readings, findings, illness)

    desk.sign_in("reception")
    steps.bill(desk, patient, fee)
    steps.book_review(desk, patient, doctor_id, line.days, earliest)

    steps.dispense(desk, patient)
    steps.bill(desk, patient, medicines)
    return "done"
