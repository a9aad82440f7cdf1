"""The money side of today: what a scene has staged or left undone, and the background's bills."""

from datetime import date, timedelta
from functools import lru_cache

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.chargeable import RECENT_DAYS, Source, is_withdrawn
from chartwork_ehr.billing.records import CreditNote, Invoice, Payment, Tariff
from chartwork_ehr.generate.base import Base
from chartwork_ehr.generate.books.fees import Entry, Past
from chartwork_ehr.generate.books.insured import InsuredBooks
from chartwork_ehr.generate.chronicle import Chronicle
from chartwork_ehr.generate.past_billing import last_working_day
from chartwork_ehr.generate.today.moment import Moment
from chartwork_ehr.insurance.records import Coverage

_BILLED = {"finished": 0.9, "in-progress": 0.6}
"""The share of today's visits that have been billed, by status. Of those still waiting, fewer have."""


@lru_cache(maxsize=8)
def _past(base: Base) -> Past:
    with base.reading() as tx:
        past = Past(tariffs=tx.find(Tariff), policies={one.patient: one for one in tx.find(Coverage)})
        invoices = tx.find(Invoice)
        entries: list[Entry] = [*invoices, *tx.find(CreditNote), *tx.find(Payment)]
        for entry in entries:
            past.entries.setdefault((entry.branch, entry.at.date()), []).append(entry)
        for visit in tx.find(r.Encounter, id=[one.visit for one in invoices if one.lines[0].charge == "consultation"]):
            past.full_fees.setdefault((visit.patient, visit.doctor), []).append(visit.at.date())
    return past


class DayBooks:
    def __init__(self, chronicle: Chronicle, moment: Moment, base: Base) -> None:
        self._chronicle, self._moment, self._base = chronicle, moment, base
        self._unbilled: set[str] = set()
        self._unclosed: set[tuple[str, date]] = set()

    def open(self) -> InsuredBooks:
        return InsuredBooks(self._chronicle, self._moment.now, _past(self._base))

    def leave_unbilled(self, *records: r.Encounter | Source) -> None:
        self._unbilled.update(record.id for record in records)

    def leave_unclosed(self) -> list[Payment]:
        money, today = self.open(), self._moment.today
        self._bill(money, [visit for visit in self._chronicle.all(r.Encounter) if visit.at.date() < today])
        self._unclosed.add(key := (self._moment.branch, last_working_day(today)))
        entries = money.entries()[key] + money.past.entries.get(key, [])
        return sorted((one for one in entries if isinstance(one, Payment)), key=lambda one: (one.at, one.id))

    def _bill(self, money: InsuredBooks, visits: list[r.Encounter]) -> None:
        taken = self._unbilled | {invoice.visit for invoice in self._chronicle.all(Invoice)}
        first = money.today - timedelta(days=RECENT_DAYS)
        due = [one for one in visits if one.id not in taken and one.at.date() >= first and not is_withdrawn(one)]
        # A scene has already counted the money of a day that it left open.
        due = [one for one in due if (one.branch, one.at.date()) not in self._unclosed]
        for invoice in money.bill(due, self._unbilled):
            waiting = invoice.at.date() == money.today and self._chronicle.draw("paid", invoice.id).random() < 0.15
            money.collect(invoice, paid=not waiting)

    def fill(self, background: list[str]) -> None:
        """Called once today's visits have been filled in. It also bills the earlier visits that the base lacks."""
        chronicle, money, today = self._chronicle, self.open(), self._moment.today
        visits = [
            visit
            for visit in chronicle.all(r.Encounter)
            if visit.at.date() < today or chronicle.draw("billed", visit.id).random() < _BILLED.get(visit.status, 0.3)
        ]
        self._bill(money, visits)
        # So that a policy which is not in the base does not mark out a scene's patient.
        insured = {*money.past.policies, *(one.patient for one in chronicle.all(Coverage))}
        for patient in chronicle.draw("insured").sample([id for id in background if id not in insured], 2):
            money.policy(patient)
        money.number_and_close([last_working_day(today)], self._unclosed)
