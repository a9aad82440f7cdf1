"""What the long workflows at the front desk share: the queue, the next few days, and asking a colleague."""

from datetime import date, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.queue.queries import GetQueue, TokenRow
from cua_harness.authoring import Created, Desk, created, one_of


def next_clinic_days(today: date) -> list[date]:
    """At least five, all within the week that a diary opens on."""
    return [day for day in (today + timedelta(days=n) for n in range(1, 7)) if day.weekday() != 6]


def asked(writer: r.Practitioner, about: object) -> Created:
    """A question to the receptionist who wrote a note. Sending it to their desk does as well."""
    return created(r.Communication, to_role="reception").having(
        to_staff=one_of(None, writer), reason="details_missing", patient=about
    )


def whole_queue(desk: Desk) -> list[TokenRow]:
    first = desk.read(GetQueue()).tokens
    return first.rows + [row for n in range(2, first.pages + 1) for row in desk.read(GetQueue(page=n)).tokens.rows]
