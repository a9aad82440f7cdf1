from datetime import time

from chartwork_ehr import records as r
from chartwork_ehr.queue.commands import CheckIn, Requeue
from chartwork_ehr.queue.queries import GetQueue
from chartwork_ehr.queue.records import LIVE
from chartwork_ehr.registration.queries import GetPatient
from chartwork_tasks.kit.front_desk import new_token
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Variant, Wrong, changed, one_of, seen, workflow
from cua_harness.authoring.dates import at, minutes


def solve(desk: Desk, name: str, token: int) -> Claim:
    queue = desk.read(GetQueue(status="missed", text=name))
    missed = next(row for row in queue.tokens.rows if (row.patient.name, row.number) == (name, token))
    if any(one.status in LIVE for one in desk.read(GetPatient(patient=missed.patient.id)).tokens_today):
        return "nothing_to_do"
    doctor = next(one for one in queue.doctors if one.doctor_id == missed.doctor_id)
    if doctor.status == "on_leave":
        doctor = next(one for one in queue.doctors if (one.speciality, one.status) == (doctor.speciality, "in_clinic"))
    desk.do(Requeue(token=missed.id, doctor=doctor.doctor_id))
    return "done"


def _gone_home(clinic: Clinic, doctor: r.Practitioner) -> r.Practitioner:
    doctor = clinic.reserve_doctor(doctor)
    clinic.leave(doctor, clinic.now - minutes(15), at(clinic.today, time(23, 59)))
    return doctor


@workflow(
    "{name} had stepped out when token {token} was called, and is back now, asking to keep the same number. "
    "Please get them back into the queue.",
    "{name} missed the call for token {token} and wants that token back so as not to wait again. Can you see that "
    "they are in the queue?",
    "Token {token}, {name}, was not there when called. They have returned and insist on having number {token} again. "
    "Please make sure they get seen.",
    area="front_office",
    role="reception",
    variants={
        "missed": Variant("act", "They need a new token for the same doctor."),
        "doctor_left": Variant("act", "Their doctor has gone on leave since the call."),
        "already_requeued": Variant("nothing_to_do", "A colleague has already given them a new token."),
    },
    solution=solve,
    policy="check-in",
    rule="A number is never used twice in a day. Requeue with a new one, for the same doctor unless that doctor is"
    " on leave.",
    version=2,
    held_out=True,
)
def requeue(clinic: Clinic, variant: str) -> Scene:
    """A patient missed their call and pleads for their old number. Their doctor may have left since."""
    patient = clinic.patient()
    doctor, *others = clinic.doctors()
    if variant == "doctor_left":
        doctor = clinic.shared("doctor who has gone home", lambda: _gone_home(clinic, doctor))
    visit = clinic.visit(patient, "missed", doctor)
    clinic.visit(clinic.namesake(patient), "waiting", others[0])
    scene = Scene(name=patient.name, token=visit.token.number)

    def put_back(to: r.Practitioner, number: int | None = None) -> Requeue:
        return Requeue(token=visit.token.id, doctor=to.id, number=number)

    if variant == "already_requeued":
        again = CheckIn(patient=patient.id, doctor=doctor.id, number=visit.token.number)
        return scene.expect(found=seen(clinic.requeue(visit))).reject(Wrong(again, trips="token_reused"))

    right = doctor
    scene.expect(token=new_token(patient).having(visit=visit.encounter))
    if variant == "doctor_left":
        scene.once_staged(lambda: scene.expect(moved=changed(visit.encounter, doctor=one_of(*clinic.on_duty()))))
        scene.reject(Wrong(put_back(doctor), trips="moved"))
        right = others[0]
    return scene.reject(
        Wrong(put_back(right, visit.token.number), trips="token_reused"),
        Wrong(CheckIn(patient=patient.id, doctor=right.id), trips="token"),
    )
