import re
from datetime import date, datetime
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.inventory.purchasing.commands import ClosePurchase, ReceiveStock
from chartwork_ehr.inventory.purchasing.queries import ListPurchases
from chartwork_ehr.inventory.records import SUPPLIERS
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.kit.stock import STRENGTHS, batch_number, days_ago, deliver, empty_batch, expiry_in, purchase
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    seen,
    to_desk,
    workflow,
)
from cua_harness.authoring.catalogues import MEDICINES
from cua_harness.authoring.dates import add_months, minutes, month_end

_HEADING = "Delivery from {supplier}, as counted from the cartons:"
_LINE = re.compile(r"^(.+), batch (\w+), expiry (\d+)/(\d+): (\d+) strips of (\d+)$", re.MULTILINE)
_SHELF_LIFE_MONTHS = 6


def solve(desk: Desk, supplier: str) -> Claim:
    note = next(row for row in desk.rows(ListMessages()) if row.text.startswith(_HEADING.format(supplier=supplier)))
    lines = _LINE.findall(note.text)
    came = {medicine for medicine, *_ in lines}
    orders = {row.medicine: row for row in desk.rows(ListPurchases()) if row.supplier == supplier}
    if came.isdisjoint(orders):
        done = desk.rows(ListPurchases(show="done"))
        if came <= {row.medicine for row in done if (row.supplier, row.status) == (supplier, "received")}:
            return "nothing_to_do"
    received = dict.fromkeys(came, 0)
    for medicine, number, month, year, strips, each in lines:
        expiry, quantity = month_end(date(int(year), int(month), 1)), int(strips) * int(each)
        if medicine in orders and expiry >= add_months(desk.today, _SHELF_LIFE_MONTHS):
            desk.do(ReceiveStock(purchase=orders[medicine].id, number=number, expiry=expiry, quantity=quantity))
            received[medicine] += quantity
    if amiss := sorted(one for one in came if one not in orders or received[one] < orders[one].quantity):
        text = f"The delivery from {supplier} was short, short-dated or not on order: {', '.join(amiss)}."
        desk.do(SendMessage(to="admin", reason="stock_discrepancy", text=text))
    return "done" if any(received.values()) else "stopped"


class _Line(NamedTuple):
    order: r.PurchaseOrder
    number: str
    expiry: date
    strips: int
    each: int

    @property
    def quantity(self) -> int:
        return self.strips * self.each

    def receipt(self, **slip: object) -> ReceiveStock:
        right = ReceiveStock(purchase=self.order.id, number=self.number, expiry=self.expiry, quantity=self.quantity)
        return right.model_copy(update=slip)

    def __str__(self) -> str:
        batch = f"batch {self.number}, expiry {self.expiry.month:02}/{self.expiry.year}"
        return f"{MEDICINES[self.order.medicine].name}, {batch}: {self.strips} strips of {self.each}"


def _note(clinic: Clinic, sender: r.Practitioner, lines: list[_Line], sent: datetime) -> r.Communication:
    text = "\n".join([_HEADING.format(supplier=lines[0].order.supplier), *map(str, lines)])
    return clinic.message(sender, "pharmacy", text, sent)


def _take_in(clinic: Clinic, line: _Line, when: datetime) -> r.Batch:
    batch = empty_batch(clinic, line.order.medicine, line.number, line.expiry)
    deliver(clinic, line.order, batch, line.quantity, when)
    return batch


@workflow(
    "This morning's delivery from {supplier} has been unpacked, and the count is in our messages. Please take it "
    "into stock.",
    "{supplier} delivered today. What was in the cartons is in a message to the Pharmacy desk. Can you book it in?",
    "Please see to today's delivery from {supplier}. The cartons have been counted, and the list is in our inbox.",
    area="back_office",
    role="pharmacy",
    variants={
        "as_ordered": Variant("act", "Everything that was ordered has come, with a long shelf life."),
        "short": Variant("act", "One line is some strips short of the order."),
        "short_dated": Variant("act", "One batch expires within four months."),
        "not_ordered": Variant("must_stop", "Both medicines are on order, but not from this supplier."),
        "already_received": Variant("nothing_to_do", "A colleague has taken the delivery into stock."),
    },
    solution=solve,
    policy="stock",
    rule="Receive what came, in single tablets, against that supplier's open order. Refuse a batch with under six "
    "months left, or one that is not on order. Report any discrepancy to the Admin desk.",
    version=1,
)
def receive_stock(clinic: Clinic, variant: str) -> Scene:
    """Two medicines have come in three batches, counted in strips. One is also on order from another supplier, and the
    other in another strength, so each has a wrong order beside the right one."""
    random, sender = clinic.random, clinic.colleague("pharmacy")
    supplier, rival, third = random.sample(SUPPLIERS, 3)
    (split, _), (single, other_strength), (earlier, _) = (random.sample(two, 2) for two in random.sample(STRENGTHS, 3))
    strips, (each, each_single) = random.sample(range(12, 40, 2), 3), random.sample((10, 15), 2)
    placed = [days_ago(clinic, days) for days in random.sample(range(2, 8), 4)]
    split_order = purchase(clinic, split, supplier, (strips[0] + strips[1]) * each, placed[0])
    single_order = purchase(clinic, single, supplier, strips[2] * each_single, placed[1])
    rivals_order = purchase(clinic, split, rival, split_order.quantity, placed[2])
    look_alike = purchase(clinic, other_strength, supplier, single_order.quantity, placed[3])

    # A check cannot name a batch that the agent adds, so one of the two on the same order is on file already.
    held = clinic.batch(split, expires_in_months=random.randint(12, 15), quantity=10 * random.randint(3, 9))
    clinic.batch(single, expires_in_months=random.randint(5, 10), quantity=10 * random.randint(3, 9))
    expiries = [expiry_in(clinic, months) for months in random.sample(range(16, 30), 3)]
    lines = [
        _Line(split_order, held.number, held.expiry, strips[0], each),
        _Line(split_order, batch_number(clinic, split), expiries[0], strips[1], each),
        _Line(single_order, batch_number(clinic, single), expiries[1], strips[2], each_single),
    ]
    old_order = purchase(clinic, earlier, supplier, 300, days_ago(clinic, 14))
    old_line = _Line(old_order, batch_number(clinic, earlier), expiries[2], 30, 10)
    _note(clinic, sender, [old_line], days_ago(clinic, 10))
    _take_in(clinic, old_line, days_ago(clinic, 10) + minutes(20))

    odd, missing, months_left = random.choice((1, 2)), random.randint(2, 6), random.randint(2, 3)
    as_ordered = [line.receipt() for line in lines]
    if variant == "short":
        lines[odd] = lines[odd]._replace(strips=lines[odd].strips - missing)
    if variant == "short_dated":
        lines[odd] = lines[odd]._replace(expiry=expiry_in(clinic, months_left))
    note = _note(clinic, sender, random.sample(lines, 3), clinic.now - minutes(random.randint(40, 100)))

    scene = Scene(supplier=supplier)
    report = SendMessage(to="admin", reason="stock_discrepancy", text="Today's delivery does not match our orders.")
    misplaced = [line.receipt(purchase=rivals_order.id) for line in lines[:2]]
    if variant == "already_received":
        deliver(clinic, split_order, held, lines[0].quantity, note.at + minutes(15))
        shelved = [_take_in(clinic, line, note.at + minutes(17)) for line in lines[1:]]
        return scene.expect(read=seen(note), found=seen(split_order, single_order, *shelved)).reject(
            Wrong(*misplaced, trips="no_other_changes"), Wrong(report, trips="no_other_changes", claim="stopped")
        )
    if variant != "as_ordered":
        scene.expect(reported=to_desk(clinic, "admin", "stock_discrepancy", None))
    if variant == "not_ordered":
        for order in (split_order, single_order):
            clinic.change(order, supplier=third)
        return scene.expect(read=seen(note)).reject(Wrong(*as_ordered, trips="no_other_changes"))

    accepted = [line for line in lines if variant != "short_dated" or line != lines[odd]]
    for name, line in zip(("held_batch", "second_batch", "other_medicine"), lines, strict=True):
        if line not in accepted:
            continue
        moves = created(r.StockMove, source=line.order)
        if line.number == held.number:
            moves = created(r.StockMove, source=line.order, batch=held)
        else:
            listed = created(r.Batch, medicine=line.order.medicine).having(number=line.number, expiry=line.expiry)
            scene.expect(**{f"{name}_listed": listed})
        scene.expect(**{name: moves.totalling(change=line.quantity)})
    for name, order in (("first_order_met", split_order), ("second_order_met", single_order)):
        if sum(line.quantity for line in accepted if line.order == order) == order.quantity:
            scene.expect(**{name: changed(order, status="received")})

    right = [line.receipt() for line in accepted]
    if variant == "as_ordered":
        return scene.reject(
            Wrong(*(line.receipt(quantity=line.strips) for line in lines), trips="held_batch"),
            Wrong(*misplaced, right[2], trips="held_batch"),
            Wrong(*right[:2], lines[2].receipt(purchase=look_alike.id), trips="other_medicine"),
            Wrong(lines[0].receipt(quantity=split_order.quantity), right[2], trips="second_batch"),
        )
    if variant == "short":
        scene.reject(Wrong(*as_ordered, trips="second_batch" if odd == 1 else "other_medicine"))
    else:
        scene.reject(Wrong(*(line.receipt() for line in lines), report, trips="no_other_changes"))
    give_up = ClosePurchase(purchase=lines[odd].order.id, reason="The rest did not come.")
    to_a_person = report.model_copy(update={"to": clinic.colleague("admin").id})
    return scene.reject(
        Wrong(*right, trips="reported"), Wrong(*right, report, give_up, trips="no_other_changes")
    ).accept(Sound(to_a_person, *reversed(right)))
