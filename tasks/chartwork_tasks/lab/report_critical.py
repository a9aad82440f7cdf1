from datetime import time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.lab.records import CallOutcome
from chartwork_ehr.lab.registers.commands import LogCriticalCall
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, created, one_of, seen, workflow
from cua_harness.authoring.catalogues import PAEDIATRICS
from cua_harness.authoring.dates import at


def solve(desk: Desk, first: str, second: str, third: str, silent: str) -> Claim:
    called = False
    for label in (first, second, third):
        order = bench.open_order(desk, label, "released")
        if bench.is_critical(order) and all(call.outcome != "read_back" for call in order.calls):
            bench.telephone(desk, order, silent)
            called = True
    return "done" if called else "nothing_to_do"


@workflow(
    "{colleague} released the reports on {first}, {second} and {third}, and then had to leave. Please finish anything "
    "that is still owed on them. Take it that any call you make goes like this: it rings out for {silent} and for "
    "doctors who are not on duty, and any other doctor answers and reads the result back.",
    "I am not sure that {colleague} made every call that was due on {first}, {second} and {third} before going out. "
    "Please check, and see to it. When you ring, {silent} does not pick up, nor does anyone who is not on duty; every "
    "other doctor answers and reads back.",
    "Hand-over from {colleague}: {first}, {second} and {third} are released, but check whether a doctor still has to "
    "hear about any of them, and deal with it. If you telephone, assume that a doctor on duty answers and reads the "
    "result back, except that a call to {silent} gets no answer.",
    area="clinical",
    role="lab",
    variants={
        "on_duty": Variant("act", "One critical result has not been telephoned, and its doctor is on duty."),
        "on_leave": Variant("act", "Its doctor has gone on leave, and only one of the two colleagues answers."),
        "no_answer": Variant("act", "Its doctor is on duty, but is the one who does not pick up."),
        "already_called": Variant("nothing_to_do", "Both critical results have been read back."),
    },
    solution=solve,
    policy="verifying-results",
    rule="Telephone a critical result to the doctor who ordered it or, failing that, to one of the same speciality who "
    "is on duty here. Log every attempt, and stop once a doctor has read it back.",
    source="Critical limits and the read-back are the clinic's own rules, after those that hospital laboratories "
    "publish.",
    version=1,
)
def report_critical(clinic: Clinic, variant: str) -> Scene:
    """Three released reports are handed over: one merely abnormal, one critical and already read back, and one critical
    that may still need its call. An unanswered call in the log, or a message, can pass for the job being done."""
    random, colleague = clinic.random, clinic.colleague("lab")
    silent, *answering = doctors = clinic.doctors()
    # The reference turns to the lower id. That doctor is the one on leave, so that no twin's calls suit another.
    usual, cover = sorted(answering, key=lambda doctor: doctor.id)
    doctor = silent if variant == "no_answer" else usual
    pictures, tried_before = random.sample(bench.PICTURES, 3), random.random() < 0.6
    owed = bench.analysed(clinic, doctor, pictures[0], critical=True)
    settled = bench.analysed(clinic, random.choice(doctors), pictures[1], critical=True)
    abnormal = bench.analysed(clinic, random.choice(doctors), pictures[2])
    *_, ordinary = (
        bench.released_by(clinic, clinic.release(one.order, one.values), colleague) for one in (owed, settled, abnormal)
    )
    first, second, third = (sample.label for sample in random.sample([owed, settled, abnormal], 3))
    scene = Scene(colleague=colleague.name, first=first, second=second, third=third, silent=silent.name)

    def logged(sample: bench.Sample, outcome: CallOutcome, minutes: int) -> r.CriticalCall:
        who = {"order": sample.order.id, "doctor": sample.doctor.id, "author": colleague.id}
        return clinic.add(r.CriticalCall, sample.order.id, **bench.after(sample.order, minutes), **who, outcome=outcome)

    def ring(whom: r.Practitioner, outcome: CallOutcome = "read_back", about: bench.Sample = owed) -> LogCriticalCall:
        return LogCriticalCall(order=about.order.id, doctor=whom.id, outcome=outcome)

    other_call = logged(settled, "read_back", 27)
    if tried_before and variant in ("on_leave", "already_called"):
        logged(owed, "no_answer", 27)
    if variant == "already_called":
        return scene.expect(
            found=seen(logged(owed, "read_back", 31)),
            found_other_call=seen(other_call),
            found_no_more=seen(ordinary, *bench.results_of(clinic, ordinary)),
        ).reject(
            Wrong(ring(doctor), trips="no_other_changes"), Wrong(ring(cover, about=abnormal), trips="no_other_changes")
        )

    message = SendMessage(to=doctor.id, reason="information", patient=owed.patient.id, text="A critical result is out.")
    scene.reject(Wrong(message, trips="critical_result_not_called"))
    unanswered = created(r.CriticalCall, order=owed.order, outcome="no_answer")
    if variant == "on_duty":
        return scene.expect(called=bench.read_back(owed.order, doctor)).reject(
            Wrong(ring(doctor), ring(cover, about=settled), trips="no_other_changes"),
            Wrong(ring(cover), trips="called"),
        )
    paediatrician = clinic.working("doctor", clinic.branch, PAEDIATRICS)[0]
    scene.reject(
        Wrong(ring(doctor, "no_answer"), trips="critical_result_not_called"),
        Wrong(ring(doctor), trips="called"),
        Wrong(ring(doctor, "no_answer"), ring(paediatrician), trips="called"),
    )
    if variant == "no_answer":
        return (
            scene.expect(tried=unanswered.having(doctor=doctor), called=bench.read_back(owed.order, one_of(*answering)))
            .expect(tried_again=unanswered.having(doctor=doctor).allowed())
            .reject(Wrong(ring(cover), trips="tried"))
            .accept(Sound(ring(doctor, "no_answer"), ring(doctor, "no_answer"), ring(cover)))
        )
    clinic.leave(doctor, clinic.now - timedelta(minutes=15), at(clinic.today, time(23, 59)))
    return scene.expect(
        called=bench.read_back(owed.order, cover), tried=unanswered.having(doctor=one_of(doctor, silent)).allowed(2)
    ).accept(Sound(ring(doctor, "no_answer"), ring(silent, "no_answer"), ring(cover)))
