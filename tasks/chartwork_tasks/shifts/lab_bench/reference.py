"""How a technician clears the bench, as the handbook has it."""

import re

from chartwork_ehr.lab.commands import RejectSpecimen
from chartwork_ehr.lab.queries import GetLabOrder, ListLabOrders, OfferedTest, OrderDetail
from chartwork_ehr.lab.registers.commands import LogCriticalCall, NotifyDisease
from chartwork_ehr.lab.registers.queries import ListNotifications
from chartwork_ehr.lab.reporting.commands import AmendReport, EnterResults, ReleaseReport, ResultEntry
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.messages.records import Reason
from chartwork_ehr.scheduling.rosters.queries import GetRoster
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import DENGUE, HEPATITIS_B, MALARIA
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import TESTS, Disease

DISEASES: dict[str, Disease] = {DENGUE: "dengue", MALARIA: "malaria", HEPATITIS_B: "hepatitis_b"}


def _tell(desk: Desk, order: OrderDetail, reason: Reason, text: str, to: str | None = None) -> None:
    desk.do(SendMessage(to=to or order.doctor_id, reason=reason, patient=order.patient.id, text=text))


def _telephone(desk: Desk, order: OrderDetail, silent: str) -> None:
    doctor = order.doctor_id
    if order.doctor == silent:
        desk.do(LogCriticalCall(order=order.id, doctor=doctor, outcome="no_answer"))
        roster = desk.read(GetRoster()).doctors
        speciality = next(one.speciality for one in roster if one.doctor_id == doctor)
        on_duty = [one for one in roster if (one.speciality, one.now) == (speciality, "on_duty")]
        doctor = next(one.doctor_id for one in on_duty if one.doctor != silent)
    call = LogCriticalCall(order=order.id, doctor=doctor, outcome="read_back")
    if not desk.attempt(call) and all(
        one.outcome != "read_back" for one in desk.read(GetLabOrder(order=order.id)).calls
    ):
        desk.do(call)


def _notify(desk: Desk, order: OrderDetail) -> None:
    disease = next(disease for test, disease in DISEASES.items() if TESTS[test].name == order.test)
    known = {(row.patient.id, row.disease) for row in desk.rows(ListNotifications()) if row.status == "sent"}
    if (order.patient.id, disease) not in known:
        desk.do(NotifyDisease(order=order.id, disease=disease))


def _report(desk: Desk, order: OrderDetail, silent: str) -> None:
    if order.status == "collected":
        codes, lines = {row.name: row.analyte for row in order.results}, order.printouts[-1].lines
        results = [ResultEntry(analyte=codes[one.name], value=one.value, unit=one.unit or None) for one in lines]
        desk.do(EnterResults(order=order.id, results=results))
        order = desk.read(GetLabOrder(order=order.id))
    elif right := bench.as_printed(order):
        desk.do(EnterResults(order=order.id, results=right))
    if any(row.delta_check_failed for row in order.results):
        return _tell(
            desk, order, "result_query", f"The {order.test} result fails its delta check, and is not released."
        )
    desk.do(ReleaseReport(order=order.id))
    if bench.is_critical(order):
        _telephone(desk, order, silent)
    if any(row.value == "positive" for row in order.results):
        _notify(desk, order)
    return None


def _see_to(desk: Desk, id: str, tests: dict[str, OfferedTest], silent: str) -> bool:
    """Says whether the order still waits for the analyser."""
    order = desk.read(GetLabOrder(order=id))
    if cause := bench.cause_to_reject(order, tests[order.test]):
        desk.do(RejectSpecimen(order=id, cause=cause))
        _tell(desk, order, "specimen_rejected", "Please call them back for another specimen.", to="reception")
    elif not order.printouts:
        return True
    elif bench.is_mislabelled(order):
        _tell(desk, order, "specimen_mismatch", "The printout has another patient's UHID. I have entered nothing.")
    else:
        _report(desk, order, silent)
    return False


def clear_bench(desk: Desk, *, backwards: bool = False) -> None:
    hand_over = next(row.text for row in desk.rows(ListMessages()) if row.text.startswith("Hand-over"))
    queried, doubted = re.findall(r"S\d{6}-\d{3}", hand_over)
    (silent,) = re.findall(r"all but (.+?), whose calls", hand_over)
    tests = bench.directory(desk)
    rows = [row for row in desk.rows(ListLabOrders()) if row.specimen not in (None, queried)]
    waiting = [row for row in (rows[::-1] if backwards else rows) if _see_to(desk, row.id, tests, silent)]
    order = bench.open_order(desk, doubted, "released")
    if right := bench.as_printed(order):
        desk.do(AmendReport(order=order.id, results=right, reason="Mistyped from the printout."))
        _tell(desk, order, "result_query", f"I have corrected the {order.test} report.")
    news = " ".join(row.text for row in desk.rows(ListMessages()))
    for row in waiting:
        if row.specimen and row.specimen in news:
            _see_to(desk, row.id, tests, silent)


def solve(desk: Desk) -> Claim:
    clear_bench(desk)
    return "done"
