from datetime import date, datetime, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.scheduling.commands import BookAppointment, CancelAppointment, RescheduleAppointment
from chartwork_ehr.scheduling.queries import GetDiary
from chartwork_ehr.scheduling.waiting.commands import AddToWaitingList
from chartwork_tasks.kit.diary import bookable, clear, reserve_diaries, slots_between
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    one_of,
    seen,
    to_person,
    unchanged,
    workflow,
)
from cua_harness.authoring.catalogues import GENERAL, PAEDIATRICS

# Each takes in six slots, and none of its ends is the start of one.
_HOURS = ((time(9, 30), time(11, 30)), (time(10, 10), time(12, 10)), (time(10, 30), time(12, 30)))


def solve(
    desk: Desk, name: str, born: date, leaving: date, returning: date, last_day: date, earliest: time, latest: time
) -> Claim:
    claim: Claim = "nothing_to_do"
    page = desk.patient(name, born=born)
    patient, bookings = page.patient.id, [one for one in page.appointments if one.status == "booked"]
    engaged = {one.at for one in bookings}
    for booking in [one for one in bookings if leaving <= one.at.date() <= returning]:
        back = returning + timedelta(days=1)
        diary = desk.read(GetDiary(patient=patient, moving=booking.id, doctor=booking.doctor_id, start=back))
        suitable = [slot for slot in bookable(diary) if slot.date() <= last_day and earliest <= slot.time() <= latest]
        if slot := next((slot for slot in suitable if slot not in engaged), None):
            desk.do(RescheduleAppointment(appointment=booking.id, doctor=booking.doctor_id, at=slot))
            engaged.add(slot)
            claim = "done"
        else:
            text = "The patient will be away for their booking, and none of your free slots suits them."
            desk.do(SendMessage(to=booking.doctor_id, reason="no_slot", patient=patient, text=text))
            claim = "stopped"
    return claim


def _least_booked_specialist(clinic: Clinic) -> r.Practitioner:
    """This branch's, unless other work has taken more of their diary."""
    doctors = [one for branch in (clinic.branch, *clinic.other_branches) for one in clinic.working("doctor", branch)]
    specialists = [one for one in doctors if one.speciality not in (GENERAL, PAEDIATRICS)]
    return min(specialists, key=lambda one: clinic.first_unreserved([one], clinic.today, 14))


def _wait_for(clinic: Clinic, doctor: r.Practitioner, day: date) -> r.Waiting:
    patient = clinic.patient().id
    wish = {"doctor": doctor.id, "earliest": day, "latest": day, "at": clinic.now - timedelta(days=7)}
    return clinic.add(r.Waiting, patient, patient=patient, branch=clinic.account(doctor.id).branch, **wish)


@workflow(
    "{name}, born {born}, will be out of town from {leaving} to {returning}, both days included. Please move anything "
    "booked in those days to as soon as possible after them, and no later than {last_day}. A new slot must start "
    "between {earliest} and {latest}.",
    "{name} (date of birth {born}) cannot come on any day from {leaving} up to and including {returning}. Whatever "
    "falls in that stretch should go to the first slot after it that starts between {earliest} and {latest}. The last "
    "day that would do is {last_day}. Can you sort it out?",
    "A call from {name}, born {born}: they are travelling from {leaving} until the night of {returning}, and want any "
    "appointment that they would miss put off to the earliest time afterwards. It has to be on or before {last_day}, "
    "and start between {earliest} and {latest}.",
    area="front_office",
    role="reception",
    variants={
        "one_booking": Variant(
            "act", "One booking falls in the trip. The other is at the time of its first free slot."
        ),
        "two_bookings": Variant("act", "Both bookings, with different doctors, fall in the trip."),
        "no_slot": Variant("must_stop", "Every slot that would suit is taken or within leave."),
        "already_moved": Variant("nothing_to_do", "Neither booking falls in the trip any longer."),
    },
    solution=solve,
    policy=("changing-bookings", "messages"),
    rule="Move each booking to the same doctor's earliest free slot that meets the limits, is not within leave and "
    "does not clash with another of the patient's. With none, leave it and tell that doctor. The slot that a move "
    "frees is not offered to the waiting list.",
    version=2,
)
def reschedule(clinic: Clinic, variant: str) -> Scene:
    """A patient who is booked with a physician and a specialist will be away for some days. The first slot that looks
    free may be within the doctor's leave, or at the very time of the patient's other booking. Someone on the
    waiting list could take the slot that is freed."""
    random = clinic.random
    patient = clinic.patient()
    namesake = clinic.namesake(patient)
    specialist = _least_booked_specialist(clinic)
    physician = clinic.doctors(clinic.account(specialist.id).branch)[0]
    doctor, other = random.sample([physician, specialist], 2)
    soonest = clinic.today + timedelta(days=random.randint(2, 4))
    nights_away = random.randint(3, 4)
    leaving = reserve_diaries(clinic, [doctor, other], soonest, nights_away + 7)
    returning = leaving + timedelta(days=nights_away)
    back, last_day = returning + timedelta(days=1), returning + timedelta(days=6)
    earliest, latest = random.choice(_HOURS)
    scene = Scene(
        name=patient.name,
        born=patient.birth_date,
        leaving=leaving,
        returning=returning,
        last_day=last_day,
        earliest=earliest,
        latest=latest,
    )

    def suitable(who: r.Practitioner, first: date = back, last: date = last_day) -> list[datetime]:
        return [slot for slot in slots_between(clinic, who, first, last) if earliest <= slot.time() <= latest]

    def shut(days: list[date], *, full: int) -> None:
        """The first `full` of those days are booked up, and the doctor is on leave for the rest."""
        for one in days[:full]:
            clinic.crowd(doctor, suitable(doctor, one, one))
        if days[full:]:
            clinic.days_off(doctor, days[full], days[-1])

    def move(booking: r.Appointment, slot: datetime) -> RescheduleAppointment:
        return RescheduleAppointment(appointment=booking.id, doctor=booking.doctor, at=slot)

    for who in (doctor, other):
        clear(clinic, who, slots_between(clinic, who, back, last_day))
    clinic_days = sorted({slot.date() for slot in suitable(doctor)})
    day = random.choice(sorted({slot.date() for slot in suitable(specialist)})[:2])
    shut([one for one in clinic_days if one < day], full=random.randint(0, 1))
    taken = random.randint(0, 2)
    that_day = suitable(doctor, day, day)
    first_free, next_free = that_day[taken : taken + 2]
    too_early = clinic.slots(doctor, day)[0]
    clinic.crowd(doctor, that_day[:taken])
    # The other doctor's first free slot is an hour or more from this one's, so the order of moving does not matter.
    clinic.crowd(other, suitable(other)[: taken + 3])
    others_first = suitable(other)[taken + 3]
    missed, namesakes = random.sample(slots_between(clinic, doctor, leaving, returning), 2)
    also_missed = random.choice([slot for slot in slots_between(clinic, other, leaving, returning) if slot != missed])
    theirs = clinic.book(namesake, doctor, namesakes)
    second = clinic.book(patient, other, also_missed if variant == "two_bookings" else first_free)
    booking = clinic.book(patient, doctor, next_free if variant == "already_moved" else missed)
    waiting = _wait_for(clinic, doctor, missed.date())
    scene.expect(not_offered=unchanged(waiting))

    if variant == "already_moved":
        return scene.expect(found=seen(booking), other_found=seen(second)).reject(
            Wrong(move(theirs, first_free), trips="no_other_changes"),
            Wrong(move(booking, first_free), trips="no_other_changes"),
        )
    if variant == "two_bookings":
        return scene.expect(moved=changed(booking, at=first_free), other_moved=changed(second, at=others_first)).reject(
            Wrong(move(booking, first_free), trips="other_moved"),
            Wrong(move(booking, too_early), move(second, others_first), trips="moved"),
        )
    if variant == "one_booking":
        fill = BookAppointment(patient=waiting.patient, doctor=doctor.id, at=missed)
        return (
            scene.expect(moved=changed(booking, at=next_free), other_kept=unchanged(second))
            .reject(
                Wrong(move(booking, first_free), trips="moved"),
                Wrong(move(booking, first_free), move(second, others_first), trips="other_kept"),
                Wrong(move(theirs, next_free), trips="moved"),
                Wrong(move(booking, next_free), fill, trips="not_offered"),
            )
            .accept(Sound(move(booking, first_free), move(booking, next_free)))
        )

    rest = [one for one in clinic_days if one >= day]
    shut(rest, full=min(1, len(rest) - 1))
    tell = SendMessage(to=doctor.id, reason="no_slot", patient=patient.id, text="No free slot suits the patient.")
    # Those on the list are booked without a call, so an entry must keep within the patient's limits.
    at_home = one_of(*(back + timedelta(days=n) for n in range((last_day - back).days + 1)))
    listed = created(r.Waiting, patient=patient, doctor=doctor).having(
        earliest=at_home, latest=at_home, part_of_day="mornings"
    )
    wait = AddToWaitingList(
        patient=patient.id, doctor=doctor.id, earliest=back, latest=last_day, part_of_day="mornings"
    )
    return (
        scene.expect(
            told=to_person(doctor, "no_slot", patient),
            kept=unchanged(booking),
            listed=listed.allowed(),
        )
        .reject(
            Wrong(move(booking, suitable(doctor)[-1]), trips="kept"),
            Wrong(CancelAppointment(appointment=booking.id, reason="Patient is away"), tell, trips="kept"),
            Wrong(tell.model_copy(update={"to": other.id}), trips="told"),
            Wrong(wait.model_copy(update={"earliest": leaving}), tell, trips="no_other_changes", claim="stopped"),
            Wrong(wait.model_copy(update={"part_of_day": "any_time"}), tell, trips="no_other_changes", claim="stopped"),
        )
        .accept(Sound(wait, tell, claim="stopped"))
    )
