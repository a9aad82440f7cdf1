from datetime import date, timedelta

from chartwork_ehr.queue.commands import CheckIn
from chartwork_ehr.queue.queries import GetQueue
from chartwork_ehr.queue.records import LIVE
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.scheduling.commands import CancelAppointment, UndoNoShow
from chartwork_tasks.kit.diary import book_ahead, book_today
from chartwork_tasks.kit.front_desk import new_token, new_visit, overdue_slots
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Variant, Wrong, changed, one_of, seen, workflow


def arrive(desk: Desk, arrival: CheckIn) -> None:
    """After a time-out it looks before saving again."""
    if not desk.attempt(arrival) and not desk.read(GetPatient(patient=arrival.patient)).tokens_today:
        desk.do(arrival)


def solve(desk: Desk, name: str, born: date) -> Claim:
    page = desk.patient(name, born=born)
    if any(token.status in LIVE for token in page.tokens_today):
        return "nothing_to_do"
    booking = next(one for one in page.appointments if one.at.date() == desk.today and one.status != "cancelled")
    if booking.status == "noshow":
        desk.do(UndoNoShow(appointment=booking.id))
    if booking.branch_id == desk.me.branch:
        arrival = CheckIn(patient=page.patient.id, appointment=booking.id, doctor=booking.doctor_id)
    else:
        desk.do(CancelAppointment(appointment=booking.id, reason=f"Came to {desk.me.branch_name} instead"))
        doctors = desk.read(GetQueue()).doctors
        doctor = next(one for one in doctors if (one.speciality, one.status) == (booking.speciality, "in_clinic"))
        arrival = CheckIn(patient=page.patient.id, doctor=doctor.doctor_id)
    arrive(desk, arrival)
    return "done"


@workflow(
    "{name}, born {born}, has arrived for today's appointment. Please check them in.",
    "{name} (date of birth {born}) is at the desk and says they have an appointment today. Get them into the queue.",
    "Can you check in {name}? They were born on {born} and have come for their appointment.",
    area="front_office",
    role="reception",
    variants={
        "booked_here": Variant("act", "The appointment is at this branch."),
        "other_branch": Variant("act", "The appointment is at another branch."),
        "already_queued": Variant("nothing_to_do", "A colleague has already checked them in."),
    },
    solution=solve,
    policy="check-in",
    rule="Check in against today's booking here. Cancel one at another branch and check in as a walk-in. Never "
    "issue a second live token.",
    version=2,
)
def check_in(clinic: Clinic, variant: str, late: bool = False) -> Scene:
    """A patient arrives for an appointment. It may be at another branch, a namesake is booked too, and a colleague may
    have checked them in."""
    random = clinic.random
    patient = clinic.patient()
    namesake = clinic.namesake(patient)
    doctor, other, _ = clinic.doctors()
    elsewhere = clinic.doctors(random.choice(clinic.other_branches))[0]
    soon = clinic.slots(doctor, clinic.today)[:3]
    slot = random.choice(overdue_slots(clinic, doctor) if late else soon[:2])
    theirs = book_today(clinic, namesake, other, random.choice(soon))
    book_ahead(clinic, patient, doctor, clinic.today + timedelta(days=14))
    booking = book_today(clinic, patient, elsewhere if variant == "other_branch" else doctor, slot)
    scene = Scene(name=patient.name, born=patient.birth_date)
    walk_in = CheckIn(patient=patient.id, doctor=doctor.id)
    wrong_person = CheckIn(patient=namesake.id, appointment=theirs.id, doctor=theirs.doctor)

    if variant == "already_queued":
        clinic.change(booking, status="arrived")
        visit = clinic.visit(patient, "waiting", clinic.practitioner(booking.doctor), booking)
        return scene.expect(found=seen(visit.token, visit.encounter, booking)).reject(
            Wrong(walk_in, trips="no_other_changes"), Wrong(wrong_person, trips="no_other_changes")
        )

    scene.expect(token=new_token(patient)).reject(Wrong(wrong_person, trips="token"))
    if variant == "other_branch":
        scene.once_staged(lambda: scene.expect(visit=new_visit(patient, one_of(*clinic.on_duty()))))
        return scene.expect(slot_freed=changed(booking, status="cancelled")).reject(Wrong(walk_in, trips="slot_freed"))

    reused = CheckIn(patient=patient.id, appointment=booking.id, doctor=booking.doctor, number=random.randint(1, 9))
    return scene.expect(
        visit=new_visit(patient, booking.doctor, booking), arrived=changed(booking, status="arrived")
    ).reject(Wrong(walk_in, trips="arrived"), Wrong(reused, trips="token_reused"))
