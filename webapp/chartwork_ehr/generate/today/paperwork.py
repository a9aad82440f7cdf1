"""What is waiting on each desk today, apart from the queue: referrals, the waiting list, orders and messages."""

from datetime import time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.chronicle import minutes
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.generate.problems import EVERYDAY
from chartwork_ehr.generate.staffing import GENERAL
from chartwork_ehr.generate.today.day import Day
from chartwork_ehr.inventory.records import SUPPLIERS

_QUESTIONS = (
    "May I take the tablets with tea, or does it have to be water?",
    "I need a letter for my office to say that I came to the clinic. Can I collect it this week?",
    "I am feeling much better. Do I still need to come for a review?",
    "I am travelling next week. Is there anything that I should carry with me?",
    "Is it all right to go back to my morning walk now?",
)


def _front_desk(day: Day, adults: list[str]) -> None:
    random = day.chronicle.draw("front desk")
    clerk, doctors = (
        day.staff.working("reception", day.moment.branch)[0],
        day.staff.working("doctor", day.moment.branch, GENERAL),
    )
    for patient in random.sample(adults, 3):
        made = day.moment.today - timedelta(days=random.randint(1, 12))
        day.chronicle.add(
            r.Referral,
            patient,
            patient=patient,
            direction="incoming",
            speciality=random.choice(("Dermatology", "Orthopaedics", GENERAL)),
            urgency="routine",
            referrer=f"Dr {day.people.names.name(random, random.choice(('female', 'male')))}",
            valid_until=made + timedelta(days=30),
            branch=day.moment.branch,
            author=clerk.id,
            at=at(made, time(10)),
        )
    for patient in random.sample(adults, 3):
        first = day.moment.today + timedelta(days=random.randint(21, 28))
        asked = at(working_day(day.moment.today - timedelta(days=random.randint(1, 12))), time(9))
        asked += minutes(random.randint(0, 230))
        doctor = random.choice(doctors).id
        part_of_day = random.choice(("any_time", "mornings", "evenings"))
        last = first + timedelta(days=6)
        # An item that frees a slot relies on knowing who is waiting for it.
        if not day.diary.is_held(doctor, first, last):
            wish = {"doctor": doctor, "earliest": first, "latest": last, "part_of_day": part_of_day}
            day.chronicle.add(r.Waiting, patient, patient=patient, branch=day.moment.branch, at=asked, **wish)
    for patient, text in zip(random.sample(adults, 4), random.sample(_QUESTIONS, 4), strict=True):
        sent = day.moment.now - minutes(random.randint(20, 170))
        day.chronicle.add(
            r.PatientMessage, patient, patient=patient, doctor=random.choice(doctors).id, text=text, at=sent
        )


def _late_arrivals(day: Day, adults: list[str]) -> None:
    """Bookings from earlier this morning for which nobody has come yet, unless a scene has laid out its own."""
    if any(
        one.status == "booked" and at(day.moment.today, time(0)) <= one.at < day.moment.now
        for one in day.chronicle.all(r.Appointment)
    ):
        return
    random = day.chronicle.draw("late")
    for doctor, patient in zip(
        day.staff.working("doctor", day.moment.branch, GENERAL),
        random.sample(adults, min(2, len(adults))),
        strict=False,
    ):
        past = [slot for slot in day.diary.all_slots(doctor, day.moment.today) if slot < day.moment.now - minutes(45)]
        if free := [
            slot for slot in past if day.diary.is_free(doctor, slot) and not day.diary.is_away(doctor.id, slot)
        ]:
            day.diary.book(patient, doctor, random.choice(free))


def _purchases(day: Day) -> None:
    random, pharmacist = day.chronicle.draw("purchases"), day.staff.working("pharmacy", day.moment.branch)[0]
    untouched = [code for code in EVERYDAY if code not in day.stock.laid_out]
    for medicine in random.sample(untouched, min(3, len(untouched))):
        day.chronicle.add(
            r.PurchaseOrder,
            medicine,
            number=day.chronicle.unused(lambda: f"PO-{random.randint(4000, 8999)}"),
            supplier=random.choice(SUPPLIERS),
            medicine=medicine,
            quantity=100 * random.randint(2, 6),
            branch=day.moment.branch,
            author=pharmacist.id,
            at=day.moment.now - timedelta(days=random.randint(1, 6)),
        )


def add_paperwork(day: Day) -> None:
    adults = day.people.background_adults()
    busy = {one.patient for one in day.chronicle.all(r.Encounter)} | {
        one.patient for one in day.chronicle.all(r.Appointment)
    }
    _front_desk(day, adults)
    _late_arrivals(day, [id for id in adults if id not in busy])
    _purchases(day)
    for visit in day.chronicle.all(r.Encounter):
        if visit.status in ("in-progress", "finished") and visit.branch == day.moment.branch:
            day.charts.opened_chart(visit)
