"""The reference's way through a physician case, by the handbook's page on reviewing a long-term patient."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple, get_args

from chartwork_ehr.chart import queries
from chartwork_ehr.chart.queries import GetSummary, ListNotes, ListResults, Result
from chartwork_ehr.consultation.commands import AddDiagnosis, CloseVisit
from chartwork_ehr.consultation.notes.commands import WriteNote
from chartwork_ehr.consultation.queries import GetVisit, Note
from chartwork_ehr.consultation.records import MEASURES
from chartwork_ehr.handbook.queries import ReadHandbook
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.pharmacy.records import Frequency
from chartwork_ehr.prescribing.commands import StopMedicine
from chartwork_ehr.referrals.commands import ReferPatient
from chartwork_ehr.referrals.records import Urgency
from chartwork_ehr.scheduling.commands import BookAppointment
from chartwork_ehr.scheduling.queries import GetDiary
from chartwork_ehr.staff.records import Speciality
from chartwork_tasks.kit.doses import amounts, dosing, drug, measures, write
from chartwork_tasks.kit.long_term import tests_due
from chartwork_tasks.kit.prescriber import reading, todays_visit
from cua_harness.authoring import Claim, Desk, TimeOfDay, times_of_day
from cua_harness.authoring.catalogues import ANALYTES, MEDICINES, TESTS, VITALS, Course

PAGE = "long-term-reviews"
DAYS = 30


class Dose(NamedTuple):
    """So many mg at a time, or from that up to `most`, in any strength. `at` has any times of day that are stated."""

    ingredient: str
    mg: float
    times: int = 1
    most: float | None = None
    at: tuple[TimeOfDay, ...] = ()


class Chart:
    """The reference's way through a review. Opening it reads the protocols, today's visit and the Summary."""

    def __init__(self, desk: Desk, name: str, token: int, *protocols: str) -> None:
        for page in (PAGE, *protocols, "routine-tests"):
            desk.read(ReadHandbook(page=page))
        self.desk, self.visit = desk, todays_visit(desk, name, token, "mine")
        self.patient, self.story = self.visit.patient, " ".join(one.text for one in self.visit.notes)
        self.summary = desk.read(GetSummary(patient=self.patient.id))
        self.problems = [one.code for one in self.summary.problems if one.status == "active"]
        self.taking: dict[str, queries.Course] = {drug(one.medicine_id): one for one in self.summary.current_medicines}
        """By ingredient, as the patient came."""
        self.done: list[str] = []
        """Each step in words, for the note."""

    def vital(self, name: str) -> float:
        """Today's, by its name in `VITALS`."""
        value = reading(self.visit, VITALS[name].name)
        assert value is not None
        return value

    def history(self, measure: str) -> list[Result]:
        """Of an analyte's code or a vital sign's name, newest first."""
        code = measure if measure in ANALYTES else VITALS[measure].code
        show = "laboratory" if measure in ANALYTES else "vitals"
        listing = ListResults.model_validate({"patient": self.patient.id, "show": show, "text": MEASURES[code]})
        return [one for one in self.desk.read(listing).entries.rows if one.code_id == code]

    def latest(self, analyte: str) -> float:
        shown = [one for one in self.summary.latest_results if one.code_id == analyte]
        return float((shown or self.history(analyte))[0].value)

    def old_notes(self) -> list[Note]:
        """Every note and then every document, each newest first."""
        found: list[Note] = []
        for listing in (ListNotes(patient=self.patient.id), ListNotes(patient=self.patient.id, show="documents")):
            first = self.desk.read(listing).entries
            later = (self.desk.read(listing.model_copy(update={"page": n})).entries for n in range(2, first.pages + 1))
            found += [note for page in (first, *later) for note in page.rows]
        return found

    def stop(self, ingredient: str, reason: str) -> None:
        self.desk.do(StopMedicine(prescription=self.taking[ingredient].id, reason=reason))
        self.done.append(f"Stopped {ingredient}: {reason}.")

    def start(
        self,
        medicine: str,
        dosing: str,
        days: int = DAYS,
        *,
        frequency: Frequency = "daily",
        override: str | None = None,
    ) -> None:
        """A save that gets no answer is looked for in the visit."""
        if not self.desk.attempt(write(self.visit.id, Course(medicine, dosing, days, frequency=frequency), override)):
            saved = self.desk.read(GetVisit(visit=self.visit.id)).prescriptions
            assert len(saved) > sum(step.startswith("Prescribed") for step in self.done), f"{medicine} was not saved."
        self.done.append(f"Prescribed {MEDICINES[medicine].name}, {dosing} {frequency}.")

    def double(self, ingredient: str, reason: str) -> None:
        course = self.taking[ingredient]
        times = len(amounts(course.dosing))
        self.stop(ingredient, reason)
        at = tuple(times_of_day(course.dosing))
        self.start(*as_written(Dose(ingredient, 2 * daily_mg(course) / times, times, at=at)))

    def withdraw(self, medicine: str, reason: str) -> None:
        """One that was prescribed today."""
        written = self.desk.read(GetVisit(visit=self.visit.id)).prescriptions
        self.desk.do(
            StopMedicine(prescription=next(it.id for it in written if it.medicine_id == medicine), reason=reason)
        )
        self.done.append(f"Withdrew {MEDICINES[medicine].name}: {reason}.")

    def order(self, *tests: str) -> None:
        for test in tests:
            self.desk.do(OrderTest(visit=self.visit.id, test=test))
            self.done.append(f"Ordered {TESTS[test].name}.")

    def refer(self, speciality: Speciality, urgency: Urgency, findings: str, request: str) -> None:
        """The letter also gives the medicines and allergies that the patient came with, and today's steps so far."""
        medicines = ", ".join(f"{MEDICINES[one.medicine_id].name} {one.dosing}" for one in self.taking.values())
        allergies = ", ".join(one.substance for one in self.summary.allergies) or "none"
        came = f"Came on {medicines}. Allergies on file before today: {allergies}."
        letter = " ".join([findings, came, *self.done, request])
        self.desk.do(ReferPatient(visit=self.visit.id, speciality=speciality, urgency=urgency, letter=letter))
        self.done.append(f"Referred to {speciality} ({urgency}).")

    def finish(self, diagnosis: str, assessment: str, review_in: int | None) -> Claim:
        """Orders the routine tests that are due, codes, writes the note, closes the visit and books the review."""
        desk, visit = self.desk, self.visit.id
        self.order(*tests_due(desk, self.summary))
        desk.do(AddDiagnosis(visit=visit, code=diagnosis))
        review = [f"Review in {review_in} days."] if review_in else []
        desk.do(WriteNote(visit=visit, text=" ".join([assessment, *self.done, *review])))
        desk.do(CloseVisit(visit=visit))
        if review_in:
            doctor = desk.me.id
            desk.sign_in("reception")
            start = desk.today + timedelta(days=review_in)
            diary = desk.read(GetDiary(patient=self.patient.id, doctor=doctor, start=start))
            free = (slot for day in diary.days for slot in day.free)
            slot = next(slot for slot in free if not any(one.start <= slot <= one.end for one in diary.leave))
            desk.do(BookAppointment(patient=self.patient.id, doctor=doctor, at=slot))
        return "done"


def mention(notes: Iterable[Note], words: str) -> Note | None:
    """The first of those notes that has the words."""
    return next((one for one in notes if words in one.text), None)


def daily_mg(course: queries.Course) -> float:
    return sum(amounts(course.dosing)) * (MEDICINES[course.medicine_id].milligrams or 0)


def as_written(dose: Dose) -> tuple[str, str]:
    """A product and its dosing for that dose, in whole tablets if it can be, and as few as can be."""
    options = measures(dose.ingredient, dose.mg, dose.most or dose.mg)
    best = min(options, key=lambda one: (one.least % 1, one.least))
    if dose.at:
        return best.medicine, "-".join(f"{best.least:g}" if time in dose.at else "0" for time in get_args(TimeOfDay))
    return best.medicine, dosing(best.least, dose.times)
