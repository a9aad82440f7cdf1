"""How a doctor clears the inbox, as the handbook has it."""

import re

from chartwork_ehr.chart.commands import RecordAllergy
from chartwork_ehr.chart.queries import GetSummary, ListMedicines, ListNotes
from chartwork_ehr.consultation.commands import CloseVisit, ReopenVisit
from chartwork_ehr.inbox.commands import AnswerPatientMessage, ReviewReport
from chartwork_ehr.inbox.queries import GetInbox, Item, ListPatientMessages, MessageRow
from chartwork_ehr.inbox.records import Advice
from chartwork_ehr.lab.queries import GetLabOrder
from chartwork_ehr.lab.records import FollowUp
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.pharmacy.commands import ReleaseHold
from chartwork_ehr.pharmacy.queries import GetPrescription
from chartwork_ehr.prescribing.commands import StopMedicine
from chartwork_tasks.kit.doses import drug, write
from chartwork_tasks.shifts.doctor_inbox import texts
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import family_of

_REPLIES: dict[Advice, str] = {
    "go_to_emergency": "What you describe can be serious. Please go to the nearest emergency department now.",
    "come_in_today": "This should be settling by now, so please come to the clinic today.",
    "book_a_visit": "Please change nothing for now, and book a visit so that we can go over your medicines.",
    "self_care": "That is all right. Carry on as we planned, and write again or come in if you feel worse.",
}


def _review(desk: Desk, item: Item, notes: dict[str, str]) -> None:
    if item.patient.id not in notes:
        notes[item.patient.id] = " ".join(
            one.text for one in desk.read(ListNotes(patient=item.patient.id)).entries.rows
        )
    order = desk.read(GetLabOrder(order=item.target_id))
    assert order.report
    flags = "".join(row.flag or "" for row in order.results)
    follow_up: FollowUp = "see_today" if "critical" in flags else "see_this_week" if flags else "tell_the_patient"
    discussed = any(words.format(test=order.test) in notes[item.patient.id] for _, words, _ in texts.DISCUSSED)
    if "unreliable" in (order.report.remark or ""):
        follow_up = "repeat_the_test"
    elif discussed and order.report.status != "corrected":
        follow_up = "no_action"
    desk.do(ReviewReport(order=order.id, follow_up=follow_up))


def _resolve(desk: Desk, item: Item) -> None:
    held = desk.read(GetPrescription(prescription=item.target_id))
    clash = next(one for one in texts.CLASHES if one.new.medicine == held.medicine_id)
    taking = desk.read(GetSummary(patient=held.patient.id)).current_medicines
    if all(drug(one.medicine_id) != drug(clash.taken.medicine) for one in taking):
        return desk.do(ReleaseHold(prescription=held.id, reason="The other medicine is no longer taken."))
    desk.do(StopMedicine(prescription=held.id, reason="It interacts with a current medicine."))
    visit = desk.read(ListNotes(patient=held.patient.id)).entries.rows[0].visit_id
    desk.do(ReopenVisit(visit=visit, reason="To replace a held prescription."))
    desk.do(write(visit, clash.instead))
    return desk.do(CloseVisit(visit=visit))


def _advice(desk: Desk, message: MessageRow) -> Advice:
    if any(words in message.text for words in texts.RED_FLAGS):
        return "go_to_emergency"
    if texts.FEVER in message.text:
        started = desk.read(ListMedicines(patient=message.patient.id)).entries.rows[0].prescribed
        return "come_in_today" if (desk.today - started).days > 3 else "self_care"
    if texts.WORSE in message.text:
        return "come_in_today"
    return "book_a_visit" if any(words in message.text for words in texts.NEW_MEDICINE) else "self_care"


def _answer(desk: Desk, message: MessageRow) -> None:
    advice = _advice(desk, message)
    desk.do(AnswerPatientMessage(message=message.id, advice=advice, reply=f"Thank you for writing. {_REPLIES[advice]}"))
    if told := re.search(rf"(\w+) gave me ({'|'.join(texts.REACTIONS)})", message.text):
        patient, substance = message.patient.id, family_of(told[1]) or told[1]
        if all(one.substance != substance for one in desk.read(GetSummary(patient=patient)).allergies):
            severity = texts.REACTIONS[told[2]]
            desk.do(RecordAllergy(patient=patient, substance=substance, reaction=told[2], severity=severity))


def clear_inbox(desk: Desk, *, backwards: bool = False) -> None:
    notes: dict[str, str] = {}
    way = -1 if backwards else 1

    def reports() -> None:
        for item in desk.read(GetInbox()).items.rows[::way]:
            if item.sort_of == "pharmacy_query":
                _resolve(desk, item)
            else:
                _review(desk, item, notes)

    def messages() -> None:
        for message in desk.read(ListPatientMessages()).messages.rows[::way]:
            _answer(desk, message)

    for part in (reports, messages)[::way]:
        part()
    desk.read(ListMessages())
    reports()
    messages()


def solve(desk: Desk) -> Claim:
    clear_inbox(desk)
    return "done"
