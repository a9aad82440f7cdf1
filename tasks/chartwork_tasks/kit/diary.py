"""What the workflows about bookings share."""

from datetime import date, datetime, timedelta
from functools import partial
from itertools import chain

from chartwork_ehr import records as r
from chartwork_ehr.scheduling.queries import Diary
from cua_harness.authoring import Clinic
from cua_harness.authoring.catalogues import GENERAL

_MOST_LOCUMS = 50


def bookable(diary: Diary) -> list[datetime]:
    """The free slots that are not within leave, earliest first."""
    free = [slot for day in diary.days for slot in day.free]
    return [slot for slot in free if not any(leave.start <= slot < leave.end for leave in diary.leave)]


def slots_between(clinic: Clinic, doctor: r.Practitioner, first: date, last: date) -> list[datetime]:
    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    return [slot for day in days for slot in clinic.slots(doctor, day)]


def open_slots(clinic: Clinic, doctor: r.Practitioner, days_ahead: range) -> list[datetime]:
    slots = [slot for n in days_ahead for slot in clinic.slots(doctor, clinic.today + timedelta(days=n))]
    return [slot for slot in slots if clinic.can_book(doctor, slot)]


def clear(clinic: Clinic, doctor: r.Practitioner, slots: list[datetime]) -> None:
    """Keeps the background's bookings out of those slots."""
    for slot in slots:
        clinic.vacate(doctor, slot)


def reserve_diaries(clinic: Clinic, doctors: list[r.Practitioner], earliest: date, count: int) -> date:
    """Holds the same days in each of those diaries, and gives the first."""
    first = clinic.first_unreserved(doctors, earliest, count)
    for doctor in doctors:
        clinic.reserve_days(doctor, first, count)
    return first


def book_ahead(clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, earliest: date) -> r.Appointment:
    """A morning slot on the doctor's first working day from `earliest` that no other item relies on."""
    day = clinic.reserve_days(doctor, earliest, 1)
    if slots := clinic.slots(doctor, day):
        return clinic.book(patient, doctor, slots[clinic.random.randint(0, 9)])
    return book_ahead(clinic, patient, doctor, day + timedelta(days=1))


def book_today(clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, slot: datetime) -> r.Appointment:
    """If other work has that slot, books one like it: with that physician, or else a colleague, or else a locum."""
    branch = clinic.account(doctor.id).branch
    times = [slot]
    if slot > clinic.now:
        times += [one for one in clinic.slots(doctor, clinic.today) if one.hour < 13]
    hire = partial(clinic.reserve_doctor, doctor)
    locums = (clinic.shared(f"locum {n} at {branch}", hire) for n in range(_MOST_LOCUMS))
    for one in chain([doctor], clinic.working("doctor", branch, GENERAL), locums):
        if left := [start for start in times if clinic.can_book(one, start)]:
            return clinic.book(patient, one, left[0])
    raise LookupError(f"No physician at {branch} has a slot left at {slot:%H:%M}.")
