"""What the long workflows at the front desk share: the queue, the next few days, and asking a colleague."""

from datetime import date, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.generate.day import Place
from chartwork_ehr.queue.queries import GetQueue, TokenRow
from cua_harness.authoring import Clinic, Created, Desk, Stage, Visit, created, one_of
from cua_harness.authoring.dates import minutes


def next_clinic_days(today: date) -> list[date]:
    """At least five, all within the week that a diary opens on."""
    return [day for day in (today + timedelta(days=n) for n in range(1, 7)) if day.weekday() != 6]


def lay_out_queue(clinic: Clinic, *, waiting: int, missed: int, consulting: bool = True) -> None:
    """Leaves the branch with just those places in its queue, all of which the scene must then take."""
    here = [one for one in clinic.places if one.branch == clinic.branch]
    for place in [one for one in here if one.stage == "missed"][: -missed or None]:
        place.stage = "closed"
    for place in here:
        if place.stage == "waiting":
            clinic.places.remove(place)
        elif place.stage == "open" and not consulting:
            place.stage = "closed"
    first = next(one for one in here if one.stage == "waiting")
    clinic.places += [
        Place(clinic.branch, first.number + n, first.at + minutes(30 * n // waiting), "waiting", first.patient)
        for n in range(waiting)
    ]


def walked_in(clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, stage: Stage = "waiting") -> Visit:
    """A place in the queue that is never tied to a booking."""
    place = clinic.take(stage)
    visit = clinic.add(r.Encounter, patient.id, patient=patient.id, doctor=doctor.id, branch=place.branch, at=place.at)
    return Visit(visit, clinic.token(visit, place))


def asked(writer: r.Practitioner, about: object) -> Created:
    """A question to the receptionist who wrote a note. Sending it to their desk does as well."""
    return created(r.Communication, to_role="reception").having(
        to_staff=one_of(None, writer), reason="details_missing", patient=about
    )


def whole_queue(desk: Desk) -> list[TokenRow]:
    first = desk.read(GetQueue()).tokens
    return first.rows + [row for n in range(2, first.pages + 1) for row in desk.read(GetQueue(page=n)).tokens.rows]
