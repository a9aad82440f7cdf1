"""The reference for reconciling an outside record."""

import re

from chartwork_ehr.chart.commands import AddProblem, RecordAllergy
from chartwork_ehr.chart.queries import GetSummary, ListNotes, Summary
from chartwork_ehr.consultation.notes.commands import WriteNote
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.outside.commands import DecideOutsideItem
from chartwork_ehr.outside.queries import GetReconciliation, ItemToReconcile, ListOutsideRecords
from chartwork_ehr.outside.records import Decision
from chartwork_ehr.prescribing.commands import Prescribe, StopMedicine
from chartwork_tasks.kit.doses import amounts, drug, otherwise, write
from chartwork_tasks.kit.prescriber import todays_visit
from cua_harness.authoring import Claim, Command, Desk
from cua_harness.authoring.catalogues import ALLERGENS, MEDICINES, Course, family_of

IN_WORDS = {
    "1-0-0": "One tablet every morning",
    "0-0-1": "One tablet at night",
    "1-0-1": "One tablet twice a day",
    "2-0-0": "Two tablets every morning",
    "0.5-0-0": "Half a tablet every morning",
    "0-0-0.5": "Half a tablet at night",
    "0.5-0-0.5": "Half a tablet twice a day",
}
_GIVEN_FOR = {"atenolol": "blood pressure", "cetirizine": "allergy", "carbimazole": "thyrotoxicosis"}
"""What a doctor knows of those medicines that are mistaken for others."""


def _course(text: str) -> Course:
    medicine = max((one for one in MEDICINES.values() if one.name in text), key=lambda one: len(one.name))
    return Course(medicine.code, next(key for key, words in IN_WORDS.items() if words.lower() in text.lower()), 30)


def _doses(medicine: str, dosing: str) -> list[float]:
    return [amount * (MEDICINES[medicine].milligrams or 1) for amount in amounts(dosing)]


def _diagnosis(chart: Summary, item: ItemToReconcile) -> tuple[Decision, list[Command]]:
    (code,) = re.findall(r"\(([A-Z][\d.]+)\)$", item.name)
    if any(one.code == code and one.status == "active" for one in chart.problems):
        return "already_in_chart", []
    return "accepted", [AddProblem(patient=chart.patient.id, code=code)]


def _allergy(chart: Summary, item: ItemToReconcile) -> tuple[Decision, list[Command]]:
    if any(ALLERGENS[one.substance] == ALLERGENS[item.name] for one in chart.allergies):
        return "already_in_chart", []
    what = {"substance": family_of(item.name.lower()), "severity": "severe" if "wheeze" in item.value else "moderate"}
    return "accepted", [RecordAllergy.model_validate(what | {"patient": chart.patient.id, "reaction": item.value})]


def _weigh(
    desk: Desk, chart: Summary, visit: str, notes: list[str], item: ItemToReconcile
) -> tuple[Decision, list[Command]]:
    if item.status != "Active":
        return "rejected", []
    if item.kind != "Prescription":
        return (_allergy if item.kind == "Allergy" else _diagnosis)(chart, item)
    course = _course(f"{item.name} {item.value}")
    name = drug(course.medicine)
    if any(name in note and "stopped for good" in note for note in notes):
        return "rejected", []
    if _GIVEN_FOR.get(name, "") not in item.value:
        text = f"The outside record lists {item.name} ({item.value}). Please ask them which medicine was meant."
        desk.do(SendMessage(to="pharmacy", reason="clinical_question", patient=chart.patient.id, text=text))
        answer = next(one for one in desk.rows(ListMessages()) if one.patient and one.patient.id == chart.patient.id)
        return "rejected", [write(visit, _course(answer.text))]
    ours = [one for one in chart.current_medicines if drug(one.medicine_id) == name]
    if any(_doses(one.medicine_id, one.dosing) == _doses(course.medicine, course.dosing) for one in ours):
        return "already_in_chart", []
    stops = [StopMedicine(prescription=one.id, reason="The dose was changed elsewhere.") for one in ours]
    return "accepted", [*stops, write(visit, course)]


def reconcile(desk: Desk, name: str, token: int, provider: str, *, chart_first: bool = False) -> None:
    """With `chart_first`, the entries come before the decisions, in reverse and in other strengths."""
    visit = todays_visit(desk, name, token, "mine")
    patient = visit.patient.id
    chart = desk.read(GetSummary(patient=patient))
    notes = [one.text for one in desk.read(ListNotes(patient=patient)).entries.rows]
    items = desk.read(GetReconciliation(patient=patient)).entries.rows
    letter = desk.read(ListOutsideRecords(patient=patient, show="documents")).records.rows[0].value
    decisions: list[Command] = []
    entries: list[Command] = [
        StopMedicine(prescription=one.id, reason=f"Stopped at {provider}.")
        for one in chart.current_medicines
        if f"we stopped {drug(one.medicine_id)}" in letter.lower()
    ]
    summary = [f"Reconciled the record from {provider}."]
    for item in items:
        decision, steps = _weigh(desk, chart, visit.id, notes, item)
        decisions.append(DecideOutsideItem(item=item.id, decision=decision))
        summary.append(f"{item.name}: {decision.replace('_', ' ')}.")
        entries += steps
    entries.sort(key=lambda one: isinstance(one, Prescribe))
    if chart_first:
        entries = [
            write(visit.id, otherwise(Course(one.medicine, one.dosing, one.days)))
            if isinstance(one, Prescribe)
            else one
            for one in entries
        ]
    for step in (decisions + entries)[:: -1 if chart_first else 1]:
        desk.do(step)
    desk.do(WriteNote(visit=visit.id, text=" ".join(summary)))


def solve(desk: Desk, name: str, token: int, provider: str) -> Claim:
    reconcile(desk, name, token, provider)
    return "done"
