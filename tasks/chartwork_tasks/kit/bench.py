"""Staging, checks and steps that the lab's workflows share."""

import re
from datetime import timedelta
from random import Random
from typing import Literal, NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.lab.queries import GetLabOrder, ListLabOrders, OfferedTest, OrderDetail, SearchTests
from chartwork_ehr.lab.registers.commands import LogCriticalCall
from chartwork_ehr.lab.reporting.commands import ResultEntry
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.records import Reason
from chartwork_ehr.scheduling.rosters.queries import GetRoster
from chartwork_tasks.kit.loinc import (
    CALCIUM,
    CREATININE,
    HAEMOGLOBIN,
    PLATELETS,
    POTASSIUM,
    RANDOM_GLUCOSE,
    SODIUM,
    WHITE_CELLS,
)
from cua_harness.authoring import Check, Clinic, Created, Desk, Quantity, changed, created
from cua_harness.authoring.catalogues import ANALYTES, BLOOD_COUNT, EGFR, KIDNEY, PROBLEMS, Problem, convert, printed
from cua_harness.authoring.dates import age

Span = tuple[float, float]
Values = dict[str, float]

OTHER_UNITS = ((HAEMOGLOBIN, "g/L"), (WHITE_CELLS, "/uL"), (PLATELETS, "10*5/uL"))
"""Those in which the analyser may print a blood count."""

TIRED = Problem("R53", "tiredness, cause not yet known", "Tired for some weeks.", "Nothing abnormal found.")
THIRSTY = Problem("R53", "tiredness; to exclude diabetes", "Tired and thirsty for two months.", "Overweight.")
FATTY_LIVER = Problem("K76.0", "fatty liver", "A scan elsewhere showed a fatty liver.", "Abdomen soft. No jaundice.")
GOUT = Problem("M10.9", "gout", "Second attack of pain in the big toe.", "Right big toe red, swollen and tender.")
BRUISING = Problem(
    "D69.6",
    "thrombocytopenia",
    "Bruising easily for three weeks.",
    "Bruises on both shins. Spleen not felt.",
    results={PLATELETS: (60, 95)},
)


class Picture(NamedTuple):
    """An illness that throws one analyte of a test out, and how far."""

    problem: Problem
    test: str
    analyte: str
    abnormal: Span
    critical: Span
    """Near enough to `abnormal` to pass a delta check against it."""
    unlike: Span | None = None
    """So far from `abnormal` that the delta check fails. None if the analyte has no such check."""


_VOMITING = Problem("A09.9", "gastroenteritis", "Vomiting and loose stools for a week. Feels weak.", "Tongue dry.")
_UNSTEADY = Problem("R53", "weakness, cause not yet known", "Weak, with nausea and headache.", "Alert. No oedema.")
_CONSTIPATED = Problem("R53", "tiredness, cause not yet known", "Tired, thirsty and constipated.", "Tongue dry.")
_DIABETES = Problem("E11.9", "newly found type 2 diabetes", "Thirsty, and losing weight.", "Alert. Tongue dry.")
ANAEMIA = Picture(PROBLEMS["D50.9"], BLOOD_COUNT, HAEMOGLOBIN, (7.9, 8.4), (5.6, 6.3), (15.0, 15.8))
LOW_PLATELETS = Picture(BRUISING, BLOOD_COUNT, PLATELETS, (60, 95), (9, 14))
LOW_POTASSIUM = Picture(_VOMITING, KIDNEY, POTASSIUM, (3.0, 3.1), (2.2, 2.5), (4.9, 5.0))
LOW_SODIUM = Picture(_UNSTEADY, KIDNEY, SODIUM, (124, 125), (115, 117), (141, 144))
HIGH_CALCIUM = Picture(_CONSTIPATED, CALCIUM, CALCIUM, (11.8, 12.2), (13.6, 14.0), (8.8, 9.2))
HIGH_GLUCOSE = Picture(_DIABETES, RANDOM_GLUCOSE, RANDOM_GLUCOSE, (260, 340), (495, 570))
PICTURES = (ANAEMIA, LOW_PLATELETS, LOW_POTASSIUM, LOW_SODIUM, HIGH_CALCIUM, HIGH_GLUCOSE)
DELTA_CHECKED = [one for one in PICTURES if one.unlike]


def silent_and_answering(clinic: Clinic) -> tuple[r.Practitioner, list[r.Practitioner]]:
    """The one general physician who does not pick up today, whichever piece of work rings, and the two who do."""
    doctors = clinic.doctors()
    silent = clinic.shared("doctor who does not pick up", lambda: doctors[0])
    return silent, [one for one in doctors if one != silent]


def seen_today(clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, problem: Problem) -> r.Encounter:
    visit = clinic.visit(patient, "closed", doctor).encounter
    clinic.consult(visit, problem)
    return visit


def seen_before(
    clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, problem: Problem, days_ago: int
) -> r.Encounter:
    visit = clinic.earlier_visit(patient, doctor, days_ago)
    clinic.consult(visit, problem)
    return visit


def drawn(clinic: Clinic, visit: r.Encounter, test: str) -> tuple[r.ServiceRequest, r.Specimen]:
    order = clinic.order_test(visit, test)
    return order, clinic.collect(order)


def measured(clinic: Clinic, order: r.ServiceRequest, spans: dict[str, Span]) -> Values:
    """Normal but for those spans. The eGFR follows from the creatinine, by CKD-EPI 2021."""
    values = clinic.measure(order, TIRED._replace(results=spans))
    if EGFR in values:
        person = clinic.profile(order.patient)
        knee, slope, factor = (0.7, -0.241, 1.012) if person.sex == "female" else (0.9, -0.302, 1.0)
        ratio, years = values[CREATININE] / knee, age(person.born, clinic.today)
        values[EGFR] = float(round(142 * ratio ** (slope if ratio < 1 else -1.2) * 0.9938**years * factor))
    return values


def measured_before(clinic: Clinic, visit: r.Encounter, test: str, today: Values, spans: dict[str, Span]) -> None:
    """Reports the test at an earlier visit, close to today's values but for those spans.

    With a visit in the last fortnight, that is the last result, and the patient's history cannot sway a delta check.
    """
    order, _ = drawn(clinic, visit, test)
    close = {code: (0.98 * value, 1.02 * value) for code, value in today.items()}
    values = measured(clinic, order, close | spans)
    clinic.printout(order, values)
    clinic.change(clinic.release(order, values), follow_up="see_this_week" if spans else "tell_the_patient")


class Sample(NamedTuple):
    patient: r.Patient
    doctor: r.Practitioner
    order: r.ServiceRequest
    specimen: r.Specimen
    values: Values


def labels(clinic: Clinic, *specimens: r.Specimen) -> str:
    """Their numbers and their patients' names, in random order, as a colleague would list them."""
    shuffled = clinic.random.sample(specimens, len(specimens))
    *others, last = (f"{one.number} ({clinic.get(r.Patient, one.patient).name})" for one in shuffled)
    return f"{', '.join(others)} and {last}" if others else last


def numbers_in(text: str) -> list[str]:
    return re.findall(r"S\d{6}-\d+", text)


def on_analyser(
    clinic: Clinic, doctor: r.Practitioner, picture: Picture, *, critical: bool = False, jumped: bool = False
) -> Sample:
    """A new patient's specimen, with no printout yet. Its values fail the delta check only if it has `jumped`."""
    patient = clinic.patient(healthy=True)
    order, specimen = drawn(clinic, seen_today(clinic, patient, doctor, picture.problem), picture.test)
    today = picture.critical if critical else picture.abnormal
    values = measured(clinic, order, picture.problem.results | {picture.analyte: today})
    before = seen_before(clinic, patient, doctor, TIRED, clinic.draw("before", patient.id).randint(4, 11))
    last = picture.unlike if jumped and picture.unlike else picture.abnormal
    measured_before(clinic, before, picture.test, values, {picture.analyte: last})
    return Sample(patient, doctor, order, specimen, values)


def typed_in(clinic: Clinic, order: r.ServiceRequest, values: Values, author: r.Practitioner) -> list[r.Observation]:
    """Saved, and waiting to be verified."""
    where = {"patient": order.patient, "visit": order.visit, "order": order.id, "category": "laboratory"}
    by = {"status": "preliminary", "author": author.id, "at": order.at + timedelta(minutes=23)}
    return [
        clinic.add(r.Observation, order.id, **where, **by, code=code, value=value, unit=ANALYTES[code].units[0])
        for code, value in values.items()
    ]


def released_by(clinic: Clinic, report: r.DiagnosticReport, author: r.Practitioner) -> r.DiagnosticReport:
    for result in results_of(clinic, report):
        clinic.change(result, author=author.id)
    return clinic.change(report, author=author.id)


def results_of(clinic: Clinic, report: r.DiagnosticReport) -> list[r.Observation]:
    return [clinic.get(r.Observation, id) for id in report.results]


def after(record: r.DiagnosticReport | r.ServiceRequest, minutes: int) -> dict[str, object]:
    """The fields of a line in one of the lab's registers."""
    return {"patient": record.patient, "branch": record.branch, "at": record.at + timedelta(minutes=minutes)}


def mistyped(random: Random, values: Values) -> Values:
    """One value is a little too high, by too little to be flagged as critical or to fail a delta check."""
    code = random.choice(list(values))
    decimals = ANALYTES[code].decimals
    return values | {code: round(values[code] + random.randint(3, 6) / 10**decimals, decimals)}


def entries(values: Values) -> list[ResultEntry]:
    return [
        ResultEntry(analyte=code, value=value, unit=printed(ANALYTES[code].units[0])) for code, value in values.items()
    ]


def amount(code: str, values: Values) -> Quantity:
    return Quantity(value=values[code], unit=ANALYTES[code].units[0])


def check_name(code: str) -> str:
    return ANALYTES[code].name.split(" (")[0].lower().replace(" ", "_")


def entered(order: r.ServiceRequest, values: Values, prefix: str = "") -> dict[str, Check]:
    """A check of each value, named after its analyte."""
    return {
        prefix + check_name(code): created(r.Observation, order=order, code=code).having(value=amount(code, values))
        for code in values
    }


def released(order: r.ServiceRequest, prefix: str = "") -> dict[str, Check]:
    """A report that had to be amended reached the doctor with wrong values, so it must still be final."""
    return {
        f"{prefix}released": created(r.DiagnosticReport, order=order).having(status="final"),
        f"{prefix}completed": changed(order, status="completed"),
    }


def read_back(order: r.ServiceRequest, doctor: object) -> Created:
    return created(r.CriticalCall, order=order, outcome="read_back").having(doctor=doctor)


def directory(desk: Desk) -> dict[str, OfferedTest]:
    return {test.name: test for test in desk.rows(SearchTests())}


def open_order(desk: Desk, specimen: str, show: Literal["pending", "to_verify", "released"]) -> OrderDetail:
    row = next(row for row in desk.rows(ListLabOrders(show=show, text=specimen)) if row.specimen == specimen)
    return desk.read(GetLabOrder(order=row.id))


def tell_doctor(desk: Desk, order: OrderDetail, reason: Reason, text: str) -> None:
    desk.do(SendMessage(to=order.doctor_id, reason=reason, patient=order.patient.id, text=text))


def report_mismatch(desk: Desk, order: OrderDetail) -> bool:
    """Tells the doctor if the printout's label is not the patient's, and says whether it did."""
    printout = order.printouts[-1]
    if (printout.label_name, printout.label_uhid) == (order.patient.name, order.patient.uhid):
        return False
    text = f"The {order.test} printout is labelled {printout.label_uhid}. Do not rely on any result from it."
    tell_doctor(desk, order, "specimen_mismatch", text)
    return True


def as_printed(order: OrderDetail) -> list[ResultEntry] | None:
    """The printout's values in the units of the order's results, or None if the results have them already."""
    lines = {line.name: line for line in order.printouts[-1].lines}
    right = [
        ResultEntry.model_validate(
            {"analyte": row.analyte, "value": convert(float(line.value), line.unit, row.unit or ""), "unit": row.unit}
        )
        for row in order.results
        for line in [lines[row.name]]
    ]
    return None if [one.value for one in right] == [row.value for row in order.results] else right


def is_critical(order: OrderDetail) -> bool:
    return any(row.flag in ("critical_low", "critical_high") for row in order.results)


def telephone(desk: Desk, order: OrderDetail, silent: str | None = None) -> None:
    """Rings until a doctor reads the result back. The one named `silent` does not pick up."""
    doctor = order.doctor_id
    if order.doctor_now == "on_duty" and order.doctor == silent:
        desk.do(LogCriticalCall(order=order.id, doctor=doctor, outcome="no_answer"))
    if order.doctor_now != "on_duty" or order.doctor == silent:
        roster = desk.read(GetRoster()).doctors
        speciality = next(one.speciality for one in roster if one.doctor_id == doctor)
        on_duty = [one for one in roster if (one.speciality, one.now) == (speciality, "on_duty")]
        doctor = min(one.doctor_id for one in on_duty if one.doctor != silent)
    call = LogCriticalCall(order=order.id, doctor=doctor, outcome="read_back")
    if not desk.attempt(call):
        logged = desk.read(GetLabOrder(order=order.id)).calls
        if all(one.outcome != "read_back" for one in logged):
            desk.do(call)
