"""Writes deliveries and supplies of medicine into a generated clinic."""

from datetime import date, time

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.chronicle import Chronicle, minutes
from chartwork_ehr.pharmacy.formulary import MEDICINES


def receive(chronicle: Chronicle, medicine: str, branch: str, expiry: date, quantity: int, on: date) -> r.Batch:
    owner = f"{branch} {medicine}"
    random = chronicle.draw("batch", owner, chronicle.count(r.Batch, owner))
    number = chronicle.unused(
        lambda: f"{medicine[:2].upper()}{random.choice('ABCDEFGHJK')}{random.randint(1000, 9999)}"
    )
    batch = chronicle.add(r.Batch, owner, medicine=medicine, branch=branch, number=number, expiry=expiry)
    chronicle.add(r.StockMove, batch.id, batch=batch.id, change=quantity, at=at(on, time(8, 30)))
    return batch


def supply(chronicle: Chronicle, order: r.MedicationRequest, batch: r.Batch) -> r.MedicationDispense:
    """Hands over the whole prescription, and writes the H1 register where that applies."""
    what = order.model_dump(include={"patient", "medicine", "quantity", "branch"})
    what |= {"order": order.id, "author": chronicle.on_duty("pharmacy", order.branch, order.id)}
    what["at"] = order.at + minutes(9)
    supplied = chronicle.add(r.MedicationDispense, order.id, **what, batch=batch.id)
    chronicle.add(
        r.StockMove,
        order.id,
        batch=batch.id,
        change=-order.quantity,
        at=supplied.at,
        cause="supply",
        source=supplied.id,
    )
    chronicle.change(order, status="completed")
    if MEDICINES[order.medicine].schedule == "H1":
        doctor = chronicle.staff.people[order.doctor]
        prescriber = {"prescriber": doctor.id, "prescriber_name": doctor.name, "prescriber_address": doctor.address}
        chronicle.add(r.H1Entry, order.id, **what, **prescriber)
    return supplied
