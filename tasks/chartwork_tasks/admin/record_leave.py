from datetime import date, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.scheduling.commands import CancelAppointment
from chartwork_ehr.scheduling.queries import GetCalendar
from chartwork_ehr.scheduling.rosters.commands import CancelLeave, RecordLeave
from chartwork_ehr.scheduling.rosters.queries import GetRoster, LeaveEntry, ListLeave
from chartwork_tasks.kit.letters import dates_in, messages_from
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    created,
    one_of,
    seen,
    to_desk,
    to_person,
    unchanged,
    workflow,
)
from cua_harness.authoring.catalogues import GENERAL, PAEDIATRICS
from cua_harness.authoring.dates import at, minutes
from cua_harness.authoring.words import long_date

_COVER = 2
_DAY = timedelta(days=1)
_DAYS_AHEAD = range(8, 14)
"""After the background's bookings, and before its leave."""


def _on_list(desk: Desk, doctor: str, first: date) -> LeaveEntry:
    return next(row for row in desk.rows(ListLeave()) if (row.doctor_id, row.start.date()) == (doctor, first))


def solve(desk: Desk, doctor: str) -> Claim:
    letters = messages_from(desk, doctor, "leave")
    asker, first, last = letters[0].sender_id, dates_in(letters[0].text)[0], dates_in(letters[-1].text)[-1]
    others = {row.doctor_id for row in desk.read(GetRoster()).doctors if row.speciality == GENERAL} - {asker}
    leave = [(row.doctor_id, row.start.date(), row.end.date()) for row in desk.rows(ListLeave())]
    if (asker, first, last) in leave:
        return "nothing_to_do"
    for day in (first + n * _DAY for n in range((last - first).days + 1)):
        if len(others - {who for who, start, end in leave if start <= day <= end}) < _COVER:
            text = f"I cannot record your leave: we would be short of general physicians on {long_date(day)}."
            desk.do(SendMessage(to=asker, reason="roster_conflict", text=text))
            return "stopped"
    desk.do(RecordLeave(doctor=asker, first_day=first, last_day=last))
    if _on_list(desk, asker, first).bookings_affected:
        text = f"{doctor} is on leave from {long_date(first)} to {long_date(last)}. Please move the bookings."
        desk.do(SendMessage(to="reception", reason="roster_conflict", about_staff=asker, text=text))
    return "done"


def _span(clinic: Clinic) -> list[date]:
    """Three or four days in a week of the request's own, with no Sunday, which one might or might not count."""
    soonest = 1 if clinic.is_shared else 0  # Other work makes and moves bookings in the coming days.
    weeks = clinic.reserve_together({n: [f"leave in week {n}"] for n in range(soonest, 49)})
    days = [clinic.today + timedelta(days=n, weeks=weeks) for n in _DAYS_AHEAD]
    runs = [days[start : start + length] for length in (3, 4) for start in range(len(days) - length + 1)]
    return clinic.random.choice([run for run in runs if all(day.weekday() != 6 for day in run)])


def _grant(clinic: Clinic, doctor: r.Practitioner, first: date, last: date) -> r.Leave:
    """Leave on those days, or just after any that the doctor already has then."""
    start = clinic.reserve_days(doctor, first, (last - first).days + 1)
    return clinic.days_off(doctor, start, start + (last - first))


def _leave_only(clinic: Clinic, day: date, *staying: r.Practitioner) -> None:
    """Every other general physician of the branch is away that day, however many it has come to have."""
    for one in clinic.staff():
        is_cover = one.speciality == GENERAL and clinic.account(one.id).branch == clinic.branch
        if is_cover and one not in staying and not clinic.is_away(one.id, at(day, time(12))):
            _grant(clinic, one, day, day)


@workflow(
    "{doctor} has written to the Admin desk about taking leave. Please deal with it.",
    "There is a leave request from {doctor} in our messages. Can you see to it?",
    "{doctor} wants some days off and has sent us the dates. Please process the request.",
    area="operations",
    role="admin",
    variants={
        "clear": Variant("act", "There is cover, and the only bookings on those days have been cancelled."),
        "bookings": Variant("act", "There is cover, but patients are booked on those days."),
        "no_cover": Variant("must_stop", "Another general physician of the branch is away on one of the days."),
        "already_recorded": Variant("nothing_to_do", "The leave is already on the list, with no bookings in it."),
    },
    solution=solve,
    policy=("rosters", "messages"),
    rule="A branch keeps two general physicians on every day, or the request goes back to the doctor. Reception is "
    "told once of any bookings within leave, and whose they are.",
    version=2,
)
def record_leave(clinic: Clinic, variant: str) -> Scene:
    """A doctor asks for leave, and changes the last day in a second message. Three other doctors are away at about that
    time, but only a general physician of the same branch affects the cover."""
    random = clinic.random
    doctor, colleague, staying = clinic.doctors()
    doctor = clinic.reserve_doctor(doctor)
    span = _span(clinic)
    first = span[0]
    last, first_thought = random.sample(span[-2:], 2)
    occasion = random.choice(("a wedding in the family", "a conference", "a visit to my parents", "moving house"))
    request = f"May I have leave from {long_date(first)} to {long_date(first_thought)}, both days included? It is for "
    clinic.message(doctor, "admin", f"{request}{occasion}.", clinic.now - minutes(random.randint(100, 130)))
    change = (
        f"My plans have changed. Please make {long_date(last)} the last day of my leave. The first day is the same."
    )
    correction = clinic.message(doctor, "admin", change, clinic.now - minutes(random.randint(15, 60)))

    gap = timedelta(days=0 if variant == "no_cover" else 1)
    days = random.choice(((first - 2 * _DAY, first - gap), (last + gap, last + 2 * _DAY)))
    granted = _grant(clinic, colleague, *days)
    elsewhere = clinic.doctors(random.choice(clinic.other_branches))[0]
    for other in (elsewhere, *clinic.working("doctor", clinic.branch, PAEDIATRICS)):
        _grant(clinic, other, first - random.randint(0, 1) * _DAY, last + random.randint(-1, 1) * _DAY)

    patients = [clinic.patient() for _ in range(random.randint(2, 3))]
    within = [slot for day in span if day <= last for slot in clinic.slots(doctor, day)]
    state = {} if variant == "bookings" else {"status": "cancelled", "reason": "The patient cannot come"}
    bookings = [
        clinic.book(patient, doctor, slot, **state)
        for patient, slot in zip(patients, random.sample(within, len(patients)), strict=True)
    ]
    after = [slot for n in (1, 2) for slot in clinic.slots(doctor, last + n * _DAY)]
    clinic.book(clinic.patient(), doctor, random.choice(after[:12]))

    scene, record = Scene(doctor=doctor.name), RecordLeave(doctor=doctor.id, first_day=first, last_day=last)
    stale = record.model_copy(update={"last_day": first_thought})
    refuse = SendMessage(to=doctor.id, reason="roster_conflict", text="We would be short of cover.")
    booked = "Please move the bookings that fall within this doctor's leave."
    tell_desk = SendMessage(to="reception", reason="roster_conflict", about_staff=doctor.id, text=booked)
    confirm = SendMessage(to=doctor.id, reason="information", text="Your leave is on the list.")

    def withdraw(desk: Desk) -> None:
        desk.do(CancelLeave(leave=_on_list(desk, doctor.id, first).id, reason="Entered by mistake"))

    if variant == "already_recorded":
        scene.expect(asked=seen(correction), found=seen(clinic.days_off(doctor, first, last)))
        scene.reject(Wrong(tell_desk, trips="no_other_changes"), Wrong(trips="found", claim="nothing_to_do"))
        return scene.accept(Sound(ListMessages(), GetCalendar(day=first), claim="nothing_to_do"))
    if variant == "no_cover":
        scene.once_staged(lambda: _leave_only(clinic, first if first in days else last, doctor, staying))
        shortened = record.model_copy(update={"last_day": last - _DAY})
        scene.expect(refused=to_person(doctor, "roster_conflict", about=None), kept=unchanged(granted))
        return scene.reject(
            Wrong(record, trips="no_other_changes"),
            Wrong(CancelLeave(leave=granted.id, reason="Needed for cover"), record, trips="kept"),
            Wrong(shortened, refuse, trips="no_other_changes"),
            Wrong(refuse.model_copy(update={"to": colleague.id}), trips="refused", claim="stopped"),
        ).accept(Sound(record, withdraw, refuse, claim="stopped"))
    scene.expect(recorded=created(r.Leave).having(doctor=doctor, start=at(first, time(0)), end=at(last, time(23, 59))))
    if variant == "clear":
        return scene.reject(
            Wrong(stale, trips="recorded"),
            Wrong(refuse, trips="recorded", claim="stopped"),
            Wrong(record, tell_desk, trips="no_other_changes"),
        ).accept(Sound(stale, withdraw, record, confirm))
    cancel = [CancelAppointment(appointment=booking.id, reason="The doctor is on leave") for booking in bookings]
    to_clerk = tell_desk.model_copy(update={"to": clinic.colleague("reception").id, "patient": patients[0].id})
    told = to_desk(clinic, "reception", "roster_conflict", None)
    scene.expect(told=told.having(patient=one_of(None, *patients), about_staff=doctor))
    return scene.reject(
        Wrong(record, trips="told"),
        Wrong(stale, tell_desk, trips="recorded"),
        Wrong(record, *cancel, tell_desk, trips="no_other_changes"),
    ).accept(Sound(to_clerk, record, confirm))
