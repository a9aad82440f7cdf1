from datetime import timedelta

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.billing.money import paise, rupees, tax_within
from chartwork_ehr.billing.records import Invoice, Payment
from chartwork_ehr.billing.services import CHILD_FEE, GENERAL_FEE
from chartwork_ehr.billing.tariffs.prices import standard_price
from chartwork_ehr.errors import Invalid, Refused
from chartwork_ehr.generate.clinic import Clinic, open_state
from chartwork_ehr.generate.problems import Course
from chartwork_ehr.insurance.records import Claim, QueryReply
from chartwork_ehr.lab.catalogue import TESTS
from chartwork_ehr.staff.directory import actor_for
from chartwork_ehr.tools import call
from support.common import post
from support.days.billing import check_invariants

HBA1C, UPI = "4548-4", {"mode": "upi", "reference": "412345678901"}


class Billed:
    """A new patient's visit with a note and a test, invoiced at a fee of ₹500 and ₹300 for the test."""

    def __init__(self, clinic):
        self.clinic, self.call = clinic, clinic.call
        for service, amount in ((GENERAL_FEE, 500), (CHILD_FEE, 500), (HBA1C, 300)):
            self.admin("set_tariff", service=service, branch="all", amount=amount, effective=clinic.today)
        self.patient, self.visit = clinic.open_visit()
        self.call("doctor", "write_note", visit=self.visit, text="CANARY")
        self.order = self.call("doctor", "order_test", visit=self.visit, test=HBA1C, remark="CANARY")["id"]
        self.invoice = self.call("reception", "raise_invoice", visit=self.visit, consultation="full_fee")["id"]

    def admin(self, tool, /, **arguments):
        return self.call("admin", tool, **arguments)

    def page(self):
        return self.admin("get_invoice", invoice=self.invoice)

    def pay(self, amount=800, **how):
        return self.call("reception", "record_payment", invoice=self.invoice, amount=amount, **how or {"mode": "cash"})

    def policy(self, ends_in=100, patient=None):
        end = self.clinic.today + timedelta(days=ends_in)
        cover = {"insurer": "kadamba", "number": "K-100", "start": end - timedelta(days=364), "end": end}
        return self.admin("add_policy", patient=patient or self.patient, sum_insured="3,00,000", **cover)["id"]

    def claim(self, **policy):
        return self.admin("submit_claim", invoice=self.invoice, policy=self.policy(**policy), amount=800)["id"]

    def supply(self):
        order = self.call("doctor", "prescribe", visit=self.visit, medicine="cetirizine-10", dosing="0-0-1", days=10)
        batches = self.call("pharmacy", "get_prescription", prescription=order["id"])["batches"]
        batch = max(batches, key=lambda one: one["expiry"])["id"]
        self.call("pharmacy", "dispense", prescription=order["id"], batch=batch, quantity=10)
        return self.call("pharmacy", "bill_medicines", visit=self.visit)["id"]


@pytest.fixture
def billed(clinic):
    yield Billed(clinic)
    with clinic.database.transaction() as tx:
        check_invariants(tx)


def test_rupees_are_grouped_in_lakhs_and_read_back():
    assert [rupees(n) for n in (5, 100000, 12345650, -2000)] == ["₹0.05", "₹1,000.00", "₹1,23,456.50", "−₹20.00"]
    assert all(paise(rupees(n)) == paise(n / 100) == n for n in range(-(10**9), 10**9, 999_983))
    assert [paise(text) for text in ("Rs. 500/-", "1,250.5", " ₹ 19.99")] == [50000, 125050, 1999]


def test_gst_is_within_the_price_in_equal_halves():
    assert tax_within(105_00) == (100_00, 2_50, 2_50)
    for price in range(5000):
        tax = tax_within(price)
        assert sum(tax) == price and tax.cgst == tax.sgst and abs(tax.cgst - price * 2.5 / 105) <= 0.5


def test_no_standard_price_belongs_to_one_test_alone():
    prices = [standard_price(code) for code in TESTS]
    assert min(map(prices.count, prices)) > 1


def test_a_payment_must_be_well_formed_and_within_what_is_due(billed):
    for amount in ("12,50", "ten", "nan", 0, -5, 1.005, True, 800.01):
        with pytest.raises(Invalid, match="amount"):
            billed.pay(amount)
    for mode, reference in (("upi", None), ("upi", "12345"), ("cash", "123456"), ("card", "abc")):
        with pytest.raises(Invalid, match="reference"):
            billed.pay(mode=mode, reference=reference)
    assert "₹499.50 is due" in billed.pay("300.50")["message"]
    assert billed.page()["status"] == "part_paid"
    billed.pay("₹499.50", mode="upi", reference=412345678901)
    assert billed.page()["status"] == "paid"
    with pytest.raises(Invalid, match="credit note"):
        billed.admin("cancel_invoice", invoice=billed.invoice, reason="duplicate")


def test_a_missed_doubled_or_cancelled_charge_can_be_told_without_its_name(billed):
    billed.call("doctor", "cancel_test", order=billed.order, reason="CANARY")
    billed.call("reception", "raise_invoice", visit=billed.visit, consultation="full_fee")
    billed.call("doctor", "order_test", visit=billed.visit, test=HBA1C)
    items = billed.page()["visit"]["items"]
    assert [(one["times_billed"], one["cancelled"], one["charged"]) for one in items] == [
        (2, False, "₹1,000.00"),
        (1, True, "₹300.00"),
        (0, False, "₹0.00"),
    ]
    assert "₹300.00" in billed.admin("raise_invoice", visit=billed.visit, consultation="none")["message"]
    with pytest.raises(Invalid, match="empty invoice"):
        billed.admin("raise_invoice", visit=billed.visit, consultation="none")


def test_a_refund_follows_a_credit_note_and_never_exceeds_what_was_paid(billed):
    payment, on = billed.pay(600)["id"], {"invoice": billed.invoice, "reason": "Cancelled"}
    with pytest.raises(Invalid, match="follows a credit note"):
        billed.admin("refund_payment", **on, amount=100, mode="cash")
    billed.admin("issue_credit_note", **on, line=2, amount=300)
    with pytest.raises(Invalid, match="left to credit"):
        billed.admin("issue_credit_note", **on, line=2, amount=1)
    with pytest.raises(Invalid, match=r"Only ₹100\.00"):
        billed.admin("refund_payment", **on, amount=300, mode="cash")
    billed.admin("refund_payment", **on, amount=100, mode="cash")
    with pytest.raises(Invalid, match="Cancel the refund first"):
        billed.admin("cancel_payment", payment=payment, reason="duplicate")
    assert (billed.page()["due"], billed.page()["sums"]["refunded"]) == ("₹0.00", "₹100.00")


def test_each_counter_takes_its_own_money_and_only_pharmacy_sees_the_medicine(billed):
    sale = billed.supply()
    (line,) = billed.call("pharmacy", "print_invoice", invoice=sale)["lines"]
    assert (line["before_tax"], line["cgst"], line["sgst"], line["amount"]) == ("₹18.10", "₹0.45", "₹0.45", "₹19.00")
    assert line["medicine"].startswith("10 × Cetirizine")
    for role, invoice in (("reception", sale), ("pharmacy", billed.invoice)):
        with pytest.raises(Refused):
            billed.call(role, "record_payment", invoice=invoice, amount=1, mode="cash")
    with pytest.raises(Invalid, match="no supply"):
        billed.call("pharmacy", "bill_medicines", visit=billed.visit)


@pytest.mark.parametrize("role", ["reception", "admin"])
def test_nothing_clinical_reaches_the_front_desk_or_admin(billed, role):
    sale, claim, clinic = billed.supply(), billed.claim(), billed.clinic
    query = billed.admin("record_claim_query", claim=claim, text="Send the records.")["id"]
    shown = [
        billed.admin("answer_claim_query", query=query, visit=billed.visit, attachment=kind)
        for kind in ("prescription", "consultation_note")
    ]
    paths = ["/billing", "/invoices", f"/patients/{billed.patient}/billing", f"/do/raise_invoice?visit={billed.visit}"]
    for invoice in (billed.invoice, sale):
        paths += [f"/invoices/{invoice}", f"/invoices/{invoice}/print"]
        paths += [f"/do/issue_credit_note?invoice={invoice}"] * (role == "admin")
        shown += [clinic.call(role, tool, invoice=invoice) for tool in ("get_invoice", "print_invoice")]
    if role == "admin":
        paths += ["/day-book", "/claims", f"/claims/{claim}", f"/do/answer_claim_query?query={query}"]
        shown.append(billed.admin("get_claim", claim=claim))
    pages = [clinic.client(role).get(path) for path in paths]
    assert {page.status_code for page in pages} == {200}
    shown += [clinic.call(role, "get_account", patient=billed.patient), *(page.text for page in pages)]
    shown += [one.document() for kind in (Invoice, Claim) for one in clinic.find(kind, patient=billed.patient)]
    text = str(shown).casefold()
    assert "laboratory test, order of" in text and "medicine, supply of" in text
    assert not [word for word in ("canary", "hba1c", HBA1C, "cetirizine") if word in text]


def test_a_tariff_applies_from_its_date_at_its_branch(billed):
    clinic, change = billed.clinic, {"service": HBA1C, "effective": billed.clinic.today}
    elsewhere = next(one.id for one in clinic.find(r.Location) if one.id != clinic.branch)

    def price():
        return billed.page()["visit"]["items"][1]["price"]

    billed.admin("set_tariff", **change, branch=elsewhere, amount=310)
    billed.admin("set_tariff", **change | {"effective": clinic.today + timedelta(days=1)}, branch="all", amount=320)
    assert price() == "₹300.00"
    ours = billed.admin("set_tariff", **change, branch=clinic.branch, amount=330)["id"]
    assert (price(), billed.page()["total"]) == ("₹330.00", "₹800.00")
    listed = billed.admin("list_tariffs", text="HbA1c")["rows"]
    assert sorted(row["price"] for row in listed) == ["₹300.00", "₹310.00", "₹330.00"]
    billed.admin("cancel_tariff", tariff=ours, reason="Mistake")
    assert price() == "₹300.00"
    for wrong, why in ((clinic.today, "already"), (clinic.today - timedelta(days=1), "backdated")):
        with pytest.raises(Invalid, match=why):
            billed.admin("set_tariff", service=HBA1C, branch="all", amount=1, effective=wrong)


def test_a_close_records_the_variance_and_locks_the_day(billed):
    def expected():
        return {row["mode"]: paise(row["expected"]) / 100 for row in billed.admin("get_day_book")["modes"]}

    count, payment, day = expected(), billed.pay(500)["id"], billed.clinic.today
    count["upi"] += 500
    close = billed.admin("close_day", day=day, **count)
    assert "Cash is ₹500.00 short. UPI is ₹500.00 over." in close["message"]
    for locked in (
        lambda: billed.pay(300),
        lambda: billed.admin("correct_payment_mode", payment=payment, **UPI, reason="Statement"),
        lambda: billed.admin("close_day", day=day, **count),
    ):
        with pytest.raises(Invalid, match="closed"):
            locked()
    billed.admin("reopen_day", close=close["id"], reason="Wrong mode")
    billed.admin("correct_payment_mode", payment=payment, **UPI, reason="Statement")
    assert "Every mode balances" in billed.admin("close_day", day=day, **count)["message"]


def test_a_lapsed_policy_is_shown_and_allowed_but_another_patients_is_refused(billed):
    other = next(one.id for one in billed.clinic.find(r.Patient) if one.id != billed.patient)
    with pytest.raises(Invalid, match="another patient"):
        billed.claim(patient=other)
    claim = billed.admin("get_claim", claim=billed.claim(ends_in=-1))
    assert (claim["status"], claim["policy"]["status"]) == ("submitted", "lapsed")
    with pytest.raises(Invalid, match="still open"):
        billed.admin("submit_claim", invoice=billed.invoice, policy=claim["policy"]["id"], amount=1)


def test_a_reply_attaches_only_what_that_patients_visit_has(billed):
    claim = billed.claim()
    query = billed.admin("record_claim_query", claim=claim, text="Send the note.")["id"]
    other = next(one.id for one in billed.clinic.find(r.Encounter) if one.patient != billed.patient)
    for visit, kind, why in ((other, "consultation_note", "another patient"), (billed.visit, "lab_report", "has no")):
        with pytest.raises(Invalid, match=why):
            billed.admin("answer_claim_query", query=query, visit=visit, attachment=kind)
    billed.admin("answer_claim_query", query=query, visit=billed.visit, attachment="consultation_note")
    (reply,), (note,) = billed.clinic.find(QueryReply), billed.clinic.find(r.DocumentReference, visit=billed.visit)
    assert reply.records == (note.id,) and billed.admin("get_claim", claim=claim)["status"] == "submitted"


def test_tds_counts_as_paid_and_a_short_payment_stays_due(billed):
    advice = {"claim": billed.claim(), "reference": "utr 1234", "paid_on": billed.clinic.today}
    with pytest.raises(Invalid, match="more than"):
        billed.admin("post_settlement", **advice, received=800, tds=70)
    billed.admin("post_settlement", **advice, received=630, tds=70)
    (posted,) = billed.admin("get_claim", claim=advice["claim"])["settlements"]
    assert (posted["disallowed"], posted["reference"], billed.page()["due"]) == ("₹100.00", "UTR1234", "₹100.00")
    with pytest.raises(Invalid, match="is settled"):
        billed.admin("post_settlement", **advice, received=100)
    billed.admin("cancel_settlement", claim=advice["claim"], reason="Wrong claim")
    assert billed.page()["due"] == "₹800.00"


def test_lists_are_filtered_by_patient_or_number(billed):
    number = billed.page()["number"]
    for text in ("Test Person", number.lower()):
        assert [row["id"] for row in billed.admin("list_invoices", show="all", text=text)["rows"]] == [billed.invoice]
    assert billed.admin("list_invoices", show="all", text="%")["total"] == 0


def test_a_supply_on_a_prescription_of_months_ago_comes_up_for_billing():
    staged = Clinic("repeat", "pharmacy")
    patient = staged.patient()
    visit = staged.earlier_visit(patient, staged.doctors()[0], 90)
    order = staged.prescribe(visit, Course("cetirizine-10", "0-0-1", 10))
    batch = staged.batch(order.medicine, expires_in_months=6, quantity=50)
    with open_state(staged.base.image, staged.finish()) as database:
        with database.transaction() as tx:
            pharmacist = actor_for(tx, tx.get(r.Account, staged.me.id))

        def listed():
            pending = call(database, pharmacist, "list_unbilled", {})["rows"]
            account = call(database, pharmacist, "get_account", {"patient": patient.id})["visits"]
            return [visit.id in [row["visit_id"] for row in rows] for rows in (pending, account)]

        assert listed() == [False, False]
        call(database, pharmacist, "dispense", {"prescription": order.id, "batch": batch.id, "quantity": 10})
        assert listed() == [True, True]
        call(database, pharmacist, "bill_medicines", {"visit": visit.id})
        assert listed() == [False, True]


def test_a_reason_stays_text(billed):
    billed.pay()
    client, payment = billed.clinic.client("admin"), billed.clinic.find(Payment, invoice=billed.invoice)[0]
    post(client, "/do/issue_credit_note", invoice=billed.invoice, line="1", amount="50", reason="<i>x</i>")
    post(client, "/do/correct_payment_mode", payment=payment.id, **UPI, reason="<i>x</i>")
    for path in (f"/invoices/{billed.invoice}", f"/invoices/{billed.invoice}/print"):
        assert client.get(path).text.count("&lt;i&gt;x&lt;/i&gt;") == 2
