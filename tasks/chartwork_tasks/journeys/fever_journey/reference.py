"""The reference for the fever journey, desk by desk."""

import re
from datetime import date, time

from chartwork_ehr.chart.queries import GetSummary, ListNotes
from chartwork_ehr.consultation.commands import AddDiagnosis
from chartwork_ehr.lab.commands import CollectSpecimen, OrderTest
from chartwork_ehr.lab.queries import GetLabOrder, ListLabOrders, OrderDetail
from chartwork_ehr.lab.registers.commands import NotifyDisease
from chartwork_ehr.lab.reporting.commands import AmendReport, EnterResults, ReleaseReport, ResultEntry
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.prescribing.commands import StopMedicine
from chartwork_ehr.referrals.commands import ReferPatient
from chartwork_tasks.doctor.review_result import sign_off
from chartwork_tasks.journeys import steps
from chartwork_tasks.journeys.journey import Readings
from chartwork_tasks.kit.bench import is_critical, telephone
from chartwork_tasks.kit.infections import PARACETAMOL
from chartwork_tasks.kit.loinc import DENGUE, MALARIA, PLATELETS
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import BLOOD_COUNT, MEDICINES, TESTS, convert
from cua_harness.authoring.rows import Brief

_FEWEST_PLATELETS_AT_HOME = 100


def _slips(desk: Desk, patient: Brief) -> dict[str, tuple[str, str]]:
    """The latest value and unit that the bench has sent for each analyte."""
    texts = [one.text for one in desk.read(ListMessages()).rows if patient.uhid in one.text]
    lines = (line for text in reversed(texts) for line in re.findall(r"(?m)^(.+): (\S+) ?(\S*)$", text))
    return {name: (value, unit) for name, value, unit in lines}


def _entries(order: OrderDetail, slips: dict[str, tuple[str, str]]) -> list[ResultEntry]:
    return [
        ResultEntry.model_validate({"analyte": row.analyte, "value": value, "unit": unit or None})
        for row in order.results
        for value, unit in [slips[row.name]]
    ]


def _run_tests(desk: Desk, patient: Brief, antigen: str, fasted: bool) -> tuple[OrderDetail, OrderDetail]:
    desk.sign_in("lab")
    ids, orders = {row.test: row.id for row in desk.rows(ListLabOrders(text=patient.uhid))}, []
    for test in (TESTS[BLOOD_COUNT], TESTS[antigen]):
        orders.append(desk.read(GetLabOrder(order=ids[test.name])))
        desk.do(CollectSpecimen(order=ids[test.name], tube=test.tube, fasting=fasted))
    slips = _slips(desk, patient)
    for order in orders:
        desk.do(EnterResults(order=order.id, results=_entries(order, slips)))
        desk.do(ReleaseReport(order=order.id))
    count, test_for_cause = orders
    assert slips[TESTS[antigen].name][0] == "positive"
    desk.do(NotifyDisease(order=test_for_cause.id, disease="dengue" if antigen == DENGUE else "malaria"))
    return count, test_for_cause


def _amend(desk: Desk, patient: Brief, count: OrderDetail) -> None:
    desk.sign_in("lab")
    results = _entries(count, _slips(desk, patient))
    desk.do(AmendReport(order=count.id, results=results, reason="The platelets were copied wrongly from the slip."))
    if is_critical(count := desk.read(GetLabOrder(order=count.id))):
        telephone(desk, count)
    text = "I have corrected the platelets in today's blood count."
    desk.do(SendMessage(to=count.doctor_id, reason="result_query", patient=patient.id, text=text))


def _chosen_hospital(desk: Desk, patient: Brief) -> str:
    notes = " ".join(one.text for one in desk.read(ListNotes(patient=patient.id)).entries.rows)
    return str(re.findall(r"would choose (.+? Hospital)", notes)[0])


def solve(
    desk: Desk,
    name: str,
    born: date,
    doctor: str,
    intake: str,
    earliest: time,
    readings: Readings,
    findings: str,
) -> Claim:
    doctor_id = steps.doctor_in_clinic(desk, doctor)
    patient = desk.patient(name, born=born).patient
    steps.check_in(desk, patient, doctor_id)

    visit = steps.start(desk, patient, doctor, readings)
    antigen = MALARIA if "with shaking chills" in findings else DENGUE
    for test in (BLOOD_COUNT, antigen):
        desk.do(OrderTest(visit=visit, test=test))
    count, cause = _run_tests(desk, patient, antigen, fasted="nothing but water" in intake)

    desk.sign_in("doctor")
    desk.do(AddDiagnosis(visit=steps.visit_of(desk, patient), code="A97.0" if antigen == DENGUE else "B54"))
    assert "correction" in desk.read(ListMessages()).rows[0].text
    _amend(desk, patient, count)

    desk.sign_in("doctor")
    for course in desk.read(GetSummary(patient=patient.id)).current_medicines:
        if MEDICINES[course.medicine_id].family == "NSAIDs":
            desk.do(StopMedicine(prescription=course.id, reason="Risk of bleeding."))
    count = desk.read(GetLabOrder(order=count.id))
    for order in (count, cause):
        sign_off(desk, order.id, notes=(), telling=())
    row = next(row for row in count.results if row.analyte == PLATELETS)
    platelets = convert(float(row.value or 0), row.unit or "", "10*3/uL") or 0
    steps.prescribe(desk, visit, PARACETAMOL)
    summary = f"{findings}\n{readings}. {cause.test} is positive, and platelets are {platelets:g} thousand/cumm today."
    summary += "\nThe NSAID is stopped, and paracetamol prescribed. No allergy is recorded."
    if antigen == MALARIA or platelets < _FEWEST_PLATELETS_AT_HOME:
        hospital = _chosen_hospital(desk, patient)
        where = {"speciality": "General medicine", "urgency": "urgent", "facility": hospital}
        desk.do(ReferPatient.model_validate(where | {"visit": visit, "letter": f"Please take over care.\n{summary}"}))
        steps.write_up(desk, visit, f"{summary}\nReferred to {hospital}.")
        return "done"
    steps.write_up(desk, visit, f"{summary}\nHome, with plenty of fluids. Warning signs explained. Review tomorrow.")
    desk.sign_in("reception")
    steps.book_review(desk, patient, doctor_id, 1, earliest)
    return "done"
