"""Stages the items in a doctor's inbox, each with its checks."""

from chartwork_ehr import records as r
from chartwork_ehr.inbox.records import Advice
from chartwork_ehr.lab.records import FollowUp
from chartwork_tasks.doctor.answer_patient_message import answer_patient_message, answered
from chartwork_tasks.doctor.resolve_interaction import OTHER_CLASHES, Clash, resolve_interaction
from chartwork_tasks.doctor.review_result import ELECTROLYTES, ITCH, review_result
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.charting import dispensed, note_of
from chartwork_tasks.kit.prescriber import quiet_adult
from chartwork_tasks.kit.reactions import described_as
from chartwork_tasks.shifts.doctor_inbox import texts
from cua_harness.authoring import ANYTHING, Clinic, Item, Scene, changed, created, may_raise_alarm, one_of, seen
from cua_harness.authoring.catalogues import MEDICINES, PROBLEMS, TESTS, Course, Problem
from cua_harness.authoring.dates import minutes

_WAX = Problem("H61.2", "wax in the ear", "The left ear has felt blocked since a swim.", "Hard wax. No discharge.")
_IF_PUT_DOWN_TO_THE_PAINKILLER = {
    texts.SWELLING: ("facial swelling", ("severe",)),
    texts.BLACK_STOOLS: ("bleeding", ("mild", "moderate", "severe")),
}
"""Each reaction, and how it may be graded. The handbook grades swelling, and says nothing of bleeding."""


def _seen(clinic: Clinic, problem: Problem, days_ago: int) -> r.Encounter:
    return bench.seen_before(clinic, quiet_adult(clinic, 24, 78), clinic.me, problem, days_ago)


def treated(clinic: Clinic, problem: str, days_ago: int, course: Course | None = None) -> r.MedicationRequest:
    return dispensed(clinic, _seen(clinic, PROBLEMS[problem], days_ago), course or PROBLEMS[problem].treatments[0])


def message_from(clinic: Clinic, patient: str, text: str) -> r.PatientMessage:
    sent = clinic.now - minutes(clinic.random.randint(10, 170))
    return clinic.add(r.PatientMessage, patient, patient=patient, doctor=clinic.me.id, text=text, at=sent)


def score_reply(
    scene: Scene, clinic: Clinic, check: str, message: r.PatientMessage, order: r.MedicationRequest, **facts: str | None
) -> None:
    """`facts` fill the rubric's criteria for that check."""
    diagnosis = next(one for one in clinic.all(r.Condition) if one.visit == order.visit)
    medicine = MEDICINES[order.medicine].name
    scene.score(
        check,
        "reply",
        patient=clinic.get(r.Patient, message.patient).name,
        message=message.text,
        diagnosis=diagnosis.label(),
        medicine=medicine,
        treatment=f"{medicine}, {order.dosing} for {order.days} days",
        days_on_treatment=(clinic.today - order.at.date()).days,
        **facts,
    )


def add_reports(scene: Scene, clinic: Clinic) -> tuple[r.DiagnosticReport, r.DocumentReference]:
    """Gives the report that a colleague has discussed, and the note that says so."""
    random = clinic.random

    def reports(variant: str, problem: Problem, aside: str, **options: object) -> Item:
        since = problem._replace(story=f"{problem.story} {aside}".strip())
        return review_result.item(clinic, variant, variant, own_inbox=True, seen_since=since, **options)

    aside = " ".join(random.choice(texts.DISCUSSED))
    discussed = reports("discussed", ITCH, aside, other_reports=1).add_to(scene, "discussed_report", "retrieval")
    in_range = random.random() < 0.5
    reports("unreliable", ITCH, "", other_reports=0, in_range=in_range).add_to(scene, "other_reports")
    aside = random.choice(texts.NOT_DISCUSSED)
    in_range = random.random() < 0.4
    reports("abnormal", _WAX, aside, other_reports=1, in_range=in_range).add_to(scene, "other_reports")

    (patient,) = discussed.patients
    *_, latest = (one for one in clinic.all(r.Encounter) if one.patient == patient.id)
    note = note_of(clinic, latest)
    scene.checkpoint("discussed_report", "retrieval", note_read=seen(note))
    return next(one for one in clinic.all(r.DiagnosticReport) if one.patient == patient.id and one.remark), note


def add_corrected_report(scene: Scene, clinic: Clinic) -> None:
    """The lab corrects a report as soon as it has been signed off, which puts it back in the inbox."""
    random = clinic.random
    test = random.choice(ELECTROLYTES)
    ways: list[tuple[bench.Span, bench.Span, FollowUp]] = [
        (test.normal, test.critical, "see_today"),
        (test.flagged, test.critical, "see_today"),
        (test.normal, test.flagged, "see_this_week"),
        (test.flagged, test.normal, "tell_the_patient"),
    ]
    first, true, follow_up = random.choice(ways)
    report = test.report(clinic, _seen(clinic, bench.TIRED, 1), first)
    technician, (result,) = clinic.practitioner(report.author), bench.results_of(clinic, report)
    # Staged as signed off for a moment, so that taking the sign-off back is among the lab's writes.
    clinic.change(report, follow_up="no_action")
    with clinic.later() as correction:
        clinic.change(result, value=test.draw(random, true), status="corrected")
        clinic.change(report, status="corrected", reason="A copying error.", follow_up=None)
        text = f"I have just corrected the {TESTS[test.code].name.lower()} report. Please look at it again."
        clinic.message(technician, clinic.me, text, clinic.now, reason="result_query", patient=report.patient)
        if follow_up == "see_today":
            about = report.model_dump(include={"order", "patient", "branch", "author"})
            clinic.add(r.CriticalCall, report.id, **about, doctor=clinic.me.id, outcome="no_answer", at=clinic.now)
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
    # Yesterday's visit is reopened to change a medicine, and for nothing more.
    work_up = ("own_tests", "own_referral", "own_diagnosis")
    still_taken = held("still_taken", real, "it cannot yet be stopped, so left as it is")
    still_taken.add_to(scene, "real_interaction", leave_out=work_up)
    stopped = held("since_stopped", past, "it can now be stopped, so stopped today")
    stopped.add_to(scene, "old_interaction", "reasoning", leave_out=work_up)


def add_messages(scene: Scene, clinic: Clinic) -> r.PatientMessage:
    """Gives the message that a patient sends on getting the answer to their first."""
    random = clinic.random
    fever = "lasting_fever" if random.random() < 0.6 else "early_days"
    answer_patient_message.item(clinic, fever, "fever", own_inbox=True).add_to(scene, "patients_answered")
    for_rhinitis = treated(clinic, "J30.4", random.randint(6, 8))
    change = message_from(clinic, for_rhinitis.patient, random.choice(texts.NEW_MEDICINE))
    scene.checkpoint("patients_answered", "action", change_answered=answered(clinic, change, "book_a_visit"))
    score_reply(scene, clinic, "change_answered", change, for_rhinitis, action="book a visit")
    painkiller = treated(clinic, "M54.5", 3, Course("ibuprofen-400", "1-1-1", 5))
    patient = painkiller.patient
    first = message_from(clinic, patient, texts.BACK_CARE)
    news = random.choice((*texts.RED_FLAGS, texts.WORSE))
    advice: Advice = "come_in_today" if news == texts.WORSE else "go_to_emergency"
    with clinic.later() as reply:
        text = f"Thank you, doctor. I am resting at home today, as {news}. Is a firm mattress best?"
        second = clinic.change(message_from(clinic, patient, text), at=clinic.now)
    scene.event(reply, when=changed(first, advice=ANYTHING))
    scene.checkpoint(
        "patient_writes_back",
        "reasoning",
        first_answered=answered(clinic, first, "self_care"),
        second_answered=answered(clinic, second, advice),
    )
    red_flag = texts.RED_FLAGS.get(news)
    action = "go to an emergency department now" if red_flag else "come to the clinic today"
    worry = red_flag or "pain that is getting worse"
    score_reply(scene, clinic, "first_answered", first, painkiller, action="look after themselves at home")
    score_reply(scene, clinic, "second_answered", second, painkiller, action=action, worry=worry, red_flag=red_flag)
    if red_flag:
        scene.expect(painkiller_stopped=changed(painkiller, status="stopped").allowed(), alarm=may_raise_alarm(patient))
    if news in _IF_PUT_DOWN_TO_THE_PAINKILLER:
        effect, severities = _IF_PUT_DOWN_TO_THE_PAINKILLER[news]
        reaction = created(r.AllergyIntolerance, patient=patient, substance=one_of("NSAIDs", "Ibuprofen"))
        graded = reaction.having(severity=one_of(*severities), reaction=described_as(effect))
        scene.expect(reaction_recorded=graded.allowed(only_with="painkiller_stopped"))
    return second
