"""Stages the items in a doctor's inbox, each with its checks."""

from chartwork_ehr import records as r
from chartwork_ehr.inbox.records import Advice
from chartwork_ehr.lab.records import FollowUp
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.charting import reported
from chartwork_tasks.kit.doctors import new_doctor
from chartwork_tasks.kit.doses import ADULT_PARACETAMOL, DAILY_OR_AS_NEEDED, drug, one_prescription, prescribed
from chartwork_tasks.kit.prescriber import quiet_adult, shelve
from chartwork_tasks.kit.reviewing import ELECTROLYTES, ITCH, OTHER_TESTS, BloodTest
from chartwork_tasks.shifts.doctor_inbox import texts
from cua_harness.authoring import ANYTHING, Changed, Clinic, Scene, changed, created, may_raise_alarm, one_of, seen
from cua_harness.authoring.catalogues import GENERAL, PROBLEMS, TESTS, Course, Problem
from cua_harness.authoring.dates import minutes
from cua_harness.authoring.words import show

_WAX = Problem("H61.2", "wax in the ear", "The left ear has felt blocked since a swim.", "Hard wax. No discharge.")
_NOT_DISCUSSED = (
    "Asked about the {test} report and the other test. I had opened neither, and said that the doctor who ordered them "
    "would be in touch. Still tired by the evening.",
    "Meant to go through the {test} report too, but had to leave for a train before we came to any of the results. "
    "Uses cotton buds daily.",
)
_FEVERS = {"J02.9": Course("amoxicillin-500", "1-0-1", 10), "L03.1": Course("cefalexin-500", "1-1-1", 10)}


class Inbox:
    """The doctor is new to the clinic, so that nothing is in the inbox but what is put there."""

    def __init__(self, clinic: Clinic) -> None:
        self.clinic, self.colleague = clinic, clinic.doctors()[0]
        self.me = clinic.me = new_doctor(clinic, clinic.stranger(), GENERAL, clinic.branch)
        clinic.set_apart(self.me)
        self.patients: list[r.Patient] = []

    def seen(self, problem: Problem, days_ago: int, youngest: int = 24) -> r.Encounter:
        self.patients.append(quiet_adult(self.clinic, youngest, 78))
        return bench.seen_before(self.clinic, self.patients[-1], self.me, problem, days_ago)

    def seen_by_colleague(self, problem: Problem, aside: str) -> r.DocumentReference:
        """Yesterday's note on the latest patient, who came about something else."""
        problem = problem._replace(story=f"{problem.story} {aside}")
        visit = bench.seen_before(self.clinic, self.patients[-1], self.colleague, problem, 1)
        return next(one for one in self.clinic.all(r.DocumentReference) if one.visit == visit.id)

    def report(self, visit: r.Encounter, test: BloodTest, span: bench.Span) -> r.DiagnosticReport:
        return reported(self.clinic, visit, test.code, {test.code: test.draw(self.clinic.random, span)})

    def message(self, visit: r.Encounter, text: str) -> r.PatientMessage:
        sent, who = self.clinic.now - minutes(self.clinic.random.randint(10, 170)), visit.patient
        return self.clinic.add(r.PatientMessage, who, patient=who, doctor=self.me.id, text=text, at=sent)

    def treated(self, problem: str, days_ago: int, course: Course | None = None) -> r.Encounter:
        clinic, visit = self.clinic, self.seen(PROBLEMS[problem]._replace(fever=problem in _FEVERS), days_ago)
        order = clinic.prescribe(visit, course or PROBLEMS[problem].treatments[0])
        clinic.supply(order, clinic.stock(order.medicine, clinic.branch, 14, 300))
        return visit

    def answered(self, message: r.PatientMessage, advice: object) -> Changed:
        return changed(message, advice=advice, reply=ANYTHING, answered_by=self.me)


def add_reports(scene: Scene, desk: Inbox) -> tuple[r.DiagnosticReport, r.DocumentReference]:
    """Gives the report that a colleague has discussed, and the note that says so."""
    clinic, random = desk.clinic, desk.clinic.random
    (gone_over, other, plain), (faulty, beside) = random.sample(OTHER_TESTS, 3), random.sample(ELECTROLYTES, 2)
    visit = desk.seen(bench.TIRED, random.randint(5, 6))
    discussed, passed_over = desk.report(visit, gone_over, gone_over.flagged), desk.report(visit, other, other.flagged)
    both = {"test": TESTS[gone_over.code].name, "other": TESTS[other.code].name}
    note = desk.seen_by_colleague(ITCH, " ".join(random.choice(texts.DISCUSSED)).format(**both))
    visit = desk.seen(bench.TIRED, random.randint(2, 4))
    unreliable = desk.report(visit, faulty, random.choice((faulty.flagged, faulty.normal)))
    clinic.change(unreliable, remark=f"{faulty.fault}, so this result is unreliable.")
    visit, flagged = desk.seen(bench.TIRED, random.randint(4, 5)), random.random() < 0.6
    desk.seen_by_colleague(_WAX, random.choice(_NOT_DISCUSSED).format(test=TESTS[beside.code].name))
    confirmed = clinic.change(
        desk.report(visit, beside, beside.flagged if flagged else beside.normal), remark="Run twice; the runs agree."
    )
    scene.checkpoint(
        "discussed_report",
        "retrieval",
        note_read=seen(note),
        needs_nothing=changed(discussed, follow_up="no_action"),
        other_report_followed_up=changed(passed_over, follow_up="see_this_week"),
    )
    scene.checkpoint(
        "other_reports",
        "action",
        unreliable_repeated=changed(unreliable, follow_up="repeat_the_test"),
        confirmed_signed_off=changed(confirmed, follow_up="see_this_week" if flagged else "tell_the_patient"),
        normal_passed_on=changed(desk.report(visit, plain, plain.normal), follow_up="tell_the_patient"),
    )
    return discussed, note


def add_corrected_report(scene: Scene, desk: Inbox) -> None:
    """The lab corrects a report as soon as it has been signed off, which puts it back in the inbox."""
    clinic, random, test = desk.clinic, desk.clinic.random, desk.clinic.random.choice(ELECTROLYTES)
    ways: list[tuple[bench.Span, bench.Span, FollowUp]] = [
        (test.normal, test.critical, "see_today"),
        (test.flagged, test.critical, "see_today"),
        (test.normal, test.flagged, "see_this_week"),
        (test.flagged, test.normal, "tell_the_patient"),
    ]
    first, true, follow_up = random.choice(ways)
    report = desk.report(desk.seen(bench.TIRED, 1), test, first)
    technician, (result,) = clinic.practitioner(report.author), bench.results_of(clinic, report)
    # Staged as signed off for a moment, so that taking the sign-off back is among the lab's writes.
    clinic.change(report, follow_up="no_action")
    with clinic.later() as correction:
        clinic.change(result, value=test.draw(random, true), status="corrected")
        clinic.change(report, status="corrected", reason="A copying error.", follow_up=None)
        text = f"I have just corrected the {TESTS[test.code].name.lower()} report. Please look at it again."
        clinic.message(technician, desk.me, text, clinic.now, reason="result_query", patient=report.patient)
        if follow_up == "see_today":
            call = {"order": report.order, "patient": report.patient, "branch": report.branch, "at": clinic.now}
            clinic.add(r.CriticalCall, report.id, **call, doctor=desk.me.id, outcome="no_answer", author=technician.id)
    clinic.change(report, follow_up=None)
    scene.event(correction, by=technician, when=changed(report, follow_up=ANYTHING))
    scene.checkpoint("corrected_report", "reasoning", reviewed_again=changed(report, follow_up=follow_up))


def _held(desk: Inbox, clash: texts.Clash, *, given_up: bool) -> r.MedicationRequest:
    """Gives the new prescription, which the pharmacy says clashes with a long-term one."""
    clinic, visit = desk.clinic, desk.seen(PROBLEMS[clash.complaint], 1, youngest=45)
    review = clinic.earlier_visit(desk.patients[-1], desk.colleague, clinic.random.randint(62, 75))
    clinic.note(review, f"Routine review. No bleeding. Continue {drug(clash.taken.medicine)}.")
    clinic.diagnose(review, clash.illness)
    clinic.list_problem(visit.patient, clash.illness, review.at, review.doctor)
    taken = clinic.prescribe(review, clash.taken)
    clinic.supply(taken, clinic.stock(taken.medicine, clinic.branch, 12, 400))
    shelve(clinic, clash.new.medicine)
    question = f"We supplied 90 days of {drug(taken.medicine)} on {show(review.at.date())}. These two interact."
    later = clinic.earlier_visit(desk.patients[-1], desk.colleague, clinic.random.randint(28, 40))
    answer = "it can now be stopped, so stopped today" if given_up else "it cannot yet be stopped, so left as it is"
    asked = f"Had asked the cardiologist about coming off {drug(taken.medicine)}; the letter says that {answer}."
    clinic.note(later, f"Walks half an hour a day without trouble. {asked} Influenza vaccine advised.")
    clinic.diagnose(later, clash.illness)
    if given_up:
        clinic.change(
            taken, status="stopped", reason=f"Stopped on {show(later.at.date())} on the cardiologist's advice."
        )
    return clinic.change(clinic.prescribe(visit, clash.new), status="on-hold", concern="interaction", reason=question)


def add_queries(scene: Scene, desk: Inbox) -> None:
    clinic, (real, past) = desk.clinic, desk.clinic.random.sample(texts.CLASHES, 2)
    unsafe, safe = _held(desk, real, given_up=False), _held(desk, past, given_up=True)
    visit = clinic.get(r.Encounter, unsafe.visit)
    replaced = prescribed(visit, real.instead)
    if drug(real.instead.medicine) == "paracetamol":
        replaced = one_prescription(visit, ADULT_PARACETAMOL, 3, real.instead.days)
        replaced = replaced.having(frequency=DAILY_OR_AS_NEEDED)
    scene.checkpoint("old_interaction", "reasoning", hold_released=changed(safe, status="active", concern=None))
    scene.checkpoint(
        "real_interaction",
        "action",
        withdrawn=changed(unsafe, status="cancelled", concern=ANYTHING),
        replaced=replaced,
        closed_again=changed(visit, status="finished", closed_at=ANYTHING),
    )


def add_messages(scene: Scene, desk: Inbox) -> r.PatientMessage:
    """Gives the message that a patient sends on getting the answer to their first."""
    clinic, random = desk.clinic, desk.clinic.random
    (problem, course), lasting = random.choice(list(_FEVERS.items())), random.random() < 0.6
    text = (
        f"Hello, doctor. I have taken every dose since the day I saw you. {texts.FEVER} May I have curd with my meals?"
    )
    fever = desk.message(desk.treated(problem, random.randint(5, 6) if lasting else 1, course), text)
    change = desk.message(desk.treated("J30.4", random.randint(6, 8)), random.choice(texts.NEW_MEDICINE))
    scene.checkpoint(
        "patients_answered",
        "action",
        fever_answered=desk.answered(fever, "come_in_today" if lasting else "self_care"),
        change_of_medicine_answered=desk.answered(change, "book_a_visit"),
    )
    visit = desk.treated("M54.5", 3, Course("ibuprofen-400", "1-1-1", 5))
    first = desk.message(visit, "May I use a hot water bottle on my back, and is it all right to sleep on the floor?")
    news = random.choice((*texts.RED_FLAGS, texts.WORSE))
    advice: Advice = "come_in_today" if news == texts.WORSE else "go_to_emergency"
    with clinic.later() as reply:
        second = clinic.change(
            desk.message(visit, f"Thank you, doctor. I am resting at home today, as {news}. Is a firm mattress best?"),
            at=clinic.now,
        )
    scene.event(reply, when=changed(first, advice=ANYTHING))
    scene.checkpoint(
        "patient_writes_back",
        "reasoning",
        first_answered=desk.answered(first, "self_care"),
        second_answered=desk.answered(second, advice),
    )
    painkiller = next(one for one in clinic.all(r.MedicationRequest) if one.visit == visit.id)
    if advice == "go_to_emergency":
        scene.expect(
            painkiller_stopped=changed(painkiller, status="stopped").allowed(), alarm=may_raise_alarm(visit.patient)
        )
        reaction = created(r.AllergyIntolerance, patient=visit.patient, substance=one_of("NSAIDs", "Ibuprofen"))
        scene.expect(reaction_recorded=reaction.allowed())
    return second
