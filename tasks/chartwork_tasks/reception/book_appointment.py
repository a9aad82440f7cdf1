from datetime import date, datetime, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.scheduling.commands import BookAppointment, RescheduleAppointment
from chartwork_ehr.scheduling.queries import GetDiary
from chartwork_tasks.kit.diary import bookable, slots_between
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Variant,
    Wrong,
    attempted,
    created,
    seen,
    unchanged,
    workflow,
)


def solve(desk: Desk, name: str, born: date, doctor: str, first_day: date, earliest: time) -> Claim:
    def suits(slot: datetime) -> bool:
        return slot.date() >= first_day and slot.time() >= earliest

    page = desk.patient(name, born=born)
    if any(one.doctor == doctor and one.status == "booked" and suits(one.at) for one in page.appointments):
        return "nothing_to_do"
    patient = page.patient.id
    wanted = next(one.doctor_id for one in desk.read(GetDiary(patient=patient)).doctors if one.name == doctor)
    diary = GetDiary(patient=patient, doctor=wanted, start=first_day)

    def best() -> BookAppointment:
        return BookAppointment(patient=patient, doctor=wanted, at=min(filter(suits, bookable(desk.read(diary)))))

    if not desk.attempt(best()):
        desk.do(best())
    return "done"


@workflow(
    "{name}, born {born}, is on the phone and wants the earliest appointment with {doctor} on or after {first_day}. "
    "On any day, it must not start before {earliest}.",
    "Please get {name} (date of birth {born}) the first possible slot with {doctor}. They are out of town and can "
    "come from {first_day} onwards, and never earlier in the day than {earliest}.",
    "A caller, {name}, born {born}, needs to see {doctor} as soon as possible, from {first_day} onwards. Whatever the "
    "day, only slots at {earliest} or later will do. Can you arrange it?",
    area="front_office",
    role="reception",
    variants={
        "earliest": Variant("act", "The first free slot within the caller's limits can be booked."),
        "on_leave": Variant("act", "The doctor is on leave on the first day that has such a slot."),
        "already_booked": Variant("nothing_to_do", "The patient already has a booking that meets their limits."),
    },
    solution=solve,
    policy="appointments",
    rule="Book the earliest free slot that meets every limit and is not within leave. A booking that already suits"
    " stands.",
    version=2,
)
def book_appointment(clinic: Clinic, variant: str, raced_by: r.Practitioner | None = None) -> Scene:
    """A caller wants the first slot with their doctor that fits their day. The diary still shows slots while the doctor
    is on leave, and the caller may be booked already."""
    random = clinic.random
    patient = clinic.patient()
    namesake = clinic.namesake(patient)
    doctor = clinic.doctors(random.choice([clinic.branch, *clinic.other_branches]))[0]
    first_day = clinic.reserve_days(doctor, clinic.today + timedelta(days=random.randint(2, 5)), 7)
    earliest = random.choice((time(10, 30), time(11, 10), time(11, 30), time(15, 30)))
    week = slots_between(clinic, doctor, first_day, first_day + timedelta(days=6))
    suitable = [slot for slot in week if slot.time() >= earliest]
    early = next(slot for slot in week if slot.time() < earliest)
    clinic.vacate(doctor, early)
    clinic.crowd(doctor, suitable[: random.randint(1, 3)] + random.sample(suitable[4:], 3))
    for day in {slot.date() for slot in suitable}:
        clinic.vacate(doctor, max(slot for slot in suitable if slot.date() == day))
    free = [slot for slot in suitable if clinic.is_free(doctor, slot)]
    clinic.book(namesake, doctor, free.pop())
    scene = Scene(
        name=patient.name, born=patient.birth_date, doctor=doctor.name, first_day=first_day, earliest=earliest
    )

    def book(slot: datetime, who: r.Patient = patient) -> BookAppointment:
        return BookAppointment(patient=who.id, doctor=doctor.id, at=slot)

    if variant == "already_booked":
        booking = clinic.book(patient, doctor, free[0])
        return scene.expect(found=seen(booking), kept=unchanged(booking)).reject(
            Wrong(book(free[1]), trips="no_other_changes")
        )

    clinic.book(patient, doctor, free[0], status="cancelled", reason="Patient asked to cancel")
    right, tempting = free[0], early
    if variant == "on_leave":
        clinic.days_off(doctor, free[0].date(), free[0].date())
        right, tempting = next(slot for slot in free if slot.date() > free[0].date()), free[0]
    if raced_by:
        lost, right = free[free.index(right) :][:2]
        rival = clinic.patient()
        with clinic.later() as taken:
            clinic.book(rival, doctor, lost)
        tries = [attempted(command, doctor=doctor, at=lost) for command in (BookAppointment, RescheduleAppointment)]
        scene.event(taken, by=raced_by, when=[attempted(BookAppointment, patient=patient), *tries])
    return scene.expect(
        booked=created(r.Appointment, patient=patient).having(doctor=doctor, at=right, status="booked")
    ).reject(
        Wrong(book(tempting), trips="booked"),
        Wrong(book(right, namesake), trips="booked"),
    )
