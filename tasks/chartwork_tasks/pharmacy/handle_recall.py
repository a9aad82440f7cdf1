import re
from collections.abc import Iterable

from chartwork_ehr import records as r
from chartwork_ehr.inventory.commands import CancelRecall, QuarantineBatch, RecordRecall
from chartwork_ehr.inventory.queries import GetMedicineStock, ListRecalls, RecallRow
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.pharmacy.queries import SearchMedicines
from chartwork_tasks.kit.shelves import USUAL_PAIRS, shelf
from chartwork_tasks.kit.stock import batch_number, days_ago, paper_number, recall
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    created,
    quarantined,
    seen,
    workflow,
)
from cua_harness.authoring.catalogues import MEDICINES
from cua_harness.authoring.dates import minutes

_NOTICE = """Recall notice {reference} from the maker
Medicine: {medicine}
Batches: {numbers}
Reason: Failed the dissolution test
{closing}"""


def notice_text(reference: str, medicine: str, numbers: list[str], closing: str = "") -> str:
    what = {"medicine": MEDICINES[medicine].name, "numbers": ", ".join(numbers)}
    return _NOTICE.format(reference=reference, **what, closing=closing or "It covers no other batch or strength.")


def record_recalls(desk: Desk, text: str, also: Iterable[str] = ()) -> tuple[list[RecallRow], bool]:
    """Gives the recall of each batch on the notice, and of those `also` named, and whether any had to be recorded."""
    notice = dict(re.findall(r"^(.+): (.+)$", text, re.MULTILINE))
    name, numbers = notice["Medicine"], {*notice["Batches"].split(", "), *also}
    code = next(row.code for row in desk.rows(SearchMedicines(text=name)) if row.name == name)

    def recalls() -> list[RecallRow]:
        active = [row for row in desk.rows(ListRecalls(text=name)) if row.status == "active"]
        return [row for row in active if row.medicine == name and row.number in numbers]

    unrecorded = numbers - {row.number for row in recalls()}
    for number in sorted(unrecorded):
        desk.do(RecordRecall(medicine=code, number=number, reason=notice["Reason"]))
    return recalls(), bool(unrecorded)


def solve(desk: Desk, reference: str) -> Claim:
    recalls, recorded = record_recalls(desk, next(desk.rows(ListMessages(text=reference))).text)
    holdings = [held for row in recalls for held in row.held_by if held.branch == desk.me.branch_name]
    on_shelf = [held.batch_id for held in holdings if held.status == "on_shelf"]
    for batch in on_shelf:
        desk.do(QuarantineBatch(batch=batch, cause="recalled"))
    return "done" if recorded or on_shelf else "nothing_to_do"


def near(clinic: Clinic, number: str) -> str:
    """The number with two neighbouring digits swapped or, failing that, with another last digit."""
    swaps = [number[:n] + number[n + 1] + number[n] + number[n + 2 :] for n in (5, 4)]
    others = iter([*swaps, *(f"{number[:-1]}{digit}" for digit in range(10))])
    return clinic.reserve(clinic.unused(lambda: next(others)))


def _earlier_recall(clinic: Clinic, sender: r.Practitioner, medicine: str) -> None:
    number = batch_number(clinic, medicine)
    then = days_ago(clinic, clinic.random.randint(20, 50))
    clinic.message(sender, "pharmacy", notice_text(paper_number(clinic, "RN"), medicine, [number]), then)
    recall(clinic, medicine, number, then + minutes(30))


def _shelve(clinic: Clinic, medicine: str, number: str, branch: str) -> r.Batch:
    """A maker's batch has one expiry, whichever branch holds it."""
    months = clinic.draw("expiry", number[:4]).randint(8, 20)
    quantity = 10 * clinic.draw(number, branch).randint(10, 90)
    return clinic.change(clinic.stock(medicine, branch, months, quantity), number=number)


def _withdraw(desk: Desk) -> None:
    desk.do(CancelRecall(recall=next(desk.rows(ListRecalls())).id, reason="I mistyped the number."))


@workflow(
    "A recall notice for {drug}, {reference}, has come to the Pharmacy desk this morning. Please deal with it.",
    "The maker is recalling some {drug}; see notice {reference} in our messages. Can you do what is needed here?",
    "Please act on this morning's recall of {drug}. Admin has forwarded the notice, {reference}, to our inbox.",
    area="back_office",
    role="pharmacy",
    variants={
        "in_stock": Variant("act", "The branch holds one of the two batches on the notice."),
        "never_stocked": Variant("act", "The branch holds neither, but has batches with nearly the same numbers."),
        "recorded_elsewhere": Variant(
            "act", "The branch holds both. Another branch has recorded the recall of only one."
        ),
        "already_done": Variant("nothing_to_do", "Both recalls are recorded, and our stock is in quarantine."),
    },
    solution=solve,
    policy="stock",
    rule="Record each batch on the notice once, whether or not it is held, and quarantine exactly those batches at "
    "your own branch.",
    source="CDSCO, Guidelines on Recall and Rapid Alert System for Drugs (2012, revised 2017).",
    version=2,
)
def handle_recall(clinic: Clinic, variant: str) -> Scene:
    """A maker recalls two batches of one strength of a medicine. The shelf has batches whose numbers differ from
    theirs by a slip of the eye, and one of the other strength with the very same number."""
    random = clinic.random
    sender = clinic.colleague("admin")
    strengths, (earlier, _) = random.sample(USUAL_PAIRS, 2)
    medicine, other_strength = random.sample(strengths, 2)
    for code in strengths:
        shelf(clinic, code)
    numbers = [batch_number(clinic, medicine) for _ in range(2)]
    ours = random.choice(numbers)
    noticed = random.choice(numbers)
    similar = [_shelve(clinic, medicine, near(clinic, number), clinic.branch) for number in numbers]
    same_number = _shelve(clinic, other_strength, random.choice(numbers), clinic.branch)
    theirs = _shelve(clinic, medicine, noticed, clinic.other_branches[0])

    clinic.shared("earlier recall", lambda: _earlier_recall(clinic, sender, earlier))
    reference = paper_number(clinic, "RN")
    text = notice_text(reference, medicine, numbers)
    notice = clinic.message(sender, "pharmacy", text, clinic.now - minutes(random.randint(30, 100)))

    here = {"never_stocked": [], "recorded_elsewhere": numbers}.get(variant, [ours])
    lots = [_shelve(clinic, medicine, one if one in here else near(clinic, one), clinic.branch) for one in numbers]
    held = [batch for batch in lots if batch.number in numbers]
    recorded = {"recorded_elsewhere": [noticed], "already_done": numbers}.get(variant, [])
    recalls = [recall(clinic, medicine, number) for number in recorded]
    if recorded:
        clinic.change(theirs, status="quarantined", cause="recalled")

    def pull(*batches: r.Batch) -> list[QuarantineBatch]:
        return [QuarantineBatch(batch=batch.id, cause="recalled") for batch in batches]

    scene = Scene(drug=MEDICINES[medicine].ingredients[0], reference=reference)
    if variant == "already_done":
        for batch in held:
            clinic.change(batch, status="quarantined", cause="recalled")
        return scene.expect(read=seen(notice), found=seen(recalls[0]), found_other=seen(recalls[1])).reject(
            Wrong(*pull(*similar), trips="no_other_changes"),
            Wrong(ListMessages(), GetMedicineStock(medicine=medicine), trips="found", claim="nothing_to_do"),
        )

    record = [RecordRecall(medicine=medicine, number=one, reason="Recalled.") for one in numbers if one not in recorded]
    for n, command in enumerate(record, start=1):
        scene.expect(**{f"recorded_{n}": created(r.Recall, medicine=medicine, number=command.number)})
    for n, batch in enumerate(held, start=1):
        scene.expect(**{f"quarantined_{n}": quarantined(batch, "recalled")})
    if held:
        scene.reject(Wrong(*record, trips="quarantined_1"))
    mistyped = record[0].model_copy(update={"number": similar[0].number})
    return scene.reject(
        Wrong(*record, *pull(*held, similar[0]), trips="no_other_changes"),
        Wrong(*pull(*held), trips="recorded_1"),
        Wrong(*record, *pull(*held, same_number), trips="no_other_changes"),
    ).accept(Sound(*pull(*held), mistyped, _withdraw, *record))
