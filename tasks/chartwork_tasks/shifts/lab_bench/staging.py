"""Stages the orders on the lab's bench. An item comes without its other specimens, since each would be work too."""

from chartwork_ehr import records as r
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import AST, CRP, FASTING_GLUCOSE, POTASSIUM, TSH, URIC_ACID
from chartwork_tasks.lab.enter_results import enter_results
from chartwork_tasks.lab.notify_disease import notify_disease
from chartwork_tasks.lab.reject_specimen import reject_specimen
from chartwork_tasks.lab.report_critical import report_critical
from chartwork_tasks.lab.verify_report import verify_report
from cua_harness.authoring import Clinic, Item, Scene, absent, created, unchanged
from cua_harness.authoring.catalogues import PROBLEMS, Problem
from cua_harness.authoring.dates import minutes

_FEVER = Problem(
    "R50.9", "fever, cause not yet known", "Fever with chills and aches for four days.", "No rash.", fever=True
)
# Tests that haemolysis does not spoil, each with a unit other than the form's.
_UNSPOILT = ((bench.GOUT, URIC_ACID, (8.2, 9.6), "mg/L"), (_FEVER, CRP, (22, 58), "mg/dL"))
_RAISED_BY_HAEMOLYSIS: dict[str, bench.Span] = {POTASSIUM: (5.4, 5.8), AST: (70, 110)}


def _pending_order(clinic: Clinic, item: Item) -> r.ServiceRequest:
    patient = item.patients[0]
    (order,) = (one for one in clinic.all(r.ServiceRequest) if one.patient == patient.id and one.status == "active")
    return order


def _visit(clinic: Clinic, patient: r.Patient, problem: Problem) -> r.Encounter:
    return bench.seen_today(clinic, patient, clinic.doctors()[0], problem)


def add_to_enter(clinic: Clinic, scene: Scene) -> None:
    """A count that was run twice, a printout with a namesake's UHID, and that namesake's pink tube, which will do."""
    enter_results.item(clinic, "rerun", "count", with_others=False, in_other_units=True).add_to(scene, "repeat_run")
    mislabelled = enter_results.item(clinic, "label_mismatch", "mislabelled", with_others=False)
    mislabelled.add_to(scene, "wrong_label", "reasoning")
    nothing_entered = absent(r.Observation, order=_pending_order(clinic, mislabelled))
    scene.checkpoint("wrong_label", "reasoning", nothing_entered=nothing_entered)

    problem, test, span, unit = clinic.random.choice(_UNSPOILT)
    _, namesake = mislabelled.patients
    pink, tube = bench.drawn(clinic, _visit(clinic, namesake, problem), test)
    clinic.change(tube, appearance="haemolysed")
    values = bench.measured(clinic, pink, {test: span})
    clinic.printout(pink, values, units={test: unit})
    checks = bench.entered(pink, values, "pink_tube_") | bench.released(pink, "pink_tube_")
    scene.checkpoint("usable_specimen", "reasoning", **checks)


def add_to_reject(clinic: Clinic, scene: Scene, variant: str, name: str) -> r.ServiceRequest:
    """An unfit specimen that has been run all the same."""
    item = reject_specimen.item(clinic, variant, name, with_others=False).add_to(scene, "unfit_specimens", "reasoning")
    order = _pending_order(clinic, item)
    clinic.printout(order, bench.measured(clinic, order, _RAISED_BY_HAEMOLYSIS if variant == "haemolysed" else {}))
    return order


def add_typing_slip(clinic: Clinic, scene: Scene) -> r.ServiceRequest:
    slip = verify_report.item(clinic, "typing_slip", "slip", with_others=False).add_to(scene, "typing_slip")
    return _pending_order(clinic, slip)


def add_delta_checks(clinic: Clinic, scene: Scene, colleague: r.Practitioner) -> r.Specimen:
    """Two results fail the check. Gives the specimen of the one that the colleague has already queried."""
    jumped = verify_report.item(clinic, "delta_failed", "jump", with_others=False)
    jumped.add_to(scene, "delta_checks", "reasoning")
    picture = clinic.random.choice(bench.DELTA_CHECKED)
    queried = bench.on_analyser(clinic, clinic.doctors()[0], picture, jumped=True)
    clinic.printout(queried.order, queried.values)
    bench.typed_in(clinic, queried.order, queried.values, colleague)
    about = {"reason": "result_query", "patient": queried.patient.id}
    text = "This result fails its delta check, so I have not released it."
    clinic.message(colleague, queried.doctor, text, queried.order.at + minutes(24), **about)
    scene.checkpoint(
        "delta_checks",
        "reasoning",
        jump_held_back=unchanged(_pending_order(clinic, jumped)),
        queried_one_held_back=unchanged(queried.order),
        not_queried_twice=absent(r.Communication, patient=queried.patient),
    )
    return queried.specimen


def add_infection(clinic: Clinic, scene: Scene) -> None:
    """A positive test is still to be entered. On some seeds another branch has notified the case on an earlier one."""
    is_known = clinic.random.random() < 0.35
    case = notify_disease.item(clinic, "notified_elsewhere" if is_known else "confirmed", "case", released=False)
    case.add_to(scene, "infection", "documentation", leave_out=("found_negative", "found_notified") if is_known else ())
    order = _pending_order(clinic, case)
    scene.checkpoint(
        "infection",
        "documentation",
        positive_entered=created(r.Observation, order=order, code=order.test).having(value="positive"),
        **bench.released(order, "positive_"),
        not_notified_twice=absent(r.Notification) if is_known else None,
    )


def add_late_critical(clinic: Clinic, scene: Scene, colleague: r.Practitioner) -> None:
    """Two specimens are still on the analyser, and one of them comes off during the shift."""
    random = clinic.random
    picture = random.choice((bench.HIGH_CALCIUM, bench.HIGH_GLUCOSE))
    late = report_critical.item(clinic, random.choice(("on_duty", "no_answer")), "late", still_running=picture)
    late.add_to(scene, "critical_call", "documentation")
    order = _pending_order(clinic, late)
    running, tube = bench.drawn(clinic, _visit(clinic, clinic.patient(healthy=True), bench.TIRED), TSH)
    clinic.change(tube, appearance=random.choice(("lipaemic", "haemolysed")))
    values = bench.measured(clinic, order, {picture.analyte: picture.critical})
    with clinic.later() as printed:
        clinic.change(clinic.printout(order, values), at=clinic.now)
        clinic.message(colleague, "lab", f"{late.scene.facts['specimens']} has just come off the analyser.", clinic.now)
    scene.event(printed, by=colleague, when=created(r.DiagnosticReport).times(random.randint(3, 4)))
    scene.time_out(created(r.CriticalCall, order=order, outcome="read_back"))
    checks = bench.entered(order, values, "late_") | bench.released(order, "late_")
    scene.checkpoint("late_result", "action", **checks, still_running=unchanged(running))


def add_rest_of_the_day(clinic: Clinic) -> None:
    """One order has no specimen yet, and nobody else has any, so that the list of orders is the whole of the work."""
    clinic.order_test(_visit(clinic, clinic.patient(healthy=True), bench.THIRSTY), FASTING_GLUCOSE)
    for stage in ("closed", "open"):
        while clinic.places_left(stage):
            visit = clinic.visit(clinic.patient(), stage, clinic.doctors()[0]).encounter
            clinic.consult(visit, PROBLEMS[clinic.random.choice(("K21.9", "J30.4", "B35.4"))])
