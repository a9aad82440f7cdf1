"""Patients on long-term medicines, and the handbook's page on the routine tests that they need."""

from collections.abc import Iterable
from datetime import date, time, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import GetChart, Summary
from chartwork_ehr.registration.records import uhid
from chartwork_tasks.kit.doses import drug
from chartwork_tasks.kit.loinc import (
    ALT,
    B12,
    CALCIUM,
    CREATININE,
    HBA1C,
    LITHIUM,
    PLATELETS,
    POTASSIUM,
    TSH,
    UREA,
    WHITE_CELLS,
)
from chartwork_tasks.kit.prescriber import shelve
from cua_harness.authoring import Clinic, Desk
from cua_harness.authoring.catalogues import BLOOD_COUNT, EGFR, GENERAL, KIDNEY, LIPIDS, LIVER, TESTS, Course, Problem
from cua_harness.authoring.dates import add_months, age, at, month_end, working_day

_MONTHS = {
    "E11": {HBA1C: 6, KIDNEY: 12, LIPIDS: 12},
    "I10": {KIDNEY: 12, LIPIDS: 12},
    "N18": {KIDNEY: 6},
    "metformin": {KIDNEY: 12, B12: 12},
    **{name: {KIDNEY: 12} for name in ("enalapril", "ramipril", "losartan", "telmisartan")},
    **{name: {LIPIDS: 12} for name in ("atorvastatin", "rosuvastatin", "simvastatin")},
    "levothyroxine": {TSH: 12},
    "methotrexate": {BLOOD_COUNT: 3, LIVER: 3, KIDNEY: 3},
    "lithium": {LITHIUM: 3, KIDNEY: 6, TSH: 6, CALCIUM: 6},
}
"""By the start of a problem's code, or by ingredient."""
_OVERDUE_DAYS = {3: (114, 126), 6: (215, 260), 12: (400, 450)}
"""The shortest stays within the quiet days, so that no blood count of the base is the latest."""
_STEADY: dict[str, tuple[float, float]] = {
    HBA1C: (6.4, 7.1),
    LITHIUM: (0.62, 0.8),
    TSH: (1.2, 3.4),
    POTASSIUM: (3.8, 4.6),
    WHITE_CELLS: (5.2, 8.8),
    PLATELETS: (200, 380),
    ALT: (16, 40),
    EGFR: (68, 84),
}
_REVIEW = Problem("", "", "", "", results=_STEADY)
_KNOWN_FOR = 480


class Treatment(NamedTuple):
    problem: str
    courses: tuple[Course, ...]


def daily(problem: str, medicine: str, dosing: str) -> Treatment:
    return Treatment(problem, (Course(medicine, dosing, 90),))


def methotrexate(tablets: int) -> Treatment:
    return Treatment(
        "M06.9",
        (
            Course("methotrexate-7.5", f"{tablets}-0-0", 90, "On Sundays", "weekly"),
            Course("folic-acid-5", "1-0-0", 90, "On Wednesdays", "weekly"),
        ),
    )


def intervals(problems: Iterable[str], medicines: Iterable[str]) -> dict[str, int]:
    """The months after which each routine test is due."""
    months: dict[str, int] = {}
    for key in [*(code[:3] for code in problems), *map(drug, medicines)]:
        for test, interval in _MONTHS.get(key, {}).items():
            months[test] = min(interval, months.get(test, interval))
    return months


def tests_due(desk: Desk, chart: Summary) -> list[str]:
    last: dict[str, date] = {}
    for visit in reversed(desk.read(GetChart(patient=chart.patient.id)).entries.rows):
        for order in visit.lab_orders:
            if order.status != "cancelled":
                last[order.test] = visit.arrived.date() if order.status == "released" else desk.today
    problems = [one.code for one in chart.problems if one.status == "active"]
    months = intervals(problems, [one.medicine_id for one in chart.current_medicines])
    return [test for test in months if last.get(TESTS[test].name, date.min) < add_months(desk.today, -months[test])]


class Done(NamedTuple):
    order: r.ServiceRequest
    report: r.DiagnosticReport
    results: list[r.Observation]


class History:
    """Writes a patient's long-term care under their regular doctor. Days are counted back from today."""

    def __init__(self, clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, *treatments: Treatment) -> None:
        self.clinic, self.patient, self.doctor = clinic, patient, doctor
        self.problems = list(dict.fromkeys(one.problem for one in treatments))
        self.courses = [course for one in treatments for course in one.courses]
        self.months = intervals(self.problems, [course.medicine for course in self.courses])
        self.elsewhere = clinic.random.choice(
            clinic.working("doctor", clinic.random.choice(clinic.other_branches), GENERAL)
        )
        self._visits: dict[tuple[date, str], r.Encounter] = {}
        since = self._day(_KNOWN_FOR + clinic.random.randint(0, 150))
        if since < patient.registered_on:
            clinic.change(patient, registered_on=since, uhid=uhid(since, int(patient.uhid[-5:])))
        for code in self.problems:
            clinic.list_problem(patient.id, code, at(since, time(10)), doctor.id)
        shelve(clinic, *(course.medicine for course in self.courses))

    def _day(self, days_ago: int) -> date:
        return working_day(self.clinic.today - timedelta(days=days_ago))

    def write_up(self, visit: r.Encounter, note: str) -> None:
        self.clinic.vitals(visit, _REVIEW)
        self.clinic.note(visit, note)
        for code in self.problems:
            self.clinic.diagnose(visit, code)

    def visit(
        self, days_ago: int, doctor: r.Practitioner | None = None, note: str = "Routine review. No new complaints."
    ) -> r.Encounter:
        doctor = doctor or self.doctor
        if (key := (self._day(days_ago), doctor.id)) not in self._visits:
            self._visits[key] = self.clinic.earlier_visit(self.patient, doctor, days_ago)
            self.write_up(self._visits[key], note)
            self.clinic.opened_chart(self._visits[key])
        return self._visits[key]

    def supplied(self, visit: r.Encounter, course: Course) -> r.MedicationRequest:
        """From a batch that is by now used up."""
        order, day = self.clinic.prescribe(visit, course), visit.at.date()
        batch = self.clinic.receive(course.medicine, visit.branch, month_end(add_months(day, 14)), order.quantity, day)
        self.clinic.supply(order, batch)
        return self.clinic.get(r.MedicationRequest, order.id)

    def _kidney(self, egfr: float) -> dict[str, float]:
        """The creatinine that gives this eGFR by CKD-EPI 2021, and a urea to match."""
        kappa, factor = (0.7, 1.012) if self.patient.sex == "female" else (0.9, 1)
        best = 142 * factor * 0.9938 ** age(self.patient.birth_date, self.clinic.today)
        creatinine = kappa * (best / egfr) ** (1 / 1.2)
        return {CREATININE: round(creatinine, 2), UREA: round(14 * creatinine)}

    def tested(self, visit: r.Encounter, test: str, given: dict[str, float] | None = None) -> Done:
        """Results that are not `given` are those of someone who is doing well. The report has been reviewed."""
        clinic = self.clinic
        order = clinic.order_test(visit, test)
        clinic.collect(order)
        values = clinic.measure(order, _REVIEW) | (given or {})
        if test == KIDNEY:
            values |= self._kidney(values[EGFR])
        report = clinic.release(order, values)
        clinic.change(report, follow_up="see_this_week" if given else "tell_the_patient")
        return Done(order, report, [clinic.get(r.Observation, id) for id in report.results])

    def overdue(self, test: str) -> Done:
        months = self.months[test]
        return self.tested(self.visit(self.clinic.draw("overdue", months).randint(*_OVERDUE_DAYS[months])), test)

    def keep_up(self, lately: int, *, but: Iterable[str] = ()) -> None:
        """Every other routine test is in date by a month or more. Those done every 3 months were done `lately`."""
        random = self.clinic.draw("in date")
        days = {3: lately, 6: random.randint(100, 145), 12: random.randint(200, 320)}
        for test, months in self.months.items():
            if test not in but:
                self.tested(self.visit(days[months]), test)
