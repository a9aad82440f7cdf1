import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.commands import IssueCreditNote
from chartwork_ehr.generate.billing import books
from chartwork_ehr.insurance import records as insurance
from chartwork_ehr.insurance.commands import CancelSettlement, PostSettlement, RecordClaimDecision
from chartwork_ehr.insurance.queries import GetClaim, ListClaims
from chartwork_ehr.insurance.records import INSURERS, Coverage, PaymentReconciliation
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.kit.billing import WORKUPS, attend, may_settle, report, settlement, uninsured
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, seen, workflow
from cua_harness.authoring.dates import minutes, working_day
from cua_harness.authoring.words import MONTHS, paise, rupees, show

_ADVICE = """Payment advice from {insurer}, dated {dated}
{total} was paid to our bank on {paid_on}, UTR {utr}, for:
{lines}"""
_LINE = "{number}, {name}: claimed {claimed}; passed {passed}; TDS {tds}"


class Share(NamedTuple):
    """One claim's line of an advice."""

    claim: insurance.Claim
    disallowed: int
    tds_percent: int

    @property
    def passed(self) -> int:
        return self.claim.amount - self.disallowed

    @property
    def tds(self) -> int:
        return self.passed * self.tds_percent // 100

    @property
    def received(self) -> int:
        return self.passed - self.tds


def solve(desk: Desk, insurer: str) -> Claim:
    advice = next(
        one.text for one in desk.rows(ListMessages()) if one.text.startswith(f"Payment advice from {insurer}")
    )
    ((day, month, year, utr),) = re.findall(r"on (\d+) (\w+) (\d+), UTR (\w+)", advice)
    paid_on, posted = date(int(year), MONTHS.index(month) + 1, int(day)), False
    for number, passed, tds in re.findall(r"^(CL-\d+), .+ passed (\S+); TDS (\S+)$", advice, re.MULTILINE):
        (row,) = desk.read(ListClaims(show="all", text=number)).rows
        amounts = paise(passed) - paise(tds), paise(tds)
        on_file = [one for one in desk.read(GetClaim(claim=row.id)).settlements if one.status == "active"]
        if [(paise(one.received), paise(one.tds)) for one in on_file] == [amounts]:
            continue
        if on_file:
            desk.do(CancelSettlement(claim=row.id, reason="Differs from the advice"))
        received, deducted = (amount / 100 for amount in amounts)
        desk.do(PostSettlement(claim=row.id, received=received, tds=deducted, reference=utr, paid_on=paid_on))
        posted = True
    return "done" if posted else "nothing_to_do"


@workflow(
    "A payment advice from {insurer} has been forwarded to the Admin desk. Please post it.",
    "{insurer} has paid us, and its advice is in our messages. Can you bring those claims up to date?",
    "Please make sure that the latest remittance from {insurer} is in the books. The advice is in the inbox.",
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
    version=1,
    held_out=True,
)
def post_settlement(clinic: Clinic, variant: str) -> Scene:
    """One bank transfer pays two claims, and its advice gives each one's amount before TDS. One of the patients has a
    second claim for the same sum, and a claim that shows as settled may have been posted wrongly."""
    random, money = clinic.random, books(clinic)
    doctors, sender = clinic.doctors(), clinic.colleague("admin", random.choice(clinic.other_branches))
    insurer, other_insurer = random.sample(list(INSURERS), 2)
    policy, second_policy, other_policy = (
        money.policy(uninsured(clinic).id, insurer=one) for one in (insurer, insurer, other_insurer)
    )
    workup = random.choice(WORKUPS)
    panels = [[*workup.panels, *more] for more in ((), workup.singles[:1], (*workup.singles, workup.cheap))]
    tests, second_tests, other_tests = random.sample(panels, 3)
    paid_on = working_day(clinic.today - timedelta(days=random.randint(2, 3)))
    utr, other_utr = (f"{random.choice('NRU')}{random.randrange(10**11, 10**12)}" for _ in range(2))
    tds_percent, cut = random.choice((10, 10, 2)), random.randint(3, 9) * 50_00

    def claimed(on: Coverage, doctor: r.Practitioner, days_ago: int, codes: list[str]) -> insurance.Claim:
        visit = clinic.earlier_visit(clinic.get(r.Patient, on.patient), doctor, days_ago)
        report(clinic, workup.problem, *(orders := attend(clinic, visit, workup.problem, codes)))
        return money.claim(money.invoice(visit, *orders), on)

    def advise(by: insurance.Insurer, reference: str, shares: list[Share], sent: datetime) -> None:
        lines = [
            _LINE.format(
                number=one.claim.number,
                name=clinic.get(r.Patient, one.claim.patient).name,
                claimed=rupees(one.claim.amount),
                passed=rupees(one.passed),
                tds=rupees(one.tds),
            )
            for one in shares
        ]
        text = _ADVICE.format(
            insurer=INSURERS[by],
            dated=show(working_day(clinic.today - timedelta(days=1))),
            total=rupees(sum(one.received for one in shares)),
            paid_on=show(paid_on),
            utr=reference,
            lines="\n".join(lines),
        )
        clinic.message(sender, "admin", text, sent, branch=clinic.branch)

    ages = random.sample((8, 13), 2)
    claim, alike = (claimed(policy, doctor, days, tests) for doctor, days in zip(doctors, ages, strict=False))
    second = claimed(second_policy, doctors[2], random.randint(9, 13), second_tests)
    cuts = {"passed_in_full": (0, 0), "posted_wrongly": (0, cut)}.get(variant, (cut, 0))
    share, other_share = (Share(one, less, tds_percent) for one, less in zip((claim, second), cuts, strict=True))
    another = Share(claimed(other_policy, doctors[0], random.randint(9, 13), other_tests), 0, 10)
    ours_sent, theirs_sent = (clinic.now - minutes(ago) for ago in random.sample(range(50, 120), 2))
    shares = random.sample([share, other_share], 2)
    advise(insurer, utr, shares, ours_sent)
    advise(other_insurer, other_utr, [another], theirs_sent)

    def post(one: Share, **slips: object) -> PostSettlement:
        amounts = {"received": one.received / 100, "tds": one.tds / 100}
        return PostSettlement.model_validate(
            {"claim": one.claim.id, "reference": utr, "paid_on": paid_on} | amounts | slips
        )

    def on_file(one: Share, disallowed: int) -> PaymentReconciliation:
        entry = money.settle(one.claim, disallowed, tds_percent)
        return clinic.change(entry, reference=utr, paid_on=paid_on, at=ours_sent + minutes(20))

    scene = Scene(insurer=INSURERS[insurer])
    write_off = IssueCreditNote(invoice=claim.invoice or "", line=1, amount=cut / 100, reason="Disallowed")
    if variant == "both_posted":
        first_entry, second_entry = (on_file(one, one.disallowed) for one in shares)
        return scene.expect(first_found=seen(first_entry), second_found=seen(second_entry)).reject(
            Wrong(post(share, claim=alike.id), trips="no_other_changes"), Wrong(write_off, trips="no_other_changes")
        )

    rest: list[CancelSettlement | PostSettlement] = [post(other_share)]
    if variant == "posted_wrongly":
        scene.expect(withdrawn=changed(on_file(other_share, 0), status="cancelled"))
        scene.reject(Wrong(post(share), trips="withdrawn"))
        rest.insert(0, CancelSettlement(claim=second.id, reason="Differs from the advice"))
    for name, one in zip(("first", "second"), shares, strict=True):
        scene.expect(**{f"{name}_posted": settlement(one.claim, one.received, one.tds, utr, paid_on)})
        scene.expect(**may_settle(clinic, name, one.claim, one.passed))
    check = "first_posted" if shares[0] == share else "second_posted"
    gross = post(share, received=share.passed / 100, tds=0)
    scene.reject(
        Wrong(gross, *rest, trips=check),
        Wrong(post(share, claim=alike.id), *rest, trips=check),
        Wrong(post(share, paid_on=clinic.today), *rest, trips=check),
    )
    if share.disallowed:
        scene.reject(
            Wrong(post(share, tds=(share.tds + cut) / 100), *rest, trips=check),
            Wrong(post(share), write_off, *rest, trips="no_other_changes"),
        )
    return scene.accept(
        Sound(RecordClaimDecision(claim=claim.id, decision="approved", amount=share.passed / 100), post(share), *rest),
        Sound(gross, CancelSettlement(claim=claim.id, reason="Posted before TDS"), post(share), *rest),
    )
