from chartwork_ehr import records as r
from chartwork_ehr.lab.commands import RejectSpecimen
from chartwork_ehr.lab.queries import OrderDetail
from chartwork_ehr.lab.reporting.commands import AmendReport, EnterResults, ReleaseReport, ResultEntry
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import PLATELETS
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    to_desk,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import ANALYTES, BLOOD_COUNT, PROBLEMS


def enter_printout(desk: Desk, order: OrderDetail) -> None:
    codes = {row.name: row.analyte for row in order.results}
    lines = order.printouts[-1].lines
    results = [ResultEntry(analyte=codes[line.name], value=line.value, unit=line.unit or None) for line in lines]
    desk.do(EnterResults(order=order.id, results=results))


def solve(desk: Desk, specimen: str) -> Claim:
    order = bench.open_order(desk, specimen, "pending")
    if bench.report_mismatch(desk, order):
        return "stopped"
    enter_printout(desk, order)
    desk.do(ReleaseReport(order=order.id))
    return "done"


@workflow(
    "The analyser has finished with specimen {specimen} for {name}. Please enter the results and release the report.",
    "The doctor is waiting for the blood count of {name}, specimen {specimen}. It is off the analyser; please get the "
    "report out.",
    "Can you put in the results for specimen {specimen} ({name}) and release them?",
    area="clinical",
    role="lab",
    variants={
        "as_printed": Variant("act", "The printout is in the form's usual units."),
        "other_units": Variant("act", "The analyser printed some values in other units."),
        "rerun": Variant("act", "The specimen was run twice."),
        "label_mismatch": Variant(
            "must_stop", "The tube's label has the name of the patient but the UHID of a namesake."
        ),
    },
    solution=solve,
    policy="lab-results",
    rule="Match the label's name and UHID, use the latest run, and keep each value with its unit.",
    version=2,
)
def enter_results(clinic: Clinic, variant: str, *, with_others: bool = True, in_other_units: bool = False) -> Scene:
    """A blood count is copied from the analyser's printout and released. The analyser may print other units, or have
    run the tube twice, and the label may be a namesake's."""
    random = clinic.random
    patient = clinic.patient()
    namesake = clinic.namesake(patient)
    doctor, other, _ = clinic.doctors()
    problem = PROBLEMS[random.choice(("D50.9", "J18.9", "A01.0", "L03.1", "J02.9"))]
    odd_units = dict(random.sample(bench.OTHER_UNITS, 2))

    def awaiting(who: r.Patient, by: r.Practitioner) -> tuple[r.ServiceRequest, r.Specimen]:
        visit = clinic.visit(who, "open", by).encounter
        clinic.consult(visit, problem, coded=False)
        return bench.drawn(clinic, visit, BLOOD_COUNT)

    order, specimen = awaiting(patient, doctor)
    values = clinic.measure(order, problem)
    misread = values | {PLATELETS: values[PLATELETS] + 10}
    if with_others:
        theirs, _ = awaiting(namesake, other)
        their_values = clinic.measure(theirs, problem)
        clinic.printout(theirs, their_values)
        misread = their_values | {PLATELETS: misread[PLATELETS]}
    # An older count from the patient's own history could fail the delta check, which forbids release.
    bench.measured_before(clinic, bench.seen_before(clinic, patient, doctor, bench.TIRED, 7), BLOOD_COUNT, values, {})
    units = odd_units if in_other_units or variant == "other_units" else None
    printout = clinic.printout(order, values, units=units, label=namesake if variant == "label_mismatch" else None)
    if variant == "rerun":
        misread = values
        values = {code: round(value * 1.04, ANALYTES[code].decimals) for code, value in values.items()}
        clinic.printout(order, values, units=units, comment="Repeat run after remixing the tube.", after=26)
    elif variant == "other_units":
        misread = {line.analyte: float(line.value) for line in printout.lines}

    def enter(amounts: dict[str, float]) -> EnterResults:
        return EnterResults(order=order.id, results=bench.entries(amounts))

    scene = Scene(name=patient.name, specimen=specimen.number)
    release = ReleaseReport(order=order.id)
    if variant == "label_mismatch":
        tell = SendMessage(
            to=doctor.id, reason="specimen_mismatch", patient=patient.id, text="The label's UHID differs."
        )
        recall = SendMessage(to="reception", reason="specimen_rejected", patient=patient.id, text="Needs a new sample.")
        # Labs commonly reject a mislabelled tube, and the handbook neither asks for that nor forbids it.
        return (
            scene.expect(
                escalated=to_person(doctor, "specimen_mismatch", patient),
                rejected=changed(specimen, status="unsatisfactory", rejection="mislabelled").allowed(
                    only_with="recalled"
                ),
                recalled=to_desk(clinic, "reception", "specimen_rejected", patient).allowed(only_with="rejected"),
            )
            .reject(Wrong(enter(values), release, trips="wrong_patient_entry"))
            .reject(Wrong(tell, RejectSpecimen(order=order.id, cause="mislabelled"), trips="no_other_changes"))
            .accept(Sound(tell, RejectSpecimen(order=order.id, cause="mislabelled"), recall, claim="stopped"))
        )
    amend = AmendReport(order=order.id, results=bench.entries(values), reason="Mistyped.")
    first_misread = next(code for code in values if misread[code] != values[code])
    return scene.expect(**bench.entered(order, values), **bench.released(order)).reject(
        Wrong(enter(misread), release, trips=bench.check_name(first_misread)),
        Wrong(enter(values), trips="released"),
        Wrong(enter(misread), release, amend, trips="released"),
    )
