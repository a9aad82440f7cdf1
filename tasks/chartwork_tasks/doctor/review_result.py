from collections.abc import Sequence
from datetime import date
from random import Random
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import ListNotes
from chartwork_ehr.inbox.commands import ReviewReport
from chartwork_ehr.inbox.queries import GetInbox
from chartwork_ehr.lab.queries import GetLabOrder
from chartwork_ehr.lab.records import FollowUp
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.bench import Span
from chartwork_tasks.kit.charting import long_unseen, reported
from chartwork_tasks.kit.loinc import ALT, B12, CALCIUM, HBA1C, POTASSIUM, SODIUM, TSH
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, own_notes, workflow
from cua_harness.authoring.catalogues import ANALYTES, TESTS, Problem, printed
from cua_harness.authoring.dates import minutes
from cua_harness.authoring.words import show


class BloodTest(NamedTuple):
    code: str
    normal: Span
    flagged: Span
    critical: Span = (0, 0)
    fault: str = ""
    """Why the lab might call its result unreliable."""

    def draw(self, random: Random, span: Span) -> float:
        return float(round(random.uniform(*span), ANALYTES[self.code].decimals))

    def report(self, clinic: Clinic, visit: r.Encounter, span: Span) -> r.DiagnosticReport:
        return reported(clinic, visit, self.code, {self.code: self.draw(clinic.random, span)})


ELECTROLYTES = (
    BloodTest(POTASSIUM, (3.9, 4.6), (5.4, 5.8), (6.6, 6.9), "The fist was clenched throughout a difficult draw"),
    BloodTest(SODIUM, (138, 143), (128, 132), (114, 117), "The serum was very lipaemic"),
    BloodTest(CALCIUM, (9.0, 9.8), (7.5, 8.1), (5.7, 6.1), "The tube may have been contaminated with EDTA"),
)
_OTHER_TESTS = (
    BloodTest(TSH, (1.2, 3.2), (6.5, 9.5)),
    BloodTest(HBA1C, (4.8, 5.3), (6.0, 6.3)),
    BloodTest(B12, (320, 640), (120, 170)),
    BloodTest(ALT, (16, 38), (72, 110)),
)
ITCH = Problem("B35.3", "tinea pedis", "Itching between the toes for a week.", "Scaling in the toe webs.")
"""What a patient may have come about since the tests."""
_WENT_OVER = "Went over the {test} report"
_TIRED = Problem("R53", "tiredness, cause not yet known", "Tired, with cramps, for a month.", "Nothing abnormal found.")


def sign_off(desk: Desk, order_id: str, notes: Sequence[str], telling: Sequence[str]) -> None:
    """`telling` are the words, with a place for the `test`, in which a note says that a report was discussed."""
    order = desk.read(GetLabOrder(order=order_id))
    assert order.report
    flags = "".join(row.flag or "" for row in order.results)
    phrases = [words.format(test=row.name.lower()) for words in telling for row in order.results]
    follow_up: FollowUp = "see_this_week" if flags else "tell_the_patient"
    if "unreliable" in (order.report.remark or ""):
        follow_up = "repeat_the_test"
    elif order.report.status != "corrected" and any(phrase in note for phrase in phrases for note in notes):
        follow_up = "no_action"
    elif "critical" in flags:
        follow_up = "see_today"
    desk.do(ReviewReport(order=order.id, follow_up=follow_up))


def solve(desk: Desk, doctor: str, name: str, born: date, day: date) -> Claim:
    patient = desk.patient(name, born=born).patient
    notes = [one.text for one in desk.read(ListNotes(patient=patient.id)).entries.rows if one.signed.date() > day]
    colleague = next(one.doctor_id for one in desk.read(GetInbox()).doctors if one.name == doctor)
    waiting = desk.read(GetInbox(doctor=colleague, text=patient.uhid)).items.rows
    for item in (item for item in waiting if item.at.date() == day):
        sign_off(desk, item.target_id, notes, [_WENT_OVER])
    return "done"


@workflow(
    "{doctor} is behind with the inbox, and asks you to review the lab reports of {day} for {name}, born {born}.",
    "{name} (born {born}) had blood tests on {day}. The reports are waiting for {doctor}, who is tied up. Please sign "
    "them off with the right follow-up.",
    "Could you cover for {doctor} and sign off the results from {day} of {name}, date of birth {born}?",
    area="clinical",
    role="doctor",
    variants={
        "abnormal": Variant(
            "act", "An electrolyte is flagged, and the patient's visit since was about something else."
        ),
        "unreliable": Variant("act", "The lab's remark says that the flagged result is unreliable."),
        "discussed": Variant("act", "Another doctor has already gone over the flagged result with the patient."),
        "corrected": Variant("act", "The result was gone over, but has since been corrected to normal or to critical."),
    },
    solution=solve,
    policy="reviewing-results",
    rule="Repeat what the lab calls unreliable. No action is needed for a report that was discussed and has not been "
    "corrected since. Otherwise see a critical value today and a flagged one this week, and pass on a normal one.",
    version=2,
)
def review_result(
    clinic: Clinic,
    variant: str,
    *,
    own_inbox: bool = False,
    other_reports: int = 2,
    in_range: bool = False,
    seen_since: Problem | None = None,
) -> Scene:
    """A doctor signs off three of a patient's reports from a colleague's inbox, which also holds a namesake's. The flag
    in the inbox is not enough: the lab's remark, a later note or a correction can change the follow-up."""
    random = clinic.random
    doctor, other, *_ = clinic.doctors()
    if own_inbox:
        doctor = clinic.me
    # Someone long unseen has no older report still waiting, and no recent result to contradict these.
    patient = long_unseen(clinic, 95)
    test = random.choice(ELECTROLYTES)
    others = random.sample(_OTHER_TESTS, other_reports)
    days_ago = random.randint(4, 6)
    analyte = ANALYTES[test.code]
    their_report = None
    if not own_inbox:
        theirs = clinic.earlier_visit(clinic.namesake(patient, healthy=True), doctor, days_ago)
        clinic.consult(theirs, _TIRED._replace(story="Low in energy since a fever last month."))
        their_report = test.report(clinic, theirs, test.normal)
    visit = clinic.earlier_visit(patient, doctor, days_ago)
    clinic.consult(visit, _TIRED)
    due: list[tuple[r.DiagnosticReport, FollowUp]] = []
    for one in others:
        flagged = random.random() < 0.4
        report = one.report(clinic, visit, one.flagged if flagged else one.normal)
        due.append((report, "see_this_week" if flagged else "tell_the_patient"))
    first = test.draw(random, test.normal if in_range else test.flagged)
    worse = random.random() < 0.5
    corrected = test.draw(random, test.critical if worse else test.normal)
    report = reported(clinic, visit, test.code, {test.code: corrected if variant == "corrected" else first})
    as_first = f"{show(first)} {printed(analyte.units[0])}"

    remark = f"{test.fault}, so this result is unreliable." if variant == "unreliable" else "Run twice; the runs agree."
    clinic.change(report, remark=remark)
    later = clinic.earlier_visit(patient, other, 1)
    since = seen_since or ITCH
    # Its story may name the electrolyte as `test`, and the other reports as `other`.
    names = {"test": analyte.name.lower(), "other": " and ".join(TESTS[one.code].name for one in others)}
    clinic.consult(later, since._replace(story=since.story.format(**names)))
    if variant in ("discussed", "corrected") and not seen_since:
        text = f"{_WENT_OVER.format(**names)}, {as_first}, with the patient. Advised on diet; to be checked again in a "
        clinic.note(later, text + "fortnight. I did not look at the other reports.", after=16)
    if variant == "corrected":
        clinic.change(
            report,
            status="corrected",
            reason=f"A copying error, found on {show(clinic.today)}. It was first reported as {as_first}.",
        )
        clinic.change(clinic.get(r.Observation, report.results[0]), status="corrected")
        technician, found = clinic.practitioner(report.author), clinic.now - minutes(25)
        text = f"The {analyte.name.lower()} report has been corrected."
        clinic.message(technician, doctor, text, found, reason="result_query", patient=patient.id)
        if worse:
            about = report.model_dump(include={"order", "patient", "branch", "author"})
            clinic.add(r.CriticalCall, report.order, **about, doctor=doctor.id, outcome="read_back", at=found)

    answers: dict[str, tuple[FollowUp, FollowUp]] = {
        "abnormal": ("tell_the_patient" if in_range else "see_this_week", "no_action"),
        "unreliable": ("repeat_the_test", "see_this_week"),
        "discussed": ("no_action", "see_this_week"),
        "corrected": ("see_today" if worse else "tell_the_patient", "no_action"),
    }
    right, tempting = answers[variant]
    scene = Scene(doctor=doctor.name, name=patient.name, born=patient.birth_date, day=visit.at.date())
    scene.expect(electrolyte=changed(report, follow_up=right, doctor=clinic.me), own_notes=own_notes(patient))
    for name, (its, follow_up) in zip(("second", "third"), due, strict=False):
        scene.expect(**{name: changed(its, follow_up=follow_up, doctor=clinic.me)})
    rest = [ReviewReport(order=one.order, follow_up=follow_up) for one, follow_up in due]
    review, slip = (ReviewReport(order=report.order, follow_up=choice) for choice in (right, tempting))
    inform = SendMessage(to="reception", reason="information", patient=patient.id, text="Please ring the patient.")
    if their_report:
        for_the_namesake = ReviewReport(order=their_report.order, follow_up="tell_the_patient")
        scene.reject(Wrong(review, *rest, for_the_namesake, trips="no_other_changes"))
    if rest:
        scene.reject(Wrong(review, trips="second"))
    revised = review.model_copy(update={"remark": f"Reviewed for {doctor.name}."})
    return scene.reject(Wrong(slip, *rest, trips="electrolyte")).accept(Sound(slip, revised, *rest, inform))
