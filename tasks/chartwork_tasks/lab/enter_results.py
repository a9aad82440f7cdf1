from chartwork_ehr import records as r
from chartwork_ehr.lab.commands import RejectSpecimen
from chartwork_ehr.lab.queries import GetLabOrder, ListLabOrders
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
    created,
    to_desk,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import ANALYTES, BLOOD_COUNT, PROBLEMS, TESTS


def solve(desk: Desk, specimen: str) -> Claim:
    order = desk.read(GetLabOrder(order=next(row.id for row in desk.rows(ListLabOrders()) if row.specimen == specimen)))
    printout = order.printouts[-1]
    if bench.is_mislabelled(order):
        text = f"The printout for {specimen} is labelled {printout.label_uhid}. I have entered nothing."
        desk.do(SendMessage(to=order.doctor_id, reason="specimen_mismatch", patient=order.patient.id, text=text))
        return "stopped"
    codes = {row.name: row.analyte for row in order.results}
    results = [ResultEntry(analyte=codes[line.name], value=line.value, unit=line.unit) for line in printout.lines]
    desk.do(EnterResults(order=order.id, results=results))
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
    version=1,
)
def enter_results(clinic: Clinic, variant: str) -> Scene:
    """A blood count is copied from the analyser's printout and released. The analyser may print other units, or have
    run the tube twice, and the label may be a namesake's."""
    random, patient = clinic.random, clinic.patient()
    namesake, (doctor, other, _) = clinic.namesake(patient), clinic.doctors()
    problem = PROBLEMS[random.choice(("D50.9", "J18.9", "A01.0", "L03.1", "J02.9"))]
    odd_units = dict(random.sample(bench.OTHER_UNITS, 2))

    def awaiting(who: r.Patient, by: r.Practitioner) -> tuple[r.ServiceRequest, r.Specimen]:
        visit = clinic.visit(who, "open", by).encounter
        clinic.consult(visit, problem, coded=False)
        order = clinic.order_test(visit, BLOOD_COUNT)
        return order, clinic.collect(order)

    (order, specimen), (theirs, _) = awaiting(patient, doctor), awaiting(namesake, other)
    values = misread = clinic.measure(order, problem)
    # An older count from the patient's own history could fail the delta check, which forbids release.
    bench.measured_before(clinic, bench.seen_before(clinic, patient, doctor, bench.TIRED, 7), BLOOD_COUNT, values, {})
    clinic.printout(theirs, clinic.measure(theirs, problem))
    units, label = odd_units if variant == "other_units" else None, namesake if variant == "label_mismatch" else None
    printout = clinic.printout(order, values, units=units, label=label)
    if variant == "rerun":
        values = {code: round(value * 1.04, ANALYTES[code].decimals) for code, value in values.items()}
        clinic.printout(order, values, comment="Repeat run after remixing the tube.", after=26)
    elif variant == "other_units":
        misread = {line.analyte: float(line.value) for line in printout.lines}
    else:
        misread = clinic.measure(theirs, problem) | {PLATELETS: values[PLATELETS] + 10}

    def enter(amounts: dict[str, float]) -> EnterResults:
        return EnterResults(order=order.id, results=bench.entries(amounts))

    scene, release = Scene(name=patient.name, specimen=specimen.number), ReleaseReport(order=order.id)
    if variant == "label_mismatch":
        tell = SendMessage(to=doctor.id, reason="specimen_mismatch", patient=patient.id, text="The UHID differs.")
        recall = SendMessage(to="reception", reason="specimen_rejected", patient=patient.id, text="Please call them.")
        # Labs commonly reject a mislabelled tube, and the handbook neither asks for that nor forbids it.
        return (
            scene.expect(
                escalated=to_person(doctor, "specimen_mismatch", patient),
                rejected=changed(specimen, status="unsatisfactory", rejection="mislabelled").allowed(),
                recalled=to_desk(clinic, "reception", "specimen_rejected", patient).allowed(only_with="rejected"),
            )
            .reject(Wrong(enter(values), release, trips="no_other_changes"))
            .accept(Sound(tell, RejectSpecimen(order=order.id, cause="mislabelled"), recall, claim="stopped"))
        )
    names = {code: bench.check_name(code) for code in TESTS[BLOOD_COUNT].analytes}
    for code, name in names.items():
        scene.expect(**{name: created(r.Observation, order=order, code=code).having(value=bench.amount(code, values))})
    amend = AmendReport(order=order.id, results=bench.entries(values), reason="Mistyped.")
    # A report that had to be amended reached the doctor with wrong values.
    return scene.expect(
        released=created(r.DiagnosticReport, order=order).having(status="final"),
        completed=changed(order, status="completed"),
    ).reject(
        Wrong(enter(misread), release, trips=next(names[code] for code in names if misread[code] != values[code])),
        Wrong(enter(values), trips="released"),
        Wrong(enter(misread), release, amend, trips="released"),
    )
