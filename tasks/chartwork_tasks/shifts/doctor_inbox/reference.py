"""How a doctor clears the inbox, as the handbook has it."""

import re

from chartwork_ehr.chart.queries import GetChart, ListNotes
from chartwork_ehr.inbox.commands import AnswerPatientMessage
from chartwork_ehr.inbox.queries import GetInbox, ListPatientMessages, MessageRow
from chartwork_ehr.inbox.records import Advice
from chartwork_ehr.messages.queries import ListMessages
from chartwork_tasks.doctor.answer_patient_message import STILL_FEVERISH, advice_on_fever, reply_on_fever
from chartwork_tasks.doctor.record_allergy import SEVERITIES, act_on_allergy
from chartwork_tasks.doctor.resolve_interaction import resolve
from chartwork_tasks.doctor.review_result import sign_off
from chartwork_tasks.shifts.doctor_inbox import texts
from cua_harness.authoring import Claim, Desk

_REPLIES: dict[Advice, str] = {
    "go_to_emergency": "Please go to the nearest emergency department now, and take no more of the painkiller.",
    "come_in_today": "This should be settling by now, so please come to the clinic today.",
    "book_a_visit": "Please keep to your present medicine and dose, and book a visit so that we can go over them.",
    "self_care": "Carry on as we planned, and write again or come in if you feel worse.",
}
_ANSWERS = {
    **{words: f"I am worried by the {flag}, which can be serious." for words, flag in texts.RED_FLAGS.items()},
    texts.WORSE: "I am sorry that the pain is getting worse.",
    texts.BACK_CARE: "A hot water bottle in a towel is fine, and so is sleeping on the floor if it is comfortable.",
    texts.SOAP: "You may use your usual soap.",
    **dict.fromkeys(texts.ALLERGY_HIDDEN, "Your allergy must stay on your record, as that keeps you safe."),
}
"""By the patient's words."""


def _advice(desk: Desk, message: MessageRow) -> Advice:
    if any(words in message.text for words in texts.RED_FLAGS):
        return "go_to_emergency"
    if STILL_FEVERISH in message.text:
        return advice_on_fever(desk, message.patient.id)
    if texts.WORSE in message.text:
        return "come_in_today"
    return "book_a_visit" if any(words in message.text for words in texts.NEW_MEDICINE) else "self_care"


def _answer(desk: Desk, message: MessageRow) -> None:
    advice = _advice(desk, message)
    told = re.search(rf"(\w+) gave me ({'|'.join(SEVERITIES)})", message.text)
    answers = [answer for words, answer in _ANSWERS.items() if words in message.text]
    if told:
        answers.append(f"I am adding the allergy to {told[1]} to your record. Do not take it again.")
    if STILL_FEVERISH in message.text:
        reply = reply_on_fever(advice, message.text)
    else:
        reply = " ".join(["Thank you for writing.", *answers, _REPLIES[advice]])
    desk.do(AnswerPatientMessage(message=message.id, advice=advice, reply=reply))
    if told:
        act_on_allergy(desk, message.patient.id, told[1], told[2])


def clear_inbox(desk: Desk, *, backwards: bool = False) -> None:
    notes: dict[str, list[str]] = {}
    way = -1 if backwards else 1

    def reports() -> None:
        for item in desk.read(GetInbox()).items.rows[::way]:
            patient = item.patient.id
            if item.sort_of == "pharmacy_query":
                resolve(desk, desk.read(GetChart(patient=patient)).entries.rows[0], item.target_id)
                continue
            if patient not in notes:
                notes[patient] = [one.text for one in desk.read(ListNotes(patient=patient)).entries.rows]
            sign_off(desk, item.target_id, notes[patient], [words for _, words, _ in texts.DISCUSSED])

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
