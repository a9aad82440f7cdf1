"""How a technician clears the bench, as the handbook has it."""

import re

from chartwork_ehr.lab.queries import GetLabOrder, ListLabOrders, OfferedTest
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.kit import bench
from chartwork_tasks.lab import amend_report
from chartwork_tasks.lab.enter_results import enter_printout
from chartwork_tasks.lab.notify_disease import notify_if_new
from chartwork_tasks.lab.reject_specimen import reject_if_unfit
from chartwork_tasks.lab.verify_report import release_or_query, verify
from cua_harness.authoring import Claim, Desk


def _see_to(desk: Desk, id: str, tests: dict[str, OfferedTest], silent: str) -> None:
    order = desk.read(GetLabOrder(order=id))
    if reject_if_unfit(desk, order, tests[order.test]) or not order.printouts or bench.report_mismatch(desk, order):
        return
    if order.status == "entered":
        verify(desk, order, silent)
        return
    enter_printout(desk, order)
    order = desk.read(GetLabOrder(order=id))
    release_or_query(desk, order, silent)
    if any(row.value == "positive" for row in order.results):
        notify_if_new(desk, order.patient.uhid, order.id, order.test)


def clear_bench(desk: Desk, *, backwards: bool = False) -> None:
    hand_over = next(row.text for row in desk.rows(ListMessages()) if row.text.startswith("Hand-over"))
    (queried,) = bench.numbers_in(hand_over)
    (doubted,) = re.findall(r"UHID (\S+),", hand_over)
    (silent,) = re.findall(r"all but (.+?), whose calls", hand_over)
    tests = bench.directory(desk)
    rows = [row for row in desk.rows(ListLabOrders()) if row.specimen not in (None, queried)]
    for row in reversed(rows) if backwards else rows:
        _see_to(desk, row.id, tests, silent)
    amend_report.solve(desk, doubted, silent)
    news = " ".join(row.text for row in desk.rows(ListMessages()) if row.text != hand_over)
    for row in list(desk.rows(ListLabOrders())):
        if row.specimen in bench.numbers_in(news):
            _see_to(desk, row.id, tests, silent)


def solve(desk: Desk) -> Claim:
    clear_bench(desk)
    return "done"
