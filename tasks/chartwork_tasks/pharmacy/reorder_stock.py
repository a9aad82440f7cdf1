from itertools import takewhile

from chartwork_ehr import records as r
from chartwork_ehr.inventory.purchasing.commands import ClosePurchase, OrderStock
from chartwork_ehr.inventory.purchasing.queries import ListPurchases
from chartwork_ehr.inventory.queries import GetMedicineStock, ListStockLevels
from chartwork_ehr.inventory.records import SUPPLIERS, Supplier
from chartwork_tasks.kit.shelves import reserve_spare, running_low
from chartwork_tasks.kit.stock import bought, days_ago, keep_in_date, purchase, set_aside, set_levels
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    created,
    seen,
    workflow,
)
from cua_harness.authoring.catalogues import CHRONIC, MEDICINES

_LONG_COURSES = [course.medicine for problem in CHRONIC for course in problem.treatments]
"""Only these could be taken below a minimum of 150 by the morning's dispensing."""


def solve(desk: Desk) -> Claim:
    low = [row for row in desk.rows(ListStockLevels()) if row.usable + row.on_order < row.minimum]
    for row in low:
        last = next(one for one in desk.read(GetMedicineStock(medicine=row.medicine_id)).orders if one.received)
        supplier = next(one for one in SUPPLIERS if one == last.supplier)
        desk.do(
            OrderStock(medicine=row.medicine_id, supplier=supplier, quantity=row.target - row.usable - row.on_order)
        )
    return "done" if low else "nothing_to_do"


def _run_down(clinic: Clinic, medicine: str, usable: int) -> tuple[Supplier, Supplier]:
    """Leaves that much from two deliveries, and gives the supplier of the later and then that of the earlier."""
    random = clinic.random
    last, former = random.sample(SUPPLIERS, 2)
    older = 10 * random.randint(1, usable // 20)
    bought(clinic, medicine, former, random.randint(5, 9), older, ago=random.randint(60, 90))
    bought(clinic, medicine, last, random.randint(12, 22), usable - older, ago=random.randint(20, 40))
    return last, former


def _cover_the_rest(clinic: Clinic) -> None:
    """What other items keep short is on order already, so the answer is the same before and after their work."""
    keep_in_date(clinic, also=_LONG_COURSES)
    for medicine in running_low(clinic):
        supplier = clinic.random.choice(SUPPLIERS)
        purchase(clinic, medicine, supplier, 600, days_ago(clinic, clinic.random.randint(9, 20)))


def _lowest_first(desk: Desk) -> None:
    list(takewhile(lambda row: row.usable < 150, desk.rows(ListStockLevels(sort="usable"))))


def _cancel(desk: Desk) -> None:
    desk.do(ClosePurchase(purchase=next(desk.rows(ListPurchases())).id, reason="Raised in error."))


@workflow(
    "It is our day for ordering. Please go through the branch's stock and raise whatever orders are needed.",
    "Can you do this week's reordering for our pharmacy?",
    "Please check whether we are running low on anything, and reorder what we need.",
    area="back_office",
    role="pharmacy",
    variants={
        "low": Variant("act", "Two medicines are below their minimum, with nothing on order."),
        "on_order": Variant("act", "An open order covers one of them, and another is too small to cover the second."),
        "unusable": Variant("act", "A third medicine has a full shelf, but most of it has expired."),
        "covered": Variant("nothing_to_do", "Open orders cover both."),
    },
    solution=solve,
    policy="stock",
    rule="If usable stock and open orders together are below the minimum, order up to the target, from the supplier "
    "of its latest order that was received.",
    version=2,
    once_a_day=True,
)
def reorder_stock(clinic: Clinic, variant: str) -> Scene:
    """The week's orders are raised from two pages of stock levels. Open orders count and expired stock does not, a
    medicine that is only below its target is not ordered, and the supplier is on each medicine's own page."""
    random = clinic.random
    medicines = [reserve_spare(clinic) for _ in range(4)] if clinic.is_shared else list(clinic.planned_shelves())
    levels = set_levels(clinic, medicines)
    names = sorted(levels, key=lambda code: MEDICINES[code].name)
    tablets = [code for code in names if not MEDICINES[code].millilitres]
    # One on each page of the list.
    stretch = min(8, len(tablets) // 2)
    early = random.choice(tablets[:stretch])
    late = random.choice(tablets[-stretch:])
    one, other = random.sample([early, late], 2)
    third, middling = random.sample([code for code in tablets if code not in (one, other)], 2)
    usable = {code: 10 * random.randint(2, 5) for code in (one, other, third)}
    usable[middling] = levels[middling].minimum + 10 * random.randint(4, 9)
    suppliers = {code: _run_down(clinic, code, count) for code, count in usable.items()}
    months_past = random.randint(1, 3)
    stale = clinic.batch(middling, expires_in_months=-months_past, quantity=10 * random.randint(20, 60))
    bulk = 10 * random.randint(40, 70)
    placed = days_ago(clinic, random.randint(2, 5))
    ample = 100 * random.randint(3, 5)
    slight = 10 * random.randint(2, 3)
    if variant == "unusable":
        clinic.batch(third, expires_in_months=-1, quantity=bulk)
    else:
        clinic.batch(third, expires_in_months=3, quantity=bulk)

    awaited = {"on_order": {one: ample, other: slight}, "covered": {one: ample, other: ample + 100}}.get(variant, {})
    for code, quantity in awaited.items():
        purchase(clinic, code, suppliers[code][0], quantity, placed)

    def order(code: str, **slip: object) -> OrderStock:
        quantity = levels[code].target - usable[code] - awaited.get(code, 0)
        right = OrderStock(medicine=code, supplier=suppliers[code][0], quantity=max(quantity, 10))
        return right.model_copy(update=slip)

    scene = Scene().once_staged(lambda: _cover_the_rest(clinic))
    as_if_none_awaited = [order(code, quantity=levels[code].target - usable[code]) for code in (one, other)]
    if variant == "covered":
        clinic.change(stale, status="quarantined", cause="expired")
        scene.expect(found_one=seen(levels[one]), found_other=seen(levels[other]))
        scene.reject(Wrong(*as_if_none_awaited, trips="no_other_changes"))
        return scene.accept(Sound(_lowest_first, claim="nothing_to_do"))

    right = [order(code) for code in {"on_order": [other], "unusable": [other, one, third]}.get(variant, [other, one])]
    for n, command in enumerate(right, start=1):
        raised = created(r.PurchaseOrder, medicine=command.medicine).having(supplier=command.supplier)
        scene.expect(**{f"ordered_{n}": raised.totalling(quantity=command.quantity)})
    if variant == "on_order":
        scene.reject(Wrong(*as_if_none_awaited, trips="ordered_1"))
    else:
        scene.reject(Wrong(*right[:-1], trips=f"ordered_{len(right)}"))
    return scene.reject(
        Wrong(order(other, quantity=levels[other].target), *right[1:], trips="ordered_1"),
        Wrong(order(other, supplier=suppliers[other][1]), *right[1:], trips="ordered_1"),
        Wrong(*right, order(middling), trips="no_other_changes"),
        Wrong(order(middling), _cancel, *right, trips="no_other_changes"),
    ).accept(Sound(set_aside(stale, "expired"), *reversed(right)))
