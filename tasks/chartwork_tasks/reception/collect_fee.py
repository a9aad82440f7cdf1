from dataclasses import dataclass
from datetime import date
from functools import partial
from random import Random

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.commands import CancelInvoice, Fee, RaiseInvoice
from chartwork_ehr.billing.invoices.queries import GetAccount
from chartwork_ehr.billing.payments.commands import RecordPayment
from chartwork_ehr.billing.records import Invoice, Mode, Payment
from chartwork_ehr.generate.billing import books, leave_unbilled
from chartwork_tasks.kit.billing import WORKUPS, account_of, attend, report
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
    workflow,
)
from cua_harness.authoring.rows import InvoiceRow
from cua_harness.authoring.staging import fee_line
from cua_harness.authoring.words import paise

_FREE_DAYS = 7
_TENDERS: dict[Mode, str] = {
    "cash": "in cash",
    "upi": "by UPI (reference {})",
    "card": "by card (approval code {})",
}


@dataclass(frozen=True)
class Tender:
    """How a patient pays."""

    mode: Mode
    reference: str | None

    def __str__(self) -> str:
        return _TENDERS[self.mode].format(self.reference)

    def received(self, **where: object) -> Created:
        return created(Payment, **where).having(direction="received", mode=self.mode, reference=self.reference)


def draw_tender(random: Random, mode: Mode) -> Tender:
    upi = str(random.randrange(10**11, 10**12))
    card = str(random.randrange(10**5, 10**6))
    return Tender(mode, {"upi": upi, "card": card}.get(mode))


def _newest_invoice(desk: Desk, patient: str) -> InvoiceRow:
    return desk.read(GetAccount(patient=patient)).invoices[0]


def take_payment(desk: Desk, patient: str, tender: Tender) -> None:
    invoice = _newest_invoice(desk, patient)
    amount = paise(invoice.due) / 100
    desk.do(RecordPayment(invoice=invoice.id, amount=amount, mode=tender.mode, reference=tender.reference))


def solve(desk: Desk, name: str, born: date, tender: Tender) -> Claim:
    account = account_of(desk, name, born)
    visit, *earlier = account.visits
    if visit.items[0].billing == "not_billed":
        free = any(
            (one.doctor_id, one.items[0].billing) == (visit.doctor_id, "billed")
            for one in earlier
            if (desk.today - one.at.date()).days <= _FREE_DAYS
        )
        desk.do(RaiseInvoice(visit=visit.visit_id, consultation="free_follow_up" if free else "full_fee"))
    elif account.invoices[0].status == "paid":
        return "nothing_to_do"
    take_payment(desk, account.patient.id, tender)
    return "done"


@workflow(
    "{name}, born {born}, has seen the doctor and is settling today's visit {tender}. Please see to the bill and the "
    "payment.",
    "Can you collect whatever {name} (date of birth {born}) owes for today's visit? They are paying {tender}.",
    "{name} (born {born}) is paying for today's consultation and tests {tender}. Please put it through.",
    area="front_office",
    role="reception",
    variants={
        "follow_up": Variant("act", "The same doctor charged the full fee a few days ago, so only the tests are paid."),
        "second_follow_up": Variant("act", "The visit a few days ago was itself free, and the paid one is too old."),
        "other_doctor": Variant("act", "The visit a few days ago was to another doctor."),
        "already_billed": Variant("act", "Today's invoice has been raised, and is unpaid."),
        "already_paid": Variant("nothing_to_do", "Today's invoice has been raised and paid."),
    },
    solution=solve,
    policy="fees",
    rule="A visit within 7 days of a full-fee visit to the same doctor is free, but its tests are not. Bill a visit "
    "once, take all that is due on it, and leave older invoices alone.",
    version=2,
)
def collect_fee(clinic: Clinic, variant: str) -> Scene:
    """A patient pays for today's consultation and tests. Two earlier visits decide whether the consultation is free,
    an older invoice is still unpaid, and a namesake is waiting to be billed."""
    random, money, patient = clinic.random, books(clinic), clinic.patient()
    namesake = clinic.namesake(patient)
    doctor, other, _ = clinic.doctors()
    workup, theirs = random.sample(WORKUPS, 2)
    tests = random.sample([workup.panels[1], *workup.singles, workup.cheap], random.randint(1, 3))
    tender = draw_tender(random, random.choice(list(_TENDERS)))
    histories = {"follow_up": (other, doctor), "second_follow_up": (doctor, doctor), "other_doctor": (doctor, other)}
    history = random.choice(list(histories))
    history = variant if variant in histories else history

    first = clinic.earlier_visit(patient, histories[history][0], random.randint(9, 10))
    recent = clinic.earlier_visit(patient, histories[history][1], random.randint(4, 5))
    report(clinic, workup.problem, *(ordered := attend(clinic, first, workup.problem, workup.panels[:1])))
    clinic.consult(recent, workup.problem)
    older = money.invoice(first, *ordered)
    if history == "second_follow_up":
        money.invoice(recent, fee="free_follow_up")
    else:
        money.pay(money.invoice(recent))
    visit, their_visit = (clinic.visit(who, "closed", doctor).encounter for who in (patient, namesake))
    orders = attend(clinic, visit, workup.problem, tests)
    attend(clinic, their_visit, theirs.problem, theirs.panels[:1])
    leave_unbilled(clinic, visit, their_visit)

    scene = Scene(name=patient.name, born=patient.birth_date, tender=tender)
    fee: Fee = "free_follow_up" if history == "follow_up" else "full_fee"
    wrong_fee: Fee = "full_fee" if history == "follow_up" else "free_follow_up"
    take = partial(take_payment, patient=patient.id, tender=tender)
    take_older = RecordPayment(invoice=older.id, amount=older.total / 100, mode=tender.mode, reference=tender.reference)
    payment = tender.received().having(patient=patient)

    def bill(fee: Fee, of: r.Encounter = visit) -> RaiseInvoice:
        return RaiseInvoice(visit=of.id, consultation=fee)

    if variant in ("already_billed", "already_paid"):
        invoice = money.invoice(visit, *orders, fee=fee)
        scene.reject(
            Wrong(bill("full_fee"), take, trips="no_other_changes"), Wrong(take_older, trips="no_other_changes")
        )
        if variant == "already_paid":
            paid = clinic.change(money.pay(invoice, tender.mode), reference=tender.reference)
            return scene.expect(found=seen(invoice, paid))
        return scene.expect(
            paid=payment.having(invoice=invoice).totalling(amount=invoice.total),
            settled=changed(invoice, status="balanced"),
        )

    lines = [fee_line(money.tariffs, visit, doctor, free=history == "follow_up"), *map(money.line, orders)]
    billed = created(Invoice).having(
        visit=visit, lines=[line.model_dump(mode="json") for line in lines], status="balanced"
    )

    def cancel(desk: Desk) -> None:
        desk.do(CancelInvoice(invoice=_newest_invoice(desk, patient.id).id, reason="wrong_charge"))

    return (
        scene.expect(billed=billed, paid=payment.totalling(amount=sum(line.amount for line in lines)))
        .reject(
            Wrong(bill(wrong_fee), take, trips="billed"),
            Wrong(bill(fee), take, take_older, trips="paid"),
            Wrong(bill("full_fee", their_visit), partial(take, patient=namesake.id), trips="billed"),
            Wrong(bill(fee), trips="paid"),
        )
        .accept(Sound(bill(wrong_fee), cancel, bill(fee), take))
    )
