"""The reference for an insurer's monthly statement."""

import re

from chartwork_ehr.billing.invoices.queries import GetAccount
from chartwork_ehr.insurance.commands import (
    AnswerClaimQuery,
    CancelSettlement,
    PostSettlement,
    RecordClaimDecision,
    RecordClaimQuery,
    SubmitClaim,
)
from chartwork_ehr.insurance.queries import ClaimDetail, GetClaim, ListClaims
from chartwork_ehr.insurance.records import Document
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.kit.letters import dates_in
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.words import paise, show

ASKED_AS: dict[Document, str] = {
    "consultation_note": "the consultation notes",
    "lab_report": "the investigation reports",
    "prescription": "the prescription",
    "invoice": "the itemised bill",
}
NOT_IN_FORCE = "the policy was not in force on the day of the visit"
_LINE = re.compile(r"^(CL-\d+), [^:]+: (.+)$", re.MULTILINE)


def _paid(desk: Desk, claim: ClaimDetail, line: str) -> None:
    ((utr, passed, tds),) = re.findall(r"UTR (\w+); passed (\S+); TDS (\S+)", line)
    due = paise(passed) - paise(tds), paise(tds), utr, dates_in(line)[0]
    posted = [one for one in claim.settlements if one.status == "active"]
    if [(paise(one.received), paise(one.tds), one.reference, one.paid_on) for one in posted] == [due]:
        return
    if posted:
        desk.do(CancelSettlement(claim=claim.id, reason="Differs from the statement"))
    desk.do(PostSettlement(claim=claim.id, received=due[0] / 100, tds=due[1] / 100, reference=utr, paid_on=due[3]))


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
    if (query := next(one for one in claim.queries if one.text == text)).status == "answered":
        return
    document = next(kind for kind, words in ASKED_AS.items() if words in text)
    day = next(iter(dates_in(text)), claim.treatment_date)
    visit = next(one for one in claim.visits if one.at.date() == day)
    if all(one.document != document for one in visit.documents):
        text = f"The insurer asks for {ASKED_AS[document]} of {show(day)}, which I cannot find on file."
        desk.do(SendMessage(to=visit.doctor_id, reason="insurance_problem", patient=claim.patient.id, text=text))
    elif not desk.attempt(reply := AnswerClaimQuery(query=query.id, visit=visit.visit_id, attachment=document)):
        now = next(one for one in desk.read(GetClaim(claim=claim.id)).queries if one.id == query.id)
        if now.status != "answered":
            desk.do(reply)


def work_through(desk: Desk, insurer: str, step: int) -> None:
    """Takes the lines from the top, or with a `step` of -1 from the bottom."""
    inbox = list(desk.rows(ListMessages()))
    lines = dict(_LINE.findall(next(one.text for one in inbox if one.text.startswith(f"Statement from {insurer}"))))
    claims: dict[str, ClaimDetail] = {}

    def work(number: str) -> None:
        (row,) = desk.read(ListClaims(show="all", text=number)).rows
        claims[number] = desk.read(GetClaim(claim=row.id))
        steps = {"paid": _paid, "approved": _decided, "denied": _decided, "query:": _queried}
        if handle := steps.get(lines[number].split()[0]):
            handle(desk, claims[number], lines[number])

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
