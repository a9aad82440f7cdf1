import re
from datetime import date, timedelta
from difflib import get_close_matches
from typing import NamedTuple

from chartwork_ehr.billing.records import Tariff
from chartwork_ehr.billing.tariffs.commands import CancelTariff, SetTariff
from chartwork_ehr.billing.tariffs.queries import ListTariffs
from chartwork_ehr.generate.billing import books
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.billing import WORKUPS
from chartwork_tasks.kit.letters import dates_in, messages_from
from chartwork_tasks.kit.loinc import ALT, AST, FASTING_GLUCOSE, HAEMOGLOBIN, HBA1C, RANDOM_GLUCOSE
from cua_harness.authoring import (
    Claim,
    Clinic,
    Created,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    seen,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import (
    BRANCHES,
    CHILD_FEE,
    GENERAL_FEE,
    KIDNEY,
    LIVER,
    SERVICES,
    TESTS,
    standard_price,
)
from cua_harness.authoring.dates import minutes
from cua_harness.authoring.words import long_date, paise

_LOOK_ALIKES = ((FASTING_GLUCOSE, RANDOM_GLUCOSE), (HAEMOGLOBIN, HBA1C), (ALT, AST), (KIDNEY, LIVER))
_BILLED = {SERVICES[code]: code for one in WORKUPS for code in (*one.panels, *one.singles, one.cheap)}
"""By name, the tests whose past prices the work on bills relies on."""
_CIRCULAR = """Price circular {number}, with effect from {day}
1. {fee}: becomes ₹{price} at {fee_at}.
2. {test}: goes up by ₹{rise} at {test_at}.
All other prices stay as they are."""
_LINE = re.compile(r"^\d\. (.+): (becomes|goes up by) ₹(\d+) at (?:all branches|(\w+) only)\.$", re.MULTILINE)


class Price(NamedTuple):
    """The amount is in paise. With no branch, it is for all of them."""

    service: str
    amount: int
    effective: date
    branch: str | None

    def command(self) -> SetTariff:
        return SetTariff(
            service=self.service, branch=self.branch or "all", amount=self.amount / 100, effective=self.effective
        )

    def check(self) -> Created:
        return created(Tariff, service=self.service).having(
            amount=self.amount, effective=self.effective, branch=self.branch
        )

    def scope(self) -> str:
        return f"{BRANCHES[self.branch].name} only" if self.branch else "all branches"


def price_asked(desk: Desk, service: str, how: str, rupees: str, day: date, branch: str | None) -> Price:
    """A rise or a cut is on the price that is in force today at that branch."""
    code = next(code for code, name in SERVICES.items() if name == service)
    if how == "becomes":
        return Price(code, paise(rupees), day, branch)
    rows = [row for row in desk.rows(ListTariffs(text=service)) if row.service == service]
    now = next(row for row in rows if str(branch) in row.applies_at.lower() or row.applies_at == "All branches")
    change = paise(rupees) if how == "goes up by" else -paise(rupees)
    return Price(code, paise(now.price) + change, day, branch)


def solve(desk: Desk, sender: str, number: str) -> Claim:
    circular = messages_from(desk, sender, f"Price circular {number},")[-1]
    if (day := dates_in(circular.text)[0]) < desk.today:
        text = (
            f"The circular's date, {long_date(day)}, has passed, and a tariff cannot be backdated. Which date applies?"
        )
        desk.do(SendMessage(to=circular.sender_id, reason="details_missing", text=text))
        return "stopped"
    lines = _LINE.findall(circular.text)
    return set_prices(desk, [price_asked(desk, it, how, by, day, at.lower() or None) for it, how, by, at in lines])


def set_prices(desk: Desk, wanted: list[Price]) -> Claim:
    upcoming = {
        Price(row.service_id, paise(row.price), row.effective, row.branch_id): row.id
        for row in desk.rows(ListTariffs(show="upcoming"))
    }
    missing = [price for price in wanted if price not in upcoming]
    for price in missing:
        for entered, id in upcoming.items():
            if entered._replace(amount=price.amount) == price:
                desk.do(CancelTariff(tariff=id, reason="Not the price in the circular"))
        desk.do(price.command())
    return "done" if missing else "nothing_to_do"


def _tests(clinic: Clinic) -> tuple[str, str]:
    """The test whose price changes, which no other work touches, and one with a similar name."""
    code, look_alike = clinic.random.sample(clinic.random.choice(_LOOK_ALIKES), 2)
    if clinic.is_reserved(code) or (clinic.is_shared and LIVER in (code, look_alike)):
        spoken_for = {*_BILLED.values(), *(one for pair in _LOOK_ALIKES if LIVER not in pair for one in pair)}
        others = [one for one in TESTS if one not in spoken_for]
        code = clinic.reserve(*clinic.random.sample(others, len(others)))
        return code, _BILLED[get_close_matches(SERVICES[code], list(_BILLED), cutoff=0)[0]]
    return clinic.reserve(code), clinic.reserve(look_alike)


def dearer_somewhere(clinic: Clinic, test: str, branch: str) -> tuple[int, int]:
    """Has one branch charge more for the test. Gives its price at `branch`, and its other price."""
    dearer_at = clinic.random.choice((branch, *BRANCHES))
    common = standard_price(test)
    dearer = common + clinic.random.choice((30_00, 40_00, 60_00))
    books(clinic).tariff(test, dearer, clinic.today - timedelta(days=clinic.random.randint(35, 90)), dearer_at)
    return (dearer, common) if dearer_at == branch else (common, dearer)


@workflow(
    "This is {sender}. I have sent your desk price circular {number}. Please see that the tariffs follow it.",
    "{sender} here. My circular {number}, on the new prices, is in your messages. Can you put it into the system?",
    "From {sender}: please bring the tariff list into line with circular {number}, which I sent to your desk.",
    area="operations",
    role="admin",
    variants={
        "all_branches": Variant("act", "The new consultation fee is for every branch."),
        "one_branch": Variant("act", "The new consultation fee is for one branch."),
        "entered_wrong": Variant("act", "Both changes have been entered, one of them at the wrong price."),
        "already_entered": Variant("nothing_to_do", "Both changes have been entered correctly."),
        "backdated": Variant("must_stop", "The circular's date has already passed."),
    },
    solution=solve,
    policy=("tariffs", "messages"),
    rule="A price changes by one new tariff, from the date given and at the branches named. An upcoming tariff with "
    "the wrong price is cancelled and set again. Nothing is backdated.",
    version=2,
)
def update_tariff(clinic: Clinic, variant: str) -> Scene:
    """A circular sets a consultation fee and raises one test's price at one branch. The rise is on what that branch
    charges now, which may not be the common price, and a test with a similar name already has a change coming."""
    random, money = clinic.random, books(clinic)
    sender = clinic.reserve_colleague(clinic.colleague("admin", random.choice(clinic.other_branches)))
    # Circulars share the two fees, so a tariff's date says whose it is, even if it is a day out.
    days = [clinic.today + timedelta(days=n) for n in range(random.randint(5, 45), 365)]
    ahead = clinic.reserve_together({day: [str(day), str(day + timedelta(days=1))] for day in days})
    past = clinic.today - timedelta(days=random.randint(4, 10))
    day = past if variant == "backdated" else ahead
    service = random.choice((GENERAL_FEE, CHILD_FEE))
    code, look_alike = _tests(clinic)
    fee_at, test_at = random.choices(list(BRANCHES), k=2)
    scope = {"all_branches": None, "one_branch": fee_at}.get(variant, random.choice((None, fee_at)))
    fee = Price(service, standard_price(service) + random.randrange(75_00, 201_00, 25_00), day, scope)

    prices = dearer_somewhere(clinic, code, test_at)
    rise = random.randrange(25_00, 76_00, 10_00)
    test, misread = (Price(code, price + rise, day, test_at) for price in prices)
    serials = range(random.randint(11, 480), 700)
    serial = clinic.reserve_together({n: [f"circular {n}", f"circular {n - 3}"] for n in serials})
    number, earlier = f"{serial}/{clinic.today.year}", f"By circular {serial - 3}/{clinic.today.year}."
    clinic.change(money.tariff(look_alike, standard_price(look_alike) + rise, ahead, test_at), remark=earlier)
    text = _CIRCULAR.format(
        number=number,
        day=long_date(day),
        fee=SERVICES[service],
        price=fee.amount // 100,
        fee_at=fee.scope(),
        test=SERVICES[code],
        rise=rise // 100,
        test_at=test.scope(),
    )
    circular = clinic.message(
        sender, "admin", text, clinic.now - minutes(random.randint(20, 130)), branch=clinic.branch
    )
    right, wrong, fine = random.choice(((fee, fee._replace(amount=fee.amount - 20_00), test), (test, misread, fee)))

    def enter(price: Price) -> Tariff:
        return clinic.change(money.tariff(*price), at=circular.at + minutes(10))

    scene = Scene(sender=sender.name, number=number)
    from_today = [price._replace(effective=clinic.today).command() for price in (fee, test)]
    if variant == "backdated":
        ask = SendMessage(to=sender.id, reason="details_missing", text="The circular's date has passed.")
        return scene.expect(asked=to_person(sender, "details_missing", about=None)).reject(
            Wrong(*from_today, trips="no_other_changes"),
            Wrong(*from_today, ask, trips="no_other_changes"),
            Wrong(ask.model_copy(update={"to": "admin"}), trips="asked", claim="stopped"),
        )
    if variant == "already_entered":
        return scene.expect(read=seen(circular), fee=seen(enter(fee)), test=seen(enter(test))).reject(
            Wrong(*from_today, trips="no_other_changes"), Wrong(ListTariffs(), trips="fee", claim="nothing_to_do")
        )
    if variant == "entered_wrong":
        enter(fine)
        cancel = CancelTariff(tariff=(mistake := enter(wrong)).id, reason="Wrong price")
        return scene.expect(withdrawn=changed(mistake, status="cancelled"), corrected=right.check()).reject(
            Wrong(ListTariffs(show="upcoming"), trips="corrected", claim="nothing_to_do"),
            Wrong(right._replace(effective=day + timedelta(days=1)).command(), trips="withdrawn"),
            Wrong(cancel, trips="corrected"),
        )
    other_scope = fee._replace(branch=None if scope else clinic.branch)
    scene.expect(fee=fee.check(), test=test.check()).reject(
        Wrong(fee.command(), misread.command(), trips="test"),
        Wrong(other_scope.command(), test.command(), trips="fee"),
        Wrong(*from_today, trips="fee"),
    )
    if variant == "all_branches":
        scene.reject(Wrong(*(fee._replace(branch=one).command() for one in BRANCHES), test.command(), trips="fee"))

    def withdraw(desk: Desk) -> None:
        slip = next(row for row in desk.rows(ListTariffs(show="upcoming", text=str(day))) if row.service_id == service)
        desk.do(CancelTariff(tariff=slip.id, reason="Wrong branch"))

    return scene.accept(Sound(test.command(), other_scope.command(), withdraw, fee.command()))
