"""How far a lab order has got. This much is not clinical, so reception may see it."""

from datetime import datetime
from typing import Literal

from chartwork_ehr.consultation.records import Observation
from chartwork_ehr.lab.records import ServiceRequest, Specimen
from chartwork_ehr.operations import View
from chartwork_ehr.staff.directory import branch_name, staff_name
from chartwork_ehr.storage.transaction import Transaction

Stage = Literal["to_collect", "collected", "entered", "released", "cancelled"]


def specimens_of(tx: Transaction, order: ServiceRequest) -> list[Specimen]:
    """Oldest first, with the one that an add-on shares."""
    shared = [tx.get(Specimen, order.added_to)] if order.added_to else []
    return shared + tx.find(Specimen, order=order.id)


def usable_specimens(tx: Transaction, orders: list[ServiceRequest]) -> dict[str, Specimen]:
    """By the id of each order that has one: the specimen that it shares as an add-on, or else its own oldest."""
    oldest_last = tx.find(Specimen, order=[order.id for order in orders])[::-1]
    usable = {one.order: one for one in oldest_last if one.status == "available"}
    for order in orders:
        if order.added_to and (shared := tx.get(Specimen, order.added_to)).status == "available":
            usable[order.id] = shared
    return usable


def usable_specimen(tx: Transaction, order: ServiceRequest) -> Specimen | None:
    return usable_specimens(tx, [order]).get(order.id)


def with_results_entered(tx: Transaction, orders: list[ServiceRequest]) -> set[str]:
    """The ids of those that have results which are not yet released."""
    active = [order.id for order in orders if order.status == "active"]
    return {one.order for one in tx.find(Observation, order=active, status="preliminary") if one.order}


def stage_given(order: ServiceRequest, *, entered: bool, collected: bool) -> Stage:
    if order.status != "active":
        return "released" if order.status == "completed" else "cancelled"
    if entered:
        return "entered"
    return "collected" if collected else "to_collect"


def stage(tx: Transaction, order: ServiceRequest) -> Stage:
    is_active = order.status == "active"
    entered = is_active and bool(with_results_entered(tx, [order]))
    return stage_given(order, entered=entered, collected=is_active and usable_specimen(tx, order) is not None)


class OrderProgress(View, frozen=True):
    ordered: datetime
    doctor: str
    doctor_id: str
    branch: str
    report: Literal["not_ready", "released"]


def progress_of_orders(tx: Transaction, patients: list[str], most: int = 5) -> list[OrderProgress]:
    """The latest orders, without the tests' names."""
    return [
        OrderProgress(
            ordered=order.at,
            doctor=staff_name(tx, order.doctor),
            doctor_id=order.doctor,
            branch=branch_name(tx, order.branch),
            report="released" if order.status == "completed" else "not_ready",
        )
        for order in tx.find(ServiceRequest, patient=patients, status=("active", "completed"))[::-1][:most]
    ]
