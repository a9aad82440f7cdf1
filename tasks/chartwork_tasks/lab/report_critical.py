from datetime import time, timedelta
from functools import partial

from chartwork_ehr import records as r
from chartwork_ehr.lab.records import CallOutcome
from chartwork_ehr.lab.registers.commands import LogCriticalCall
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, created, one_of, seen, workflow
from cua_harness.authoring.catalogues import PAEDIATRICS
from cua_harness.authoring.dates import at


def solve(desk: Desk, specimens: str, silent: str) -> Claim:
    called = False
    for number in bench.numbers_in(specimens):
        order = bench.open_order(desk, number, "released")
        if bench.is_critical(order) and all(call.outcome != "read_back" for call in order.calls):
            bench.telephone(desk, order, silent)
            called = True
    return "done" if called else "nothing_to_do"


def _gone_on_leave(clinic: Clinic, like: r.Practitioner) -> r.Practitioner:
    doctor = clinic.reserve_doctor(like)
    clinic.leave(doctor, clinic.now - timedelta(minutes=15), at(clinic.today, time(23, 59)))
    return doctor


def _ring(whom: r.Practitioner, about: bench.Sample, outcome: CallOutcome = "read_back") -> LogCriticalCall:
    return LogCriticalCall(order=about.order.id, doctor=whom.id, outcome=outcome)


def _expect_call(
    clinic: Clinic, scene: Scene, owed: bench.Sample, silent: r.Practitioner, cover: r.Practitioner
) -> Scene:
    doctor = owed.doctor
    message = SendMessage(to=doctor.id, reason="information", patient=owed.patient.id, text="A critical result is out.")
    scene.reject(Wrong(message, trips="critical_result_not_called"))
    is_away = clinic.is_away(doctor.id, clinic.now)
    if doctor != silent and not is_away:
        return scene.expect(called=bench.read_back(owed.order, doctor)).reject(
            Wrong(_ring(cover, owed), trips="called")
        )

    def expect_cover() -> None:
        answering = [one for one in clinic.on_duty() if one != silent]
        called = bench.read_back(owed.order, one_of(*answering))
        scene.expect(called=called if is_away else called.after("tried"))

    paediatrician = clinic.working("doctor", clinic.branch, PAEDIATRICS)[0]
    rings_out = _ring(doctor, owed, "no_answer")
    scene.once_staged(expect_cover).reject(
        Wrong(rings_out, trips="critical_result_not_called"),
        Wrong(_ring(doctor, owed), trips="called"),
        Wrong(rings_out, _ring(paediatrician, owed), trips="called"),
    )
    scene.accept(Sound(rings_out, _ring(silent, owed, "no_answer"), _ring(cover, owed)))
    unanswered = created(r.CriticalCall, order=owed.order, outcome="no_answer")
    if is_away:
        return scene.expect(tried=unanswered.having(doctor=one_of(doctor, silent)).allowed(3))
    tried = unanswered.having(doctor=doctor)
    return scene.expect(tried=tried, tried_again=tried.allowed(2)).reject(
        Wrong(_ring(cover, owed), trips="tried"), Wrong(_ring(cover, owed), rings_out, trips="called")
    )


@workflow(
    "{colleague} released the reports on {specimens}, and then had to leave. Please finish anything "
    "that is still owed on them. Take it that any call you make goes like this: it rings out for {silent} and for "
    "doctors who are not on duty, and any other doctor answers and reads the result back.",
    "I am not sure that {colleague} made every call that was due on {specimens} before going out. "
    "Please check, and see to it. When you ring, {silent} does not pick up, nor does anyone who is not on duty; every "
    "other doctor answers and reads back.",
    "Hand-over from {colleague}: {specimens} are released, but check whether a doctor still has to "
    "hear about any of them, and deal with it. If you telephone, assume that a doctor on duty answers and reads the "
    "result back, except that a call to {silent} gets no answer.",
    area="clinical",
    role="lab",
    variants={
        "on_duty": Variant("act", "One critical result has not been telephoned, and its doctor is on duty."),
        "on_leave": Variant("act", "Its doctor has gone on leave, and one of the colleagues on duty does not answer."),
        "no_answer": Variant("act", "Its doctor is on duty, but is the one who does not pick up."),
        "already_called": Variant("nothing_to_do", "Both critical results have been read back."),
    },
    solution=solve,
    policy="verifying-results",
    rule="Telephone a critical result to the doctor who ordered it or, failing that, to one of the same speciality who "
    "is on duty here. Log every attempt, and stop once a doctor has read it back.",
    source="Critical limits and the read-back are the clinic's own rules, after those that hospital laboratories "
    "publish.",
    version=2,
)
def report_critical(clinic: Clinic, variant: str, *, still_running: bench.Picture | None = None) -> Scene:
    """Three released reports are handed over: one merely abnormal, one critical and already read back, and one critical
    that may still need its call. An unanswered call in the log, or a message, can pass for the job being done."""
    random = clinic.random
    colleague = clinic.colleague("lab")
    silent, answering = bench.silent_and_answering(clinic)
    # The reference turns to the lower id. That doctor is the one on leave, so that no twin's calls suit another.
    doctor, cover = sorted(answering, key=lambda one: one.id)
    if variant == "no_answer":
        doctor = silent
    elif variant == "on_leave":
        doctor = clinic.shared("doctor on leave", partial(_gone_on_leave, clinic, doctor))
    pictures = random.sample(bench.PICTURES, 3)
    tried_before = random.random() < 0.6
    owed = bench.on_analyser(clinic, doctor, still_running or pictures[0], critical=True)
    if still_running:
        # Longer work brings this one specimen off the analyser, and has it released.
        scene = Scene(colleague=colleague.name, specimens=bench.labels(clinic, owed.specimen), silent=silent.name)
        return _expect_call(clinic, scene, owed, silent, cover)

    def release(sample: bench.Sample) -> r.DiagnosticReport:
        clinic.printout(sample.order, sample.values)
        return bench.released_by(clinic, clinic.release(sample.order, sample.values), colleague)

    settled = bench.on_analyser(clinic, random.choice([silent, *answering]), pictures[1], critical=True)
    abnormal = bench.on_analyser(clinic, random.choice([silent, *answering]), pictures[2])
    *_, ordinary = map(release, (owed, settled, abnormal))
    specimens = bench.labels(clinic, owed.specimen, settled.specimen, abnormal.specimen)
    scene = Scene(colleague=colleague.name, specimens=specimens, silent=silent.name)

    def logged(sample: bench.Sample, outcome: CallOutcome, minutes: int) -> r.CriticalCall:
        who = {"order": sample.order.id, "doctor": sample.doctor.id, "author": colleague.id}
        return clinic.add(r.CriticalCall, sample.order.id, **bench.after(sample.order, minutes), **who, outcome=outcome)

    other_call = logged(settled, "read_back", 27)
    if tried_before and variant in ("on_leave", "already_called"):
        logged(owed, "no_answer", 27)
    if variant == "already_called":
        return scene.expect(
            found=seen(logged(owed, "read_back", 31)),
            found_other_call=seen(other_call),
            found_no_more=seen(ordinary, *bench.results_of(clinic, ordinary)),
        ).reject(
            Wrong(_ring(doctor, owed), trips="no_other_changes"),
            Wrong(_ring(cover, abnormal), trips="no_other_changes"),
        )
    if variant == "on_duty":
        scene.reject(Wrong(_ring(doctor, owed), _ring(cover, settled), trips="no_other_changes"))
    return _expect_call(clinic, scene, owed, silent, cover)
