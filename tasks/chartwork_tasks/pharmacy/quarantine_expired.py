from collections.abc import Callable
from itertools import takewhile

from chartwork_ehr import records as r
from chartwork_ehr.inventory.commands import QuarantineBatch, RemoveStock
from chartwork_ehr.inventory.queries import ListStock, ListStockLevels
from chartwork_tasks.kit.shelves import USUAL_PAIRS, shelf
from chartwork_tasks.kit.stock import keep_in_date, set_aside, set_levels
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, quarantined, seen, workflow

_SHELVES = 8


def solve(desk: Desk) -> Claim:
    def next_expired() -> str | None:
        rows = desk.rows(ListStock(show="expiring"))
        return next((row.id for row in rows if row.expiry < desk.today and row.status != "quarantined"), None)

    claim: Claim = "nothing_to_do"
    while batch := next_expired():
        desk.do(QuarantineBatch(batch=batch, cause="expired"))
        claim = "done"
    return claim


def _by_levels(desk: Desk) -> None:
    """The list of levels counts each medicine's unusable stock, which can be set against what is in quarantine."""
    list(desk.rows(ListStockLevels()))
    list(desk.rows(ListStock(show="held")))


def _by_expiry(desk: Desk) -> None:
    list(takewhile(lambda row: (row.expiry - desk.today).days <= 31, desk.rows(ListStock(sort="expiry"))))


def _lay_out(clinic: Clinic) -> tuple[list[str], dict[str, r.ReorderLevel]]:
    """The medicines that will have an old batch beside their good ones, and the levels that were set."""
    random, plan = clinic.random, list(clinic.planned_shelves())
    if clinic.is_shared:
        # A batch that is about to expire would be due first, so these are medicines that no item supplies.
        medicines = [random.choice(pair) for pair in random.sample(USUAL_PAIRS, _SHELVES)]
        for code in medicines:
            shelf(clinic, code)
        return medicines, set_levels(clinic, medicines)
    # One from each stretch of the alphabet, so that no single page of the full list shows them all. The batch that
    # may expire this month comes from the last two, and so is never on the page with which the list opens.
    spread = [random.choice(plan[n * len(plan) // _SHELVES :][:3]) for n in range(_SHELVES)]
    edge = spread.pop(-random.randint(1, 2))
    medicines = [edge, *random.sample(spread, _SHELVES - 1)]
    keep_in_date(clinic, also=medicines)
    return medicines, set_levels(clinic, plan)


def _expect_all(clinic: Clinic, scene: Scene, own: list[r.Batch], *ways: Callable[[Desk], None]) -> None:
    """Requires its own expired batches and those of other items, and accepts those ways of finding them."""
    keep_in_date(clinic)
    on_shelf = [one for one in clinic.all(r.Batch) if (one.branch, one.status) == (clinic.branch, "on_shelf")]
    rest = [one for one in on_shelf if one.expiry < clinic.today and one not in own]
    scene.expect(**{f"quarantined_{n}": quarantined(batch, "expired") for n, batch in enumerate(own + rest, start=1)})
    for way in ways:
        steps = [set_aside(batch, "expired") for batch in rest]
        scene.accept(Sound(way, *steps, claim="done" if rest else "nothing_to_do"))


@workflow(
    "The drugs inspector is coming this afternoon. Please make sure that no expired stock is left on our shelves.",
    "It is time for the monthly expiry check at our branch. Can you do it?",
    "Please go through our stock and deal with whatever has expired.",
    area="back_office",
    role="pharmacy",
    variants={
        "expired": Variant("act", "Three or four expired batches are on the shelf."),
        "this_month": Variant("act", "One of those batches expires this month instead, so it is still usable."),
        "nothing_expired": Variant(
            "nothing_to_do", "Every expired batch is in quarantine already, and one other expires this month."
        ),
    },
    solution=solve,
    policy="stock",
    rule="Quarantine every expired batch, and do not destroy or return it. A batch is usable through the last day of "
    "its month.",
    source="Drugs Rules, 1945, rule 65(17), for holding expired stock apart.",
    version=2,
    once_a_day=True,
)
def quarantine_expired(clinic: Clinic, variant: str) -> Scene:
    """The branch's stock is checked for expired batches. Nothing marks them out but their dates, they are listed
    among others that are about to expire, and each of those medicines has good batches too."""
    random = clinic.random
    medicines, levels = _lay_out(clinic)
    past = [-1, *(-months for months in random.sample(range(2, 7), random.randint(1, 2)))]
    ahead = random.choices((1, 2), k=_SHELVES - len(past) - 2)
    months = [-1 if variant == "expired" else 0, -random.randint(7, 9), *past, *ahead]
    edge, held, *others = (
        clinic.stock(medicine, clinic.branch, count, 10 * random.randint(2, 40))
        for medicine, count in zip(medicines, months, strict=True)
    )
    expired, soon = others[: len(past)], others[len(past) :]
    clinic.stock(expired[0].medicine, clinic.branch, 11, 10 * random.randint(60, 90))
    clinic.change(held, status="quarantined", cause="expired")

    scene, pull = Scene(), {one.id: QuarantineBatch(batch=one.id, cause="expired") for one in [edge, *others]}
    if variant == "nothing_expired":
        for n, batch in enumerate([held, *expired], start=1):
            clinic.change(batch, status="quarantined", cause="expired")
            scene.expect(**{f"found_{n}": seen(batch)})
        scene.once_staged(lambda: _expect_all(clinic, scene, [], _by_levels, _by_expiry))
        return scene.expect(rest_in_date=seen(edge, levels[edge.medicine])).reject(
            Wrong(pull[edge.id], trips="no_other_changes"),
            Wrong(ListStock(show="held"), trips="rest_in_date", claim="nothing_to_do"),
        )

    if variant == "expired":
        expired.append(edge)
    scene.once_staged(lambda: _expect_all(clinic, scene, expired))
    right, too_soon = [pull[batch.id] for batch in expired], soon[0] if variant == "expired" else edge
    destroy = RemoveStock(batch=expired[0].id, cause="destroyed", quantity=10, reason="Expired.")
    return scene.reject(
        Wrong(*right, pull[too_soon.id], trips="no_other_changes"),
        Wrong(*right[1:], trips="quarantined_1"),
        Wrong(*right, destroy, trips="no_other_changes"),
    )
