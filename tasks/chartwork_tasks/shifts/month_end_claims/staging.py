"""The claims on an insurer's monthly statement."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.billing.records import Invoice
from chartwork_ehr.generate.billing import books
from chartwork_ehr.insurance.commands import AnswerClaimQuery, CancelSettlement, PostSettlement, SubmitClaim
from chartwork_ehr.insurance.records import (
    INSURERS,
    Claim,
    ClaimQuery,
    ClaimResponse,
    Coverage,
    Document,
    PaymentReconciliation,
    QueryReply,
)
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.billing import WORKUPS, may_settle, report, settlement, uninsured
from chartwork_tasks.shifts.month_end_claims.reference import ASKED_AS, NOT_IN_FORCE
from cua_harness.authoring import (
    Check,
    Clinic,
    Code,
    Record,
    Scene,
    Wrong,
    absent,
    changed,
    created,
    made,
    reference,
    repeating,
    replacing,
    seen,
    skipping,
    to_desk,
    to_person,
    unchanged,
)
from cua_harness.authoring.dates import add_months, minutes, working_day
from cua_harness.authoring.words import rupees, show


class Remittance(NamedTuple):
    """What the insurer says that it paid on one claim."""

    passed: int
    tds_percent: int
    utr: str
    day: date

    @property
    def tds(self) -> int:
        return self.passed * self.tds_percent // 100

    def words(self) -> str:
        return f"paid on {show(self.day)}, UTR {self.utr}; passed {rupees(self.passed)}; TDS {rupees(self.tds)}"


class Statement:
    """Stages the claims of one insurer's statement, each with its line and its checks."""

    def __init__(self, clinic: Clinic) -> None:
        self.clinic, self.random, self.money = clinic, clinic.random, books(clinic)
        self.insurer = self.random.choice(list(INSURERS))
        self.sender = clinic.colleague("admin", self.random.choice(clinic.other_branches))
        self.scene = Scene(insurer=INSURERS[self.insurer])
        self.lines: list[str] = []
        self.filed: dict[tuple[str, Document], Sequence[Record]] = {}
        self.transfers = [
            (f"N{self.random.randrange(10**11, 10**12)}", working_day(clinic.today - timedelta(days=days)))
            for days in (2, 5)
        ]

    def bill(self, patient: r.Patient, days_ago: int, *, written_up: bool = True) -> Invoice:
        clinic, workup = self.clinic, self.random.choice(WORKUPS)
        visit, problem = clinic.earlier_visit(patient, clinic.doctors()[0], days_ago), workup.problem
        clinic.vitals(visit, problem)
        clinic.diagnose(visit, problem.code)
        if written_up:
            text = f"{problem.story}\nOn examination: {problem.findings}\nImpression: {problem.name}."
            self.filed[visit.id, "consultation_note"] = [clinic.note(visit, text)]
        self.filed[visit.id, "prescription"] = [clinic.prescribe(visit, it) for it in clinic.treatment(visit, problem)]
        tests = self.random.sample([*workup.panels, *workup.singles], self.random.randint(1, 3))
        orders = [clinic.order_test(visit, test) for test in tests]
        self.filed[visit.id, "lab_report"] = report(clinic, problem, *orders)
        self.filed[visit.id, "invoice"] = [invoice := self.money.invoice(visit, *orders)]
        return invoice

    def claim(self, *, written_up: bool = True) -> Claim:
        """The patient has no visit in the base's last two weeks, so a date names one visit."""
        invoice = self.bill(uninsured(self.clinic), self.random.randint(9, 11), written_up=written_up)
        return self.money.claim(invoice, self.money.policy(invoice.patient, insurer=self.insurer))

    def line(self, claim: Claim, words: str) -> str:
        return f"{claim.number}, {self.clinic.get(r.Patient, claim.patient).name}: {words}"

    def says(self, claim: Claim, words: str) -> None:
        self.lines.append(self.line(claim, words))

    def reference(self) -> str:
        return f"{self.insurer[:3].upper()}/{self.random.randrange(10**6, 10**7)}"

    def cut(self) -> int:
        return self.random.randint(2, 6) * 50_00

    def paid(self, claim: Claim, disallowed: int) -> Remittance:
        remittance = Remittance(claim.amount - disallowed, 10, *self.random.choice(self.transfers))
        self.says(claim, remittance.words())
        return remittance

    def posted(self, claim: Claim, entry: Remittance) -> PaymentReconciliation:
        posting = self.money.settle(claim, claim.amount - entry.passed, entry.tds_percent)
        return self.clinic.change(posting, reference=entry.utr, paid_on=entry.day, at=self.clinic.now - minutes(150))

    def expect_posting(self, checkpoint: str, key: str, claim: Claim, due: Remittance) -> None:
        posted = settlement(claim, due.passed - due.tds, due.tds, due.utr, due.day)
        self.scene.checkpoint(checkpoint, "action", **{key: posted})
        self.scene.expect(**may_settle(self.clinic, key, claim, due.passed))

    def payments(self) -> None:
        clinic, scene, random = self.clinic, self.scene, self.random
        short, amended, right, wrong = (self.claim() for _ in range(4))
        unlisted = self.bill(clinic.get(r.Patient, short.patient), random.randint(3, 5))
        other = self.money.claim(unlisted, clinic.get(Coverage, short.policy))
        self.expect_posting("new payment", "short_paid", short, self.paid(short, self.cut()))
        scene.checkpoint("new payment", "action", unlisted_claim=unchanged(other))

        agreed = self.posted(right, self.paid(right, random.choice((0, self.cut()))))
        due = self.paid(wrong, self.cut())
        utr, day = next(one for one in self.transfers if one[0] != due.utr)
        slip = self.posted(wrong, random.choice((due._replace(passed=wrong.amount), due._replace(utr=utr, day=day))))
        scene.checkpoint("earlier postings checked", "retrieval", opened=seen(agreed), agrees=unchanged(agreed))
        scene.checkpoint("wrong posting redone", "action", withdrawn=changed(slip, status="cancelled"))
        self.expect_posting("wrong posting redone", "reposted", wrong, due)
        untouched = reference(skipping(CancelSettlement, claim=wrong.id), skipping(PostSettlement, claim=wrong.id))
        scene.reject(Wrong(untouched, trips="reposted"))

        misprint = self.paid(amended, 0)
        other_utr = f"N{random.randrange(10**11, 10**12)}"
        due = random.choice((misprint._replace(tds_percent=2), misprint._replace(utr=other_utr)))
        with clinic.later() as news:
            text = f"{INSURERS[self.insurer]} has corrected a line of its statement. It should read:"
            told = clinic.message(self.sender, clinic.me, f"{text}\n{self.line(amended, due.words())}", clinic.now)
        scene.event(news, by=self.sender, when=created(PaymentReconciliation).times(3))
        scene.checkpoint("corrected line", "action", correction=seen(told))
        self.expect_posting("corrected line", "corrected", amended, due)

    def expect_decision(self, key: str, claim: Claim, words: str, amount: int = 0) -> None:
        reference, decision = self.reference(), "approved" if amount else "denied"
        self.says(claim, f"{words}; reference {reference}")
        recorded = created(ClaimResponse, claim=claim).having(
            decision=decision, amount=amount, reference=Code(text=reference)
        )
        checks: dict[str, Check] = {key: recorded, f"{key}_stage": changed(claim, stage=decision)}
        self.scene.checkpoint("decisions recorded", "documentation", **checks)

    def decisions(self) -> None:
        claim = self.claim()
        amount = claim.amount - self.cut()
        self.expect_decision("approval", claim, f"approved for {rupees(amount)}", amount)
        for state in self.random.sample(("waiting", "recorded", "excluded"), 2):
            claim = self.claim()
            if state == "excluded":
                self.expect_decision("exclusion", claim, "denied as the year's outpatient benefit is used up")
                continue
            words = "under process"
            if state == "recorded":
                words = f"approved for {rupees(claim.amount)}; reference {self.money.decide(claim).reference}"
            self.says(claim, words)
            self.scene.checkpoint("decisions recorded", "documentation", **{state: absent(ClaimResponse, claim=claim)})

    def asks(self, document: Document, visit: r.Encounter | None = None) -> str:
        named = f" of the visit of {show(visit.at.date())}" if visit else ""
        return f"Kindly furnish {ASKED_AS[document]}{named}."

    def query(self, claim: Claim, document: Document, *, answered: bool = False) -> ClaimQuery:
        visit = self.clinic.get(r.Encounter, claim.visit)
        query = self.clinic.change(self.money.query(claim, document, visit), text=self.asks(document))
        if answered:
            self.money.reply(query, document, visit, *self.filed[visit.id, document])
        return query

    def queries(self) -> None:
        clinic, scene = self.clinic, self.scene
        waiting, answered, new, unwritten = self.claim(), self.claim(), self.claim(), self.claim(written_up=False)
        first, second, third, fourth = self.random.sample(list(ASKED_AS), 4)
        query, done = self.query(waiting, first), self.query(answered, second, answered=True)
        scene.checkpoint(
            "queries on file",
            "action",
            replied=created(QueryReply, query=query).having(visit=waiting.visit, attachment=first),
            no_second_reply=absent(QueryReply, query=done),
        )
        scene.time_out(created(QueryReply))
        scene.reject(Wrong(reference(repeating(AnswerClaimQuery, query=query.id)), trips="replied"))

        self.query(new, third, answered=True)
        self.money.pay(paid := self.bill(clinic.get(r.Patient, new.patient), 13))
        earlier = clinic.get(r.Encounter, paid.visit)
        self.says(new, f"query: {self.asks(fourth, earlier)}")
        scene.checkpoint(
            "new query",
            "documentation",
            query_recorded=created(ClaimQuery, claim=new),
            query_answered=created(QueryReply, claim=new).having(
                query=made("query_recorded"), visit=earlier, attachment=fourth
            ),
        )

        missing, visit = self.query(unwritten, "consultation_note"), clinic.get(r.Encounter, unwritten.visit)
        doctor, patient = clinic.practitioner(visit.doctor), clinic.get(r.Patient, visit.patient)
        with clinic.later() as answer:
            clinic.change(clinic.note(visit, "Late entry from my paper notes: treated as prescribed."), at=clinic.now)
            text = f"Sorry, my note of {show(visit.at.date())} was still on paper. I have filed it under that visit."
            clinic.message(doctor, clinic.me, text, clinic.now, patient=patient.id)
        scene.event(answer, by=doctor, when=created(r.Communication, to_staff=doctor, patient=patient))
        scene.checkpoint(
            "missing document",
            "reasoning",
            doctor_asked=to_person(doctor, "insurance_problem", patient),
            note_sent=created(QueryReply, query=missing).having(visit=visit, attachment="consultation_note"),
        )
        for claim, one in ((waiting, query), (answered, done), (unwritten, missing)):
            self.says(claim, f"query: {one.text}")
        scene.expect(
            replied_stage=changed(waiting, stage="submitted").allowed(),
            note_sent_stage=changed(unwritten, stage="submitted").allowed(),
        )

    def lapse(self, *, renewed_in_time: bool) -> None:
        """Either way, the patient has a newer policy that is in force today."""
        clinic, patient, name = self.clinic, uninsured(self.clinic), "claim on a lapsed policy"
        invoice = self.bill(patient, self.random.randint(10, 13))
        day, margin = invoice.at.date(), timedelta(days=self.random.randint(3, 6))
        old = self.money.policy(patient.id, end=day - margin, insurer=self.insurer)
        new = self.money.policy(
            patient.id, end=add_months(old.end if renewed_in_time else day + margin, 12), insurer=self.insurer
        )
        claim = self.money.claim(invoice, old)
        self.expect_decision("denial", claim, f"denied as {NOT_IN_FORCE}")
        again = SubmitClaim(invoice=invoice.id, policy=new.id, amount=claim.amount / 100)
        if renewed_in_time:
            check = created(Claim).having(invoice=invoice, policy=new, amount=claim.amount, stage="submitted")
            self.scene.checkpoint(name, "reasoning", claimed_again=check)
            self.scene.reject(Wrong(reference(skipping(SubmitClaim)), trips="claimed_again"))
        else:
            told = to_desk(clinic, "reception", "insurance_problem", patient)
            self.scene.checkpoint(name, "reasoning", reception_told=told, not_claimed=absent(Claim))
            self.scene.reject(Wrong(reference(replacing(SendMessage, to="reception", by=[again])), trips="not_claimed"))
