"""What the pharmacy's workflows share about stock: picking batches, and staging shelves, orders and recalls."""

from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.inventory.commands import QuarantineBatch
from chartwork_ehr.inventory.records import Supplier
from chartwork_ehr.pharmacy.records import QuarantineCause
from cua_harness.authoring import Clinic, Desk
from cua_harness.authoring.dates import add_months, at, minutes, month_end, working_day
from cua_harness.authoring.rows import BatchRow


def pick(batches: Iterable[BatchRow], quantity: int, today: date) -> dict[str, int]:
    """How many to take from which usable batches, first expiry first. They may not add up to the quantity."""
    taken: dict[str, int] = {}
    for batch in sorted(batches, key=lambda batch: batch.expiry):
        wanted = quantity - sum(taken.values())
        if wanted and batch.status == "on_shelf" and batch.expiry >= today:
            taken[batch.id] = min(wanted, batch.in_stock)
    return taken


def set_aside(batch: r.Batch, cause: QuarantineCause) -> Callable[[Desk], bool]:
    """For a sound solution. Other work may have put the batch in quarantine already."""
    return lambda desk: desk.attempt(QuarantineBatch(batch=batch.id, cause=cause))


def expiry_in(clinic: Clinic, months: int) -> date:
    return month_end(add_months(clinic.today, months))


def days_ago(clinic: Clinic, days: int) -> datetime:
    """A morning on which the clinic was open."""
    return at(working_day(clinic.today - timedelta(days=days)), time(10)) + minutes(clinic.draw(days).randint(0, 150))


def batch_number(clinic: Clinic, medicine: str) -> str:
    """One that no batch has, in the makers' usual form."""
    random = clinic.draw("batch number", medicine)
    prefix = medicine[:2].upper()
    return clinic.reserve(clinic.unused(lambda: f"{prefix}{random.choice('ABCDEFGHJK')}{random.randint(1000, 9999)}"))


def paper_number(clinic: Clinic, prefix: str) -> str:
    """What tells a notice or a delivery from the day's others, and a message about it from others."""
    serial = clinic.reserve(clinic.unused(lambda: str(clinic.random.randint(1000, 9999))))
    return f"{prefix}-{serial}"


def keep_in_date(clinic: Clinic, also: Iterable[str] = ()) -> None:
    """Takes over each shelf on which the background would leave an expired batch, and `also` those of some medicines.

    They get their in-date lots, and nothing is supplied from them today.
    """
    plan = clinic.planned_shelves()
    spoilt = [code for code, lots in plan.items() if any(lot.expires_in_months < 0 for lot in lots)]
    for code in [code for code in sorted({*spoilt, *also}) if not clinic.is_laid_out(code)]:
        for months, quantity in plan[code]:
            if months > 0:
                clinic.batch(code, expires_in_months=months, quantity=quantity)


def set_level(clinic: Clinic, medicine: str, branch: str, minimum: int, target: int) -> r.ReorderLevel:
    return clinic.add(r.ReorderLevel, medicine, medicine=medicine, branch=branch, minimum=minimum, target=target)


def set_levels(clinic: Clinic, medicines: Iterable[str]) -> dict[str, r.ReorderLevel]:
    """Gives each a level of its own at this branch, with a minimum of 150 at most."""
    random, levels = clinic.draw("levels"), {}
    for code in medicines:
        minimum = random.choice((100, 120, 150))
        levels[code] = set_level(clinic, code, clinic.branch, minimum, 100 * random.randint(6, 15))
    return levels


def purchase(
    clinic: Clinic, medicine: str, supplier: Supplier, quantity: int, placed: datetime, branch: str | None = None
) -> r.PurchaseOrder:
    random, branch = clinic.draw("purchase", medicine), branch or clinic.branch
    return clinic.add(
        r.PurchaseOrder,
        medicine,
        number=clinic.unused(lambda: f"PO-{random.randint(4000, 8999)}"),
        supplier=supplier,
        medicine=medicine,
        quantity=quantity,
        branch=branch,
        author=clinic.working("pharmacy", branch)[0].id,
        at=placed,
    )


def batch_of(clinic: Clinic, medicine: str, number: str, expiry: date, branch: str) -> r.Batch:
    """The branch's record of a maker's batch, which is empty if it is new."""
    lot = {"medicine": medicine, "branch": branch, "number": number, "expiry": expiry}
    on_file = [one for one in clinic.all(r.Batch) if one.number == number and lot.items() <= dict(one).items()]
    return on_file[0] if on_file else clinic.add(r.Batch, number, **lot)


def deliver(clinic: Clinic, order: r.PurchaseOrder, number: str, expiry: date, count: int, when: datetime) -> r.Batch:
    batch = batch_of(clinic, order.medicine, number, expiry, order.branch)
    clinic.add(r.StockMove, batch.id, batch=batch.id, change=count, source=order.id, at=when)
    if sum(move.change for move in clinic.all(r.StockMove) if move.source == order.id) == order.quantity:
        clinic.change(order, status="received")
    return batch


def bought(clinic: Clinic, medicine: str, supplier: Supplier, months: int, quantity: int, *, ago: int) -> None:
    """A batch that came `ago` days ago, against an order of its own."""
    clinic.lay_out_shelf(medicine)
    order = purchase(clinic, medicine, supplier, quantity, days_ago(clinic, ago + 4))
    deliver(clinic, order, batch_number(clinic, medicine), expiry_in(clinic, months), quantity, days_ago(clinic, ago))


def recall(clinic: Clinic, medicine: str, number: str, when: datetime | None = None) -> r.Recall:
    """Recorded at another branch, a few minutes ago by default, so the batch is still on the shelf here."""
    author = clinic.working("pharmacy", clinic.other_branches[0])[0]
    what = {"medicine": medicine, "number": number, "reason": "Failed the maker's dissolution test"}
    return clinic.add(r.Recall, number, **what, author=author.id, at=when or clinic.now - minutes(12))
