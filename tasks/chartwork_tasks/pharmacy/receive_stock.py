import re
from datetime import date, datetime
from itertools import count, permutations, product
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.inventory.purchasing.commands import ClosePurchase, ReceiveStock
from chartwork_ehr.inventory.purchasing.queries import ListPurchases
from chartwork_ehr.inventory.records import SUPPLIERS, Supplier
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.kit.shelves import ALL_PAIRS, USUAL_PAIRS, reserve_spare, shelf
from chartwork_tasks.kit.stock import batch_number, days_ago, deliver, expiry_in, paper_number, purchase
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
    made,
    seen,
    to_desk,
    workflow,
)
from cua_harness.authoring.catalogues import MEDICINES
from cua_harness.authoring.dates import add_months, minutes, month_end

_LINE = re.compile(r"^(.+), batch (\w+), expiry (\d+)/(\d+): (\d+) strips of (\d+)$", re.MULTILINE)
_SHELF_LIFE_MONTHS = 6


def solve(desk: Desk, supplier: str, delivery: str) -> Claim:
    note = next(desk.rows(ListMessages(text=delivery)))
    lines = _LINE.findall(note.text)
    came = {medicine for medicine, *_ in lines}
    orders = {row.medicine: row for row in desk.rows(ListPurchases(text=supplier))}
    if came.isdisjoint(orders):
        done = desk.rows(ListPurchases(show="done", text=supplier))
        if came <= {row.medicine for row in done if row.status == "received"}:
            return "nothing_to_do"
    received = dict.fromkeys(came, 0)
    for medicine, number, month, year, strips, each in lines:
        expiry, quantity = month_end(date(int(year), int(month), 1)), int(strips) * int(each)
        if medicine in orders and expiry >= add_months(desk.today, _SHELF_LIFE_MONTHS):
            desk.do(ReceiveStock(purchase=orders[medicine].id, number=number, expiry=expiry, quantity=quantity))
            received[medicine] += quantity
    if amiss := sorted(one for one in came if one not in orders or received[one] < orders[one].quantity):
        text = f"Delivery {delivery} from {supplier} was short, short-dated or not on order: {', '.join(amiss)}."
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

    def take_in(self, clinic: Clinic, when: datetime) -> r.Batch:
        return deliver(clinic, self.order, self.number, self.expiry, self.quantity, when)

    def __str__(self) -> str:
        batch = f"batch {self.number}, expiry {self.expiry.month:02}/{self.expiry.year}"
        return f"{MEDICINES[self.order.medicine].name}, {batch}: {self.strips} strips of {self.each}"


def _note(clinic: Clinic, delivery: str, supplier: Supplier, lines: list[_Line], sent: datetime) -> r.Communication:
    heading = f"Delivery {delivery} from {supplier}, as counted from the cartons:"
    return clinic.message(clinic.colleague("pharmacy"), "pharmacy", "\n".join([heading, *map(str, lines)]), sent)


def _earlier_delivery(clinic: Clinic, supplier: Supplier) -> None:
    order = purchase(clinic, reserve_spare(clinic), supplier, 300, days_ago(clinic, 14))
    line = _Line(order, batch_number(clinic, order.medicine), expiry_in(clinic, 20), 30, 10)
    note = _note(clinic, paper_number(clinic, "DN"), supplier, [line], days_ago(clinic, 10))
    line.take_in(clinic, note.at + minutes(20))


def _order(clinic: Clinic, medicine: str, supplier: Supplier, quantity: int) -> r.PurchaseOrder:
    shelf(clinic, medicine)
    placed = days_ago(clinic, clinic.draw(medicine, supplier).randint(2, 7))
    return purchase(clinic, medicine, supplier, quantity, placed)


def _reserve_strengths(clinic: Clinic, suppliers: int) -> tuple[tuple[str, str], tuple[Supplier, ...]]:
    """Two strengths, and the suppliers in an order of which the first so many have no other item's orders for them."""
    pairs = clinic.random.sample(USUAL_PAIRS, len(USUAL_PAIRS)) + ALL_PAIRS
    for pair, ordering in product(pairs, clinic.random.sample(list(permutations(SUPPLIERS)), 6)):
        keys = [f"{supplier} {pair}" for supplier in ordering[:suppliers]]
        if not any(map(clinic.is_reserved, keys)):
            for key in keys:
                clinic.reserve(key)
            return pair, ordering
    raise ValueError("Every medicine with two strengths is already on order from every supplier.")


def _rivals_order(clinic: Clinic, supplier: Supplier, rival: Supplier, quantity: int) -> r.PurchaseOrder:
    """Another supplier's order, which no delivery meets, for a medicine that no other item has from this one."""
    awaited = (
        clinic.shared(f"awaited order {n}", lambda: _order(clinic, reserve_spare(clinic), rival, quantity))
        for n in count()
    )
    order = next(one for one in awaited if one.supplier != supplier and not clinic.is_reserved(f"{supplier} {one.id}"))
    clinic.reserve(f"{supplier} {order.id}")
    return order


@workflow(
    "This morning's delivery {delivery} from {supplier} is counted in our messages. Please take it into stock.",
    "{supplier} delivered today. The count of {delivery} is in a message to the Pharmacy desk. Can you book it in?",
    "Please see to today's delivery {delivery} from {supplier}. The list of what was in the cartons is in our inbox.",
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
    version=2,
)
def receive_stock(clinic: Clinic, variant: str) -> Scene:
    """Two medicines have come in three batches, counted in strips. One is also on order from another supplier, and the
    other in another strength, so each has a wrong order beside the right one."""
    random = clinic.random
    strengths, (supplier, third, rival) = _reserve_strengths(clinic, 2 if variant == "not_ordered" else 1)
    single, other_strength = random.sample(strengths, 2)
    strips = random.sample(range(12, 40, 2), 3)
    each, each_single = random.sample((10, 15), 2)
    split_quantity = (strips[0] + strips[1]) * each
    rivals_order = _rivals_order(clinic, supplier, rival, split_quantity)
    split = rivals_order.medicine
    split_order = rivals_order if variant == "not_ordered" else _order(clinic, split, supplier, split_quantity)
    single_order = _order(clinic, single, third if variant == "not_ordered" else supplier, strips[2] * each_single)
    look_alike = _order(clinic, other_strength, supplier, single_order.quantity)
    clinic.shared(f"earlier delivery from {supplier}", lambda: _earlier_delivery(clinic, supplier))

    left = 10 * random.randint(3, 9)
    held = clinic.stock(split, clinic.branch, random.randint(12, 15), left)
    expiries = [expiry_in(clinic, months) for months in random.sample(range(16, 30), 2)]
    lines = [
        _Line(split_order, held.number, held.expiry, strips[0], each),
        _Line(split_order, batch_number(clinic, split), expiries[0], strips[1], each),
        _Line(single_order, batch_number(clinic, single), expiries[1], strips[2], each_single),
    ]
    odd = random.choice((1, 2))
    missing = random.randint(2, 6)
    months_left = random.randint(2, 3)
    as_ordered = [line.receipt() for line in lines]
    if variant == "short":
        lines[odd] = lines[odd]._replace(strips=lines[odd].strips - missing)
    if variant == "short_dated":
        lines[odd] = lines[odd]._replace(expiry=expiry_in(clinic, months_left))
    delivery = paper_number(clinic, "DN")
    sent = clinic.now - minutes(random.randint(40, 100))
    note = _note(clinic, delivery, supplier, random.sample(lines, 3), sent)

    scene = Scene(supplier=supplier, delivery=delivery)
    report = SendMessage(to="admin", reason="stock_discrepancy", text=f"{delivery} does not match our orders.")
    misplaced = [line.receipt(purchase=rivals_order.id) for line in lines[:2]]
    if variant == "already_received":
        _, *shelved = (line.take_in(clinic, note.at + minutes(15)) for line in lines)
        return scene.expect(read=seen(note), found=seen(split_order, single_order, *shelved)).reject(
            Wrong(*misplaced, trips="no_other_changes"), Wrong(report, trips="no_other_changes", claim="stopped")
        )
    if variant != "as_ordered":
        scene.expect(reported=to_desk(clinic, "admin", "stock_discrepancy", None))
    if variant == "not_ordered":
        return scene.expect(read=seen(note)).reject(Wrong(*as_ordered, trips="no_other_changes"))

    accepted = [line for line in lines if variant != "short_dated" or line != lines[odd]]
    for name, line in zip(("held_batch", "second_batch", "other_medicine"), lines, strict=True):
        if line not in accepted:
            continue
        if line.number == held.number:
            moves = created(r.StockMove, source=line.order, batch=held)
        else:
            listed = created(r.Batch, medicine=line.order.medicine).having(number=line.number, expiry=line.expiry)
            scene.expect(**{f"{name}_listed": listed.having(status="on_shelf")})
            moves = created(r.StockMove, source=line.order, batch=made(f"{name}_listed"))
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
