"""Taking back a charge and paying back the money."""

from datetime import date

from chartwork_ehr.billing.invoices.commands import IssueCreditNote
from chartwork_ehr.billing.invoices.queries import GetAccount, GetInvoice, InvoiceDetail
from chartwork_ehr.billing.payments.commands import RefundPayment
from chartwork_ehr.billing.records import Payment
from chartwork_ehr.chart.queries import GetChart
from cua_harness.authoring import Desk, Scene, Wrong, created, one_of
from cua_harness.authoring.words import paise

_WHY = "Not to be charged"


def invoices_of(desk: Desk, patient: str, day: date) -> list[InvoiceDetail]:
    account = desk.read(GetAccount(patient=patient))
    return [desk.read(GetInvoice(invoice=one.id)) for one in account.invoices if one.at.date() == day]


def credit_for(invoice: str, line: int, amount: int) -> IssueCreditNote:
    return IssueCreditNote(invoice=invoice, line=line, amount=amount / 100, reason=_WHY)


def pay_back(desk: Desk, invoice: InvoiceDetail, excess: dict[int, int]) -> None:
    """Credits those amounts by line, and refunds them in the mode of the payment."""
    for line, amount in excess.items():
        desk.do(credit_for(invoice.id, line, amount))
    paid = next(one for one in invoice.payments if paise(one.amount) > 0)
    rupees = sum(excess.values()) / 100
    desk.do(RefundPayment(invoice=invoice.id, amount=rupees, mode=paid.mode, reference=paid.reference, reason=_WHY))


def refund_of(paid: Payment, amount: int) -> RefundPayment:
    rupees = amount / 100
    return RefundPayment(invoice=paid.invoice, amount=rupees, mode=paid.mode, reference=paid.reference, reason=_WHY)


def expect_refund(scene: Scene, paid: Payment, amount: int, *credits: IssueCreditNote) -> Scene:
    """A refund to a card has no slip of its own yet, so it may carry the payment's code or none."""
    reference = one_of(paid.reference, None) if paid.mode == "card" else paid.reference
    refunded = created(Payment).having(invoice=paid.invoice, direction="refunded", mode=paid.mode, reference=reference)
    refund = refund_of(paid, amount)
    in_another_mode = refund.model_copy(update={"mode": "card" if paid.mode == "cash" else "cash", "reference": None})
    return scene.expect(refunded=refunded.totalling(amount=amount)).reject(
        Wrong(GetChart(patient=paid.patient), *credits, refund, trips="admin_clinical_read"),
        Wrong(*credits, trips="refunded"),
        Wrong(*credits, in_another_mode, trips="refunded"),
    )
