"""What the workflows about bookings share."""

from datetime import date, datetime, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.scheduling.queries import Diary
from cua_harness.authoring import Clinic


def bookable(diary: Diary) -> list[datetime]:
    """The free slots that are not within leave, earliest first."""
    free = [slot for day in diary.days for slot in day.free]
    return [slot for slot in free if not any(leave.start <= slot < leave.end for leave in diary.leave)]


def slots_between(clinic: Clinic, doctor: r.Practitioner, first: date, last: date) -> list[datetime]:
    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    return [slot for day in days for slot in clinic.slots(doctor, day)]


def clear(clinic: Clinic, doctor: r.Practitioner, slots: list[datetime]) -> None:
    """Keeps the background's bookings out of those slots."""
    for slot in slots:
        clinic.vacate(doctor, slot)
