from chartwork_ehr import records as r
from chartwork_ehr.billing.closing.commands import CloseDay, ReopenDay
from chartwork_ehr.billing.closing.queries import GetDayBook
from chartwork_ehr.billing.invoices.commands import CancelCreditNote, ForVisit, OnInvoice
from chartwork_ehr.billing.invoices.queries import GetAccount, GetInvoice, PrintInvoice
from chartwork_ehr.billing.payments.commands import OnPayment
from chartwork_ehr.billing.records import CreditNote, DayClose, Invoice, Payment, Tariff
from chartwork_ehr.billing.services import SERVICES
from chartwork_ehr.billing.tariffs.commands import CancelTariff, SetTariff
from chartwork_ehr.billing.tariffs.queries import ListTariffs
from chartwork_ehr.insurance import commands as insurance
from chartwork_ehr.insurance.queries import GetClaim
from chartwork_ehr.insurance.records import Claim, ClaimQuery, Coverage
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.storage.transaction import Transaction
from cua_harness.authoring.desk.routes.table import Routes


def _listed(tx: Transaction, command: CancelTariff) -> ListTariffs:
    tariff = tx.get(Tariff, command.tariff)
    return ListTariffs(show="upcoming" if tariff.effective > tx.today else "current", text=SERVICES[tariff.service])


def _day_book(tx: Transaction, command: ReopenDay) -> GetDayBook:
    day = tx.get(DayClose, command.close).day
    return GetDayBook(day=None if day == tx.today else day)


ROUTES: Routes = {
    GetAccount: lambda tx, it: GetPatient(patient=it.patient),
    GetInvoice: lambda tx, it: GetAccount(patient=tx.get(Invoice, it.invoice).patient),
    PrintInvoice: lambda tx, it: GetInvoice(invoice=it.invoice),
    GetClaim: lambda tx, it: GetAccount(patient=tx.get(Claim, it.claim).patient),
    ForVisit: lambda tx, it: GetAccount(patient=tx.get(r.Encounter, it.visit).patient),
    OnInvoice: lambda tx, it: GetInvoice(invoice=it.invoice),
    OnPayment: lambda tx, it: GetInvoice(invoice=tx.get(Payment, it.payment).invoice),
    CancelCreditNote: lambda tx, it: GetInvoice(invoice=tx.get(CreditNote, it.note).invoice),
    CloseDay: lambda tx, it: GetDayBook(),
    ReopenDay: _day_book,
    SetTariff: lambda tx, it: ListTariffs(),
    CancelTariff: _listed,
    insurance.AddPolicy: lambda tx, it: GetAccount(patient=it.patient),
    insurance.CancelPolicy: lambda tx, it: GetAccount(patient=tx.get(Coverage, it.policy).patient),
    insurance.SubmitPreauthorisation: lambda tx, it: GetAccount(patient=it.patient),
    insurance.OnClaim: lambda tx, it: GetClaim(claim=it.claim),
    insurance.AnswerClaimQuery: lambda tx, it: GetClaim(claim=tx.get(ClaimQuery, it.query).claim),
}
