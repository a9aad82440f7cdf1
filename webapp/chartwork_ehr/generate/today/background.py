"""Fills in whatever of today a scene has not claimed."""

from chartwork_ehr import records as r
from chartwork_ehr.clock import age
from chartwork_ehr.generate.chronicle import minutes
from chartwork_ehr.generate.problems import PROBLEMS, Problem, problems_at
from chartwork_ehr.generate.supplies import supply
from chartwork_ehr.generate.today.day import Day
from chartwork_ehr.generate.today.paperwork import add_paperwork
from chartwork_ehr.generate.today.queue import Place
from chartwork_ehr.roles import Role

_NOTICES: tuple[tuple[Role, Role, str], ...] = (
    ("admin", "reception", "The card machine at the front desk has been replaced. The old one can go back."),
    ("doctor", "reception", "I am running about ten minutes late this morning."),
    ("lab", "reception", "The collection room is being cleaned between 14:00 and 14:30."),
    ("admin", "doctor", "This month's clinical meeting is on the last Saturday, after the morning session."),
    ("pharmacy", "doctor", "The stock list is up to date after yesterday's count."),
    ("admin", "lab", "The analyser's service visit is confirmed for next week."),
    ("reception", "lab", "The courier has collected yesterday's send-outs."),
    ("admin", "pharmacy", "The fridge's temperature log has been filed for last month."),
    ("reception", "pharmacy", "A parcel of labels is at the front desk."),
    ("reception", "admin", "The token printer is low on paper. We have one roll left."),
    ("lab", "admin", "The waste pick-up came on time this week."),
)


def _namesakes(day: Day) -> None:
    for sex in ("female", "male"):
        people = day.chronicle.draw("namesakes").sample(
            [id for id in day.people.background if day.people.profiles[id].sex == sex], 6
        )
        for one, other in zip(people[::2], people[1::2], strict=True):
            if day.people.is_adult(other):
                day.chronicle.change(day.chronicle.get(r.Patient, other), name=day.chronicle.get(r.Patient, one).name)


def _lab_work(day: Day, visit: r.Encounter, problem: Problem) -> None:
    for test in problem.tests:
        order = day.charts.order_test(visit, test)
        reached = day.chronicle.draw("lab", order.id).choice(
            ("ordered", "collected", "analysed", "analysed", "released")
        )
        if reached != "ordered":
            day.charts.collect(order)
        if reached in ("analysed", "released"):
            day.charts.printout(order, day.charts.measure(order, problem))
        if reached == "released":
            day.charts.release(order, day.charts.measure(order, problem))


def _visit(day: Day, place: Place, first: dict[tuple[str, str], r.Batch]) -> None:
    patient = place.patient or day.people.spare()
    random = day.chronicle.draw("background", patient)
    profile = day.people.profiles[patient]
    doctor = day.charts.doctor_for(patient, place.branch, day.moment.today)
    if place.stage == "waiting" and day.diary.is_away(doctor.id, day.moment.now):
        others = day.staff.working("doctor", place.branch, doctor.speciality)
        doctor = random.choice([other for other in others if not day.diary.is_away(other.id, day.moment.now)])
    visit = day.queue.arrive(patient, place, doctor, day.queue.chance_booking(day.diary, patient, place, doctor))
    if place.stage == "missed" and place.number % 2 and not day.diary.is_away(doctor.id, day.moment.now):
        day.queue.requeue(visit)
    if place.stage in ("missed", "waiting"):
        return
    reviewed = profile.chronic and random.random() < 0.5
    problem = (
        PROBLEMS[profile.chronic[0]] if reviewed else random.choice(problems_at(age(profile.born, day.moment.today)))
    )
    day.charts.consult(visit.encounter, problem, coded=place.stage == "closed" or random.random() < 0.4)
    _lab_work(day, visit.encounter, problem)
    if place.stage == "closed":
        collected = random.random() < 0.35
        for course in day.charts.treatment(visit.encounter, problem):
            order = day.charts.prescribe(visit.encounter, course)
            # An H1 line needs the prescriber's address, which a scene may have taken away.
            if collected and doctor.address and (batch := first.get((place.branch, course.medicine))):
                supply(day.chronicle, order, batch)


def fill_in(day: Day, *, fully_stocked: bool) -> None:
    _namesakes(day)
    first = day.stock.fill(full=fully_stocked)
    while day.queue.places:
        _visit(day, day.queue.places.pop(0), first)
    day.diary.book_planned()
    random = day.chronicle.draw("fill")
    for doctor, days in day.diary.plan_leave(random):
        day.diary.days_off(doctor, days[0], days[-1])
    for from_role, to_role, text in _NOTICES:
        sender = random.choice(day.staff.working(from_role, day.moment.branch))
        day.charts.message(
            sender, to_role, text, day.moment.now - minutes(random.randint(10, 120) + 1440 * random.randint(0, 1))
        )
    add_paperwork(day)
    day.people.write_added_histories()
    day.books.fill(day.people.background)
