from chartwork_ehr.billing.invoices.queries import GetAccount, GetInvoice
from chartwork_ehr.billing.records import Payment
from chartwork_ehr.dispatch import ids_in, peek
from chartwork_ehr.generate.base import SCENARIO_DATES
from chartwork_ehr.generate.billing import books, leave_unclosed
from chartwork_ehr.generate.clinic import Clinic, open_state
from chartwork_ehr.generate.past_billing import last_working_day
from chartwork_ehr.insurance.records import Claim
from chartwork_ehr.staff.directory import actor_for
from chartwork_ehr.storage.transaction import during


def _clinic():
    return Clinic("staged", "admin", today=SCENARIO_DATES[0])


def test_a_bill_counts_as_showing_its_orders_and_claims_but_not_its_visit():
    clinic = _clinic()
    money, patient = books(clinic), clinic.patient()
    visit = clinic.earlier_visit(patient, clinic.doctors()[0], 3)
    invoice = money.invoice(visit, order := clinic.order_test(visit, "4548-4"))
    claim = money.claim(invoice, money.policy(patient.id))
    with open_state(clinic.base.image, clinic.finish()) as database:
        with database.transaction() as tx:
            actor = actor_for(tx, clinic.account(clinic.me.id))
        for query in (GetAccount(patient=patient.id), GetInvoice(invoice=invoice.id)):
            shown = set(ids_in(peek(database, actor, query)))
            assert {order.id, claim.id} <= shown and visit.id not in shown


def test_a_claim_is_queried_until_every_staged_query_has_a_reply():
    clinic = _clinic()
    money, patient = books(clinic), clinic.patient()
    visit = clinic.earlier_visit(patient, clinic.doctors()[0], 9)
    claim = money.claim(invoice := money.invoice(visit), money.policy(patient.id))
    queries = [money.query(claim, "invoice", visit) for _ in range(2)]
    for query, stage in zip(queries, ("queried", "submitted"), strict=True):
        money.reply(query, "invoice", visit, invoice)
        assert clinic.get(Claim, claim.id).stage == stage


def test_a_day_left_open_gets_no_money_after_it_was_counted():
    clinic = _clinic()
    doctor = clinic.doctors()[0]
    clinic.earlier_visit(clinic.patient(), doctor, 1)
    counted = leave_unclosed(clinic)
    clinic.earlier_visit(clinic.patient(), doctor, 1)
    with open_state(clinic.base.image, clinic.finish()) as database, database.transaction() as tx:
        assert tx.find(Payment, during(Payment, last_working_day(clinic.today)), branch=clinic.branch) == counted
