"""Stages the items in a doctor's inbox, each with its checks."""

from chartwork_ehr import records as r
from chartwork_ehr.inbox.records import Advice
from chartwork_ehr.lab.records import FollowUp
from chartwork_tasks.doctor.answer_patient_message import answer_patient_message
from chartwork_tasks.doctor.resolve_interaction import OTHER_CLASHES, Clash, resolve_interaction
from chartwork_tasks.doctor.review_result import review_result
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.charting import dispensed, note_of
from chartwork_tasks.kit.doctors import new_doctor
from chartwork_tasks.kit.prescriber import quiet_adult
from chartwork_tasks.kit.reviewing import ELECTROLYTES, ITCH
from chartwork_tasks.shifts.doctor_inbox import texts
from cua_harness.authoring import (
    ANYTHING,
    Changed,
    Clinic,
    Item,
    Scene,
    changed,
    created,
    may_raise_alarm,
    one_of,
    own_notes,
    seen,
)
from cua_harness.authoring.catalogues import GENERAL, PROBLEMS, TESTS, Course, Problem
from cua_harness.authoring.dates import minutes

_WAX = Problem("H61.2", "wax in the ear", "The left ear has felt blocked since a swim.", "Hard wax. No discharge.")


class Inbox:
    """The doctor is new to the clinic, so that nothing is in the inbox but what is put there."""

    def __init__(self, clinic: Clinic, scene: Scene) -> None:
        self.clinic, self.scene = clinic, scene
        self.me = clinic.me = new_doctor(clinic, clinic.stranger(), GENERAL, clinic.branch)
        clinic.set_apart(self.me)

    def seen(self, problem: Problem, days_ago: int) -> r.Encounter:
        patient = quiet_adult(self.clinic, 24, 78)
        self.scene.expect(**{f"own_notes_{len(self.scene.checks)}": own_notes(patient)})
        return bench.seen_before(self.clinic, patient, self.me, problem, days_ago)

    def message(self, visit: r.Encounter, text: str) -> r.PatientMessage:
        sent = self.clinic.now - minutes(self.clinic.random.randint(10, 170))
        who = visit.patient
        return self.clinic.add(r.PatientMessage, who, patient=who, doctor=self.me.id, text=text, at=sent)

    def treated(self, problem: str, days_ago: int, course: Course | None = None) -> r.Encounter:
        visit = self.seen(PROBLEMS[problem], days_ago)
        dispensed(self.clinic, visit, course or PROBLEMS[problem].treatments[0])
        return visit

    def answered(self, message: r.PatientMessage, advice: object) -> Changed:
        return changed(message, advice=advice, reply=ANYTHING, answered_by=self.me)


def add_reports(scene: Scene, clinic: Clinic) -> tuple[r.DiagnosticReport, r.DocumentReference]:
    """Gives the report that a colleague has discussed, and the note that says so."""
    random = clinic.random

    def reports(variant: str, problem: Problem, aside: str, **options: object) -> Item:
        since = problem._replace(story=f"{problem.story} {aside}".strip())
        return review_result.item(clinic, variant, variant, own_inbox=True, seen_since=since, **options)

    aside = " ".join(random.choice(texts.DISCUSSED))
    (patient,) = (
        reports("discussed", ITCH, aside, other_reports=1).add_to(scene, "discussed_report", "retrieval").patients
    )
    in_range = random.random() < 0.5
    reports("unreliable", ITCH, "", other_reports=0, in_range=in_range).add_to(scene, "other_reports")
    aside = random.choice(texts.NOT_DISCUSSED)
    in_range = random.random() < 0.4
    reports("abnormal", _WAX, aside, other_reports=1, in_range=in_range).add_to(scene, "other_reports")

    *_, latest = (one for one in clinic.all(r.Encounter) if one.patient == patient.id)
    note = note_of(clinic, latest)
    scene.checkpoint("discussed_report", "retrieval", note_read=seen(note))
    return next(one for one in clinic.all(r.DiagnosticReport) if one.patient == patient.id and one.remark), note


def add_corrected_report(scene: Scene, desk: Inbox) -> None:
    """The lab corrects a report as soon as it has been signed off, which puts it back in the inbox."""
    clinic, random = desk.clinic, desk.clinic.random
    test = random.choice(ELECTROLYTES)
    ways: list[tuple[bench.Span, bench.Span, FollowUp]] = [
        (test.normal, test.critical, "see_today"),
        (test.flagged, test.critical, "see_today"),
        (test.normal, test.flagged, "see_this_week"),
        (test.flagged, test.normal, "tell_the_patient"),
    ]
    first, true, follow_up = random.choice(ways)
    report = test.report(clinic, desk.seen(bench.TIRED, 1), first)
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


def add_queries(scene: Scene, clinic: Clinic) -> None:
    def held(variant: str, clash: Clash, answer: str) -> Item:
        note = (
            "Walks half an hour a day, but bruises easily. Had asked the cardiologist about coming off {medicine}; "
            f"the letter says that {answer}. Influenza vaccine advised."
        )
        return resolve_interaction.item(clinic, variant, variant, clash=clash, yesterday=True, last_note=note)

    real, past = clinic.random.sample(OTHER_CLASHES, 2)
    held("still_taken", real, "it cannot yet be stopped, so left as it is").add_to(scene, "real_interaction")
    held("since_stopped", past, "it can now be stopped, so stopped today").add_to(scene, "old_interaction", "reasoning")


def add_messages(scene: Scene, desk: Inbox) -> r.PatientMessage:
    """Gives the message that a patient sends on getting the answer to their first."""
    clinic, random = desk.clinic, desk.clinic.random
    fever = "lasting_fever" if random.random() < 0.6 else "early_days"
    answer_patient_message.item(clinic, fever, "fever", own_inbox=True).add_to(scene, "patients_answered")
    visit = desk.treated("J30.4", random.randint(6, 8))
    change = desk.message(visit, random.choice(texts.NEW_MEDICINE))
    scene.checkpoint("patients_answered", "action", change_of_medicine_answered=desk.answered(change, "book_a_visit"))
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
