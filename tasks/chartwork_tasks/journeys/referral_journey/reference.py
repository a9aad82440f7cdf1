"""The protocol for a painful joint, and the reference for the referral journey, desk by desk."""

import re
from datetime import date, datetime, time
from typing import NamedTuple

from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.commands import AddDiagnosis
from chartwork_ehr.referrals.commands import CloseReferral, ReferPatient
from chartwork_ehr.referrals.queries import GetReferral
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.scheduling.commands import BookAppointment
from chartwork_ehr.scheduling.queries import DoctorRow, GetDiary
from chartwork_ehr.staff.records import Speciality
from chartwork_tasks.doctor.record_allergy import SEVERITIES
from chartwork_tasks.journeys import steps
from chartwork_tasks.journeys.journey import Reaction
from chartwork_tasks.journeys.referral_journey.texts import HISTORIES
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import MEDICINES, Course
from cua_harness.authoring.rows import Brief


class _Joint(NamedTuple):
    code: str
    site: str
    findings: str


ORTHOPAEDICS: Speciality = "Orthopaedics"
JOINT_PAIN = "M25.5"
JOINTS = {
    "osteoarthritis of the knee": _Joint("M17.9", "right knee", "It creaks and is stiff, with no warmth or redness."),
    "osteoarthritis of the hip": _Joint("M16.9", "left hip", "Turning it inwards hurts. There has been no fall."),
    "frozen shoulder": _Joint("M75.0", "left shoulder", "It is stiff in every direction. There has been no injury."),
}
DAYS = 10
WITH_NSAID = {
    "naproxen": Course("naproxen-250", "1-0-1", DAYS),
    "pantoprazole": Course("pantoprazole-40", "1-0-0", DAYS),
}
_WITHOUT = Course("paracetamol-500", "1-1-1", DAYS)


def _refer(desk: Desk, patient: Brief, doctor: str, findings: str) -> str:
    """Gives the outside doctor's letter."""
    visit = steps.start(desk, patient, doctor)
    incoming = next(one for one in desk.read(GetPatient(patient=patient.id)).referrals if one.status == "booked")
    theirs = desk.read(GetReferral(referral=incoming.id)).letter or ""
    desk.do(CloseReferral(referral=incoming.id, reason="Seen today."))
    if told := re.search(rf"({'|'.join(SEVERITIES)}) after (\w+)", theirs):
        steps.record_allergy(desk, patient, Reaction(drug=told[2], effect=told[1]))
    allergies = ", ".join(one.substance for one in desk.read(GetSummary(patient=patient.id)).allergies)
    history = f"The family doctor writes: {theirs.splitlines()[2]}"
    question = f"Please advise on the cause and on pain relief for {patient.name}."
    ours = f"{question}\n{findings}\n{history}\nAllergies: {allergies}."
    desk.do(AddDiagnosis(visit=visit, code=JOINT_PAIN))
    urgency = "urgent" if "worsening quickly" in findings else "routine"
    desk.do(
        ReferPatient.model_validate({"visit": visit, "speciality": ORTHOPAEDICS, "urgency": urgency, "letter": ours})
    )
    plan = f"Pain in a joint. Referred to {ORTHOPAEDICS}, to be seen today."
    steps.write_up(desk, visit, f"{findings}\n{history}\nAllergies: {allergies}.\n{plan}")
    return theirs


def _book(desk: Desk, patient: Brief, earliest: time) -> DoctorRow:
    desk.sign_in("reception")
    referral = next(one.id for one in desk.read(GetPatient(patient=patient.id)).referrals if one.status == "open")
    diary = GetDiary(patient=patient.id, referral=referral)
    doctors = {one.doctor_id: one for one in desk.read(diary).doctors if one.speciality == ORTHOPAEDICS}

    def free(doctor: str) -> list[datetime]:
        return steps.free_slots(desk, diary.model_copy(update={"doctor": doctor}), earliest, last=desk.today)

    slot, doctor = min((slot, doctor) for doctor in doctors for slot in free(doctor))
    while not desk.attempt(BookAppointment(patient=patient.id, doctor=doctor, at=slot, referral=referral)):
        slot = free(doctor)[0]
    return doctors[doctor]


def solve(desk: Desk, name: str, born: date, doctor: str, findings: str, earliest: time, diagnosis: str) -> Claim:
    page = desk.patient(name, born=born)
    patient, booking = page.patient, page.appointments[0]
    steps.check_in(desk, patient, booking.doctor_id, booking.id)
    theirs = _refer(desk, patient, doctor, findings)
    specialist = _book(desk, patient, earliest)

    desk.sign_in("reception", branch_name=specialist.branch)
    booking = next(one for one in desk.read(GetPatient(patient=patient.id)).appointments if one.status == "booked")
    steps.check_in(desk, patient, booking.doctor_id, booking.id)

    visit = steps.start(desk, patient, specialist.name)
    desk.do(AddDiagnosis(visit=visit, code=JOINTS[diagnosis].code))
    allergies = [one.substance for one in desk.read(GetSummary(patient=patient.id)).allergies]
    hazards = [one.hazard for one in HISTORIES if one.hazard and one.hazard in theirs]
    if "NSAIDs" in allergies:
        hazards.append("Allergic to NSAIDs.")
    courses = [_WITHOUT] if hazards else list(WITH_NSAID.values())
    steps.prescribe(desk, visit, *courses)
    plan = " and ".join(MEDICINES[one.medicine].name for one in courses)
    safety = " ".join([*hazards, "So an NSAID is not safe."]) if hazards else "Nothing rules out an NSAID."
    note = f"{findings}\nImpression: {diagnosis}.\n{safety}\nPlan: exercises, and {plan} for {DAYS} days."
    steps.write_up(desk, visit, note)
    onward = next(one for one in desk.read(GetPatient(patient=patient.id)).referrals if one.status == "booked")
    desk.do(CloseReferral(referral=onward.id, reason="Seen today."))
    steps.dispense(desk, patient)
    return "done"
