from datetime import timedelta

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.chargeable import FOLLOW_UP_DAYS, RECENT_DAYS, chargeables
from chartwork_ehr.billing.records import DayClose, Invoice, Payment
from chartwork_ehr.generate.base import SCENARIO_DATES
from chartwork_ehr.generate.billing import books, leave_unbilled, leave_unclosed
from chartwork_ehr.generate.books.fees import should_hold
from chartwork_ehr.generate.clinic import Clinic, open_state
from chartwork_ehr.generate.past_billing import last_working_day
from chartwork_ehr.insurance.records import Claim, Coverage
from chartwork_ehr.storage.transaction import during
from support.days.billing import check_invariants


@pytest.mark.parametrize("today", SCENARIO_DATES, ids=str)
def test_generated_money_adds_up_and_follows_the_handbook(today):
    clinic = Clinic("money", today=today)
    rows = clinic.finish()
    assert rows == Clinic("money", today=today).finish()
    assert 20 < sum(len(rows.get(kind.kind, [])) for kind in (Invoice, Payment, DayClose, Coverage)) <= 100
    with open_state(clinic.base.image, rows) as database, database.transaction() as tx:
        check_invariants(tx)
        visits = tx.find(r.Encounter, during(r.Encounter, today - timedelta(days=RECENT_DAYS), today))
        items, charged = chargeables(tx, visits), {}
        for visit in visits:
            if visit.at.date() < today or items[visit.id][0].billed:
                last = charged.get((visit.patient, visit.doctor))
                free = last is not None and (visit.at.date() - last).days <= FOLLOW_UP_DAYS
                charged[visit.patient, visit.doctor] = last if free else visit.at.date()
                net = [sum(line.amount for line in one.billed) - one.credited for one in items[visit.id]]
                due = [0 if one.cancelled else one.line.amount for one in items[visit.id]]
                assert net == [0 if free else due[0], *due[1:]]
        assert all(tx.get(Coverage, one.policy).state(one.treatment_date) == "in_force" for one in tx.find(Claim))


@pytest.mark.parametrize("seed", "abc")
def test_a_scenes_money_is_numbered_among_the_rest_and_otherwise_left_alone(seed):
    clinic = Clinic(seed, today=SCENARIO_DATES[0])
    money, doctor, patient = books(clinic), clinic.doctors()[0], clinic.patient()
    unbilled = clinic.visit(patient, "waiting", doctor).encounter
    leave_unbilled(clinic, unbilled)
    plain, claimed = (clinic.earlier_visit(patient, doctor, days) for days in (1, 25))
    policy = money.policy(patient.id, lapsed=True)
    claim = money.claim(money.invoice(claimed), policy)
    money.query(claim, "invoice", claimed)
    money.settle(claim, disallowed=100_00)
    visit = clinic.visit(clinic.patient(), "closed", doctor).encounter
    doubled, missed = (clinic.order_test(visit, test) for test in ("4548-4", "3016-3"))
    money.pay(invoice := money.invoice(visit, doubled, doubled), "upi")
    money.credit(invoice, 3)
    money.refund(invoice)
    payments, day = leave_unclosed(clinic), last_working_day(clinic.today)
    with open_state(clinic.base.image, clinic.finish()) as database, database.transaction() as tx:
        check_invariants(tx)
        assert [one.visit for one in tx.find(Invoice, visit=[unbilled.id, plain.id, visit.id])] == [plain.id, visit.id]
        assert {one.line.item for one in chargeables(tx, [visit])[visit.id] if one.unbilled} == {missed.id}
        assert tx.find(Coverage, patient=patient.id) == [policy] and policy.state(clinic.today) == "lapsed"
        assert tx.find(Payment, during(Payment, day), branch=clinic.branch) == payments
        assert sum(should_hold(payments).values()) > 2000_00
        assert {one.branch for one in tx.find(DayClose, day=day)} == set(clinic.other_branches)
