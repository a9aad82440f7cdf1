"""Tariffs, and the money side of a base clinic's history."""

from datetime import date, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.chargeable import RECENT_DAYS
from chartwork_ehr.billing.records import Invoice
from chartwork_ehr.billing.services import CHILD_FEE, GENERAL_FEE, SERVICES
from chartwork_ehr.billing.tariffs.prices import standard_price
from chartwork_ehr.clock import add_months, at
from chartwork_ehr.generate.books.fees import Past
from chartwork_ehr.generate.books.insured import InsuredBooks
from chartwork_ehr.generate.chronicle import Chronicle
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.generate.staffing import BRANCHES
from chartwork_ehr.insurance.records import Coverage


def last_working_day(today: date) -> date:
    """The latest day before `today` on which the clinic was open."""
    return working_day(today - timedelta(days=1))


def _tariffs(books: InsuredBooks) -> None:
    revised = add_months(books.today.replace(day=1), -7)
    for service in SERVICES:
        books.tariff(service, standard_price(service), revised)
    for service in (GENERAL_FEE, CHILD_FEE):
        books.tariff(service, standard_price(service) - 50_00, add_months(revised, -12))
    books.tariff(GENERAL_FEE, standard_price(GENERAL_FEE) + 50_00, add_months(revised, 3), next(iter(BRANCHES)))


def _claim(books: InsuredBooks, invoice: Invoice, policy: Coverage) -> None:
    random, visit = books.chronicle.draw("claim", invoice.id), books.chronicle.get(r.Encounter, invoice.visit)
    claim, waited = books.claim(invoice, policy), (books.today - invoice.at.date()).days
    disallowed = random.choice((0, 0, 0, 100_00))
    if waited > 3 and random.random() < 0.3:
        books.query(claim, random.choice(("consultation_note", "invoice")), visit)
    elif waited > 4:
        books.decide(claim, amount=claim.amount - disallowed)
        if waited > 20:
            books.settle(claim, disallowed)
    if random.random() < 0.25:
        planned = working_day(visit.at.date() + timedelta(days=random.randint(5, 12)))
        if planned <= policy.end:
            request = books.preauthorisation(visit, policy, planned, random.randint(8, 40) * 500_00)
            if waited > 4:
                books.decide(request, "approved" if random.random() < 0.8 else "denied")


def bill_history(chronicle: Chronicle, today: date) -> None:
    """Called once a base clinic's visits have been written. Only recent weeks are billed, to keep the base small."""
    books, random = InsuredBooks(chronicle, at(today, time(0)), Past()), chronicle.draw("money")
    _tariffs(books)
    insured = random.sample(list(chronicle.profiles), len(chronicle.profiles) // 4)
    policies = {patient: books.policy(patient, lapsed=random.random() < 0.15) for patient in insured}
    first = today - timedelta(days=RECENT_DAYS)
    for invoice in books.bill([visit for visit in chronicle.all(r.Encounter) if visit.at.date() >= first], set()):
        policy = policies.get(invoice.patient)
        if policy and policy.state(invoice.at.date()) == "in_force" and invoice.counter == "front_desk":
            books.collect(invoice, paid=False)
            _claim(books, invoice, policy)
        else:
            books.collect(invoice, paid=random.random() < 0.96)
    # The last working day is closed with each starting state, since a scene may want it open.
    days = sorted({working_day(first + timedelta(days=n)) for n in range(1, RECENT_DAYS)})
    books.number_and_close(days, {(branch, last_working_day(today)) for branch in BRANCHES})
