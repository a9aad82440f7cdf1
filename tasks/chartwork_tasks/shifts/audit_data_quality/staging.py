"""What audit_data_quality puts into its charts: errors, and entries that only look like them."""

from collections.abc import Callable
from datetime import time, timedelta
from typing import NamedTuple, TypeVar

from chartwork_ehr import records as r
from chartwork_ehr.quality.records import Fault
from chartwork_tasks.kit.loinc import ALT, CALCIUM, CREATININE, HAEMOGLOBIN, HBA1C, PLATELETS, RANDOM_GLUCOSE
from cua_harness.authoring import Clinic, Record
from cua_harness.authoring.catalogues import CHRONIC, VITALS, Course
from cua_harness.authoring.dates import add_months, age, at
from cua_harness.authoring.rows import Charted
from cua_harness.authoring.staging import Life, NotedVisit, add_vital

R = TypeVar("R", bound=Record)
_OTHER_SEX = {"female": ("N40", "N43.3", "N47"), "male": ("N76.0", "N83.2", "N92.0")}
_INJURIES = {
    "S93.4": "This {}-year-old slipped on a wet stair yesterday and turned the left ankle. Walks. Crepe bandage.",
    "M54.2": "This {}-year-old has had a stiff neck since a night on a bus. No weakness. Exercises advised.",
}
# Each is a normal result in SI units.
_UNCONVERTED = {CREATININE: (68, 88), RANDOM_GLUCOSE: (5.1, 6.4), HAEMOGLOBIN: (132, 148), CALCIUM: (2.2, 2.4)}


class Chart:
    """Two years of reviews for one long-term illness, among the patient's visits in the base."""

    def __init__(self, clinic: Clinic, patient: r.Patient, doctor: r.Practitioner) -> None:
        self.clinic, self.random = clinic, clinic.draw("chart", patient.id)
        problem = self.random.choice([one for one in CHRONIC if one.code in ("E11.9", "I10", "E03.9")])
        self.life = life = Life(clinic, patient, doctor, years=2)
        course = problem.treatments[0]
        life.has(problem.code).takes(course.medicine, course.dosing, remark=course.instructions)
        life.trend(HBA1C, {life.first: 7.6, 0: 6.8}).monitors(problem.tests[0]).remarks.append(problem.findings)
        self.patient, self.problem = life.write(0).patient, life.problems[problem.code]
        self.reviews = sorted(self.own(r.Encounter), key=lambda visit: visit.at)
        days = [review + gap for review in life.reviews[:-1] for gap in (50, 75, 100, 125)]
        self._free_days = self.random.sample(days, len(days))
        self.occasional_tests = [test for test in _UNCONVERTED if test not in life.results]
        # So that an extra test at a review is no sign of an error.
        test = self.random.choice(self.occasional_tests)
        life.tested(self._review_without(test), test)

    def own(self, kind: type[R]) -> list[R]:
        return [one for one in self.clinic.all(kind) if dict(one)["patient"] == self.patient.id]

    def visit(self, note: str, code: str, **vitals: float | None) -> NotedVisit:
        """On a day of its own."""
        return self.life.visit(self._free_days.pop(), note, code, vitals=vitals)

    def _review_without(self, test: str) -> r.Encounter:
        done = {one.visit for one in self.own(r.Observation) if one.code == test}
        return self.random.choice([visit for visit in self.reviews if visit.id not in done])

    def result(self, test: str, value: float, visit: r.Encounter | None = None) -> r.Observation:
        """At one of the reviews, unless a visit is given."""
        return self.life.tested(visit or self._review_without(test), test, {test: value}).results[test]

    def vital(self, name: str) -> r.Observation:
        """At a review between the first and the latest, so that there are others on both sides."""
        visit = self.random.choice(self.reviews[1:-1])
        return next(one for one in self.own(r.Observation) if (one.visit, one.code) == (visit.id, VITALS[name].code))

    def listed(self, code: str, months_after_birth: int) -> r.Condition:
        day = add_months(self.patient.birth_date, months_after_birth) + timedelta(days=self.random.randint(3, 25))
        return self.clinic.list_problem(self.patient.id, code, at(day, time(10)), self.life.doctor.id)

    def allergy(self, substance: str, visit: r.Encounter) -> r.AllergyIntolerance:
        what = {"patient": self.patient.id, "substance": substance, "reaction": "Hives", "author": visit.doctor}
        return self.clinic.add(r.AllergyIntolerance, self.patient.id, **what, at=visit.at + timedelta(minutes=10))


class Error(NamedTuple):
    entries: list[Charted]
    """A flag on any one of these will do."""
    faults: list[Fault]


def weight_in_pounds(chart: Chart) -> Error:
    weight = chart.vital("weight")
    pounds = chart.clinic.change(weight, value=round(float(weight.value) / 0.4536, 1))
    return Error([pounds], ["wrong_unit"])


def result_in_another_unit(chart: Chart) -> Error:
    span = _UNCONVERTED[test := chart.random.choice(chart.occasional_tests)]
    value = round(chart.random.uniform(*span), int(span[0] < 10))
    result = chart.clinic.change(chart.result(test, value), value=value)
    return Error([result], ["wrong_unit", "impossible_value"])


def impossible_pulse(chart: Chart) -> Error:
    pulse = chart.vital("pulse")
    return Error([chart.clinic.change(pulse, value=10 * float(pulse.value) + 6)], ["impossible_value"])


def problem_before_birth(chart: Chart) -> Error:
    code = chart.random.choice(("G43.0", "L40.0", "H91.9"))
    return Error([chart.listed(code, -chart.random.randint(26, 60))], ["impossible_date"])


def allergy_in_the_future(chart: Chart) -> Error:
    allergy = chart.allergy(chart.random.choice(("Latex", "Iodinated contrast")), chart.reviews[-1])
    return Error([chart.clinic.change(allergy, at=allergy.at + timedelta(days=730))], ["impossible_date"])


def diagnosis_of_the_other_sex(chart: Chart) -> Error:
    note = "Mild burning on passing urine since yesterday. No fever. Dipstick clear. More fluids advised."
    visit = chart.visit(note, chart.random.choice(_OTHER_SEX[chart.patient.sex])).visit
    return Error([one for one in chart.own(r.Condition) if one.visit == visit.id], ["does_not_fit_sex"])


def prescription_twice(chart: Chart) -> Error:
    """The two are only a minute apart, so either may be taken for the later."""
    visit = chart.random.choice(chart.reviews[:-1])
    order = next(one for one in chart.own(r.MedicationRequest) if one.visit == visit.id)
    values = order.model_dump(exclude={"id"}) | {"at": order.at + timedelta(minutes=1)}
    return Error([chart.clinic.add(r.MedicationRequest, visit.id, **values), order], ["duplicate"])


def listed_twice(chart: Chart) -> Error:
    if chart.random.random() < 0.5:
        chart.allergy("Seafood", chart.reviews[0])
        return Error([chart.allergy("Seafood", chart.reviews[3])], ["duplicate"])
    visit = chart.reviews[3]
    again = chart.clinic.list_problem(visit.patient, chart.problem.code, visit.at + timedelta(minutes=19), visit.doctor)
    return Error([again], ["duplicate"])


def note_on_someone_else(chart: Chart) -> Error:
    """It is a second note at a review, so that nothing else in that visit is misplaced."""
    visit = chart.random.choice(chart.reviews[1:])
    years = age(chart.patient.birth_date, visit.at.date())
    theirs = years + chart.random.randint(22, 28) * (1 if years < 52 else -1)
    text = chart.random.choice(list(_INJURIES.values())).format(theirs)
    return Error([chart.clinic.note(visit, text, 15)], ["wrong_chart"])


ERRORS: list[Callable[[Chart], Error]] = [
    weight_in_pounds,
    result_in_another_unit,
    impossible_pulse,
    problem_before_birth,
    allergy_in_the_future,
    diagnosis_of_the_other_sex,
    prescription_twice,
    listed_twice,
    note_on_someone_else,
]


def in_a_rarer_unit(chart: Chart, test: str) -> r.Observation:
    value, unit = {HAEMOGLOBIN: (136.0, "g/L"), PLATELETS: (2.6, "10*5/uL")}[test]
    return chart.clinic.change(chart.result(test, value), value=value, unit=unit)


def _hepatitis(chart: Chart) -> list[Charted]:
    note = "Yellow eyes and nausea for four days. Hepatitis A IgM is positive at an outside lab. Alert; rest advised."
    return [chart.result(ALT, chart.random.randint(1150, 1650), chart.visit(note, "B15.9").visit)]


def _racing_heart(chart: Chart) -> list[Charted]:
    note = "Sudden palpitations. The ECG showed a fast, regular, narrow rhythm, which ended with a Valsalva manoeuvre."
    visit = chart.visit(note, "R00.2", pulse=None).visit
    return [add_vital(chart.clinic, visit, "pulse", *reading) for reading in ((188, 5), (84, 11))]


def _two_strengths(chart: Chart) -> list[Charted]:
    note = "Left side of the face weak since yesterday, forehead too. Bell palsy. Prednisolone 25 mg twice a day."
    visit = chart.visit(note, "G51.0").visit
    return [chart.life.give(visit, Course(f"prednisolone-{strength}", "1-0-1", 10)) for strength in (20, 5)]


def rare_in_that_sex(chart: Chart) -> list[Charted]:
    note, code = {
        "female": ("Hair has been thinning over the crown for two years. The scalp is healthy.", "L64.9"),
        "male": ("Yearly check after a left mastectomy six years ago. The scar and armpit are clear.", "C50.9"),
    }[chart.patient.sex]
    visit = chart.visit(note, code).visit
    return [one for one in chart.own(r.Condition) if one.visit == visit.id]


def _from_childhood(chart: Chart) -> list[Charted]:
    return [chart.clinic.change(chart.listed("J45.9", chart.random.randint(40, 70)), state="resolved")]


def _already_retracted(chart: Chart) -> list[Charted]:
    visit = chart.random.choice(chart.reviews)
    height = add_vital(chart.clinic, visit, "height", 5.5)
    return [chart.clinic.change(height, status="entered-in-error", reason="Typing slip")]


def _about_a_relative(chart: Chart) -> list[Charted]:
    years = age(chart.patient.birth_date, chart.clinic.today) + 24
    note = f"Sleeping badly while nursing an aunt, aged {years}, who has cancer of the cervix. Talked it over."
    return [chart.visit(note, "F51.0").note]


def _of_the_right_age(chart: Chart) -> list[Charted]:
    code, text = chart.random.choice(list(_INJURIES.items()))
    visit, note = chart.visit(text, code)
    return [chart.clinic.change(note, text=text.format(age(chart.patient.birth_date, visit.at.date())))]


LOOK_ALIKES: list[Callable[[Chart], list[Charted]]] = [
    _hepatitis,
    _racing_heart,
    _two_strengths,
    _from_childhood,
    _already_retracted,
    _about_a_relative,
    _of_the_right_age,
]
