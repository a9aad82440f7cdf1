"""The reference for the walk-in journey, desk by desk."""

from datetime import date, time, timedelta

from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.commands import AddDiagnosis
from chartwork_ehr.inventory.queries import ListStock
from chartwork_ehr.registration.commands import RegisterPatient
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.scheduling.commands import BookAppointment
from chartwork_ehr.scheduling.queries import GetDiary
from chartwork_tasks.journeys import steps
from chartwork_tasks.journeys.journey import Reaction, Readings, Tender
from chartwork_tasks.kit.doses import drug
from chartwork_tasks.kit.infections import FEVER, INFECTIONS, PARACETAMOL, first_safe_line
from chartwork_tasks.kit.registering import on_file
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import EGFR, MEDICINES, Course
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
    steps.prescribe(desk, visit, line, *[PARACETAMOL] * (readings.charted()["temperature"] >= FEVER))
    plan = f"Had {allergy}. Plan: {MEDICINES[line.medicine].name} for {line.days} days, then review."
    steps.write_up(desk, visit, f"{findings}\nImpression: {illness}.\n{plan}")
    return line


def book_review(desk: Desk, patient: Brief, doctor_id: str, line: Course, earliest: time) -> None:
    diary = GetDiary(patient=patient.id, doctor=doctor_id, start=desk.today + timedelta(days=line.days))
    desk.do(BookAppointment(patient=patient.id, doctor=doctor_id, at=steps.free_slots(desk, diary, earliest)[0]))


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
    book_review(desk, patient, doctor_id, line, earliest)

    steps.dispense(desk, patient)
    steps.bill(desk, patient, medicines)
    return "done"
