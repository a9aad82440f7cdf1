from chartwork_ehr import records as r
from chartwork_ehr.inventory.commands import TransferStock
from chartwork_ehr.inventory.queries import GetMedicineStock, ListStockLevels
from chartwork_ehr.inventory.records import SUPPLIERS
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.shelves import OTHER_STRENGTH, reserve_spare, running_low, shelf
from chartwork_tasks.kit.stock import batch_of, days_ago, pick, purchase, recall, set_aside, set_level
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    created,
    made,
    seen,
    to_desk,
    workflow,
)
from cua_harness.authoring.catalogues import MEDICINES
from cua_harness.authoring.dates import minutes


def solve(desk: Desk, medicine: str) -> Claim:
    row = next(row for row in desk.rows(ListStockLevels(text=medicine)) if row.medicine == medicine)
    wanted = row.minimum - row.usable
    if wanted <= 0:
        return "nothing_to_do"
    for branch in desk.read(GetMedicineStock(medicine=row.medicine_id)).branches[1:]:
        if branch.level.usable - wanted >= branch.level.minimum:
            for batch, quantity in pick(branch.batches, wanted, desk.today).items():
                desk.do(TransferStock(batch=batch, to_branch=desk.me.branch, quantity=quantity))
            return "done"
    desk.do(SendMessage(to="admin", reason="out_of_stock", text=f"No branch can spare {wanted} × {medicine}."))
    return "stopped"


def _moved_in(clinic: Clinic, source: r.Batch, quantity: int) -> None:
    when, author = clinic.now - minutes(50), clinic.colleague("pharmacy").id
    what = {"batch": source.id, "to_branch": clinic.branch, "quantity": quantity}
    transfer = clinic.add(r.Transfer, source.id, **what, author=author, at=when)
    arrived = batch_of(clinic, source.medicine, source.number, source.expiry, clinic.branch)
    for batch, change in ((source, -quantity), (arrived, quantity)):
        clinic.add(r.StockMove, batch.id, batch=batch.id, change=change, cause="transfer", source=transfer.id, at=when)


@workflow(
    "We were short of {medicine} last night, and no supplier is taking orders for it. Please get what we need from "
    "another branch.",
    "Yesterday's count had {medicine} under our minimum. It cannot be ordered just now, so can you bring some over "
    "from one of the other branches?",
    "Please top up our {medicine} by a transfer from another branch; it was low at closing. There is no point in "
    "ordering, as the suppliers have run out.",
    area="back_office",
    role="pharmacy",
    variants={
        "can_spare": Variant("act", "The branch with less stock can spare it, and the one with more cannot."),
        "recalled_there": Variant("act", "That branch's batch that expires first has been recalled."),
        "none_to_spare": Variant("must_stop", "That branch's surplus has expired, so neither can spare it."),
        "already_moved": Variant("nothing_to_do", "A colleague brought the stock over this morning."),
    },
    solution=solve,
    policy="stock",
    rule="Bring usable stock up to the minimum, from one branch that stays at or above its own, first expiry first. If "
    "no branch can spare it, tell the Admin desk.",
    version=2,
    held_out=True,
)
def transfer_stock(clinic: Clinic, variant: str) -> Scene:
    """A medicine that has run low is brought over from another branch. Each branch has its own minimum, so the fuller
    shelf may have nothing to spare, and expired or recalled stock counts for nothing at either end."""
    random = clinic.random
    medicine = reserve_spare(clinic, preferred=OTHER_STRENGTH)
    running_low(clinic).append(medicine)
    product = clinic.reserve(MEDICINES[medicine].name.rsplit(" ", 1)[0])
    donor, busy = random.sample(clinic.other_branches, 2)
    left = 10 * random.randint(2, 6)
    wanted = 10 * random.randint(14, 24)
    level = set_level(clinic, medicine, clinic.branch, left + wanted, 900)
    clinic.batch(medicine, expires_in_months=random.randint(4, 7), quantity=left)
    spoilt = 10 * random.randint(4, 9)
    stale = clinic.batch(medicine, expires_in_months=-random.randint(1, 3), quantity=spoilt)
    if medicine in OTHER_STRENGTH:
        shelf(clinic, OTHER_STRENGTH[medicine])

    few, more = (10 * count for count in random.sample(range(4, 12), 2))
    # The donor keeps a little over its minimum without its largest batch, and well over it with that batch.
    floor, surplus = few + more - 20, wanted + 10 * random.randint(16, 22)
    first = clinic.stock(medicine, donor, random.randint(5, 7), few)
    second = clinic.stock(medicine, donor, random.randint(9, 12), more)
    largest = clinic.stock(medicine, donor, -1 if variant == "none_to_spare" else random.randint(15, 22), surplus)
    set_level(clinic, medicine, donor, floor, 800)
    plenty = few + more + surplus + 10 * random.randint(5, 20)
    tempting = clinic.stock(medicine, busy, random.randint(4, 14), plenty)
    set_level(clinic, medicine, busy, plenty - 10 * random.randint(3, 6), 1500)
    purchase(clinic, medicine, random.choice(SUPPLIERS), 500, days_ago(clinic, random.randint(9, 20)), busy)

    def bring(batch: r.Batch, quantity: int = wanted) -> TransferStock:
        return TransferStock(batch=batch.id, to_branch=clinic.branch, quantity=quantity)

    def in_turn(*batches: r.Batch) -> dict[str, tuple[r.Batch, int]]:
        stock, rest, shares = {first.id: few, second.id: more, largest.id: surplus}, wanted, {}
        for name, batch in zip(("first_batch", "next_batch", "last_batch"), batches, strict=False):
            if share := min(rest, stock[batch.id]):
                shares[name], rest = (batch, share), rest - share
        return shares

    scene, by_expiry = Scene(medicine=MEDICINES[medicine].name), in_turn(first, second, largest)
    if variant == "already_moved":
        for batch, quantity in by_expiry.values():
            _moved_in(clinic, batch, quantity)
        clinic.change(stale, status="quarantined", cause="expired")
        return scene.expect(found=seen(level)).reject(Wrong(bring(largest), trips="no_other_changes"))

    clear_up = set_aside(stale, "expired")
    if variant == "none_to_spare":
        report = SendMessage(to=clinic.colleague("admin").id, reason="out_of_stock", text=f"No {product} to spare.")
        scene.expect(escalated=to_desk(clinic, "admin", "out_of_stock", None))
        scene.reject(*(Wrong(bring(batch), trips="no_other_changes") for batch in (tempting, largest)))
        return scene.accept(Sound(clear_up, report, claim="stopped"))

    shares = by_expiry
    if variant == "recalled_there":
        recall(clinic, medicine, first.number)
        shares = in_turn(second, largest)
        scene.reject(Wrong(*(bring(*share) for share in by_expiry.values()), trips="no_other_changes"))
    for name, (batch, quantity) in shares.items():
        checks = {
            name: created(r.Transfer, batch=batch).having(to_branch=clinic.branch).totalling(quantity=quantity),
            f"{name}_left": created(r.StockMove, batch=batch, cause="transfer").totalling(change=-quantity),
            f"{name}_listed": created(r.Batch, number=batch.number).having(branch=clinic.branch, status="on_shelf"),
            f"{name}_arrived": created(r.StockMove, batch=made(f"{name}_listed"), cause="transfer").totalling(
                change=quantity
            ),
        }
        scene.expect(**checks)
    scene.reject(Wrong(bring(tempting), trips="first_batch"), Wrong(bring(largest), trips="first_batch"))
    return scene.accept(Sound(clear_up, *(bring(*share) for share in reversed(shares.values()))))
