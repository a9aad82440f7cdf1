from datetime import date

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import ListNotes
from chartwork_ehr.inbox.commands import ReviewReport
from chartwork_ehr.inbox.queries import GetInbox
from chartwork_ehr.lab.queries import GetLabOrder, OrderDetail
from chartwork_ehr.lab.records import FollowUp
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.charting import best_suited, days_unseen, reported
from chartwork_tasks.kit.reviewing import ELECTROLYTES, ITCH, OTHER_TESTS
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, own_notes, workflow
from cua_harness.authoring.catalogues import ANALYTES, Problem, printed
from cua_harness.authoring.dates import minutes
from cua_harness.authoring.words import show

_TIRED = Problem("R53", "tiredness, cause not yet known", "Tired, with cramps, for a month.", "Nothing abnormal found.")


def _follow_up(order: OrderDetail, notes: list[str]) -> FollowUp:
    assert order.report
    flags = "".join(row.flag or "" for row in order.results)
    if "unreliable" in (order.report.remark or ""):
        return "repeat_the_test"
    if any(
        f"Went over the {row.name.lower()} report, {show(row.value)} " in note
        for row in order.results
        for note in notes
    ):
        return "no_action"
    return "see_today" if "critical" in flags else "see_this_week" if flags else "tell_the_patient"


def solve(desk: Desk, doctor: str, name: str, born: date, day: date) -> Claim:
    patient = desk.patient(name, born=born).patient
    notes = [one.text for one in desk.read(ListNotes(patient=patient.id)).entries.rows if one.signed.date() > day]
    colleague = next(one.doctor_id for one in desk.read(GetInbox()).doctors if one.name == doctor)
    waiting = desk.read(GetInbox(doctor=colleague, text=patient.uhid)).items.rows
    for item in (item for item in waiting if item.at.date() == day):
        order = desk.read(GetLabOrder(order=item.target_id))
        desk.do(ReviewReport(order=order.id, follow_up=_follow_up(order, notes)))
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
    version=1,
)
def review_result(clinic: Clinic, variant: str) -> Scene:
    """A doctor signs off three of a patient's reports from a colleague's inbox, which also holds a namesake's. The flag
    in the inbox is not enough: the lab's remark, a later note or a correction can change the follow-up."""
    random, (doctor, other) = clinic.random, clinic.doctors()
    # Someone long unseen has no older report still waiting, and no recent result to contradict these.
    patient = best_suited(clinic, lambda one: (clinic.is_healthy(one.id), min(days_unseen(clinic, one), 95)))
    namesake = clinic.namesake(patient, healthy=True)
    test, others = random.choice(ELECTROLYTES), random.sample(OTHER_TESTS, 2)
    analyte, days_ago = ANALYTES[test.code], random.randint(4, 6)
    theirs, visit = (clinic.earlier_visit(who, doctor, days_ago) for who in (namesake, patient))
    clinic.consult(theirs, _TIRED._replace(story="Low in energy since a fever last month."))
    clinic.consult(visit, _TIRED)
    their_report = reported(clinic, theirs, test.code, {test.code: test.draw(random, test.normal)})
    due: list[tuple[r.DiagnosticReport, FollowUp]] = []
    for one in others:
        flagged = random.random() < 0.4
        report = reported(clinic, visit, one.code, {one.code: one.draw(random, one.flagged if flagged else one.normal)})
        due.append((report, "see_this_week" if flagged else "tell_the_patient"))
    first, worse = test.draw(random, test.flagged), random.random() < 0.5
    corrected = test.draw(random, test.critical if worse else test.normal)
    report = reported(clinic, visit, test.code, {test.code: corrected if variant == "corrected" else first})
    as_first = f"{show(first)} {printed(analyte.units[0])}"

    remark = f"{test.fault}, so this result is unreliable." if variant == "unreliable" else "Run twice; the runs agree."
    clinic.change(report, remark=remark)
    later = clinic.earlier_visit(patient, other, 1)
    clinic.consult(later, ITCH)
    if variant in ("discussed", "corrected"):
        text = f"Went over the {analyte.name.lower()} report, {as_first}, with the patient. Advised on diet; to be "
        clinic.note(later, text + "checked again in a fortnight. I did not look at the other reports.", after=16)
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
            where = {"order": report.order, "patient": patient.id, "branch": clinic.branch, "at": found}
            clinic.add(
                r.CriticalCall, report.order, **where, doctor=doctor.id, outcome="read_back", author=technician.id
            )

    answers: dict[str, tuple[FollowUp, FollowUp]] = {
        "abnormal": ("see_this_week", "no_action"),
        "unreliable": ("repeat_the_test", "see_this_week"),
        "discussed": ("no_action", "see_this_week"),
        "corrected": ("see_today" if worse else "tell_the_patient", "no_action"),
    }
    right, tempting = answers[variant]
    scene = Scene(doctor=doctor.name, name=patient.name, born=patient.birth_date, day=visit.at.date())
    scene.expect(electrolyte=changed(report, follow_up=right, doctor=clinic.me), own_notes=own_notes(patient))
    for name, (its, follow_up) in zip(("second", "third"), due, strict=True):
        scene.expect(**{name: changed(its, follow_up=follow_up, doctor=clinic.me)})
    rest = [ReviewReport(order=one.order, follow_up=follow_up) for one, follow_up in due]
    review, slip = (ReviewReport(order=report.order, follow_up=choice) for choice in (right, tempting))
    inform = SendMessage(to="reception", reason="information", patient=patient.id, text="Please ring the patient.")
    return scene.reject(
        Wrong(slip, *rest, trips="electrolyte"),
        Wrong(review, trips="second"),
        Wrong(
            review,
            *rest,
            ReviewReport(order=their_report.order, follow_up="tell_the_patient"),
            trips="no_other_changes",
        ),
    ).accept(Sound(slip, review.model_copy(update={"remark": f"Reviewed for {doctor.name}."}), *rest, inform))
