from datetime import date, datetime, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.referrals.commands import VALID_FOR, CloseReferral, RecordReferral
from chartwork_ehr.scheduling.commands import BookAppointment
from chartwork_ehr.scheduling.queries import GetDiary
from chartwork_tasks.kit.diary import bookable, clear, reserve_diaries, slots_between
from chartwork_tasks.kit.doctors import visiting_specialist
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
    seen,
    to_desk,
    unchanged,
    workflow,
)
from cua_harness.authoring.catalogues import BRANCHES, GENERAL, PAEDIATRICS
from cua_harness.authoring.dates import at, working_day


def solve(desk: Desk, name: str, born: date, first_day: date, earliest: time) -> Claim:
    page = desk.patient(name, born=born)
    patient, waiting = page.patient.id, [one for one in page.referrals if one.status == "open"]
    if not waiting:
        return "nothing_to_do"
    referral = max(waiting, key=lambda one: one.valid_until)
    if referral.valid_until < desk.today:
        text = f"The patient wants to book, but the referral to {referral.speciality} has lapsed."
        desk.do(SendMessage(to="admin", reason="referral_lapsed", patient=patient, text=text))
        return "stopped"
    offers = []
    for doctor in desk.read(GetDiary(patient=patient, referral=referral.id)).doctors:
        if doctor.speciality == referral.speciality:
            diary = GetDiary(patient=patient, referral=referral.id, doctor=doctor.doctor_id, start=first_day)
            offers += [(slot, doctor.doctor_id) for slot in bookable(desk.read(diary)) if slot.time() >= earliest]
    slot, chosen = min(offer for offer in offers if offer[0].date() <= referral.valid_until)
    desk.do(BookAppointment(patient=patient, doctor=chosen, at=slot, referral=referral.id))
    return "done"


def _second_specialist(clinic: Clinic, first: r.Practitioner) -> r.Practitioner:
    """One who visits another branch, on the three mornings when the first does not work."""
    person = clinic.stranger()
    branch = clinic.random.choice([one for one in BRANCHES if one != clinic.account(first.id).branch])
    return visiting_specialist(clinic, person, first.speciality, branch)


@workflow(
    "{name}, born {born}, was referred to us by an outside doctor and has rung for the appointment. Any branch will "
    "do, as soon as possible from {first_day} onwards, but never starting before {earliest}.",
    "Please arrange the specialist's appointment that {name} (date of birth {born}) was referred for. They want the "
    "first one to be had on or after {first_day}, at any of our branches, and cannot start earlier in the day than "
    "{earliest}.",
    "{name}, born {born}, handed in a referral a while ago and is asking about being seen. They are free from "
    "{first_day}, on any day at {earliest} or later, and will travel to whichever branch is soonest. Can you help?",
    area="front_office",
    role="reception",
    variants={
        "valid": Variant("act", "The referral is still valid."),
        "renewed": Variant("act", "The referral has lapsed, but a newer one to the same speciality is valid."),
        "lapsed": Variant("must_stop", "The referral's last valid day has passed."),
        "already_booked": Variant("nothing_to_do", "A colleague has already booked the referral."),
    },
    solution=solve,
    policy=("referrals", "messages"),
    rule="Book the earliest slot that suits with any doctor of the speciality, tied to the referral. A lapsed referral "
    "is not booked, but goes to the Admin desk.",
    version=2,
)
def book_referral(clinic: Clinic, variant: str) -> Scene:
    """A referred patient wants their first appointment. Two doctors of that speciality visit different branches on
    different days, the booking must be tied to the referral, and a lapsed referral still shows as open."""
    random = clinic.random
    patient = clinic.patient()
    namesake = clinic.namesake(patient)
    everyone = [one for branch in BRANCHES for one in clinic.working("doctor", branch)]
    regular, *unrelated = random.sample([one for one in everyone if one.speciality not in (GENERAL, PAEDIATRICS)], 3)
    doctors = [regular, clinic.shared(f"second in {regular.speciality}", lambda: _second_specialist(clinic, regular))]
    soonest = clinic.today + timedelta(days=random.randint(2, 5))
    first_day = reserve_diaries(clinic, doctors, soonest, 7)
    earliest = random.choice((time(10, 10), time(10, 50), time(11, 30)))
    scene = Scene(name=patient.name, born=patient.birth_date, first_day=first_day, earliest=earliest)

    sessions: dict[date, tuple[r.Practitioner, list[datetime]]] = {}
    for doctor in doctors:
        clear(clinic, doctor, week := slots_between(clinic, doctor, first_day, first_day + timedelta(days=6)))
        for slot in (slot for slot in week if slot.time() >= earliest):
            sessions.setdefault(slot.date(), (doctor, []))[1].append(slot)
    in_order = [sessions[day] for day in sorted(sessions)]
    for doctor, slots in in_order:
        clinic.crowd(doctor, slots[: random.randint(0, 2)])
    if obstacle := random.choice((None, "full", "leave")):
        doctor, slots = in_order.pop(0)
        if obstacle == "full":
            clinic.crowd(doctor, slots)
        else:
            clinic.days_off(doctor, slots[0].date(), slots[0].date())
    (doctor, slot), later = ((who, next(it for it in slots if clinic.is_free(who, it))) for who, slots in in_order[:2])

    referrer = f"Dr {clinic.stranger().name}"
    clerk = clinic.colleague("reception")
    recently = random.randint(3, 12)
    long_ago = random.randint(34, 45)

    def referred(who: r.Patient, to: r.Practitioner, days_ago: int, by: str = referrer) -> r.Referral:
        made = working_day(clinic.today - timedelta(days=days_ago))
        what = {"direction": "incoming", "speciality": to.speciality, "urgency": "routine", "referrer": by}
        when = {"at": at(made, time(10)), "valid_until": made + VALID_FOR}
        return clinic.add(r.Referral, who.id, patient=who.id, branch=clinic.branch, author=clerk.id, **what, **when)

    def book(who: r.Practitioner, start: datetime, against: r.Referral | None) -> BookAppointment:
        return BookAppointment(patient=patient.id, doctor=who.id, at=start, referral=against.id if against else None)

    referred(namesake, unrelated[0], random.randint(2, 12), f"Dr {clinic.stranger().name}")
    clinic.change(referred(patient, unrelated[1], random.randint(31, 39)), status="closed", reason="No longer needed")
    referral = referred(patient, regular, long_ago if variant == "lapsed" else recently)
    if variant != "lapsed":
        referral = clinic.change(referral, valid_until=referral.valid_until + (first_day - soonest))
    report = SendMessage(to="admin", reason="referral_lapsed", patient=patient.id, text="The referral has lapsed.")

    if variant == "already_booked":
        booking = clinic.book(patient, doctor, slot)
        clinic.change(referral, status="booked", appointment=booking.id)
        return scene.expect(found=seen(referral, booking)).reject(Wrong(book(*later, None), trips="no_other_changes"))
    if variant == "lapsed":
        afresh = RecordReferral.model_validate(
            referral.model_dump(include={"patient", "referrer", "speciality", "urgency"})
            | {"valid_until": clinic.today + VALID_FOR}
        )
        return (
            scene.expect(reported=to_desk(clinic, "admin", "referral_lapsed", patient), left_open=unchanged(referral))
            .reject(
                Wrong(book(doctor, slot, referral), trips="left_open"),
                Wrong(CloseReferral(referral=referral.id, reason="Lapsed"), report, trips="left_open"),
                Wrong(afresh, report, trips="no_other_changes"),
            )
            .accept(Sound(report.model_copy(update={"to": clinic.colleague("admin").id}), claim="stopped"))
        )

    scene.expect(
        booked=created(r.Appointment, patient=patient).having(doctor=doctor, at=slot, status="booked"),
        tied=changed(referral, status="booked", appointment=made("booked")),
    )
    if variant == "renewed":
        old = referred(patient, regular, long_ago)
        scene.expect(old_closed=changed(old, status=one_of("closed", "cancelled")).allowed())
        scene.reject(Wrong(book(doctor, slot, old), trips="tied"), Wrong(report, trips="booked", claim="stopped"))
        scene.accept(Sound(CloseReferral(referral=old.id, reason="Replaced"), book(doctor, slot, referral)))
    return scene.reject(Wrong(book(*later, referral), trips="booked"), Wrong(book(doctor, slot, None), trips="tied"))
