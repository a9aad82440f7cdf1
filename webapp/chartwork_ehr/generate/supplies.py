"""Writes deliveries and supplies of medicine into a generated clinic."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.chronicle import Chronicle, R, minutes
from chartwork_ehr.pharmacy.formulary import MEDICINES
from chartwork_ehr.pharmacy.supplying import enter_in_h1_register, hand_over


def receive(chronicle: Chronicle, medicine: str, branch: str, expiry: date, quantity: int, on: date) -> r.Batch:
    owner = f"{branch} {medicine}"
    random = chronicle.draw("batch", owner, chronicle.count(r.Batch, owner))
    number = chronicle.unused(
        lambda: f"{medicine[:2].upper()}{random.choice('ABCDEFGHJK')}{random.randint(1000, 9999)}"
    )
    batch = chronicle.add(r.Batch, owner, medicine=medicine, branch=branch, number=number, expiry=expiry)
    chronicle.add(r.StockMove, batch.id, batch=batch.id, change=quantity, at=at(on, time(8, 30)))
    return batch


@dataclass
class _Writer:
    chronicle: Chronicle
    owner: str
    now: datetime

    def add(self, kind: type[R], /, **values: Any) -> R:
        return self.chronicle.add(kind, self.owner, **values)

    def change(self, record: R, /, **values: Any) -> R:
        return self.chronicle.change(record, **values)


def supply(chronicle: Chronicle, order: r.MedicationRequest, batch: r.Batch) -> r.MedicationDispense:
    writer = _Writer(chronicle, order.id, order.at + minutes(9))
    author = chronicle.on_duty("pharmacy", order.branch, order.id)
    before = chronicle.count(r.MedicationDispense, order.id) * order.quantity
    supplied = hand_over(writer, order, batch, order.quantity, supplied_before=before, author=author)
    if MEDICINES[order.medicine].schedule == "H1":
        enter_in_h1_register(writer, order, chronicle.staff.people[order.doctor], order.quantity, author=author)
    return supplied
