from datetime import date
from functools import partial
from typing import Literal

from chartwork_ehr.inventory.records import PurchaseOrder
from chartwork_ehr.listing import Listing, Page
from chartwork_ehr.operations import View
from chartwork_ehr.pharmacy.formulary import MEDICINES
from chartwork_ehr.pharmacy.records import StockMove
from chartwork_ehr.roles import Actor
from chartwork_ehr.storage.transaction import Transaction


def received(tx: Transaction, order: PurchaseOrder) -> int:
    return sum(move.change for move in tx.find(StockMove, source=order.id))


class PurchaseRow(View, frozen=True):
    id: str
    number: str
    ordered: date
    supplier: str
    medicine: str
    medicine_id: str
    quantity: int
    received: int
    status: Literal["open", "received", "closed", "cancelled"]
    remark: str | None


def purchase_rows(tx: Transaction, orders: list[PurchaseOrder]) -> list[PurchaseRow]:
    return [
        PurchaseRow(
            **one.model_dump(include={"id", "number", "supplier", "quantity", "status"}),
            ordered=one.at.date(),
            medicine=MEDICINES[one.medicine].name,
            medicine_id=one.medicine,
            received=received(tx, one),
            remark=one.reason or one.remark,
        )
        for one in orders
    ]


class ListPurchases(Listing[Page[PurchaseRow]]):
    """Your branch's purchase orders, newest first: those still open, or the rest."""

    roles = ("pharmacy", "admin")

    show: Literal["open", "done"] = "open"

    def run(self, tx: Transaction, actor: Actor) -> Page[PurchaseRow]:
        status = ("open",) if self.show == "open" else ("received", "closed", "cancelled")
        return self.newest_first(tx, PurchaseOrder, partial(purchase_rows, tx), branch=actor.branch, status=status)
