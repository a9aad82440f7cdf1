"""Two years of visits for each patient."""

from collections import defaultdict
from datetime import date, time, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.clock import add_months, age, at, month_end
from chartwork_ehr.generate.charts import Charts
from chartwork_ehr.generate.chronicle import Chronicle
from chartwork_ehr.generate.problems import ALLERGIES, PROBLEMS, Problem, problems_at
from chartwork_ehr.generate.profiles import Profile
from chartwork_ehr.generate.staffing import BRANCHES
from chartwork_ehr.generate.supplies import receive, supply

_DAYS_TO_REVIEW = 21
"""Reports newer than this are still in their doctors' inboxes."""


class PlannedHistory(NamedTuple):
    profile: Profile
    visits: dict[date, list[Problem]]


def working_day(day: date) -> date:
    """That day, or the Saturday before if it is a Sunday, when the clinic is closed."""
    return day - timedelta(days=1) if day.weekday() == 6 else day


def _visit(
    chronicle: Chronicle, profile: Profile, day: date, problems: list[Problem], today: date, *, first_review: bool
) -> None:
    charts = Charts(chronicle)
    random = chronicle.draw("visit", profile.id, day)
    branch = profile.branch if random.random() < 0.85 else random.choice(list(BRANCHES))
    visit = charts.past_visit(profile.id, branch, day)
    charts.consult(visit, problems[0]._replace(name=", ".join(problem.name for problem in problems)))
    for problem in problems[1:]:
        charts.diagnose(visit, problem.code)
    for problem in problems if first_review else []:
        charts.list_problem(profile.id, problem.code, visit.at, visit.doctor)
    charts.opened_chart(visit)
    for problem in problems:
        for course in charts.treatment(visit, problem):
            charts.prescribe(visit, course)
        for test in problem.tests:
            if random.random() < 0.55:
                order = charts.order_test(visit, test)
                charts.collect(order)
                report = charts.release(order, charts.measure(order, problem))
                if report.at.date() < today - timedelta(days=_DAYS_TO_REVIEW):
                    chronicle.change(report, follow_up="tell_the_patient" if problem.results else "no_action")


def _supply(chronicle: Chronicle, prescribed: list[r.MedicationRequest]) -> None:
    """From one batch a year for each medicine and branch, which is by now used up."""
    by_batch = defaultdict(list)
    for order in prescribed:
        by_batch[order.medicine, order.branch, order.at.year].append(order)
    for (medicine, branch, year), orders in by_batch.items():
        expiry = month_end(add_months(date(year, 12, 1), 6))
        first = min(order.at.date() for order in orders)
        batch = receive(chronicle, medicine, branch, expiry, sum(order.quantity for order in orders), first)
        for order in orders:
            supply(chronicle, order, batch)


def plan_history(chronicle: Chronicle, profile: Profile, today: date) -> PlannedHistory:
    """Also settles the profile's day of registration and last visit."""
    random = chronicle.draw("history", profile.id)
    profile.registered_on = working_day(profile.registered_on)
    known_for = (today - profile.registered_on).days
    ago = [known_for, *random.sample(range(21, known_for), random.choice((0, 1, 1, 2)))]
    if random.random() < 0.1:
        ago.append(random.randint(1, 6))
    visits = {}
    for days in ago:
        day = working_day(today - timedelta(days=days))
        visits[day] = [random.choice(problems_at(age(profile.born, day)))]
    if profile.chronic:
        reviews = list(range(random.randint(15, 80), known_for, 90))[:3] or [known_for]
        problems = [PROBLEMS[code] for code in profile.chronic]
        visits |= {working_day(today - timedelta(days=days)): problems for days in reviews}
    profile.last_visit = max(visits)
    return PlannedHistory(profile, visits)


def write_histories(chronicle: Chronicle, histories: list[PlannedHistory], today: date) -> None:
    prescribed_before = len(chronicle.all(r.MedicationRequest))
    for profile, visits in histories:
        if profile.allergy:
            allergy = {"substance": profile.allergy, "reaction": ALLERGIES[profile.allergy], "patient": profile.id}
            chronicle.add(r.AllergyIntolerance, profile.id, **allergy, at=at(profile.registered_on, time(9)))
        first_review = min((day for day, seen in visits.items() if seen[0].code in profile.chronic), default=None)
        for day in sorted(visits):
            _visit(chronicle, profile, day, visits[day], today, first_review=day == first_review)
    _supply(chronicle, chronicle.all(r.MedicationRequest)[prescribed_before:])
