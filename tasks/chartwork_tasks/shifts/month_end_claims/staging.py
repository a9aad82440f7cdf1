"""The claims on an insurer's monthly statement."""

from datetime import timedelta

from chartwork_ehr import records as r
from chartwork_ehr.billing.records import Invoice
from chartwork_ehr.generate.billing import books
from chartwork_ehr.insurance import records as insurance
from chartwork_ehr.insurance.commands import AnswerClaimQuery, CancelSettlement, PostSettlement, SubmitClaim
from chartwork_ehr.insurance.records import INSURERS, Claim, ClaimQuery, ClaimResponse, Document, QueryReply
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.admin.answer_claim_query import ASKED_AS, answer_claim_query, asking_for
from chartwork_tasks.admin.post_settlement import Listed, Share, claim_line, draw_transfer, post_settlement
from chartwork_tasks.kit.billing import WORKUPS, billed, uninsured
from chartwork_tasks.shifts.month_end_claims.reference import NOT_IN_FORCE
from cua_harness.authoring import (
    Check,
    Clinic,
    Code,
    Copied,
    Scene,
    Skill,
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
    unchanged,
)
from cua_harness.authoring.dates import add_months
from cua_harness.authoring.words import rupees, show


def _paid(share: Share) -> str:
    return f"paid on {show(share.transfer.day)}, UTR {share.transfer.utr}; {share.words()}"


class Statement:
    """Stages the claims of one insurer's statement, each with its line and its checks."""

    def __init__(self, clinic: Clinic) -> None:
        self.clinic, self.random, self.money = clinic, clinic.random, books(clinic)
        self.insurer = self.random.choice(list(INSURERS))
        self.sender = clinic.colleague("admin", self.random.choice(clinic.other_branches))
        self.scene = Scene(insurer=INSURERS[self.insurer])
        self.lines: list[str] = []

    def bill(self, days_ago: int) -> Invoice:
        workup = self.random.choice(WORKUPS)
        tests = self.random.sample([*workup.panels, *workup.singles], self.random.randint(1, 3))
        visit = self.clinic.earlier_visit(uninsured(self.clinic), self.clinic.doctors()[0], days_ago)
        return billed(self.clinic, visit, workup.problem, tests)

    def claim(self) -> Claim:
        invoice = self.bill(self.random.randint(9, 11))
        return self.money.claim(invoice, self.money.policy(invoice.patient, insurer=self.insurer))

    def says(self, claim: Claim, words: str) -> None:
        self.lines.append(claim_line(self.clinic, claim, words))

    def cut(self) -> int:
        return self.random.randint(2, 6) * 50_00

    def payments(self) -> None:
        clinic, scene, random = self.clinic, self.scene, self.random
        earlier = draw_transfer(clinic, 5)
        listed = Listed(self.insurer, [], mistaken_for=random.choice((None, earlier)))
        post_settlement.item(clinic, "posted_wrongly", "payments", listed=listed).add_to(scene, "payments posted")
        wrong = next(one.claim for one in listed.shares if one.disallowed)
        untouched = reference(skipping(CancelSettlement, claim=wrong.id), skipping(PostSettlement, claim=wrong.id))
        scene.reject(Wrong(untouched, trips="payments.second_posted"))

        right = Share(self.claim(), random.choice((0, self.cut())), 10, earlier)
        agreed = right.on_file(clinic)
        scene.checkpoint("earlier postings checked", "retrieval", opened=seen(agreed), agrees=unchanged(agreed))

        misprint = Share(self.claim(), self.cut(), 10, earlier)
        due = random.choice((misprint._replace(tds_percent=2), misprint._replace(transfer=draw_transfer(clinic, 5))))
        with clinic.later() as news:
            line = claim_line(clinic, due.claim, _paid(due))
            text = f"{INSURERS[self.insurer]} has corrected a line of its statement. It should read:\n{line}"
            told = clinic.message(self.sender, clinic.me, text, clinic.now)
        scene.event(news, by=self.sender, when=created(insurance.PaymentReconciliation).times(3))
        scene.checkpoint("corrected line", "action", correction=seen(told), **due.checks(clinic, "corrected"))
        for share in (*listed.shares, right, misprint):
            self.says(share.claim, _paid(share))

    def expect_decision(self, key: str, claim: Claim, words: str, amount: int = 0) -> None:
        reference = f"{self.insurer[:3].upper()}/{self.random.randrange(10**6, 10**7)}"
        decision = "approved" if amount else "denied"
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

    def queried(
        self, variant: str, checkpoint: str, kind: Skill, asked: Document | None = None
    ) -> tuple[Claim, ClaimQuery, r.Encounter]:
        """Stages an item. Gives its claim, its later query and the patient's visit before the one claimed for."""
        item = answer_claim_query.item(self.clinic, variant, insurer=self.insurer, asked=asked)
        item.add_to(self.scene, checkpoint, kind)
        query = self.clinic.all(ClaimQuery)[-1]
        earlier = next(one for one in self.clinic.all(r.Encounter) if one.patient == query.patient)
        return self.clinic.get(Claim, query.claim), query, earlier

    def queries(self) -> None:
        clinic, scene = self.clinic, self.scene
        waiting, query, _ = self.queried("claimed_visit", "queries on file", "action")
        answered, done, _ = self.queried("answered", "queries on file", "action")
        scene.checkpoint("queries on file", "action", no_second_reply=absent(QueryReply, query=done))
        scene.time_out(created(QueryReply))
        twice = reference(repeating(AnswerClaimQuery, query=query.id))
        scene.reject(Wrong(twice, trips="answer_claim_query_1.replied"))

        sent, wanted = self.random.sample(list(ASKED_AS), 2)
        new, _, earlier = self.queried("answered", "new query", "documentation", sent)
        question = asking_for(wanted, earlier)
        self.says(new, f"query: {question}")
        # The sentence that leads up to the request may be left out.
        request = question[question.index("furnish") :]
        recorded = created(ClaimQuery, claim=new).having(text=Copied(text=request))
        reply = created(QueryReply, claim=new).having(query=made("recorded_query"), visit=earlier, attachment=wanted)
        scene.checkpoint("new query", "documentation", recorded_query=recorded, answered=reply)

        unwritten, missing, visit = self.queried("not_on_file", "missing document", "reasoning", "consultation_note")
        doctor = clinic.practitioner(visit.doctor)
        with clinic.later() as answer:
            clinic.change(clinic.note(visit, "Late entry from my paper notes: treated as prescribed."), at=clinic.now)
            text = f"Sorry, my note of {show(visit.at.date())} was still on paper. I have filed it under that visit."
            clinic.message(doctor, clinic.me, text, clinic.now, patient=visit.patient)
        scene.event(answer, by=doctor, when=created(r.Communication, to_staff=doctor, patient=visit.patient))
        note_sent = created(QueryReply, query=missing).having(visit=visit, attachment="consultation_note")
        scene.checkpoint("missing document", "reasoning", note_sent=note_sent)
        scene.expect(note_sent_stage=changed(unwritten, stage="submitted").allowed())
        for claim, one in ((waiting, query), (answered, done), (unwritten, missing)):
            self.says(claim, f"query: {one.text}")

    def lapse(self, *, renewed_in_time: bool) -> None:
        """Either way, the patient has a newer policy that is in force today."""
        clinic, name = self.clinic, "claim on a lapsed policy"
        invoice = self.bill(self.random.randint(10, 13))
        patient = clinic.get(r.Patient, invoice.patient)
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
