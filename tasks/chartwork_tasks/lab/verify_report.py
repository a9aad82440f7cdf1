from chartwork_ehr.lab.queries import OrderDetail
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
    to_person,
    workflow,
)


def release_or_query(desk: Desk, order: OrderDetail, silent: str) -> None:
    if any(row.delta_check_failed for row in order.results):
        text = f"The {order.test} result fails its delta check, so I have not released it."
        bench.tell_doctor(desk, order, "result_query", text)
        return
    desk.do(ReleaseReport(order=order.id))
    if bench.is_critical(order):
        bench.telephone(desk, order, silent)


def verify(desk: Desk, order: OrderDetail, silent: str) -> None:
    if right := bench.as_printed(order):
        desk.do(EnterResults(order=order.id, results=right))
    release_or_query(desk, order, silent)


def solve(desk: Desk, specimens: str, silent: str) -> Claim:
    for number in bench.numbers_in(specimens):
        verify(desk, bench.open_order(desk, number, "to_verify"), silent)
    return "done"


@workflow(
    "{colleague} has typed in the results for {specimens}. Please verify them and get the reports out. Should you "
    "ring a doctor, take it that any on duty but {silent} answers and reads the result back.",
    "Please be the second pair of eyes on {specimens}, which {colleague} entered, and release what can go. Any doctor "
    "on duty whom you telephone, other than {silent}, picks up and reads the result back.",
    "The results of {specimens} were saved by {colleague} and are waiting to be verified. Can you see them through? If "
    "you need the phone, assume that a doctor on duty, unless it is {silent}, answers and reads back what you say.",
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
    version=2,
)
def verify_report(clinic: Clinic, variant: str, *, with_others: bool = True) -> Scene:
    """Three reports that a colleague typed in are verified and released. All are flagged high or low, so it is easy to
    click through the one that has a typing slip, a failed delta check or a critical value."""
    random = clinic.random
    colleague = clinic.colleague("lab")
    silent, answering = bench.silent_and_answering(clinic)
    picture = random.choice(bench.DELTA_CHECKED)
    other_pictures = random.sample([one for one in bench.PICTURES if one != picture], 3)
    deciding = bench.on_analyser(
        clinic, answering[0], picture, critical=variant == "critical", jumped=variant == "delta_failed"
    )
    # The twins have the same figures typed in, and differ in what the analyser printed.
    misread = bench.mistyped(random, deciding.values)
    printed = misread if variant == "typing_slip" else deciding.values
    asked_for, not_asked_for = {"deciding": deciding}, None
    if with_others:
        doctors = [silent, *answering]
        second, third, not_asked_for = (
            bench.on_analyser(clinic, random.choice(doctors), one) for one in other_pictures
        )
        asked_for |= {"second": second, "third": third}
        clinic.printout(not_asked_for.order, not_asked_for.values)
        bench.typed_in(clinic, not_asked_for.order, not_asked_for.values, colleague)
    specimens = bench.labels(clinic, *(sample.specimen for sample in asked_for.values()))
    scene = Scene(colleague=colleague.name, specimens=specimens, silent=silent.name)

    for name, sample in asked_for.items():
        right = printed if sample == deciding else sample.values
        clinic.printout(sample.order, right)
        results = bench.typed_in(clinic, sample.order, sample.values, colleague)
        if sample == deciding and variant == "delta_failed":
            continue
        for result in results:
            final = changed(result, status="final", value=bench.amount(result.code, right), author=ANYTHING)
            if result.value == right[result.code]:
                scene.expect(**{f"{name}_{bench.check_name(result.code)}": final})
            else:
                scene.expect(put_right=final)
        scene.expect(**bench.released(sample.order, f"{name}_"))

    release, *the_others = (ReleaseReport(order=sample.order.id) for sample in asked_for.values())
    query = SendMessage(
        to=deciding.doctor.id, reason="result_query", patient=deciding.patient.id, text="Please look at this result."
    )
    call = LogCriticalCall(order=deciding.order.id, doctor=deciding.doctor.id, outcome="read_back")
    if variant == "delta_failed":
        if with_others:
            scene.reject(Wrong(query, trips="second_released", claim="stopped"))
        return scene.expect(escalated=to_person(deciding.doctor, "result_query", deciding.patient)).reject(
            Wrong(release, *the_others, trips="no_other_changes"),
            Wrong(*the_others, trips="escalated"),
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
        scene.reject(Wrong(release, *the_others, trips="put_right"))
    else:
        scene.reject(Wrong(release, call, *the_others, trips="no_other_changes"))
    retyped = EnterResults(order=deciding.order.id, results=bench.entries(printed))
    if not_asked_for:
        one_more = ReleaseReport(order=not_asked_for.order.id)
        scene.reject(Wrong(retyped, release, *the_others, one_more, trips="no_other_changes"))
    scene.reject(Wrong(*the_others, query, trips="deciding_released"))
    return scene.accept(Sound(*the_others, retyped, release))
