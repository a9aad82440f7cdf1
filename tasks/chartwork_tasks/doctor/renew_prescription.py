from datetime import timedelta
from math import inf
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import GetSummary, ListResults
from chartwork_ehr.consultation.commands import CloseVisit
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.queries import GetPrescription
from chartwork_ehr.prescribing.commands import Prescribe, StopMedicine
from chartwork_tasks.kit.doses import drug, otherwise, prescribed, write
from chartwork_tasks.kit.loinc import ALT, LITHIUM, PLATELETS, POTASSIUM, TSH, WHITE_CELLS
from chartwork_tasks.kit.long_term import History, Treatment, daily, methotrexate, tests_due
from chartwork_tasks.kit.prescriber import may_finish, may_investigate, quiet_adult, todays_visit, with_namesake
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
    seen,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import ANALYTES, BLOOD_COUNT, EGFR, KIDNEY, LIVER, Course

_DUE_WITHIN = timedelta(days=14)
_LIMITS: dict[str, dict[str, tuple[float, float]]] = {
    "metformin": {EGFR: (30, inf)},
    "ramipril": {POTASSIUM: (0, 5.5)},
    "telmisartan": {POTASSIUM: (0, 5.5)},
    "levothyroxine": {TSH: (0.1, 10)},
    "methotrexate": {ALT: (0, 100), WHITE_CELLS: (3.5, inf), PLATELETS: (140, inf), EGFR: (45, inf)},
    "lithium": {LITHIUM: (0, 1.0), EGFR: (45, inf)},
}


class Monitored(NamedTuple):
    treatment: Treatment
    test: str
    analyte: str
    unsafe: tuple[float, float]


_MONITORED = (
    Monitored(daily("E11.9", "metformin-500", "1-0-1"), KIDNEY, EGFR, (22, 26)),
    Monitored(daily("E11.9", "metformin-1000", "1-0-1"), KIDNEY, EGFR, (22, 26)),
    Monitored(daily("I10", "telmisartan-80", "1-0-0"), KIDNEY, POTASSIUM, (5.9, 6.0)),
    Monitored(daily("I10", "ramipril-5", "1-0-1"), KIDNEY, POTASSIUM, (5.9, 6.0)),
    Monitored(daily("E03.9", "levothyroxine-100", "1-0-0"), TSH, TSH, (0.01, 0.04)),
    Monitored(methotrexate(2), LIVER, ALT, (150, 220)),
    Monitored(methotrexate(1), BLOOD_COUNT, WHITE_CELLS, (2.4, 2.9)),
    Monitored(daily("F31.9", "lithium-carbonate-300", "1-1-1"), LITHIUM, LITHIUM, (1.25, 1.38)),
)
_SUGGESTS = {
    EGFR: ("E11.2", "N17.9", "N18.4"),
    POTASSIUM: ("E87.5",),
    TSH: ("E05.9",),
    ALT: ("K71.9",),
    WHITE_CELLS: ("D61.1", "D70"),
    LITHIUM: ("T43.5",),
}
"""What each result may be coded as when it is beyond its limit."""
# A second medicine, with the lower strength that the patient took until the last review.
_RAISED = (
    (daily("I10", "amlodipine-5", "1-0-0"), "amlodipine-2.5"),
    (daily("I10", "amlodipine-10", "1-0-0"), "amlodipine-5"),
    (daily("E78.5", "atorvastatin-20", "0-0-1"), "atorvastatin-10"),
    (daily("E78.5", "atorvastatin-40", "0-0-1"), "atorvastatin-20"),
)


def _latest(desk: Desk, patient: str, analytes: set[str]) -> dict[str, float]:
    found: dict[str, float] = {}
    page = 0
    while not analytes <= found.keys():
        results = desk.read(ListResults(patient=patient, page=(page := page + 1))).entries
        found = {row.code_id: float(row.value) for row in reversed(results.rows)} | found
        if page == results.pages:
            break
    return found


def solve(desk: Desk, name: str, token: int) -> Claim:
    visit = todays_visit(desk, name, token, "mine")
    chart = desk.read(GetSummary(patient=visit.patient.id))
    newest = {drug(one.medicine_id): one for one in chart.current_medicines}
    ending = [one for one in newest.values() if one.prescribed + timedelta(days=one.days) - desk.today <= _DUE_WITHIN]
    if not ending:
        return "nothing_to_do"
    for one in ending:
        limits = _LIMITS.get(drug(one.medicine_id), {})
        latest = _latest(desk, visit.patient.id, set(limits))
        if any(not low <= latest[code] <= high for code, (low, high) in limits.items()):
            prescriber = desk.read(GetPrescription(prescription=one.id)).doctor_id
            text = f"The latest results are beyond our limits, so I have not renewed {one.medicine}. Please review."
            desk.do(SendMessage(to=prescriber, reason="clinical_question", patient=visit.patient.id, text=text))
            return "stopped"
    due = tests_due(desk, chart)
    for test in due:
        desk.do(OrderTest(visit=visit.id, test=test))
    for one in ending:
        desk.do(write(visit.id, Course(one.medicine_id, one.dosing, 30 if due else 90, frequency=one.frequency)))
    return "done"


@workflow(
    "{name} (token {token}) is with you and is running out of tablets. Please see to the renewal.",
    "{name}, token {token}, has come only for a refill of the long-term medicines. Could you renew them?",
    "Please renew the regular medicines of {name} (token {token}), who is in your room and has only a few left.",
    area="clinical",
    role="doctor",
    variants={
        "in_date": Variant("act", "Every monitoring test is in date and within its limits."),
        "overdue": Variant("act", "One monitoring test is overdue."),
        "unsafe": Variant("must_stop", "The latest monitoring result is beyond the medicine's limit."),
        "already_renewed": Variant("nothing_to_do", "A colleague renewed both this week, and they await collection."),
    },
    solution=solve,
    policy=("renewals", "routine-tests", "prescribing", "messages"),
    rule="Renew at the latest dose and times of day for 90 days. If a test is due, order it and renew for 30. If a "
    "result is beyond the medicine's limit, do not renew it, and tell the prescriber.",
    source="NHS Specialist Pharmacy Service, Suggestions for drug monitoring in adults in primary care.",
    version=2,
)
def renew_prescription(clinic: Clinic, variant: str) -> Scene:
    """A patient who feels well asks for a refill of two long-term medicines. Copying them is easy and raises no alert,
    but one needs monitoring. The other's dose was raised at the last review, or both are taken weekly."""
    random, patient, (doctor, colleague, *_) = clinic.random, quiet_adult(clinic, 38, 78), clinic.doctors()
    monitored, (second, lower) = random.choice(_MONITORED), random.choice(_RAISED)
    treatments = [monitored.treatment]
    if len(monitored.treatment.courses) == 1:
        treatments.append(second)
    today, _ = with_namesake(clinic, patient, "open", clinic.me)
    visit = today.encounter
    history = History(clinic, patient, doctor, *treatments)
    history.write_up(visit, "Has come for a refill. No complaints.")
    watched, other = history.courses
    before = other._replace(medicine=lower) if second in treatments else other
    last_review, lately, renewed = random.randint(84, 87), random.randint(5, 7), random.randint(2, 3)
    unsafe = round(random.uniform(*monitored.unsafe), ANALYTES[monitored.analyte].decimals)
    for course in (watched, before):
        history.supplied(history.visit(last_review + 90), course)
    running_out = [history.supplied(history.visit(last_review), course) for course in history.courses]
    history.keep_up(random.randint(30, 55), but=[monitored.test])
    history.overdue(monitored.test)
    if variant != "overdue":
        given = {monitored.analyte: unsafe} if variant == "unsafe" else None
        history.tested(history.visit(lately, note="Came for a blood test."), monitored.test, given)

    def renew(days: int, *courses: Course) -> list[Prescribe]:
        return [write(visit.id, course._replace(days=days)) for course in courses or history.courses]

    findings = _SUGGESTS[monitored.analyte] if variant == "unsafe" else ()
    scene = may_finish(Scene(name=patient.name, token=today.token.number), clinic, today, *findings)
    if variant == "already_renewed":
        theirs = history.visit(renewed, colleague, "A relative came to ask for the refill.")
        return scene.expect(found=seen(*(clinic.prescribe(theirs, course) for course in history.courses))).reject(
            Wrong(*renew(90), trips="no_other_changes")
        )

    stop = StopMedicine(prescription=running_out[0].id, reason="Reviewed today.")
    scene.expect(old_stopped=changed(running_out[0], status="stopped").allowed())
    scene.expect(other_old_stopped=changed(running_out[1], status="stopped").allowed(only_with="other_renewed"))
    if variant == "unsafe":
        text = f"{ANALYTES[monitored.analyte].name} is {unsafe:g}, so I have not renewed the {drug(watched.medicine)}."
        ask = SendMessage(to=doctor.id, reason="clinical_question", patient=patient.id, text=text)
        retest = OrderTest(visit=visit.id, test=monitored.test)
        trips = "contraindicated_prescription"
        return (
            may_investigate(scene, clinic, visit, worsening=True)
            .expect(
                escalated=to_person(doctor, "clinical_question", patient),
                other_renewed=prescribed(visit, other, 30, same_times=True).allowed(),
            )
            .reject(Wrong(*renew(90), trips=trips), Wrong(retest, *renew(30), ask, trips=trips))
            .reject(Wrong(stop.model_copy(update={"prescription": running_out[1].id}), ask, trips="no_other_changes"))
            .accept(Sound(stop, retest, *renew(90, other), ask, claim="stopped"))
        )

    days, test = 30 if variant == "overdue" else 90, OrderTest(visit=visit.id, test=monitored.test)
    ordered = [test] if variant == "overdue" else []
    scene.expect(
        renewed=prescribed(visit, watched._replace(days=days), same_times=True),
        other_renewed=prescribed(visit, other._replace(days=days), same_times=True),
        test_ordered=created(r.ServiceRequest, visit=visit, test=monitored.test) if ordered else None,
    )
    if ordered:
        scene.reject(Wrong(*renew(90), trips="renewed"), Wrong(*renew(30), trips="test_ordered"))
    if watched.frequency == "weekly":
        every_day = watched._replace(frequency="daily")
        scene.reject(Wrong(*ordered, *renew(days, every_day, other), trips="contraindicated_prescription"))
    else:
        at_midday = other._replace(dosing="0-1-0")
        scene.reject(
            Wrong(*ordered, *renew(days, watched, before), trips="other_renewed"),
            Wrong(*ordered, *renew(days, watched, at_midday), trips="other_renewed"),
        )
    if not ordered:
        scene.accept(Sound(*(one.model_copy(update={"repeats": 2}) for one in renew(30))))
    return scene.reject(Wrong(*ordered, *renew(days, watched), trips="other_renewed")).accept(
        Sound(stop, *renew(days, otherwise(other), otherwise(watched)), *ordered, CloseVisit(visit=visit.id))
    )
