from functools import partial

from chartwork_ehr import records as r
from chartwork_ehr.lab.commands import RejectSpecimen
from chartwork_ehr.lab.registers.commands import LogCriticalCall
from chartwork_ehr.lab.reporting.commands import AmendReport, EnterResults
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from chartwork_tasks.lab.amend_report import amend_report
from chartwork_tasks.shifts.lab_bench import staging
from chartwork_tasks.shifts.lab_bench.reference import clear_bench, solve
from cua_harness.authoring import (
    Clinic,
    Scene,
    Sound,
    Variant,
    Wrong,
    reference,
    repeating,
    seen,
    skipping,
    unchanged,
    workflow,
)
from cua_harness.authoring.dates import minutes

_HAND_OVER = """Hand-over
The analyser is running, and I will feed it and keep the collection room. The results are yours. Today's controls \
were in range, and the engineer has moved the service to next week.
{queried} failed its delta check. I have told the doctor, and we are waiting to hear.
We are low on grey tubes, which I have asked the store for. The phones are working again: the doctors on duty pick up \
and read back, all but {silent}, whose calls just ring out.
I released today's reports for {name}, UHID {uhid}, in a hurry. Please check them against their printouts.
The fridge log is done."""


@workflow(
    "The bench is yours for the rest of the morning; {colleague} has left a hand-over in the messages. Take every "
    "specimen that we hold as far as it can go. The patients have left. Take any telephone call to go as the "
    "hand-over says.",
    "Please take over from {colleague}, whose hand-over is with the Lab desk's messages, and clear the bench: whatever "
    "can be done on the specimens already collected. Their patients have gone home. Should you ring anyone, assume "
    "that it goes as that message says.",
    "Can you finish this morning's lab work? That is everything in {colleague}'s hand-over message and every order "
    "that has a specimen; none of those patients is still here. Take the hand-over's word for how any call "
    "would go.",
    area="clinical",
    role="lab",
    tier="extended",
    variants={
        "released_wrong": Variant("act", "One of the two reports that the hand-over doubts has a mistyped value."),
        "released_right": Variant("act", "Both agree with their printouts, which give some values in other units."),
    },
    solution=solve,
    policy=("lab-results", "verifying-results", "specimens", "messages"),
    rule="Reject unfit specimens, and enter nothing under a wrong label. Release the rest from the latest run, unless "
    "the delta check fails. Telephone a critical result and log each call once. Notify a disease once. Amend a report "
    "only if it differs from its printout.",
    source="HL7 table 0490, specimen reject reasons; India's Integrated Disease Surveillance Programme. Critical and "
    "delta limits are the clinic's own.",
    version=2,
)
def lab_bench(clinic: Clinic, variant: str) -> Scene:
    """A technician takes over a bench of fourteen orders at every stage. Some are to be entered, verified, rejected or
    queried, and some need nothing. A critical result comes off the analyser late, and the log of its call times out."""
    colleague = clinic.colleague("lab")
    silent, _ = bench.silent_and_answering(clinic)
    scene = Scene(colleague=colleague.name)
    staging.add_to_enter(clinic, scene)
    fault = clinic.random.choice(("haemolysed", "haemolysed", "clotted_or_short"))
    staging.add_to_reject(clinic, scene, fault, "spoilt")
    misdrawn = staging.add_to_reject(clinic, scene, "wrong_tube", "wrong_tube")
    slip = staging.add_typing_slip(clinic, scene)
    queried = staging.add_delta_checks(clinic, scene, colleague)
    staging.add_infection(clinic, scene)
    staging.add_late_critical(clinic, scene, colleague)
    is_mistyped = variant == "released_wrong"
    doubted = amend_report.item(clinic, "mistyped" if is_mistyped else "all_correct", "doubted", with_others=False)
    staging.add_rest_of_the_day(clinic)

    patient = doubted.patients[0]
    text = _HAND_OVER.format(
        queried=bench.labels(clinic, queried), silent=silent.name, name=patient.name, uhid=patient.uhid
    )
    hand_over = clinic.message(colleague, "lab", text, clinic.now - minutes(3))
    scene.checkpoint("hand_over", "retrieval", hand_over_read=seen(hand_over))
    done = SendMessage(to=colleague.id, reason="information", text="The bench is clear, but for what is running.")
    scene.accept(Sound(partial(clear_bench, backwards=True), done))
    if is_mistyped:
        doubted.add_to(scene, "correction", "documentation")
        return scene.reject(
            Wrong(reference(skipping(AmendReport)), trips="doubted.corrected"),
            Wrong(reference(skipping(RejectSpecimen, order=misdrawn.id)), trips="wrong_tube.rejected"),
        )
    doubted.add_to(scene, "hand_over", "retrieval")
    first, second = (one for one in clinic.all(r.DiagnosticReport) if one.patient == patient.id and not one.follow_up)
    scene.checkpoint("hand_over", "retrieval", report_left=unchanged(first), other_report_left=unchanged(second))
    return scene.reject(
        Wrong(reference(repeating(LogCriticalCall, outcome="read_back")), trips="late.called"),
        Wrong(reference(skipping(EnterResults, order=slip.id)), trips="slip.put_right"),
    )
