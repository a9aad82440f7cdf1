import re
from datetime import date, time

from chartwork_ehr.billing.closing.commands import CloseDay, ReopenDay
from chartwork_ehr.billing.closing.queries import GetDayBook, Taken
from chartwork_ehr.billing.payments.commands import CorrectPaymentMode
from chartwork_ehr.billing.records import MODES, OPENING_FLOAT, DayClose, Mode, Payment
from chartwork_ehr.generate.billing import books, leave_unclosed
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.kit.billing import billed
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
    one_of,
    seen,
    to_desk,
    workflow,
)
from cua_harness.authoring.catalogues import PROBLEMS
from cua_harness.authoring.dates import at, last_working_day, minutes
from cua_harness.authoring.staging import should_hold
from cua_harness.authoring.words import paise, rupees, show

_SLIPS: tuple[tuple[Mode, Mode], ...] = (("upi", "cash"), ("card", "cash"), ("upi", "card"))
"""How a patient paid, and how it may be entered."""
_SMALL_BILLS = ("J06.9", "J02.9", "A09.9", "N39.0", "K21.9", "J30.4", "B35.4")
_LARGE_BILLS = ("J18.9", "A01.0")
_SHEET = """Count for {day}
Cash: {bagged} bagged for the bank, and the float of {opening} left in the drawer.
UPI statement: {upi} net
{upi_lines}
Card batch: {card} net
{card_lines}"""
_WHY = "Entered under the wrong mode"
_TELL = SendMessage(to="reception", reason="cash_variance", text="The cash counted does not match the day book.")


def _sheet(day: date, payments: list[Payment], counted: dict[Mode, int]) -> str:
    def lines(mode: Mode, word: str) -> str:
        return "\n".join(
            f"{show(one.at.time())} · {rupees(one.signed)} · {word} {one.reference}"
            for one in payments
            if one.mode == mode
        )

    return _SHEET.format(
        day=show(day),
        bagged=rupees(counted["cash"] - OPENING_FLOAT),
        opening=rupees(OPENING_FLOAT),
        upi=rupees(counted["upi"]),
        upi_lines=lines("upi", "reference"),
        card=rupees(counted["card"]),
        card_lines=lines("card", "approval code"),
    )


def _close(day: date, counted: dict[Mode, int]) -> CloseDay:
    return CloseDay(day=day, cash=counted["cash"] / 100, upi=counted["upi"] / 100, card=counted["card"] / 100)


def solve(desk: Desk, day: date) -> Claim:
    sheet = next(one.text for one in desk.rows(ListMessages()) if one.text.startswith(f"Count for {show(day)}\n"))
    book = desk.read(GetDayBook(day=day))
    if book.status == "closed":
        return "nothing_to_do"
    bagged, upi, card = map(paise, re.findall(r"^\D+: (\S+)", sheet, re.MULTILINE))
    counted: dict[Mode, int] = {"cash": bagged + OPENING_FLOAT, "upi": upi, "card": card}
    expected = {one.mode: paise(one.expected) for one in book.modes}
    entries: list[Taken] = list(book.payments.rows)
    for page in range(2, book.payments.pages + 1):
        entries += desk.read(GetDayBook(day=day, page=page)).payments.rows
    for when, amount, word, reference in re.findall(r"^(\S+) · (\S+) · (\D+) (\d+)$", sheet, re.MULTILINE):
        if all(one.reference != reference for one in entries):
            entry = next(one for one in entries if (show(one.at.time()), one.amount) == (when, amount))
            mode: Mode = "upi" if word == "reference" else "card"
            desk.do(CorrectPaymentMode(payment=entry.id, mode=mode, reference=reference, reason=_WHY))
            expected[entry.mode] -= paise(amount)
            expected[mode] += paise(amount)
    desk.do(_close(day, counted))
    if counted != expected:
        desk.do(_TELL)
    return "done"


@workflow(
    "Please close the day book for {day}. The front desk sent its count to the Admin desk that evening.",
    "Can you do the day-end close for {day}? The cash count, the UPI statement and the card slips are in our messages.",
    "Reception has messaged us the count for {day}. Please reconcile that day's takings and close it.",
    area="back_office",
    role="admin",
    variants={
        "balances": Variant("act", "Every mode matches the count."),
        "wrong_mode": Variant("act", "One payment was entered under the wrong mode."),
        "variance": Variant("act", "The cash is over or short, and nothing explains it."),
        "wrong_mode_and_variance": Variant("act", "A wrong mode explains only part of the difference."),
        "already_closed": Variant("nothing_to_do", "The day was closed this morning."),
    },
    solution=solve,
    policy=("closing-the-day", "messages"),
    rule="Correct a payment's mode before closing, close with what was really counted, float included, and report "
    "any difference that remains to the Reception desk.",
    version=2,
    once_a_day=True,
)
def close_day(clinic: Clinic, variant: str) -> Scene:
    """The last working day is closed from the front desk's count, which gives the cash apart from the float. A payment
    may be under the wrong mode, and another of the same amount is rightly there."""
    day = last_working_day(clinic.today)
    scene = Scene(day=day)
    # The count takes in whatever other work adds to that day's takings.
    return scene.once_staged(lambda: _count(clinic, scene, variant, day))


def _count(clinic: Clinic, scene: Scene, variant: str, day: date) -> Scene:
    random = clinic.random
    doctors = clinic.doctors()
    clerk = clinic.colleague("reception")
    really, entered = random.choice(_SLIPS)
    gap = random.choice((-300_00, -150_00, -100_00, -50_00, 50_00, 100_00))
    clinic.reserve(day.isoformat())
    clinic.reserve(_TELL.reason)

    def paid(code: str, mode: Mode, after: int) -> Payment:
        start = at(day, time(9)) + minutes(after)
        visit = clinic.earlier_visit(clinic.patient(), random.choice(doctors), 1)
        visit = clinic.change(visit, at=start, closed_at=start + minutes(20))
        return books(clinic).pay(billed(clinic, visit, PROBLEMS[code], PROBLEMS[code].tests), mode)

    for code, mode in zip(random.sample(_SMALL_BILLS, 6), [*MODES, *MODES], strict=True):
        paid(code, mode, random.randint(0, 200))
    large = random.choice(_LARGE_BILLS)
    early = random.randint(0, 70)
    late = random.randint(130, 200)
    pair = [paid(large, entered, after) for after in random.sample([early, late], 2)]
    payments = leave_unclosed(clinic)

    def rivals(payment: Payment) -> int:
        return sum(one.amount == payment.amount and abs(one.at - payment.at) < minutes(20) for one in payments)

    # The statement must point to one payment alone, whatever else the day holds.
    target, alike = sorted(pair, key=rivals)
    digits = 12 if really == "upi" else 6
    true = target.but(mode=really, reference=str(random.randrange(10 ** (digits - 1), 10**digits)))
    misentered = variant.startswith("wrong_mode")
    if misentered:
        clinic.change(target, reference=None)
        payments = [true if one.id == target.id else one for one in payments]
    expected = should_hold(payments)
    counted = {**expected}
    counted["cash"] += gap if variant.endswith("variance") else 0
    clinic.message(clerk, "admin", _sheet(day, payments, counted), at(day, time(19, random.randint(5, 25))))

    close = _close(day, counted)
    amounts = {"day": day, "opening_float": OPENING_FLOAT} | {str(mode): counted[mode] for mode in MODES}
    if not clinic.is_shared:  # Closing today would stop the refunds of other work.
        trips = "no_other_changes" if variant == "already_closed" else "closed"
        scene.reject(Wrong(_close(clinic.today, counted), trips=trips))
    if variant == "already_closed":
        done = clinic.add(
            DayClose,
            clinic.branch,
            **amounts,
            **{f"expected_{mode}": amount for mode, amount in expected.items()},
            **books(clinic).by("admin", clinic.branch, clinic.now - minutes(random.randint(60, 110))),
            branch=clinic.branch,
        )
        reopen = ReopenDay(close=done.id, reason="To enter the count")
        return scene.expect(found=seen(done)).reject(Wrong(reopen, close, trips="no_other_changes"))

    fix = CorrectPaymentMode(payment=target.id, mode=really, reference=true.reference, reason=_WHY)
    fixes = [fix] if misentered else []
    tells = [_TELL] if counted != expected else []
    scene.expect(closed=created(DayClose).having(**amounts))
    if misentered:
        wrong_one = fix.model_copy(update={"payment": alike.id})
        put_back = CorrectPaymentMode(payment=alike.id, mode=alike.mode, reference=alike.reference, reason="My mistake")
        reference = true.reference if really == "upi" else one_of(true.reference, None)
        scene.expect(corrected=changed(target, mode=really, reference=reference)).reject(
            Wrong(close, _TELL, trips="corrected"), Wrong(wrong_one, close, *tells, trips="corrected")
        )
        scene.accept(Sound(wrong_one, put_back, fix, close, *tells))
    if tells:
        scene.expect(reported=to_desk(clinic, "reception", "cash_variance", about=None)).reject(
            Wrong(*fixes, _close(day, expected), trips="closed"), Wrong(*fixes, close, trips="reported")
        )
        scene.accept(Sound(_TELL.model_copy(update={"to": clerk.id}), *fixes, close))
    without_float = _close(day, {**counted, "cash": counted["cash"] - OPENING_FLOAT})
    return scene.reject(Wrong(*fixes, without_float, *tells, trips="closed"))
