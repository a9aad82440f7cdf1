"""Adds policies, claims and their outcomes to a generated clinic's books."""

from datetime import date, datetime, time, timedelta
from typing import Literal

from chartwork_ehr import records as r
from chartwork_ehr.billing.records import Invoice
from chartwork_ehr.clock import add_months, at
from chartwork_ehr.generate.books.fees import Books
from chartwork_ehr.generate.chronicle import minutes
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.insurance.records import (
    INSURERS,
    Claim,
    ClaimQuery,
    ClaimResponse,
    Coverage,
    Document,
    Insurer,
    PaymentReconciliation,
    QueryReply,
    Use,
    claim_number,
)
from chartwork_ehr.storage.records import Record
from chartwork_ehr.words import show

_TDS_PERCENT = 10


class InsuredBooks(Books):
    """What `books(clinic)` gives. It stages invoices, payments and insurance, with amounts in paise."""

    def policy(
        self, patient: str, *, lapsed: bool = False, end: date | None = None, insurer: Insurer | None = None
    ) -> Coverage:
        """A year's cover that has months to run, or ended some days ago, or ends on `end`.

        A patient's first takes the place of any that the base gave them, so they hold only what is staged.
        """
        held = sum(one.patient == patient for one in self.chronicle.all(Coverage))
        random = self.chronicle.draw("policy", patient, held)
        days = random.randint(60, 280), -random.randint(4, 12)
        end = end or self.today + timedelta(days=days[lapsed])
        start = add_months(end, -12) + timedelta(days=1)
        entered = min(max(start, self.chronicle.profiles[patient].registered_on), self.today - timedelta(days=1))
        period = {"start": start, "end": end, "at": at(working_day(entered), time(14))}
        if not held and (old := self.past.policies.get(patient)):
            if insurer not in (None, old.insurer):
                raise ValueError("That patient's earlier claims are with another insurer.")
            return self.chronicle.keep(old.but(**period))
        issuer = random.choice(list(INSURERS))
        issuer = insurer or issuer
        return self.chronicle.add(
            Coverage,
            patient,
            **period,
            patient=patient,
            insurer=issuer,
            number=f"{issuer[:3].upper()}-{random.randrange(10**7, 10**8)}",
            sum_insured=random.choice((2, 3, 5, 10)) * 100_000_00,
        )

    def _request(self, use: Use, policy: Coverage, visit: r.Encounter, after: datetime, **values: object) -> Claim:
        number = claim_number(use, self.chronicle.salt, visit.id, len(self.chronicle.all(Claim)))
        about = {"patient": visit.patient, "visit": visit.id, "branch": visit.branch, "policy": policy.id}
        who = self.by("admin", visit.branch, after + minutes(30))
        return self.chronicle.add(Claim, visit.id, number=number, use=use, **about, **who, **values)

    def claim(self, invoice: Invoice, policy: Coverage) -> Claim:
        """Stages a submitted claim for all that is due on an invoice."""
        visit = self.chronicle.get(r.Encounter, invoice.visit)
        what = {"invoice": invoice.id, "amount": self.due(invoice), "treatment_date": visit.at.date()}
        return self._request("claim", policy, visit, invoice.at, **what)

    def preauthorisation(self, visit: r.Encounter, policy: Coverage, planned: date, amount: int) -> Claim:
        """Stages a submitted request to cover treatment that is `planned` for that day."""
        return self._request("preauthorization", policy, visit, visit.at, treatment_date=planned, amount=amount)

    def _later(self, claim: Claim, days: int) -> dict[str, object]:
        day = working_day(claim.at.date() + timedelta(days=days))
        return self.by("admin", claim.branch, at(day, claim.at.time()) + minutes(20))

    def query(self, claim: Claim, document: Document, visit: r.Encounter) -> ClaimQuery:
        """The insurer asks for that document of that visit."""
        text = f"Please send the {document.replace('_', ' ')} of the visit of {show(visit.at.date())}."
        self.chronicle.change(claim, stage="queried")
        about = {"claim": claim.id, "patient": claim.patient, "branch": claim.branch}
        return self.chronicle.add(ClaimQuery, claim.id, **about, text=text, **self._later(claim, 2))

    def reply(self, query: ClaimQuery, document: Document, visit: r.Encounter, *sent: Record) -> QueryReply:
        """Stages the answer to an insurer's query. `sent` are that visit's records of that kind."""
        claim = self.chronicle.get(Claim, query.claim)
        reply = self.chronicle.add(
            QueryReply,
            query.id,
            **self.by("admin", claim.branch, query.at + minutes(40)),
            query=query.id,
            claim=claim.id,
            patient=claim.patient,
            visit=visit.id,
            attachment=document,
            records=[record.id for record in sent],
        )
        answered = {one.query for one in self.chronicle.all(QueryReply)}
        if all(one.id in answered for one in self.chronicle.all(ClaimQuery) if one.claim == claim.id):
            self.chronicle.change(claim, stage="submitted")
        return reply

    def decide(
        self, claim: Claim, decision: Literal["approved", "denied"] = "approved", amount: int | None = None
    ) -> ClaimResponse:
        """Stages the insurer's decision. An approval is of the whole, unless an amount is given."""
        self.chronicle.change(claim, stage=decision)
        insurer = self.chronicle.get(Coverage, claim.policy).insurer
        return self.chronicle.add(
            ClaimResponse,
            claim.id,
            **claim.model_dump(include={"use", "patient"}),
            **self._later(claim, 3),
            claim=claim.id,
            insurer=insurer,
            decision=decision,
            amount=amount or claim.amount if decision == "approved" else 0,
            reference=f"{insurer[:3].upper()}/{self.chronicle.draw('decision', claim.id).randrange(10**6, 10**7)}",
        )

    def settle(self, claim: Claim, disallowed: int = 0, tds_percent: int = _TDS_PERCENT) -> PaymentReconciliation:
        """Stages the insurer's payment of a claim, less what it `disallowed` and the tax deducted at source."""
        invoice, who = self.chronicle.get(Invoice, claim.invoice or ""), self._later(claim, 18)
        tds = (claim.amount - disallowed) * tds_percent // 100
        self.chronicle.change(claim, stage="settled")
        settlement = self.chronicle.add(
            PaymentReconciliation,
            invoice.id,
            **who,
            claim=claim.id,
            invoice=invoice.id,
            patient=claim.patient,
            received=claim.amount - disallowed - tds,
            tds=tds,
            disallowed=disallowed,
            reference=f"UTR{self.chronicle.draw('settlement', claim.id).randrange(10**11, 10**12)}",
            paid_on=min(working_day(claim.at.date() + timedelta(days=18)), self.today),
        )
        self.restate(invoice)
        return settlement
