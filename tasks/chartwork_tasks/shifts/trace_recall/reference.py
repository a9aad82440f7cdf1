"""How a pharmacist traces a recall, as the handbook has it."""

import re
from datetime import timedelta

from chartwork_ehr.inventory.commands import QuarantineBatch
from chartwork_ehr.inventory.queries import ListRecalls, RecallRow
from chartwork_ehr.inventory.records import ContactAdvice
from chartwork_ehr.inventory.tracing.commands import LogPatientContact
from chartwork_ehr.inventory.tracing.queries import TracedSupply, TraceRecall
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.pharmacy.queries import GetPrescription
from chartwork_tasks.pharmacy.handle_recall import record_recalls
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.dates import ADULT_AGE


def record(desk: Desk, drug: str) -> list[RecallRow]:
    """Gives the recall of each batch that the maker or the supplier names."""
    texts = [row.text for row in desk.rows(ListMessages()) if drug in row.text.lower()]
    notice = next(text for text in texts if "\nBatches: " in text)
    named = re.findall(r"\b[A-Z]{3}\d{4}\b(?!, which passed)", " ".join(texts))
    return record_recalls(desk, notice, also=named)[0]


def quarantine(desk: Desk, recalls: list[RecallRow]) -> None:
    held = [one for row in recalls for one in row.held_by if one.in_stock and one.status == "on_shelf"]
    for one in sorted(held, key=lambda one: (one.branch != desk.me.branch_name, one.branch)):
        desk.sign_in("pharmacy", branch_name=one.branch)
        desk.read(ListRecalls())
        desk.do(QuarantineBatch(batch=one.batch_id, cause="recalled"))


def _another_number(desk: Desk, supply: TracedSupply) -> str:
    text = "There is no answer on this patient's mobile. Have we another number?"
    desk.do(SendMessage(to="reception", reason="details_missing", patient=supply.patient.id, text=text))
    answer = next(row for row in desk.rows(ListMessages()) if row.patient == supply.patient)
    return str(re.findall(r"\d{10}", answer.text)[0])


def ring(desk: Desk, recalls: list[RecallRow]) -> None:
    supplies = [one for row in recalls for one in desk.read(TraceRecall(recall=row.id)).supplies.rows]
    reached = {one.patient.id for one in supplies if any(call.outcome == "reached" for call in one.calls)}
    latest = {one.patient.id: one for one in sorted(supplies, key=lambda one: one.handed_over)}
    for one in supplies:
        ran_out = one.handed_over + timedelta(days=one.prescribed_days) < desk.today
        if ran_out or one.patient.id in reached or one != latest[one.patient.id]:
            continue
        stopped = desk.read(GetPrescription(prescription=one.prescription_id)).status == "stopped"
        advice: ContactAdvice = "bring_it_back" if stopped else "exchange_it"
        phone = one.guardian_phone if one.guardian_phone and one.patient.age < ADULT_AGE else one.phone
        if sum(call.phone == phone for call in one.calls) >= 2:
            phone = _another_number(desk, one)
        desk.do(LogPatientContact(supply=one.id, phone=phone, outcome="reached", advice=advice))


def solve(desk: Desk, drug: str) -> Claim:
    recalls = record(desk, drug)
    quarantine(desk, recalls)
    ring(desk, recalls)
    return "done"
