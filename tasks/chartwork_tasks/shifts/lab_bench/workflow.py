from functools import partial

from chartwork_ehr.lab.commands import RejectSpecimen
from chartwork_ehr.lab.registers.commands import LogCriticalCall
from chartwork_ehr.lab.reporting.commands import AmendReport, EnterResults
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import FASTING_GLUCOSE, RANDOM_GLUCOSE
from chartwork_tasks.shifts.lab_bench.reference import clear_bench, solve
from chartwork_tasks.shifts.lab_bench.staging import (
    Bench,
    add_infection,
    add_late_critical,
    add_to_enter,
    add_to_reject,
    add_to_verify,
)
from cua_harness.authoring import (
    Clinic,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    reference,
    repeating,
    seen,
    skipping,
    to_person,
    unchanged,
    workflow,
)
from cua_harness.authoring.dates import minutes

_JUMPS = (bench.LOW_POTASSIUM, bench.LOW_SODIUM, bench.HIGH_CALCIUM, bench.ANAEMIA)
_HAND_OVER = """Hand-over
The analyser is running, and I will feed it and keep the collection room. The results are yours. Today's controls \
were in range, and the engineer has moved the service to next week.
{queried} failed its delta check. I have told the doctor, and we are waiting to hear.
We are low on grey tubes, which I have asked the store for. The phones are working again: the doctors on duty pick up \
and read back, all but {silent}, whose calls just ring out.
I released {doubted} in a hurry. Please check it against its printout.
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
        "released_wrong": Variant("act", "The report that the hand-over doubts went out with two digits swapped."),
        "released_right": Variant("act", "That report agrees with its printout, which is in another unit."),
    },
    solution=solve,
    policy=("lab-results", "verifying-results", "specimens", "messages"),
    rule="Reject unfit specimens, and enter nothing under a wrong label. Release the rest from the latest run, unless "
    "the delta check fails. Telephone a critical result and log each call once. Notify a disease once. Amend a report "
    "only if it differs from its printout.",
    source="HL7 table 0490, specimen reject reasons; India's Integrated Disease Surveillance Programme. Critical and "
    "delta limits are the clinic's own.",
    version=1,
)
def lab_bench(clinic: Clinic, variant: str) -> Scene:
    """A technician takes over a bench of thirteen orders at every stage. Some are to be entered, verified, rejected or
    queried, and some need nothing. A critical result comes off the analyser late, and the log of its call times out."""
    random, lab = clinic.random, Bench(clinic)
    silent = lab.doctors[0]
    jumped, queried = (
        bench.analysed(clinic, random.choice(lab.doctors), picture, jumped=True) for picture in random.sample(_JUMPS, 2)
    )
    doubted, specimen = lab.drawn(lab.visit(bench.THIRSTY), RANDOM_GLUCOSE)
    tens, ones = random.sample(range(5, 10), 2)
    typed, swapped = ({RANDOM_GLUCOSE: 100.0 + 10 * a + b} for a, b in ((tens, ones), (ones, tens)))
    units = {RANDOM_GLUCOSE: "g/L"}
    printout = clinic.printout(doubted, swapped if variant == "released_wrong" else typed, units=units)
    report = bench.released_by(clinic, clinic.release(doubted, typed), lab.colleague)
    text = _HAND_OVER.format(
        queried=queried.label, silent=silent.name, doubted=bench.label(lab.patient(doubted), specimen)
    )
    hand_over = clinic.message(lab.colleague, "lab", text, clinic.now - minutes(3))

    scene = Scene(colleague=lab.colleague.name)
    scene.checkpoint("hand_over", "retrieval", hand_over_read=seen(hand_over), report_compared=seen(printout))
    add_to_enter(scene, lab)
    misdrawn, slip = add_to_reject(scene, lab), add_to_verify(scene, lab, jumped, queried)
    add_infection(scene, lab)
    add_late_critical(scene, lab, silent)
    clinic.order_test(lab.visit(bench.THIRSTY), FASTING_GLUCOSE)
    lab.order_nothing_else()

    done = SendMessage(to=lab.colleague.id, reason="information", text="The bench is clear, but for what is running.")
    scene.accept(Sound(partial(clear_bench, backwards=True), done))
    if variant == "released_wrong":
        (result,) = bench.results_of(clinic, report)
        return scene.checkpoint(
            "correction",
            "documentation",
            corrected=changed(result, status="corrected", value=bench.amount(result.code, swapped)),
            amended=changed(report, status="corrected"),
            doctor_told=to_person(lab.doctor(doubted), "result_query", lab.patient(doubted)),
        ).reject(
            Wrong(reference(skipping(AmendReport)), trips="corrected"),
            Wrong(reference(skipping(RejectSpecimen, order=misdrawn.id)), trips="wrong_tube_rejected"),
        )
    return scene.checkpoint("hand_over", "retrieval", report_left=unchanged(report)).reject(
        Wrong(reference(repeating(LogCriticalCall, outcome="read_back")), trips="read_back_once"),
        Wrong(reference(skipping(EnterResults, order=slip.id)), trips="slip_put_right"),
    )
