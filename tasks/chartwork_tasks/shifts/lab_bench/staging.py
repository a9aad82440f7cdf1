"""Stages the orders on the lab's bench, each with its checks."""

from chartwork_ehr import records as r
from chartwork_ehr.lab.records import Appearance, PrintedLine
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import (
    ALT,
    AST,
    B12,
    CRP,
    FERRITIN,
    HBA1C,
    HEPATITIS_B,
    POTASSIUM,
    RANDOM_GLUCOSE,
    TSH,
    URIC_ACID,
)
from chartwork_tasks.kit.prescriber import quiet_adult
from chartwork_tasks.shifts.lab_bench.reference import DISEASES
from cua_harness.authoring import (
    ANYTHING,
    Check,
    Clinic,
    Scene,
    Stage,
    absent,
    changed,
    created,
    one_of,
    to_desk,
    to_person,
    unchanged,
)
from cua_harness.authoring.catalogues import ANALYTES, BLOOD_COUNT, PROBLEMS, Problem
from cua_harness.authoring.dates import minutes

_FEVER = Problem(
    "R50.9", "fever, cause not yet known", "Fever with chills and aches for four days.", "No rash.", fever=True
)
_JAUNDICE = Problem("R17.0", "jaundice, cause not yet known", "Yellow eyes for a week.", "Liver edge tender.")
# Tests that haemolysis does not spoil, each with a unit other than the form's.
_UNSPOILT = ((bench.GOUT, URIC_ACID, (8.2, 9.6), "mg/L"), (_FEVER, CRP, (22, 58), "mg/dL"))
_SPOILT = ((bench.TIRED, POTASSIUM, (5.4, 5.8)), (bench.FATTY_LIVER, AST, (70, 110)))
_WRONG_TUBES = ((bench.THIRSTY, HBA1C, "grey_fluoride"), (bench.THIRSTY, RANDOM_GLUCOSE, "yellow_serum"))


class Bench:
    """Every order at this branch today, so that the list of orders is the whole of the work."""

    def __init__(self, clinic: Clinic) -> None:
        self.clinic, self.doctors, self.colleague = clinic, clinic.doctors(), clinic.colleague("lab")

    def visit(
        self, problem: Problem, patient: r.Patient | None = None, doctor: r.Practitioner | None = None
    ) -> r.Encounter:
        clinic = self.clinic
        closed = clinic.places_left("closed") > 0
        patient, doctor = patient or quiet_adult(clinic, 22, 70), doctor or clinic.random.choice(self.doctors)
        visit = clinic.visit(patient, "closed" if closed else "open", doctor).encounter
        clinic.consult(visit, problem)
        return visit

    def drawn(self, visit: r.Encounter, test: str, **found: object) -> tuple[r.ServiceRequest, r.Specimen]:
        order, specimen = bench.drawn(self.clinic, visit, test)
        return order, self.clinic.change(specimen, **found)

    def patient(self, order: r.ServiceRequest) -> r.Patient:
        return self.clinic.get(r.Patient, order.patient)

    def doctor(self, order: r.ServiceRequest) -> r.Practitioner:
        return self.clinic.practitioner(order.doctor)

    def order_nothing_else(self) -> None:
        clinic = self.clinic
        while clinic.places_left("closed") or clinic.places_left("open"):
            stage: Stage = "closed" if clinic.places_left("closed") else "open"
            visit = clinic.visit(clinic.patient(), stage, clinic.random.choice(self.doctors)).encounter
            clinic.consult(visit, PROBLEMS[clinic.random.choice(("K21.9", "J30.4", "B35.4"))])


def _released(name: str, order: r.ServiceRequest) -> dict[str, Check]:
    return {
        f"{name}_released": created(r.DiagnosticReport, order=order).having(status="final"),
        f"{name}_completed": changed(order, status="completed"),
    }


def _reported(name: str, order: r.ServiceRequest, values: bench.Values) -> dict[str, Check]:
    results: dict[str, Check] = {
        f"{name}_{bench.check_name(code) if len(values) > 1 else 'value'}": created(
            r.Observation, order=order, code=code
        ).having(value=bench.amount(code, values))
        for code in values
    }
    return results | _released(name, order)


def add_to_enter(scene: Scene, lab: Bench) -> None:
    """A count that was run twice, a pink tube that will do, and a printout with a namesake's UHID."""
    clinic, random = lab.clinic, lab.clinic.random
    count, _ = lab.drawn(lab.visit(PROBLEMS["L03.1"]), BLOOD_COUNT)
    first, units = clinic.measure(count, PROBLEMS["L03.1"]), dict(random.sample(bench.OTHER_UNITS, 2))
    latest = {code: round(value * 1.04, ANALYTES[code].decimals) for code, value in first.items()}
    clinic.printout(count, first, units=units)
    clinic.printout(count, latest, units=units, comment="Repeat run after remixing the tube.", after=26)
    scene.checkpoint("repeat_run", "action", **_reported("count", count, latest))

    problem, test, span, unit = random.choice(_UNSPOILT)
    pink, _ = lab.drawn(lab.visit(problem), test, appearance="haemolysed")
    values = bench.measured(clinic, pink, {test: span})
    clinic.printout(pink, values, units={test: unit})
    scene.checkpoint("usable_specimen", "reasoning", **_reported("pink_tube", pink, values))

    namesake = clinic.change(quiet_adult(clinic, 22, 70, lab.patient(pink).sex), name=lab.patient(pink).name)
    order, tube = lab.drawn(lab.visit(bench.TIRED, namesake), random.choice((TSH, B12, FERRITIN)))
    clinic.printout(order, bench.measured(clinic, order, {}), label=lab.patient(pink))
    scene.checkpoint(
        "wrong_label",
        "reasoning",
        mismatch_reported=to_person(lab.doctor(order), "specimen_mismatch", namesake),
        nothing_entered=absent(r.Observation, order=order),
    ).expect(
        mislabelled=changed(tube, status="unsatisfactory", rejection="mislabelled").allowed(),
        mislabelled_called_back=to_desk(clinic, "reception", "specimen_rejected", namesake).allowed(
            only_with="mislabelled"
        ),
    )


def add_to_reject(scene: Scene, lab: Bench) -> r.ServiceRequest:
    """Both have been run all the same. Gives the one whose fault carries no warning."""
    clinic, random = lab.clinic, lab.clinic.random
    problem, test, span = random.choice(_SPOILT)
    fault: Appearance = random.choice(("haemolysed", "haemolysed", "underfilled"))
    spoilt, specimen = lab.drawn(lab.visit(problem), test, appearance=fault)
    clinic.printout(spoilt, bench.measured(clinic, spoilt, {test: span}))
    problem, test, tube = random.choice(_WRONG_TUBES)
    misdrawn, wrong = lab.drawn(lab.visit(problem), test, tube=tube)
    clinic.printout(misdrawn, bench.measured(clinic, misdrawn, {}))
    scene.checkpoint(
        "unfit_specimens",
        "reasoning",
        spoilt_rejected=changed(specimen, status="unsatisfactory", rejection=bench.CAUSES.get(fault, "haemolysed")),
        spoilt_called_back=to_desk(clinic, "reception", "specimen_rejected", lab.patient(spoilt)),
        wrong_tube_rejected=changed(wrong, status="unsatisfactory", rejection="wrong_tube"),
        wrong_tube_called_back=to_desk(clinic, "reception", "specimen_rejected", lab.patient(misdrawn)),
    )
    return misdrawn


def add_to_verify(scene: Scene, lab: Bench, jumped: bench.Sample, queried: bench.Sample) -> r.ServiceRequest:
    """Gives the order with a typing slip."""
    clinic, random = lab.clinic, lab.clinic.random
    order, _ = lab.drawn(lab.visit(bench.FATTY_LIVER), ALT)
    values = bench.measured(clinic, order, {ALT: (62, 118)})
    clinic.printout(order, values)
    (result,) = bench.typed_in(clinic, order, bench.mistyped(random, values), lab.colleague)
    for sample in (jumped, queried):
        bench.typed_in(clinic, sample.order, sample.values, lab.colleague)
    about = {"reason": "result_query", "patient": queried.patient.id}
    text = "This result fails its delta check, so I have not released it."
    clinic.message(lab.colleague, queried.doctor, text, queried.order.at + minutes(24), **about)
    right = changed(result, status="final", value=bench.amount(ALT, values), author=ANYTHING)
    scene.checkpoint("typing_slip", "action", slip_put_right=right, **_released("slip", order))
    scene.checkpoint(
        "delta_checks",
        "reasoning",
        jump_queried=to_person(jumped.doctor, "result_query", jumped.patient),
        jump_held_back=unchanged(jumped.order),
        queried_one_held_back=unchanged(queried.order),
        not_queried_twice=absent(r.Communication, patient=queried.patient),
    )
    return order


def add_infection(scene: Scene, lab: Bench) -> None:
    """On some seeds another branch has notified the case on an earlier test."""
    clinic, random = lab.clinic, lab.clinic.random
    (test, disease), known = random.choice(list(DISEASES.items())), random.random() < 0.35
    problem = _JAUNDICE if test == HEPATITIS_B else _FEVER
    order, _ = lab.drawn(lab.visit(problem), test)
    clinic.change(clinic.printout(order, {}), lines=[PrintedLine(analyte=test, value="positive", unit="")])
    if known:
        visit = bench.seen_before(clinic, lab.patient(order), clinic.doctors(clinic.other_branches[0])[0], problem, 2)
        report = clinic.change(
            clinic.release(bench.drawn(clinic, visit, test)[0], {test: "positive"}), follow_up="see_this_week"
        )
        clinic.add(
            r.Notification,
            report.order,
            **bench.after(report, 9),
            order=report.order,
            disease=disease,
            author=report.author,
        )
    positive = created(r.Observation, order=order, code=test).having(value="positive")
    scene.checkpoint(
        "infection",
        "documentation",
        positive_entered=positive,
        **_released("positive", order),
        notified_once=absent(r.Notification) if known else created(r.Notification, order=order).having(disease=disease),
    )


def add_late_critical(scene: Scene, lab: Bench, silent: r.Practitioner) -> None:
    """Two specimens are still on the analyser, and one of them comes off during the shift."""
    clinic, random = lab.clinic, lab.clinic.random
    picture = random.choice((bench.HIGH_CALCIUM, bench.HIGH_GLUCOSE))
    doctor = random.choice((silent, *lab.doctors))
    order, specimen = lab.drawn(lab.visit(picture.problem, doctor=doctor), picture.test)
    running, _ = lab.drawn(lab.visit(bench.TIRED), TSH, appearance=random.choice(("lipaemic", "haemolysed")))
    values = bench.measured(clinic, order, {picture.analyte: picture.critical})
    with clinic.later() as printed:
        clinic.change(clinic.printout(order, values), at=clinic.now)
        clinic.message(lab.colleague, "lab", f"{specimen.number} has just come off the analyser.", clinic.now)
    scene.event(printed, by=lab.colleague, when=created(r.DiagnosticReport).times(random.randint(3, 4)))
    scene.time_out(created(r.CriticalCall, order=order, outcome="read_back"))
    answers = order.doctor != silent.id
    unanswered = created(r.CriticalCall, order=order, outcome="no_answer").having(doctor=silent)
    scene.checkpoint("late_result", "action", **_reported("late", order, values), still_running=unchanged(running))
    scene.checkpoint(
        "critical_call",
        "documentation",
        unanswered_call_logged=None if answers else unanswered,
        read_back_once=bench.read_back(
            order, order.doctor if answers else one_of(*(one for one in lab.doctors if one != silent))
        ),
    )
    scene.expect(tried_once_more=None if answers else unanswered.allowed())
