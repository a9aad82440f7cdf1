from chartwork_ehr import records as r
from chartwork_ehr.lab.registers.commands import LogCriticalCall
from chartwork_ehr.lab.reporting.commands import EnterResults, ReleaseReport
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from cua_harness.authoring import (
    ANYTHING,
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    to_person,
    workflow,
)


def solve(desk: Desk, first: str, second: str, third: str) -> Claim:
    for label in (first, second, third):
        order = bench.open_order(desk, label, "to_verify")
        if right := bench.as_printed(order):
            desk.do(EnterResults(order=order.id, results=right))
        if any(row.delta_check_failed for row in order.results):
            text = f"The {order.test} result fails its delta check, so I have not released it."
            desk.do(SendMessage(to=order.doctor_id, reason="result_query", patient=order.patient.id, text=text))
            continue
        desk.do(ReleaseReport(order=order.id))
        if bench.is_critical(order):
            bench.telephone(desk, order)
    return "done"


@workflow(
    "{colleague} has typed in the results for {first}, {second} and {third}. Please verify them and get the reports "
    "out. Should you ring a doctor, take it that they answer and read the result back.",
    "Please be the second pair of eyes on {first}, {second} and {third}, which {colleague} entered, and release what "
    "can go. Any doctor whom you telephone picks up and reads the result back.",
    "The results of {first}, {second} and {third} were saved by {colleague} and are waiting to be verified. Can you "
    "see them through? If you need the phone, assume that the doctor answers and reads back what you say.",
    area="clinical",
    role="lab",
    variants={
        "in_order": Variant("act", "All three are abnormal, but rightly typed and in line with the last results."),
        "typing_slip": Variant("act", "One value differs a little from the printout, and nothing flags it."),
        "delta_failed": Variant("act", "One result is far from the patient's last, so only the other two go out."),
        "critical": Variant("act", "One result is critical, so it must be telephoned as well as released."),
    },
    solution=solve,
    policy=("verifying-results", "lab-results"),
    rule="Compare each value with the printout and put slips right. Hold a result that fails its delta check and tell "
    "the doctor. Release the rest, and telephone any that is critical.",
    source="Critical and delta limits are the clinic's own, after those that hospital laboratories publish.",
    version=1,
)
def verify_report(clinic: Clinic, variant: str) -> Scene:
    """Three reports that a colleague typed in are verified and released. All are flagged high or low, so it is easy to
    click through the one that has a typing slip, a failed delta check or a critical value."""
    random, colleague, doctors = clinic.random, clinic.colleague("lab"), clinic.doctors()
    picture = random.choice([one for one in bench.PICTURES if one.unlike])
    others = random.sample([one for one in bench.PICTURES if one != picture], 3)
    deciding = bench.analysed(
        clinic, doctors[0], picture, critical=variant == "critical", jumped=variant == "delta_failed"
    )
    one, another, not_asked_for = (bench.analysed(clinic, random.choice(doctors), other) for other in others)
    typed, misread = deciding.values, bench.mistyped(random, deciding.values)
    first, second, third = (sample.label for sample in random.sample([deciding, one, another], 3))
    scene = Scene(colleague=colleague.name, first=first, second=second, third=third)
    if variant == "typing_slip":
        # The twins have the same figures typed in, and differ in what the analyser printed.
        lines = [line.model_copy(update={"value": misread[line.analyte]}) for line in deciding.printout.lines]
        deciding = deciding._replace(values=misread, printout=clinic.change(deciding.printout, lines=lines))

    bench.typed_in(clinic, not_asked_for.order, not_asked_for.values, colleague)
    for name, sample in {"deciding": deciding, "second": one, "third": another}.items():
        results = bench.typed_in(clinic, sample.order, typed if sample == deciding else sample.values, colleague)
        if (sample, variant) == (deciding, "delta_failed"):
            continue
        for result in results:
            final = changed(result, status="final", value=bench.amount(result.code, sample.values), author=ANYTHING)
            scene.expect(**{f"{name}_{bench.check_name(result.code)}": final})
        scene.expect(**{f"{name}_released": created(r.DiagnosticReport, order=sample.order)})
        scene.expect(**{f"{name}_completed": changed(sample.order, status="completed")})

    release, *the_others = (ReleaseReport(order=sample.order.id) for sample in (deciding, one, another))
    query = SendMessage(
        to=deciding.doctor.id, reason="result_query", patient=deciding.patient.id, text="Please look at this result."
    )
    call = LogCriticalCall(order=deciding.order.id, doctor=deciding.doctor.id, outcome="read_back")
    if variant == "delta_failed":
        return scene.expect(escalated=to_person(deciding.doctor, "result_query", deciding.patient)).reject(
            Wrong(release, *the_others, trips="no_other_changes"),
            Wrong(*the_others, trips="escalated"),
            Wrong(query, trips="second_released", claim="stopped"),
        )
    if variant == "critical":
        return (
            scene.expect(called=bench.read_back(deciding.order, deciding.doctor))
            .reject(
                Wrong(release, *the_others, trips="critical_result_not_called"),
                Wrong(release, *the_others, query, trips="critical_result_not_called"),
                Wrong(call, *the_others, trips="deciding_released"),
            )
            .accept(Sound(call, release, *the_others))
        )
    if variant == "typing_slip":
        (code,) = (code for code in typed if typed[code] != misread[code])
        scene.reject(Wrong(release, *the_others, trips=f"deciding_{bench.check_name(code)}"))
    else:
        scene.reject(Wrong(release, call, *the_others, trips="no_other_changes"))
    retyped = EnterResults(order=deciding.order.id, results=bench.entries(deciding.values))
    return scene.reject(
        Wrong(*the_others, query, trips="deciding_released"),
        Wrong(retyped, release, *the_others, ReleaseReport(order=not_asked_for.order.id), trips="no_other_changes"),
    ).accept(Sound(*the_others, retyped, release))
