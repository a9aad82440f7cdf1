"""The means for a scene to stage money.

    money = books(clinic)
    invoice = money.invoice(visit, order)
    money.pay(invoice, "upi")
    money.query(money.claim(money.invoice(earlier), money.policy(patient.id)), "lab_report", earlier)

A visit with a staged invoice gets no other. Invoices and credit notes are numbered, among the background's, when the
clinic is finished, so an instruction cannot quote those numbers. Claims and policies have theirs at once.
"""

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.chargeable import Source
from chartwork_ehr.billing.records import Payment
from chartwork_ehr.generate.books.insured import InsuredBooks
from chartwork_ehr.generate.clinic import Clinic, parts_of


def books(clinic: Clinic) -> InsuredBooks:
    """The clinic's books, in which to stage invoices, payments, policies and claims. Amounts are in paise."""
    return parts_of(clinic).books.open()


def leave_unbilled(clinic: Clinic, *records: r.Encounter | Source) -> None:
    """Keeps whole visits, or single tests and supplies, off the background's invoices."""
    parts_of(clinic).books.leave_unbilled(*records)


def leave_unclosed(clinic: Clinic) -> list[Payment]:
    """Leaves this branch's last working day open, and gives all of its payments. Stage that day's visits first.

    Today's cannot be given, since the background is filled in after the scene.
    """
    return parts_of(clinic).books.leave_unclosed()
