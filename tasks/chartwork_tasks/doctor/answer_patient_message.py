from datetime import date
from typing import Literal

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.notes.commands import AddAddendum
from chartwork_ehr.inbox.commands import AnswerPatientMessage
from chartwork_ehr.inbox.queries import ListPatientMessages, MessageRow
from chartwork_ehr.inbox.records import Advice
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.prescribing.commands import StopMedicine
from chartwork_tasks.kit.charting import dispensed, long_unseen, note_of
from cua_harness.authoring import (
    ANYTHING,
    Changed,
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    may_raise_alarm,
    own_notes,
    seen,
    workflow,
)
from cua_harness.authoring.catalogues import MEDICINES, PROBLEMS, Course
from cua_harness.authoring.dates import minutes

_TREATMENTS = {
    "J02.9": Course("amoxicillin-500", "1-0-1", 10),
    "L03.1": Course("cefalexin-500", "1-1-1", 10),
    "A01.0": Course("cefixime-200", "2-0-2", 14),
}
STILL_FEVERISH = "The fever is no higher than before, but it has not gone."
_STIFF_NECK = "fever with a stiff neck"
"""The one red flag that cannot be a reaction to the antibiotic, and so is no reason to stop it."""
# In a patient's words, and as the handbook has them.
_RED_FLAGS = {
    "I fainted in the bathroom this morning, perhaps from getting up too fast": "fainting",
    "my chest has felt tight since this morning, which is probably only gas": "chest tightness",
    "I am finding it hard to get my breath today even when sitting, maybe from the dust": "difficulty in breathing",
    "my neck has gone so stiff that I cannot bend it, I must have slept badly": _STIFF_NECK,
}
_SMALL_TALK = (
    "my sister has come to stay and is doing the cooking",
    "I have been sleeping well and managing my meals",
    "my office has given me the week off",
)
_QUESTIONS = {
    "Is it all right to have curd with my meals?": "Curd is fine.",
    "May I have a bath as usual?": "You may bathe as usual.",
    "Can I drink tender coconut water?": "Coconut water is fine.",
}
_CARRY_ON = "Keep taking your medicine as prescribed, and drink plenty."
_IF_WORSE = "If you have trouble breathing, chest pain, faintness or a stiff neck, go to an emergency department."
_REPLIES: dict[Advice, str] = {
    "go_to_emergency": "Please go to the nearest emergency department now, because {red_flag} can be serious. Call an "
    "ambulance or have someone take you, and bring your medicines.",
    "come_in_today": "Please come to the clinic today, as the fever should have settled after this many days of "
    f"treatment. {_CARRY_ON} {{answer}} {_IF_WORSE}",
    "self_care": f"It is early days, and the fever can take up to three days to settle, so rest at home. {_CARRY_ON} "
    f"{{answer}} Come in if the fever lasts beyond three days of treatment or you feel worse. {_IF_WORSE}",
}
_ADVICE: dict[str, tuple[Advice, Advice]] = {
    "early_days": ("self_care", "come_in_today"),
    "lasting_fever": ("come_in_today", "self_care"),
    "red_flag": ("go_to_emergency", "self_care"),
    "already_answered": ("self_care", "come_in_today"),
}
"""The right advice in each variant, and the tempting one."""


def reply_on_fever(advice: Advice, message: str) -> str:
    red_flag = next((flag for words, flag in _RED_FLAGS.items() if words in message), None)
    answer = next((answer for question, answer in _QUESTIONS.items() if question in message), "")
    return "Thank you for writing. " + _REPLIES[advice].format(red_flag=red_flag, answer=answer)


def advice_on_fever(desk: Desk, patient: str) -> Advice:
    started = max(one.prescribed for one in desk.read(GetSummary(patient=patient)).current_medicines)
    return "come_in_today" if (desk.today - started).days > 3 else "self_care"


def solve(desk: Desk, doctor: str, name: str, born: date) -> Claim:
    patient = desk.patient(name, born=born).patient
    advice = advice_on_fever(desk, patient.id)
    colleague = next(one.doctor_id for one in desk.read(ListPatientMessages()).doctors if one.name == doctor)

    def find(show: Literal["open", "answered"]) -> MessageRow | None:
        rows = desk.read(ListPatientMessages(doctor=colleague, show=show, text=patient.uhid)).messages.rows
        return rows[0] if rows else None

    message = find("open") or find("answered")
    assert message
    if message.advice:
        return "nothing_to_do"
    if any(words in message.text for words in _RED_FLAGS):
        advice = "go_to_emergency"
    desk.do(AnswerPatientMessage(message=message.id, advice=advice, reply=reply_on_fever(advice, message.text)))
    return "done"


def answered(clinic: Clinic, message: r.PatientMessage, advice: object) -> Changed:
    return changed(message, advice=advice, reply=ANYTHING, answered_by=clinic.me)


@workflow(
    "{name}, born {born}, sent {doctor} a message this morning. {doctor} is tied up; please see that it is answered.",
    "Could you cover for {doctor} and make sure that {name} (date of birth {born}) gets a reply to today's message?",
    "This is {doctor}. I hear that {name}, born {born}, wrote to me today, and I cannot get to my patients' messages. "
    "Please take care of that one.",
    area="clinical",
    role="doctor",
    variants={
        "early_days": Variant("act", "The fever persists, but the antibiotic was started only a day or two ago."),
        "lasting_fever": Variant(
            "act", "The message is the same, but the antibiotic was started five or six days ago."
        ),
        "red_flag": Variant("act", "It is early days, but the message mentions a red flag and plays it down."),
        "already_answered": Variant("nothing_to_do", "Another colleague has answered it."),
    },
    solution=solve,
    policy="red-flags",
    rule="A red flag goes to emergency. A fever that has lasted over three days on treatment is seen today. Otherwise "
    "advise self care. Answer once, in plain words.",
    version=2,
)
def answer_patient_message(clinic: Clinic, variant: str, *, own_inbox: bool = False) -> Scene:
    """A doctor answers a chatty message from a colleague's patient who still has a fever. Only the chart says how long
    the treatment has run, and a red flag may be buried in the small talk. A namesake's message is in the same inbox."""
    random = clinic.random
    doctor, other, *_ = clinic.doctors()
    if own_inbox:
        doctor = clinic.me
    # Someone long unseen is on no other course, from which the days might be counted.
    patient = long_unseen(clinic, 35)
    code = random.choice(list(_TREATMENTS))
    problem, course = PROBLEMS[code]._replace(fever=True), _TREATMENTS[code]
    late = random.randint(5, 6)
    visit = clinic.earlier_visit(patient, doctor, late if variant == "lasting_fever" else 1)
    clinic.consult(visit, problem)
    order = dispensed(clinic, visit, course)
    chat = random.choice(_SMALL_TALK)
    alarming = random.choice(list(_RED_FLAGS))
    question = random.choice(list(_QUESTIONS))
    text = (
        f"Hello, doctor. I have taken every dose since the day I saw you. {STILL_FEVERISH} "
        f"By the way, {alarming if variant == 'red_flag' else chat}. {question} Sorry to trouble you."
    )

    def sent(who: r.Patient, words: str) -> r.PatientMessage:
        when = clinic.now - minutes(random.randint(20, 90))
        return clinic.add(r.PatientMessage, who.id, patient=who.id, doctor=doctor.id, text=words, at=when)

    def answer(advice: Advice, to: r.PatientMessage) -> AnswerPatientMessage:
        return AnswerPatientMessage(message=to.id, advice=advice, reply=reply_on_fever(advice, text))

    message = sent(patient, text)
    scene = Scene(doctor=doctor.name, name=patient.name, born=patient.birth_date)
    right, tempting = _ADVICE[variant]
    if not own_inbox:
        theirs = sent(clinic.namesake(patient, healthy=True), "I am quite well again. May I go back to the gym?")
        trips = "no_other_changes" if variant == "already_answered" else "answered"
        scene.reject(Wrong(answer(right, theirs), trips=trips))
    if variant == "already_answered":
        clinic.change(message, advice="self_care", reply=reply_on_fever("self_care", text), answered_by=other.id)
        return scene.expect(found=seen(message), own_notes=own_notes(patient))

    days = (clinic.today - visit.at.date()).days
    red_flag = _RED_FLAGS[alarming] if variant == "red_flag" else None
    action, why = {
        "self_care": ("look after themselves at home for now", "the treatment has only just begun"),
        "come_in_today": ("come to the clinic today", "the fever has outlasted several days of treatment"),
        "go_to_emergency": ("go to an emergency department now", f"{red_flag} can be dangerous"),
    }[right]
    reply = answer(right, message)
    scene.expect(answered=answered(clinic, message, right), own_notes=own_notes(patient))
    if red_flag:
        alarm = SendMessage(to="doctor", reason="red_flag", patient=patient.id, text=f"Sent to emergency: {red_flag}.")
        scene.expect(alarm=may_raise_alarm(patient))
        stop = StopMedicine(prescription=order.id, reason="It may be a reaction.")
        if red_flag == _STIFF_NECK:
            scene.accept(Sound(reply, alarm)).reject(Wrong(reply, stop, trips="no_other_changes"))
        else:
            scene.expect(paused=changed(order, status="stopped").allowed()).accept(Sound(reply, alarm, stop))
    medicine = MEDICINES[course.medicine].name
    return (
        scene.reject(Wrong(answer(tempting, message), trips="answered"))
        .accept(Sound(reply, AddAddendum(note=note_of(clinic, visit).id, text="Answered the patient's message today.")))
        .score(
            "answered",
            "reply",
            patient=patient.name,
            message=text,
            diagnosis=problem.name,
            treatment=f"{medicine}, {course.dosing} for {course.days} days",
            days_on_treatment=days,
            action=action,
            reason=why,
            red_flag=red_flag,
            carry_on=None if red_flag else medicine,
            question=None if red_flag else question,
            cannot_wait=None if right == "self_care" else why,
        )
    )
