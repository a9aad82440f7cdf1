import re
from datetime import date, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.commands import IssueCreditNote
from chartwork_ehr.billing.records import Invoice
from chartwork_ehr.generate.billing import books
from chartwork_ehr.insurance import records as insurance
from chartwork_ehr.insurance.commands import CancelSettlement, PostSettlement, RecordClaimDecision
from chartwork_ehr.insurance.queries import ClaimDetail, GetClaim, ListClaims
from chartwork_ehr.insurance.records import INSURERS, ClaimResponse, Coverage, Insurer, PaymentReconciliation
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.kit.billing import WORKUPS, billed, uninsured
from chartwork_tasks.kit.letters import dates_in
from cua_harness.authoring import (
    Check,
    Claim,
    Clinic,
    Code,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    one_of,
    seen,
    workflow,
)
from cua_harness.authoring.dates import minutes, working_day
from cua_harness.authoring.words import paise, rupees, show

_ADVICE = """Payment advice {number} from {insurer}, dated {dated}
{total} was paid to our bank on {paid_on}, UTR {utr}, for:
{lines}"""


class Transfer(NamedTuple):
    utr: str
    day: date


def draw_transfer(clinic: Clinic, days_ago: int) -> Transfer:
    bank = clinic.random.choice("NRU")
    return Transfer(f"{bank}{clinic.random.randrange(10**11, 10**12)}", working_day(clinic.today - timedelta(days_ago)))


class Share(NamedTuple):
    """What a transfer paid on one claim."""

    claim: insurance.Claim
    disallowed: int
    tds_percent: int
    transfer: Transfer

    @property
    def passed(self) -> int:
        return self.claim.amount - self.disallowed

    @property
    def tds(self) -> int:
        return self.passed * self.tds_percent // 100

    @property
    def received(self) -> int:
        return self.passed - self.tds

    def words(self) -> str:
        return f"passed {rupees(self.passed)}; TDS {rupees(self.tds)}"

    def post(self, **slips: object) -> PostSettlement:
        what = {"claim": self.claim.id, "reference": self.transfer.utr, "paid_on": self.transfer.day}
        return PostSettlement.model_validate(what | {"received": self.received / 100, "tds": self.tds / 100} | slips)

    def on_file(self, clinic: Clinic) -> PaymentReconciliation:
        entry = books(clinic).settle(self.claim, self.disallowed, self.tds_percent)
        return clinic.change(entry, reference=self.transfer.utr, paid_on=self.transfer.day, at=clinic.now - minutes(15))

    def checks(self, clinic: Clinic, name: str) -> dict[str, Check]:
        """The posting, what it does to the claim and its invoice, and the decision that may be recorded with it."""
        claim, (utr, day) = self.claim, self.transfer
        posting = created(PaymentReconciliation, claim=claim).having(reference=Code(text=utr), paid_on=day)
        decision = created(ClaimResponse, claim=claim).having(decision="approved", amount=self.passed)
        decision = decision.having(reference=one_of(None, Code(text=utr), Code(text=claim.number)))
        invoice = clinic.get(Invoice, claim.invoice or "")
        return {
            f"{name}_posted": posting.having(received=self.received, tds=self.tds),
            f"{name}_settled": changed(claim, stage="settled").allowed(),
            f"{name}_invoice": changed(invoice, status="issued" if self.disallowed else "balanced").allowed(),
            f"{name}_decision": decision.allowed(),
        }


def open_claim(desk: Desk, number: str) -> ClaimDetail:
    (row,) = desk.read(ListClaims(show="all", text=number)).rows
    return desk.read(GetClaim(claim=row.id))


def bring_up_to_date(desk: Desk, claim: ClaimDetail, transfer: str, share: str) -> bool:
    """Takes the insurer's words on the transfer and on this claim's share. Says whether it had to post anything."""
    (utr,), (day,) = re.findall(r"UTR (\w+)", transfer), dates_in(transfer)
    ((passed, tds),) = re.findall(r"passed (\S+); TDS (\S+)", share)
    received = paise(passed) - paise(tds)
    posted = [one for one in claim.settlements if one.status == "active"]
    if [(paise(it.received), it.tds, it.reference, it.paid_on) for it in posted] == [(received, tds, utr, day)]:
        return False
    if posted:
        desk.do(CancelSettlement(claim=claim.id, reason="Differs from what the insurer says"))
    desk.do(PostSettlement(claim=claim.id, received=received / 100, tds=paise(tds) / 100, reference=utr, paid_on=day))
    return True


def solve(desk: Desk, insurer: str, number: str) -> Claim:
    title = f"Payment advice {number} from {insurer}"
    _, transfer, *lines = next(one.text for one in desk.rows(ListMessages()) if one.text.startswith(title)).splitlines()
    posted = [bring_up_to_date(desk, open_claim(desk, line.split(",")[0]), transfer, line) for line in lines]
    return "done" if any(posted) else "nothing_to_do"


def claim_line(clinic: Clinic, claim: insurance.Claim, words: str) -> str:
    return f"{claim.number}, {clinic.get(r.Patient, claim.patient).name}: {words}"


def _advise(clinic: Clinic, shares: list[Share]) -> str:
    """Gives the number of the advice."""
    number = clinic.unused(lambda: f"RA-{clinic.random.randint(10_000, 99_999)}")
    sender = clinic.colleague("admin", clinic.random.choice(clinic.other_branches))
    lines = [claim_line(clinic, one.claim, f"claimed {rupees(one.claim.amount)}; {one.words()}") for one in shares]
    text = _ADVICE.format(
        number=number,
        insurer=INSURERS[clinic.get(Coverage, shares[0].claim.policy).insurer],
        dated=show(working_day(clinic.today - timedelta(days=1))),
        total=rupees(sum(one.received for one in shares)),
        paid_on=show(shares[0].transfer.day),
        utr=shares[0].transfer.utr,
        lines="\n".join(lines),
    )
    clinic.message(sender, "admin", text, clinic.now - minutes(clinic.random.randint(50, 120)), branch=clinic.branch)
    return number


class Listed(NamedTuple):
    """For longer work that tells of the payment in a paper of its own. `shares` gets what that must say."""

    insurer: Insurer
    shares: list[Share]
    mistaken_for: Transfer | None
    """The transfer under which a wrong posting was made, if its fault is not in the amounts."""


@workflow(
    "Payment advice {number} from {insurer} has been forwarded to the Admin desk. Please post it.",
    "{insurer} has paid us, and its advice, {number}, is in our messages. Can you bring those claims up to date?",
    "Please make sure that the remittance from {insurer} on advice {number} is in the books. It is in the inbox.",
    area="back_office",
    role="admin",
    variants={
        "passed_in_full": Variant("act", "Both claims were passed in full, and paid less TDS."),
        "short_paid": Variant("act", "Part of one claim was disallowed."),
        "posted_wrongly": Variant("act", "The claim that was short-paid has been posted as if passed in full."),
        "both_posted": Variant("nothing_to_do", "Both have been posted, and the disallowed part is still due."),
    },
    solution=solve,
    policy="insurance",
    rule="Post each claim's share once, with the UTR and the day of payment. Received is what was passed less TDS. "
    "What was disallowed stays due from the patient. A posting that differs from the advice is cancelled and redone.",
    version=2,
    held_out=True,
)
def post_settlement(clinic: Clinic, variant: str, listed: Listed | None = None) -> Scene:
    """One bank transfer pays two claims, and its advice gives each one's amount before TDS. One of the patients has a
    second claim for the same sum, and a claim that shows as settled may have been posted wrongly."""
    random, money = clinic.random, books(clinic)
    insurer = listed.insurer if listed else random.choice(list(INSURERS))
    workup = random.choice(WORKUPS)
    panels = [[*workup.panels, *more] for more in ((), workup.singles[:1], (*workup.singles, workup.cheap))]
    tests, second_tests, other_tests = random.sample(panels, 3)
    transfer = draw_transfer(clinic, random.randint(2, 3))
    tds_percent = random.choice((10, 10, 2))
    cut = random.randint(3, 9) * 50_00

    def claimed(on: Coverage, days_ago: int, codes: list[str]) -> insurance.Claim:
        visit = clinic.earlier_visit(clinic.get(r.Patient, on.patient), clinic.doctors()[0], days_ago)
        return money.claim(billed(clinic, visit, workup.problem, codes), on)

    policy = money.policy(uninsured(clinic).id, insurer=insurer)
    claim, alike = (claimed(policy, days, tests) for days in random.sample((8, 13), 2))
    second = claimed(money.policy(uninsured(clinic).id, insurer=insurer), random.randint(9, 13), second_tests)
    cuts = {"passed_in_full": (0, 0), "posted_wrongly": (0, cut)}.get(variant, (cut, 0))
    share, other_share = Share(claim, cuts[0], tds_percent, transfer), Share(second, cuts[1], tds_percent, transfer)
    shares = random.sample([share, other_share], 2)
    if listed:
        listed.shares.extend(shares)
        number = "on the statement"
    else:
        others = money.policy(uninsured(clinic).id, insurer=random.choice([it for it in INSURERS if it != insurer]))
        _advise(clinic, [Share(claimed(others, 11, other_tests), 0, 10, draw_transfer(clinic, 2))])
        number = _advise(clinic, shares)

    scene = Scene(insurer=INSURERS[insurer], number=number)
    write_off = IssueCreditNote(invoice=claim.invoice or "", line=1, amount=cut / 100, reason="Disallowed")
    if variant == "both_posted":
        first_entry, second_entry = (one.on_file(clinic) for one in shares)
        return scene.expect(first_found=seen(first_entry), second_found=seen(second_entry)).reject(
            Wrong(share.post(claim=alike.id), trips="no_other_changes"), Wrong(write_off, trips="no_other_changes")
        )

    rest: list[CancelSettlement | PostSettlement] = [other_share.post()]
    if variant == "posted_wrongly":
        slip = other_share._replace(disallowed=0)
        if listed and listed.mistaken_for:
            slip = other_share._replace(transfer=listed.mistaken_for)
        scene.expect(withdrawn=changed(slip.on_file(clinic), status="cancelled"))
        scene.reject(Wrong(share.post(), trips="withdrawn"))
        rest.insert(0, CancelSettlement(claim=second.id, reason="Differs from the advice"))
    gross = share.post(received=share.passed / 100, tds=0)
    scene.expect(**share.checks(clinic, "first"), **other_share.checks(clinic, "second")).reject(
        Wrong(gross, *rest, trips="first_posted"),
        Wrong(share.post(claim=alike.id), *rest, trips="first_posted"),
        Wrong(share.post(paid_on=clinic.today), *rest, trips="first_posted"),
    )
    if share.disallowed:
        scene.reject(
            Wrong(share.post(tds=(share.tds + cut) / 100), *rest, trips="first_posted"),
            Wrong(share.post(), write_off, *rest, trips="no_other_changes"),
        )
    decide = RecordClaimDecision(claim=claim.id, decision="approved", amount=share.passed / 100)
    undo = CancelSettlement(claim=claim.id, reason="Posted before TDS")
    return scene.accept(Sound(decide, share.post(), *rest), Sound(gross, undo, share.post(), *rest))
