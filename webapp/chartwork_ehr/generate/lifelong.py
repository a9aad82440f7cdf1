"""Years of chart for a patient with long-term illness. Model-written, and not reviewed by a clinician.

    life = Life(clinic, plain_patient(clinic, 60, 70), doctor)
    life.has("E11.9").takes("metformin-500", "1-0-1").monitors(KIDNEY).trend(EGFR, {2000: 80, 0: 40})
    life.takes("ramipril-5", "1-0-0", since=1500, until=900, why="Cough")
    told = life.aside(900, "Dry cough for a month. Ramipril stopped.").note
    life.write()

Days are counted back from today. Set the trends before any visit, and call `write` last.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from functools import lru_cache
from math import ceil
from typing import NamedTuple, Self

from chartwork_ehr import records as r
from chartwork_ehr.clock import add_months, age, at, month_end
from chartwork_ehr.consultation.codes import DIAGNOSES, VITALS
from chartwork_ehr.consultation.records import DocumentForm
from chartwork_ehr.generate import lifelong_words as words
from chartwork_ehr.generate.base import Base
from chartwork_ehr.generate.clinic import Clinic, parts_of
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.generate.lifelong_levels import Levels
from chartwork_ehr.generate.problems import CHRONIC, Course, Problem
from chartwork_ehr.generate.profiles import Profile
from chartwork_ehr.generate.staffing import GENERAL
from chartwork_ehr.lab.catalogue import BLOOD_COUNT, KIDNEY, LIPIDS, LIVER, Finding
from chartwork_ehr.pharmacy.records import Frequency
from chartwork_ehr.registration.records import uhid

QUIET_DAYS = 130
"""A plain patient has no visit of the base that is newer than this."""
_LEDGER_DAYS = 180
"""Older prescriptions are marked as supplied without the pharmacy's rows, which would double a chart's size."""
_NO_ILLNESS = Problem("", "", "", "")
_TELLING = {"D50.9", "G43.0", "M54.5", "2160-0", "1742-6"}
"""The base's illnesses, with their iron or NSAIDs, and its creatinine and ALT, that a new history could contradict."""


@lru_cache(maxsize=8)
def _past(base: Base) -> dict[str, set[str]]:
    """The codes of each patient's diagnoses and tests in the base."""
    past: dict[str, set[str]] = defaultdict(set)
    with base.reading() as tx:
        for diagnosis in tx.find(r.Condition):
            past[diagnosis.patient].add(diagnosis.code)
        for order in tx.find(r.ServiceRequest):
            past[order.patient].add(order.test)
    return past


def _is_quiet(clinic: Clinic, one: Profile) -> bool:
    unseen = (clinic.today - (one.last_visit or date.min)).days
    return parts_of(clinic).people.is_adult(one.id) and unseen > QUIET_DAYS and not (one.chronic or one.allergy)


def _aged(clinic: Clinic, patient: r.Patient, youngest: int, oldest: int) -> r.Patient:
    random = clinic.draw("age", patient.id)
    born = add_months(clinic.today, -12 * random.randint(youngest, oldest)) - timedelta(days=random.randint(40, 320))
    parts_of(clinic).people.profiles[patient.id] = clinic.profile(patient.id).model_copy(update={"born": born})
    return clinic.change(patient, birth_date=born)


def plain_patient(
    clinic: Clinic, youngest: int, oldest: int, sex: str | None = None, *, never_had: Iterable[str] = ()
) -> r.Patient:
    """An adult with nothing in the base but old minor illnesses, who is given an age in that span.

    Those may have come with a blood count, a CRP or a potassium, unless that test is among `never_had`.
    """
    past, telling = _past(clinic.base), {*_TELLING, *never_had}
    patient = clinic.patient_who(
        lambda one: (
            _is_quiet(clinic, one) and sex in (None, one.sex) and one.id in past and telling.isdisjoint(past[one.id])
        )
    )
    return _aged(clinic, patient, youngest, oldest)


class Tested(NamedTuple):
    """A test of a `Life`: its order, its report and its results by analyte."""

    order: r.ServiceRequest
    report: r.DiagnosticReport
    results: dict[str, r.Observation]


class NotedVisit(NamedTuple):
    """A visit of a `Life`, with its note. It is not the check of that name."""

    visit: r.Encounter
    note: r.DocumentReference


class _Taken(NamedTuple):
    course: Course
    since: int
    until: int | None
    why: str | None


class Life(Levels):
    """Stages years of chart: reviews about twice a year under one doctor, with a few minor illnesses between them.

    Times are in days ago. Say what the patient has, takes and is monitored for, and end with `write`.

    Example:
        life = Life(clinic, patient, clinic.me).has("E11.9").takes("metformin-500", "1-0-1").monitors(KIDNEY).write()
    """

    def __init__(
        self,
        clinic: Clinic,
        patient: r.Patient,
        doctor: r.Practitioner,
        *,
        years: int | None = None,
        last_review: int | None = None,
    ) -> None:
        super().__init__(clinic, patient)
        self.doctor, self._random = doctor, clinic.draw("life", patient.id)
        random = self._random
        self.reviews = [last_review or random.randint(70, 100)]
        """How many days ago each routine review was, newest first."""
        for _ in range(2 * (years or random.randint(6, 7))):
            self.reviews.append(self.reviews[-1] + random.randint(166, 178))
        self.first, since = self.reviews[-1], self.day(self.reviews[-1])
        self.patient = clinic.change(patient, registered_on=since, uhid=uhid(since, int(patient.uhid[-5:])))
        self.elsewhere = random.choice(clinic.working("doctor", random.choice(clinic.other_branches), GENERAL))
        self.weight = clinic.profile(patient.id).weight(clinic.today)
        """As at the base's visits, which a trend should keep near until `QUIET_DAYS` ago."""
        self.remarks: list[str] = []
        """Findings that routine notes take in turn. Each must be true of every review."""
        self.problems: dict[str, r.Condition] = {}
        self.current: dict[str, r.MedicationRequest] = {}
        """By medicine, once written."""
        self.results: dict[str, list[r.Observation]] = defaultdict(list)
        """By analyte, newest first."""
        self.reports: list[r.DiagnosticReport] = []
        self._taken: list[_Taken] = []
        self._monitored: dict[str, tuple[int, int, int]] = {}
        self._visits: dict[date, r.Encounter] = {}

    def day(self, days_ago: int) -> date:
        """The date so many days ago, moved to a working day."""
        return working_day(self.clinic.today - timedelta(days=days_ago))

    def has(self, code: str, since: int | None = None, *, resolved: bool = False) -> Self:
        """Lists a problem by its ICD-10 code, `since` so many days ago or from the first review."""
        listed = at(self.day(since or self.first), time(12, 45))
        problem = self.clinic.list_problem(self.patient.id, code, listed, self.doctor.id)
        self.problems[code] = self.clinic.change(problem, state="resolved") if resolved else problem
        return self

    def takes(
        self,
        medicine: str,
        dosing: str,
        *,
        since: int | None = None,
        until: int | None = None,
        why: str | None = None,
        remark: str = "",
        frequency: Frequency = "daily",
    ) -> Self:
        """Puts the patient on a long-term medicine.

        It is renewed at each review. One that has not ended has a month or more to run; `why` says why one ended.
        """
        self._taken.append(_Taken(Course(medicine, dosing, 0, remark, frequency), since or self.first, until, why))
        return self

    def monitors(self, *tests: str, every: int = 1, since: int | None = None, until: int = 0) -> Self:
        """Has those tests done at every review within those days, or `every` so many, counting back from the latest."""
        self._monitored |= dict.fromkeys(tests, (every, since or self.first, until))
        return self

    def tested(
        self, visit: r.Encounter, test: str, given: Mapping[str, float | Finding] | None = None, *, read: bool = True
    ) -> Tested:
        """Stages a test at a visit, through to its report.

        What is not `given` follows its trend, or is normal. A report that was not `read` waits in the inbox.
        """
        clinic = self.clinic
        clinic.collect(order := clinic.order_test(visit, test))
        report = clinic.release(order, self.values(test, visit.at.date(), given))
        self.reports.append(report := clinic.change(report, follow_up="tell_the_patient") if read else report)
        results = {one.code: one for one in (clinic.get(r.Observation, id) for id in report.results)}
        for code, one in results.items():
            self.results[code] = sorted([*self.results[code], one], key=lambda it: it.at, reverse=True)
        return Tested(clinic.get(r.ServiceRequest, order.id), report, results)

    def vitals(self, visit: r.Encounter, **given: float | None) -> None:
        """Stages a visit's vital signs. Those not `given` follow their trends, or are normal."""
        day = visit.at.date()
        drawn = {
            name: round(self._trending(name, day), int(name == "weight")) for name in VITALS if name in self._trends
        }
        self.clinic.vitals(visit, _NO_ILLNESS, **{"temperature": None, **drawn, **given})

    def _encounter(self, days_ago: int, doctor: r.Practitioner | None = None) -> r.Encounter:
        if (day := self.day(days_ago)) not in self._visits:
            self._visits[day] = self.clinic.earlier_visit(self.patient, doctor or self.doctor, days_ago)
        return self._visits[day]

    def _active(self, day: date) -> list[str]:
        return [code for code, one in self.problems.items() if one.state == "active" and one.at.date() <= day]

    def visit(
        self,
        days_ago: int,
        note: str,
        code: str | None = None,
        *,
        doctor: r.Practitioner | None = None,
        vitals: Mapping[str, float | None] | None = None,
    ) -> NotedVisit:
        """Stages a visit with that note.

        Coded with the first problem by default. `vitals={}` takes the usual ones. One day has one visit.
        """
        is_new = self.day(days_ago) not in self._visits
        visit = self._encounter(days_ago, doctor)
        if is_new:
            self.clinic.diagnose(visit, code or next(iter(self._active(visit.at.date())), "Z09.9"))
            if vitals is not None:
                self.vitals(visit, **vitals)
        return NotedVisit(visit, self.clinic.note(visit, note, 12 if is_new else 15))

    def _as_review(self, days_ago: int, middle: str) -> str:
        random = self.clinic.draw("review", self.patient.id, days_ago)
        names = "; ".join(DIAGNOSES[code].split(",")[0] for code in self._active(self.day(days_ago)))
        heading = random.choice(words.HEADINGS).format(names or "General health")
        return f"{heading}{random.choice(words.OPENINGS)} {middle} {random.choice(words.ADVICE)}"

    def aside(
        self,
        days_ago: int,
        text: str,
        code: str | None = None,
        *,
        doctor: r.Practitioner | None = None,
        vitals: Mapping[str, float | None] | None = None,
    ) -> NotedVisit:
        """A visit that looks like a routine review, with that text in the middle of its note."""
        return self.visit(days_ago, self._as_review(days_ago, text), code, doctor=doctor, vitals=vitals or {})

    def document(self, days_ago: int, form: DocumentForm, title: str, text: str) -> r.DocumentReference:
        """Stages a paper from outside. It is under Documents. The visit's note says only that a paper was filed."""
        filed = self.clinic.draw("filed", self.patient.id, days_ago).choice(words.FILED)
        return self._file(self.visit(days_ago, filed).visit, form, title, text)

    def _file(self, visit: r.Encounter, form: DocumentForm, title: str, text: str) -> r.DocumentReference:
        return self.clinic.change(self.clinic.note(visit, text, 16), form=form, title=title)

    def give(self, visit: r.Encounter, course: Course) -> r.MedicationRequest:
        """One course, supplied from a batch that is by now used up."""
        clinic, day = self.clinic, visit.at.date()
        order = clinic.change(clinic.prescribe(visit, course), remark=course.instructions or None, status="completed")
        if (clinic.today - day).days <= _LEDGER_DAYS:
            expiry = month_end(add_months(day, 14))
            clinic.supply(order, clinic.receive(course.medicine, visit.branch, expiry, order.quantity, day))
        return order

    def _review(self, n: int, news: str) -> None:
        days_ago = self.reviews[n]
        if days_ago == self.first:
            news = "First visit here, having moved from another doctor. Went through the history and the tablets."
        findings = [self.remarks[n % len(self.remarks)]] if self.remarks and n % 4 != 3 else []
        if (day := self.day(days_ago)) not in self._visits:
            self.aside(days_ago, " ".join([news, *findings]))
        for test, (every, since, until) in self._monitored.items():
            due = [one for one in self.reviews if until <= one <= since][::every]
            if days_ago in due and not any(one.test == test and one.at.date() == day for one in self.reports):
                self.tested(self._visits[day], test)

    def _renew(self, taken: _Taken) -> None:
        issues = [taken.since, *(one for one in self.reviews[::-1] if (taken.until or 0) < one < taken.since - 3)]
        for days_ago, following in zip(issues, [*issues[1:], taken.until or -30], strict=True):
            if self.day(days_ago) not in self._visits:
                self.visit(days_ago, "Medicines reviewed, and a new prescription written.")
            days = min(180, 30 * ceil((days_ago - following) / 30))
            order = self.give(self._encounter(days_ago), taken.course._replace(days=days))
        if taken.until:
            self.clinic.change(order, status="stopped", reason=taken.why or "Treatment changed")
        else:
            self.current[order.medicine] = order

    def write(self, minor_illnesses: int = 4) -> Self:
        """Adds the routine reviews, their tests and the prescriptions. A visit on a review's day stands in for it.

        Harmless papers from outside, one fewer than the minor illnesses, are filed at earlier reviews.
        """
        random = self.clinic.draw("filler", self.patient.id)
        for n, news in enumerate(random.sample(words.NEWS, len(self.reviews))):
            self._review(n, news)
        papers = random.sample(words.PAPERS, max(0, minor_illnesses - 1))
        for days_ago, paper in zip(random.sample(self.reviews[1:], len(papers)), papers, strict=True):
            self._file(self._encounter(days_ago), *paper)
        for taken in self._taken:
            self._renew(taken)
        for code, note in self._random.sample(words.MINOR, minor_illnesses):
            days_ago = self._random.randint(QUIET_DAYS + 60, self.first - 10)
            doctor = self._random.choice((self.doctor, self.elsewhere))
            if self.day(days_ago) not in self._visits:
                self.visit(days_ago, note, code, doctor=doctor)
        return self


def ordinary_life(clinic: Clinic, like: r.Patient | None = None) -> Life:
    """Someone else with four years of well-controlled illness: a namesake of another age, if `like` is given."""
    patient = clinic.patient_who(
        lambda one: (
            _is_quiet(clinic, one)
            and (not like or (one.sex == like.sex and clinic.get(r.Patient, one.id).address != like.address))
        )
    )
    years = age(like.birth_date, clinic.today) if like else 0
    patient = _aged(clinic, patient, *((years - 9, years - 3) if years > 56 else (max(48, years + 3), 66)))
    patient = clinic.change(patient, name=like.name) if like else patient
    random = clinic.draw("ordinary", patient.id)
    life = Life(clinic, patient, random.choice(clinic.working("doctor", clinic.branch, GENERAL)), years=4)
    for problem in random.sample(CHRONIC, 2):
        course = problem.treatments[0]
        life.has(problem.code).takes(course.medicine, course.dosing, remark=course.instructions)
        life.monitors(problem.tests[0]).remarks.append(problem.findings)
    if "E11.9" in life.problems:
        life.trend("4548-4", {life.first: 7.6, 0: 6.7}, noise=0.04)
    return life.monitors(KIDNEY).monitors(BLOOD_COUNT, LIPIDS, every=2).monitors(LIVER, every=4).write(2)


def other_long_charts(clinic: Clinic, patient: r.Patient, others: int = 1) -> list[Life]:
    """Gives other patients long charts too, so that one singles nobody out. The patient's namesake comes first."""
    return [ordinary_life(clinic, patient), *(ordinary_life(clinic) for _ in range(others))]
