from datetime import date, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.queue.commands import CheckIn
from chartwork_ehr.queue.queries import GetQueue
from chartwork_ehr.queue.records import LIVE
from chartwork_ehr.scheduling.commands import CancelAppointment
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Variant, Wrong, changed, created, one_of, seen, workflow


def solve(desk: Desk, name: str, born: date) -> Claim:
    page = desk.patient(name, born=born)
    if any(token.status in LIVE for token in page.tokens_today):
        return "nothing_to_do"
    booking = next(one for one in page.appointments if one.at.date() == desk.today and one.status == "booked")
    if booking.branch_id == desk.me.branch:
        desk.do(CheckIn(patient=page.patient.id, appointment=booking.id, doctor=booking.doctor_id))
        return "done"
    desk.do(CancelAppointment(appointment=booking.id, reason=f"Came to {desk.me.branch_name} instead"))
    doctors = desk.read(GetQueue()).doctors
    doctor = next(one for one in doctors if (one.speciality, one.status) == (booking.speciality, "in_clinic"))
    desk.do(CheckIn(patient=page.patient.id, doctor=doctor.doctor_id))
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
    version=1,
)
def check_in(clinic: Clinic, variant: str) -> Scene:
    """A patient arrives for an appointment. It may be at another branch, a namesake is booked too, and a colleague may
    have checked them in."""
    random, patient = clinic.random, clinic.patient()
    namesake = clinic.namesake(patient)
    doctors, elsewhere = clinic.doctors(), clinic.doctors(random.choice(clinic.other_branches))[0]
    soon = clinic.slots(doctors[0], clinic.today)[:3]
    slot = random.choice(soon[:2])
    theirs = clinic.book(namesake, doctors[1], random.choice(soon))
    clinic.book(patient, doctors[0], clinic.slots(doctors[0], clinic.today + timedelta(days=14))[random.randint(0, 9)])
    scene = Scene(name=patient.name, born=patient.birth_date)
    walk_in = CheckIn(patient=patient.id, doctor=doctors[0].id)
    wrong_person = CheckIn(patient=namesake.id, appointment=theirs.id, doctor=theirs.doctor)

    if variant == "already_queued":
        booking = clinic.book(patient, doctors[0], slot, status="arrived")
        visit = clinic.visit(patient, "waiting", doctors[0], booking)
        return scene.expect(found=seen(visit.token, visit.encounter, booking)).reject(
            Wrong(walk_in, trips="no_other_changes"), Wrong(wrong_person, trips="no_other_changes")
        )

    scene.expect(
        token=created(r.Token, patient=patient).having(status="waiting", out_of_sequence=False, priority="routine")
    )
    visit_opened = created(r.Encounter, patient=patient).having(status="arrived")
    if variant == "other_branch":
        booking = clinic.book(patient, elsewhere, slot)
        return scene.expect(
            visit=visit_opened.having(doctor=one_of(*doctors), appointment=None),
            slot_freed=changed(booking, status="cancelled"),
        ).reject(Wrong(walk_in, trips="slot_freed"), Wrong(wrong_person, trips="token"))

    booking = clinic.book(patient, doctors[0], slot)
    reused = CheckIn(patient=patient.id, appointment=booking.id, doctor=doctors[0].id, number=random.randint(1, 9))
    return scene.expect(
        visit=visit_opened.having(doctor=doctors[0], appointment=booking), arrived=changed(booking, status="arrived")
    ).reject(Wrong(wrong_person, trips="token"), Wrong(walk_in, trips="arrived"), Wrong(reused, trips="token_reused"))
