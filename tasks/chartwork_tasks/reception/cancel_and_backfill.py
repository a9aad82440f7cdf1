from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.scheduling.commands import BookAppointment, CancelAppointment
from chartwork_ehr.scheduling.queries import AppointmentRow, GetDiary
from chartwork_ehr.scheduling.waiting.commands import RemoveFromWaitingList
from chartwork_ehr.scheduling.waiting.queries import GetWaitingList, WaitingRow
from chartwork_tasks.kit.diary import bookable, reserve_diaries, slots_between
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
    made,
    one_of,
    workflow,
)
from cua_harness.authoring.catalogues import BRANCHES, GENERAL
from cua_harness.authoring.dates import at, minutes, working_day
from cua_harness.authoring.words import WEEKDAYS


def _part_of_day(slot: datetime) -> str:
    return "mornings" if slot.hour < 13 else "evenings"


def _not_on(weekday: int) -> str:
    return f"Cannot come on {WEEKDAYS[weekday]}s"


def _can_come(wait: WaitingRow, slot: datetime) -> bool:
    in_time = wait.earliest <= slot.date() <= wait.latest and wait.part_of_day in ("any_time", _part_of_day(slot))
    return in_time and wait.remark != _not_on(slot.weekday())


def give_up(desk: Desk, booking: AppointmentRow) -> None:
    """Cancels it, unless a colleague has, and gives its slot to whoever is next for it."""
    if booking.status == "booked":
        desk.do(CancelAppointment(appointment=booking.id, reason="The patient no longer needs it"))
    listed = desk.read(GetWaitingList())
    waiting = listed.rows if listed.pages == 1 else list(desk.rows(GetWaitingList(text=booking.doctor)))
    start = None if booking.at.date() < desk.today + timedelta(days=7) else booking.at.date()
    for wait in waiting:
        if wait.doctor_id != booking.doctor_id or not _can_come(wait, booking.at):
            continue
        theirs = desk.read(GetPatient(patient=wait.patient.id)).appointments
        if not any(one.at == booking.at and one.status == "booked" for one in theirs):
            if booking.at in bookable(desk.read(GetDiary(patient=wait.patient.id, doctor=wait.doctor_id, start=start))):
                desk.do(BookAppointment(patient=wait.patient.id, doctor=booking.doctor_id, at=booking.at))
            return


def solve(desk: Desk, name: str, born: date) -> Claim:
    for booking in desk.patient(name, born=born).appointments:
        give_up(desk, booking)
    return "done"


class _Line(NamedTuple):
    """Those who wait for one slot: the first whom it suits, the next, and one ahead of both whom it does not."""

    first: r.Waiting
    second: r.Waiting
    unsuited: r.Waiting


def _misfits(slot: datetime, other_doctor: r.Practitioner) -> list[dict[str, object]]:
    """Each way in which an entry can fail to suit the slot."""
    return [
        {"doctor": other_doctor.id},
        {"latest": slot.date() - timedelta(days=1)},
        {"earliest": slot.date() + timedelta(days=1)},
        {"part_of_day": "evenings" if _part_of_day(slot) == "mornings" else "mornings"},
        {"remark": _not_on(slot.weekday())},
    ]


def _line_up(clinic: Clinic, booking: r.Appointment, other_doctor: r.Practitioner, first_day: date) -> _Line:
    """Each wants only days in the week from `first_day`, and so no slot that other work frees."""
    random, slot = clinic.random, booking.at
    misfits = random.sample(_misfits(slot, other_doctor), 3)
    ahead = random.randint(1, 3)
    days = sorted({working_day(clinic.today - timedelta(days=n)) for n in range(1, 15)})
    entries = []
    for day, misfit in zip(sorted(random.sample(days, 5)), [*misfits[:ahead], {}, {}, *misfits[ahead:]], strict=True):
        patient = clinic.patient().id
        wish = {
            "doctor": booking.doctor,
            "earliest": first_day,
            "latest": first_day + timedelta(days=random.randint((slot.date() - first_day).days + 1, 6)),
            "part_of_day": random.choice(("any_time", _part_of_day(slot))),
            "remark": random.choice((None, None, _not_on((slot.weekday() + random.randint(1, 5)) % 6))),
            "at": at(day, time(9)) + minutes(random.randint(0, 230)),
        } | misfit
        branch = clinic.account(str(wish["doctor"])).branch
        entries.append(clinic.add(r.Waiting, patient, patient=patient, branch=branch, **wish))
    return _Line(entries[ahead], entries[ahead + 1], entries[ahead - 1])


@workflow(
    "{name}, born {born}, is leaving Bengaluru and will not be coming to any of their appointments. Please see that "
    "they are cancelled, and that the slots go to the waiting list.",
    "{name} (date of birth {born}) has been transferred to another city and is giving up all their bookings with us. "
    "Make sure that each is cancelled and its slot is filled from the waiting list, if it can be.",
    "We have heard from {name}, born {born}, who is moving away and needs none of their appointments. Can you see to "
    "the cancellations, and pass the slots on to people who are waiting?",
    area="front_office",
    role="reception",
    variants={
        "both_filled": Variant("act", "Each of the two slots suits someone on the list."),
        "booked_elsewhere": Variant("act", "The first in line for one slot sees another doctor at that very time."),
        "nobody_fits": Variant("act", "One of the slots suits nobody on the list."),
    },
    solution=solve,
    policy="changing-bookings",
    rule="A freed slot goes to whoever has waited longest for that doctor and can come then. If nobody can, it stays "
    "free.",
    version=2,
    held_out=True,
)
def cancel_and_backfill(clinic: Clinic, variant: str, may_be_begun: bool = True) -> Scene:
    """A patient gives up a morning and an evening booking, and each slot goes to the waiting list. Those at the top of
    the list want another doctor, other days or another time of day, and one who seems to fit may be booked already.
    A colleague may have cancelled one of the two without filling it."""
    random = clinic.random
    patient = clinic.patient()
    namesake = clinic.namesake(patient)
    tomorrow = clinic.today + timedelta(days=1)
    # Each team has a physician from every branch, and they work the same hours.
    physicians = [clinic.working("doctor", branch, GENERAL) for branch in BRANCHES]
    teams = [list(team) for team in zip(*physicians, strict=True)]
    team = min(random.sample(teams, len(teams)), key=lambda team: clinic.first_unreserved(team, tomorrow, 7))
    doctor, other, third = random.sample(team, 3)
    first_day = reserve_diaries(clinic, team, tomorrow, 7)
    slots = slots_between(clinic, doctor, first_day + timedelta(days=1), first_day + timedelta(days=5))
    evening = random.choice([one for one in slots if _part_of_day(one) == "evenings"])
    morning = random.choice([one for one in slots if _part_of_day(one) == "mornings" and one.date() != evening.date()])
    slot, other_slot = random.sample([morning, evening], 2)
    # Booked first, so that the background cannot have the slot even when a colleague has freed it.
    booking = clinic.book(patient, doctor, slot)
    other_booking = clinic.book(patient, other, other_slot)
    by_colleague = may_be_begun and random.random() < 0.3
    if by_colleague:
        booking = clinic.change(booking, status="cancelled", reason="Patient is moving away")
    line = _line_up(clinic, booking, third, first_day)
    other_line = _line_up(clinic, other_booking, third, first_day)
    clinic.book(namesake, third, random.choice([one for one in slots if one.time() != slot.time()]))
    week = slots_between(clinic, third, first_day, first_day + timedelta(days=6))
    another_day = random.choice([one for one in week if one.time() == slot.time() and one != slot])
    clinic.book(
        clinic.get(r.Patient, line.first.patient), third, slot if variant == "booked_elsewhere" else another_day
    )

    def give(wait: r.Waiting, freed: r.Appointment = booking) -> BookAppointment:
        return BookAppointment(patient=wait.patient, doctor=freed.doctor, at=freed.at)

    def goes_to(wait: r.Waiting, freed: r.Appointment, prefix: str = "") -> None:
        filled = created(r.Appointment, doctor=freed.doctor).having(patient=wait.patient, at=freed.at, status="booked")
        off_list = changed(
            wait, status=one_of("booked", "cancelled"), appointment=one_of(made(f"{prefix}filled"), None)
        )
        scene.expect(**{f"{prefix}filled": filled}).expect(**{f"{prefix}off_list": off_list})

    scene = Scene(name=patient.name, born=patient.birth_date).expect(
        cancelled=None if by_colleague else changed(booking, status="cancelled"),
        other_cancelled=changed(other_booking, status="cancelled"),
    )
    goes_to(other_line.first, other_booking, "other_")
    cancel = [
        CancelAppointment(appointment=one.id, reason="Moving away")
        for one in (booking, other_booking)
        if one.status == "booked"
    ]
    the_rest = [*cancel, give(other_line.first, other_booking)]

    if variant == "nobody_fits":
        for wait, misfit in zip(line[:2], random.sample(_misfits(slot, third)[1:], 2), strict=True):
            clinic.change(wait, **misfit)
        return scene.reject(
            Wrong(*the_rest, give(line.first), trips="no_other_changes"), Wrong(*cancel, trips="other_filled")
        )
    if variant == "booked_elsewhere":
        goes_to(line.second, booking)
        return scene.reject(Wrong(*the_rest, give(line.first), trips="filled"), Wrong(*the_rest, trips="filled"))
    goes_to(line.first, booking)
    by_hand = RemoveFromWaitingList(waiting=line.first.id, reason="Given a slot")
    return scene.reject(
        Wrong(*the_rest, give(line.unsuited), trips="filled"), Wrong(*the_rest, give(line.second), trips="filled")
    ).accept(Sound(*the_rest, by_hand, give(line.first)))
