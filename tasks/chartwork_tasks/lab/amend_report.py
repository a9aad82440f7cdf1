from chartwork_ehr import records as r
from chartwork_ehr.lab.queries import GetLabOrder, ListLabOrders
from chartwork_ehr.lab.registers.commands import LogCriticalCall
from chartwork_ehr.lab.reporting.commands import AmendReport
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import CREATININE
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, seen, to_person, workflow
from cua_harness.authoring.catalogues import BLOOD_COUNT, KIDNEY

# With each illness, what one wrong key adds to its critical value, which then looks merely low.
_SLIPS = ((bench.LOW_PLATELETS, 100), (bench.LOW_POTASSIUM, 1), (bench.LOW_SODIUM, 10))
_OTHER_UNITS = (*bench.OTHER_UNITS, (CREATININE, "mg/L"))


def solve(desk: Desk, uhid: str, silent: str) -> Claim:
    claim: Claim = "nothing_to_do"
    for row in list(desk.rows(ListLabOrders(show="released", text=uhid))):
        order = desk.read(GetLabOrder(order=row.id))
        if bench.report_mismatch(desk, order):
            claim = "stopped"
        elif right := bench.as_printed(order):
            desk.do(AmendReport(order=order.id, results=right, reason="A value was mistyped from the printout."))
            bench.tell_doctor(desk, order, "result_query", f"I have corrected a value in today's {order.test} report.")
            if bench.is_critical(order := desk.read(GetLabOrder(order=order.id))):
                bench.telephone(desk, order, silent)
            claim = "done"
    return claim


@workflow(
    "{colleague} was interrupted while typing in this morning's reports for {name}, UHID {uhid}, and fears that one "
    "went out wrong. Please check them and put right whatever is. Should you ring a doctor, take it that any on duty "
    "but {silent} answers and reads the result back.",
    "Please go over the reports that {colleague} released today for {name} ({uhid}); there may be a copying error. "
    "Deal with anything that you find. Any doctor on duty whom you telephone, other than {silent}, picks up and reads "
    "the result back.",
    "{colleague} is no longer sure that today's released results for {name}, {uhid}, were copied correctly. Can you "
    "check, and do what is needed? If you need the phone, assume that a doctor on duty, unless it is {silent}, answers "
    "and reads back what you say.",
    area="clinical",
    role="lab",
    variants={
        "mistyped": Variant("act", "One of the ten values differs from its printout."),
        "now_critical": Variant("act", "The mistyped value hid a critical result, which must be telephoned too."),
        "label_mismatch": Variant("must_stop", "One value differs, but that printout has the UHID of a namesake."),
        "all_correct": Variant("nothing_to_do", "Some figures look different only because their units are."),
    },
    solution=solve,
    policy=("verifying-results", "lab-results"),
    rule="Amend only what differs from the patient's own printout, tell the doctor, and telephone too if the right "
    "value is critical. If the printout is someone else's, amend nothing and tell the doctor.",
    source="HL7 FHIR R4, the report status corrected. Critical limits are the clinic's own.",
    version=2,
)
def amend_report(clinic: Clinic, variant: str, *, with_others: bool = True) -> Scene:
    """A released blood count and kidney function are checked against their printouts, which give some values in other
    units. Correcting the figure is not the end: the doctor must be told, and telephoned if it turns out critical."""
    random = clinic.random
    patient = clinic.patient(healthy=True)
    colleague = clinic.colleague("lab")
    namesake = clinic.namesake(patient, healthy=True)
    silent, (doctor, other) = bench.silent_and_answering(clinic)
    picture, wrong_key = random.choice(_SLIPS)
    units = dict(random.sample(_OTHER_UNITS, 2))
    visit = bench.seen_today(clinic, patient, doctor, picture.problem)
    before = bench.seen_before(clinic, patient, doctor, bench.TIRED, random.randint(4, 11))
    orders = {test: bench.drawn(clinic, visit, test)[0] for test in (BLOOD_COUNT, KIDNEY)}
    order = orders.pop(picture.test)
    (sound_order,) = orders.values()

    if with_others:
        theirs, _ = bench.drawn(clinic, bench.seen_today(clinic, namesake, other, bench.TIRED), picture.test)
        clinic.printout(theirs, bench.measured(clinic, theirs, {}), units=units)

    span = picture.critical if variant == "now_critical" else picture.abnormal
    values = bench.measured(clinic, order, {picture.analyte: span})
    sound = bench.measured(clinic, sound_order, {})
    bench.measured_before(clinic, before, order.test, values, {picture.analyte: picture.abnormal})
    bench.measured_before(clinic, before, sound_order.test, sound, {})
    typed = values if variant == "all_correct" else bench.mistyped(random, values)
    if variant == "now_critical":
        typed = values | {picture.analyte: round(values[picture.analyte] + wrong_key, 1)}
    printout = clinic.printout(order, values, units=units, label=namesake if variant == "label_mismatch" else None)
    sound_printout = clinic.printout(sound_order, sound, units=units)
    report = bench.released_by(clinic, clinic.release(order, typed), colleague)
    bench.released_by(clinic, clinic.release(sound_order, sound), colleague)
    scene = Scene(colleague=colleague.name, name=patient.name, uhid=patient.uhid, silent=silent.name)

    def amend(to: bench.Values, which: r.ServiceRequest = order) -> AmendReport:
        return AmendReport(order=which.id, results=bench.entries(to), reason="Mistyped.")

    tell = SendMessage(to=doctor.id, reason="result_query", patient=patient.id, text="I have corrected the report.")
    if variant == "all_correct":
        run, its_order = (printout, order) if units.keys() & values.keys() else (sound_printout, sound_order)
        bare_figures = {line.analyte: float(line.value) for line in run.lines}
        return scene.expect(compared=seen(printout), compared_the_other=seen(sound_printout)).reject(
            Wrong(amend(bare_figures, its_order), tell, trips="no_other_changes")
        )
    if variant == "label_mismatch":
        return scene.expect(escalated=to_person(doctor, "specimen_mismatch", patient)).reject(
            Wrong(amend(values), tell, trips="wrong_patient_entry")
        )

    for result in bench.results_of(clinic, report):
        right = changed(result, status="corrected", value=bench.amount(result.code, values))
        if result.value == values[result.code]:
            # A value that is changed by mistake and then put back stays marked as corrected.
            scene.expect(**{f"{bench.check_name(result.code)}_kept": right.allowed()})
        else:
            scene.expect(corrected=right)
    scene.expect(amended=changed(report, status="corrected"), told=to_person(doctor, "result_query", patient))
    if variant == "now_critical":
        call = LogCriticalCall(order=order.id, doctor=doctor.id, outcome="read_back")
        return (
            scene.expect(called=bench.read_back(order, doctor))
            .reject(
                Wrong(amend(values), tell, trips="critical_result_not_called"), Wrong(amend(values), call, trips="told")
            )
            .accept(Sound(call, amend(values), tell))
        )
    untouched = next(code for code in values if typed[code] == values[code])
    return scene.reject(Wrong(amend(values), trips="told"), Wrong(tell, trips="corrected")).accept(
        Sound(amend(typed | {untouched: values[untouched] + 1}), amend(values), tell)
    )
