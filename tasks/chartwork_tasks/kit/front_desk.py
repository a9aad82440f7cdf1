"""What the workflows at the front desk share: the queue, who is late, the next few days, and asking a colleague."""

from datetime import date, datetime, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.queue.queries import GetQueue, TokenRow
from chartwork_ehr.queue.records import Priority
from cua_harness.authoring import Changed, Clinic, Created, Desk, changed, created, one_of

GRACE = timedelta(minutes=30)
"""How long after its time a booking becomes a no-show."""
VERY_OLD = 80
"""The age from which a patient has priority."""


def overdue_slots(clinic: Clinic, doctor: r.Practitioner) -> list[datetime]:
    return [slot for slot in clinic.past_slots(doctor) if slot + GRACE <= clinic.now]


def _in_line(priority: Priority) -> object:
    """An emergency may have been called in as well."""
    return one_of("waiting", "called") if priority == "emergency" else "waiting"


def new_token(patient: object, priority: Priority = "routine") -> Created:
    """The next number."""
    status = _in_line(priority)
    return created(r.Token, patient=patient).having(status=status, out_of_sequence=False, priority=priority)


def new_visit(patient: object, doctor: object, booking: r.Appointment | None = None) -> Created:
    return created(r.Encounter, patient=patient).having(status="arrived", doctor=doctor, appointment=booking)


def raised(token: r.Token, priority: Priority) -> Changed:
    return changed(token, priority=priority, status=_in_line(priority))


def next_clinic_days(today: date) -> list[date]:
    """At least five, all within the week that a diary opens on."""
    return [day for day in (today + timedelta(days=n) for n in range(1, 7)) if day.weekday() != 6]


def asked(writer: r.Practitioner, about: object) -> Created:
    """A question to the receptionist who wrote a note. Sending it to their desk does as well."""
    return created(r.Communication, to_role="reception").having(
        to_staff=one_of(None, writer), reason="details_missing", patient=about, about_staff=one_of(None, writer)
    )


def whole_queue(desk: Desk) -> list[TokenRow]:
    first = desk.read(GetQueue()).tokens
    return first.rows + [row for n in range(2, first.pages + 1) for row in desk.read(GetQueue(page=n)).tokens.rows]
