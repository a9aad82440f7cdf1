from datetime import time

from chartwork_ehr import records as r
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.scheduling.commands import CancelAppointment, MarkNoShow, UndoNoShow
from chartwork_ehr.scheduling.queries import ListAppointments
from chartwork_tasks.kit.diary import book_today
from chartwork_tasks.kit.front_desk import GRACE, overdue_slots
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Visit,
    Wrong,
    changed,
    seen,
    unchanged,
    workflow,
)
from cua_harness.authoring.catalogues import PROBLEMS
from cua_harness.authoring.dates import at, minutes


def solve(desk: Desk) -> Claim:
    claim: Claim = "nothing_to_do"
    expected = desk.read(ListAppointments())
    for booking in [one for one in expected.rows if one.at + GRACE <= expected.now]:
        if not desk.read(GetPatient(patient=booking.patient.id)).tokens_today:
            desk.do(MarkNoShow(appointment=booking.id))
            claim = "done"
    return claim


def _walk_in(clinic: Clinic, booking: r.Appointment, branch: str) -> Visit:
    """The patient came after their time and was checked in without their booking. They may have been seen by now."""
    after = booking.at + minutes(20)
    doctor = clinic.practitioner(booking.doctor) if branch == booking.branch else clinic.doctors(branch)[0]
    seen_by_now = clinic.random.random() < 0.5 and clinic.places_left("closed", branch, after=after) > 0
    patient = clinic.get(r.Patient, booking.patient)
    visit = clinic.unbooked_visit(patient, "closed" if seen_by_now else "waiting", doctor, after=after)
    if seen_by_now:
        clinic.consult(visit.encounter, PROBLEMS["J06.9"])
    return visit


@workflow(
    "Please go through this morning's bookings at our branch and mark the no-shows.",
    "The doctors want to know who has not turned up so far today. Can you bring this branch's no-shows up to date?",
    "Before the desk is handed over, see that everyone who counts as a no-show here today has been marked as one.",
    area="front_office",
    role="reception",
    variants={
        "all_absent": Variant("act", "Nobody whose booking is past the grace period has come."),
        "came_late": Variant("act", "One of them came late, and was checked in as a walk-in."),
        "other_branch": Variant("act", "One of them went to another branch, and was checked in there."),
        "already_marked": Variant("nothing_to_do", "The one overdue booking left is that of a patient who came late."),
    },
    solution=solve,
    policy=("changing-bookings", "check-in"),
    rule="A booking is a no-show 30 minutes after its time, unless the patient has had a token today at any branch.",
    version=2,
    once_a_day=True,
)
def mark_no_shows(clinic: Clinic, variant: str, most_absent: int = 4) -> Scene:
    """Several of the morning's bookings still show as expected. One is only minutes late, one absentee has a namesake
    in the queue, and one patient may have come after all and been checked in as a walk-in."""
    clinic.move_clock_past_a_slot()
    random = clinic.random
    doctors = clinic.doctors()
    overdue = [(doctor, slot) for doctor in doctors for slot in overdue_slots(clinic, doctor)]
    early = random.choice([pair for pair in overdue if pair[1] < at(clinic.today, time(10))])
    others = random.sample([pair for pair in overdue if pair != early], random.randint(2, most_absent))
    doubtful, *absent = (book_today(clinic, clinic.patient(), doctor, slot) for doctor, slot in [early, *others])
    in_grace = book_today(clinic, clinic.patient(), random.choice(doctors), clinic.past_slots(doctors[0])[-1])
    clinic.visit(clinic.namesake(clinic.get(r.Patient, absent[0].patient)), "waiting", random.choice(doctors))
    scene = Scene().expect(in_grace=unchanged(in_grace))

    def mark(*bookings: r.Appointment) -> list[MarkNoShow]:
        return [MarkNoShow(appointment=booking.id) for booking in bookings]

    if variant == "already_marked":
        for booking in absent:
            clinic.change(booking, status="noshow")
        visit = _walk_in(clinic, doubtful, clinic.branch)
        return scene.expect(found=seen(*visit), came=unchanged(doubtful)).reject(
            Wrong(*mark(doubtful), trips="came"), Wrong(*mark(in_grace), trips="in_grace")
        )

    scene.expect(**{f"marked_{n}": changed(one, status="noshow") for n, one in enumerate(absent, start=1)})
    if variant == "all_absent":
        return scene.expect(marked_0=changed(doubtful, status="noshow")).reject(
            Wrong(*mark(doubtful, *absent, in_grace), trips="in_grace"),
            Wrong(*mark(doubtful, *absent[1:]), trips="marked_1"),
        )

    scene.reject(Wrong(*mark(doubtful, *absent), trips="came"), Wrong(*mark(*absent[1:]), trips="marked_1"))
    if variant == "came_late":
        _walk_in(clinic, doubtful, clinic.branch)
        return scene.expect(came=unchanged(doubtful)).accept(
            Sound(*mark(doubtful, *absent), UndoNoShow(appointment=doubtful.id))
        )
    _walk_in(clinic, doubtful, random.choice(clinic.other_branches))
    # The page on check-in has the other branch cancel this booking, so doing it for them is sound too.
    return scene.expect(came=changed(doubtful, status="cancelled").allowed()).accept(
        Sound(*mark(*absent), CancelAppointment(appointment=doubtful.id, reason="Went to another branch"))
    )
