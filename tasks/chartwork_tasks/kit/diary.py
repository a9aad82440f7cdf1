"""What the workflows about bookings share."""

from datetime import date, datetime, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.scheduling.queries import Diary
from chartwork_ehr.storage.records import Settings
from cua_harness.authoring import Clinic
from cua_harness.authoring.dates import minutes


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


def just_after_a_slot(clinic: Clinic) -> None:
    """Puts the clock on to 3 to 9 minutes past a slot, so that no episode outlasts that slot's grace."""
    if not 3 <= (past := clinic.now.minute % 20) <= 9:
        clinic.now += minutes((3 - past) % 20)
        clinic.change(clinic.get(Settings, "clinic"), starts_at=clinic.now)
