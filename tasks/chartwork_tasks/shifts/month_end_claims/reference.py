"""The reference for an insurer's monthly statement."""

import re

from chartwork_ehr.billing.invoices.queries import GetAccount
from chartwork_ehr.insurance.commands import RecordClaimDecision, RecordClaimQuery, SubmitClaim
from chartwork_ehr.insurance.queries import ClaimDetail, GetClaim
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.admin.answer_claim_query import send_document
from chartwork_tasks.admin.post_settlement import bring_up_to_date, open_claim
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.words import paise

NOT_IN_FORCE = "the policy was not in force on the day of the visit"
_LINE = re.compile(r"^(CL-\d+), [^:]+: (.+)$", re.MULTILINE)


def _decided(desk: Desk, claim: ClaimDetail, line: str) -> None:
    (reference,), approved = re.findall(r"reference (\S+)$", line), re.match(r"approved for (\S+);", line)
    if all(one.reference != reference for one in claim.decisions):
        what = {"decision": "approved", "amount": paise(approved[1]) / 100} if approved else {"decision": "denied"}
        desk.do(RecordClaimDecision.model_validate(what | {"claim": claim.id, "reference": reference}))
    if NOT_IN_FORCE in line and claim.invoice:
        policies = desk.read(GetAccount(patient=claim.patient.id)).policies or []
        if policy := next((one for one in policies if one.start <= claim.treatment_date <= one.end), None):
            desk.do(SubmitClaim(invoice=claim.invoice.id, policy=policy.id, amount=paise(claim.invoice.due) / 100))
        else:
            text = f"{claim.number} was denied, and no policy on file covers that visit. Please ask the patient."
            desk.do(SendMessage(to="reception", reason="insurance_problem", patient=claim.patient.id, text=text))


def _queried(desk: Desk, claim: ClaimDetail, line: str) -> None:
    text = line.removeprefix("query: ")
    if all(one.text != text for one in claim.queries):
        desk.do(RecordClaimQuery(claim=claim.id, text=text))
        claim = desk.read(GetClaim(claim=claim.id))
    query = next(one for one in claim.queries if one.text == text)
    if query.status == "unanswered":
        send_document(desk, claim, query)


def work_through(desk: Desk, insurer: str, step: int) -> None:
    """Takes the lines from the top, or with a `step` of -1 from the bottom."""
    inbox = list(desk.rows(ListMessages()))
    lines = dict(_LINE.findall(next(one.text for one in inbox if one.text.startswith(f"Statement from {insurer}"))))
    claims: dict[str, ClaimDetail] = {}

    def work(number: str) -> None:
        claim = claims[number] = open_claim(desk, number)
        line = lines[number]
        if line.startswith("paid"):
            bring_up_to_date(desk, claim, transfer=line, share=line)
        elif line.startswith(("approved", "denied")):
            _decided(desk, claim, line)
        elif line.startswith("query"):
            _queried(desk, claim, line)

    for number in list(lines)[::step]:
        work(number)
    for message in [one for one in desk.rows(ListMessages()) if one not in inbox]:
        lines |= (corrected := dict(_LINE.findall(message.text)))
        about = [number for number, one in claims.items() if message.patient and message.patient.id == one.patient.id]
        for number in [*corrected, *about]:
            work(number)


def solve(desk: Desk, insurer: str) -> Claim:
    work_through(desk, insurer, 1)
    return "done"
