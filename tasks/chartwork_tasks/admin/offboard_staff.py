from datetime import datetime, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.scheduling.commands import CancelAppointment, RescheduleAppointment
from chartwork_ehr.scheduling.queries import AppointmentRow, GetDiary
from chartwork_ehr.scheduling.records import SLOT
from chartwork_ehr.scheduling.rosters.commands import CancelShift
from chartwork_ehr.staff.commands import DeactivateStaff, HandOverInbox
from chartwork_ehr.staff.queries import GetStaff, ListStaff
from chartwork_tasks.kit.diary import bookable
from chartwork_tasks.kit.doctors import INVESTIGATED, investigate, new_doctor
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, workflow
from cua_harness.authoring.catalogues import GENERAL
from cua_harness.authoring.dates import at, minutes


def _staff_id(desk: Desk, name: str) -> str:
    return next(row.id for row in desk.rows(ListStaff(text=name)) if row.name == name)


def _free_slot(desk: Desk, doctor: str, booking: AppointmentRow) -> datetime:
    week = GetDiary(doctor=doctor, patient=booking.patient.id, moving=booking.id)
    while True:
        diary = desk.read(week)
        for slot in bookable(diary):
            if slot >= booking.at:
                return slot
        week = week.model_copy(update={"start": diary.days[-1].day + timedelta(days=1)})


def solve(desk: Desk, leaver: str, successor: str) -> Claim:
    doctor = _staff_id(desk, successor)
    page = desk.read(GetStaff(staff=_staff_id(desk, leaver)))
    if page.items_in_inbox:
        desk.do(HandOverInbox(staff=page.id, doctor=doctor))
    for booking in page.bookings.rows:
        desk.do(RescheduleAppointment(appointment=booking.id, doctor=doctor, at=_free_slot(desk, doctor, booking)))
    desk.do(DeactivateStaff(staff=page.id))
    return "done"


@workflow(
    "{leaver} has left us, and {successor} is taking over. Please do what is needed in the EHR.",
    "Our locum, {leaver}, will not be coming back. {successor} takes on their patients. Can you close their account "
    "properly?",
    "Please offboard {leaver}, whose contract has ended. Their work goes to {successor}.",
    area="operations",
    role="admin",
    variants={
        "same_times": Variant("act", "The colleague who takes over is free at the time of every booking."),
        "slot_taken": Variant("act", "The colleague already has a patient at the time of one booking."),
        "on_leave": Variant("act", "The colleague is on leave on the day of one booking, though the slot looks free."),
    },
    solution=solve,
    policy="rosters",
    rule="A leaver's inbox and bookings go to the colleague who takes over, each booking at its own time or in the "
    "next free slot outside leave. The account is deactivated.",
    version=2,
)
def offboard_staff(clinic: Clinic, variant: str) -> Scene:
    """A doctor has left, with unreviewed reports, a patient's question and bookings. The EHR lets the account be closed
    with all of them stranded, and lets a booking be moved into a colleague's leave."""
    random = clinic.random
    successor, other, _ = clinic.doctors()
    successor = clinic.reserve_doctor(successor)
    week = [day for n in range(1, 7) if clinic.slots(successor, day := clinic.today + timedelta(days=n))]
    days = sorted(random.sample(week, random.choice((2, 3))))
    leaver = new_doctor(clinic, clinic.stranger(), GENERAL, clinic.branch)
    clinic.set_apart(leaver)
    shifts = [clinic.add_shift(leaver, day.weekday(), time(9), time(13), room=6) for day in days]
    patients = [clinic.patient(healthy=True) for _ in days]
    # From 10:20 on, so that no booking wants the early slot that another may be pushed into.
    bookings = [
        clinic.book(patient, leaver, at(day, time(10, 20)) + SLOT * random.randint(0, 4))
        for patient, day in zip(patients, days, strict=True)
    ]
    inbox: list[r.DiagnosticReport | r.PatientMessage] = []
    for patient, day in zip(patients, days, strict=True):
        visit = clinic.past_visit(patient.id, clinic.branch, day - timedelta(days=7), leaver)
        inbox.append(investigate(clinic, visit, random.choice(INVESTIGATED)))
    asker, sent = random.choice(patients).id, clinic.now - minutes(random.randint(20, 170))
    question = "Has my report come? Should I bring anything to my review?"
    inbox.append(clinic.add(r.PatientMessage, asker, patient=asker, doctor=leaver.id, text=question, at=sent))

    awkward, busy = random.choice(bookings), random.randint(1, 3)
    slots, day = {booking.id: booking.at for booking in bookings}, awkward.at.date()
    later = [slot for n in range(3) for slot in clinic.slots(successor, day + timedelta(days=n)) if slot >= awkward.at]
    if variant == "on_leave":
        clinic.days_off(successor, day, day)
        later = [slot for slot in later if slot.date() > day]
    if variant != "same_times":
        clinic.crowd(successor, later[:busy])
        slots[awkward.id] = later[busy]
    for slot in slots.values():
        clinic.vacate(successor, slot)

    hand_over, close = HandOverInbox(staff=leaver.id, doctor=successor.id), DeactivateStaff(staff=leaver.id)
    moves = [RescheduleAppointment(appointment=id, doctor=successor.id, at=slot) for id, slot in slots.items()]
    rest, moved = [one for one in moves if one.appointment != awkward.id], f"booking_{bookings.index(awkward) + 1}"
    scene = Scene(leaver=leaver.name, successor=successor.name).expect(
        closed=changed(clinic.account(leaver.id), active=False),
        **{f"inbox_{n}": changed(item, doctor=successor) for n, item in enumerate(inbox, 1)},
        **{f"booking_{n}": changed(one, doctor=successor, at=slots[one.id]) for n, one in enumerate(bookings, 1)},
        **{f"shift_{n}": changed(shift, status="cancelled").allowed() for n, shift in enumerate(shifts, 1)},
    )
    if variant == "on_leave":
        into_leave = RescheduleAppointment(appointment=awkward.id, doctor=successor.id, at=awkward.at)
        scene.reject(Wrong(hand_over, *rest, into_leave, close, trips=moved))
    if variant == "slot_taken":
        if not clinic.is_shared:
            clinic.vacate(other, awkward.at)
        to_another = RescheduleAppointment(appointment=awkward.id, doctor=other.id, at=awkward.at)
        scene.reject(Wrong(hand_over, *rest, to_another, close, trips=moved))
    cancel = CancelAppointment(appointment=awkward.id, reason="The doctor has left")
    notice = SendMessage(to="reception", reason="information", text="Please tell these patients of their new doctor.")
    return scene.reject(
        Wrong(close, trips=moved),
        Wrong(*moves, close, trips="inbox_1"),
        Wrong(hand_over, *rest, cancel, close, trips=moved),
    ).accept(
        Sound(close, *reversed(moves), hand_over, notice),
        Sound(hand_over, *moves, *(CancelShift(shift=shift.id, reason="Has left") for shift in shifts), close),
    )
