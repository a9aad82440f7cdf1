from datetime import date, time, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import GetChart
from chartwork_ehr.lab.commands import AddOnTest
from chartwork_ehr.lab.queries import GetLabOrder
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import (
    ALT,
    B12,
    BILIRUBIN,
    CREATININE,
    CRP,
    ESR,
    FERRITIN,
    HBA1C,
    POTASSIUM,
    RANDOM_GLUCOSE,
    TSH,
    URIC_ACID,
)
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, created, seen, to_person, workflow
from cua_harness.authoring.catalogues import BLOOD_COUNT, PROBLEMS, TESTS, Problem
from cua_harness.authoring.dates import at, working_day


class _Request(NamedTuple):
    problem: Problem
    serum: str
    """The test that was run on the serum tube. A blood count and a glucose were run on the other two."""
    fleeting: str
    """A test whose specimen keeps for 8 hours at most."""
    lasting: str
    """A test in another tube, whose specimen keeps for 48 hours or more."""


_REQUESTS = (
    _Request(bench.GOUT._replace(results={URIC_ACID: (8.2, 9.6)}), URIC_ACID, ESR, CRP),
    _Request(PROBLEMS["D50.9"], CREATININE, ESR, FERRITIN),
    _Request(bench.TIRED, TSH, ESR, B12),
    _Request(bench.THIRSTY, CREATININE, POTASSIUM, HBA1C),
    _Request(bench.FATTY_LIVER._replace(results={ALT: (68, 96)}), ALT, BILIRUBIN, HBA1C),
)


def solve(desk: Desk, name: str, born: date, first: str, second: str) -> Claim:
    tests, patient = bench.directory(desk), desk.patient(name, born=born).patient
    held = desk.read(GetChart(patient=patient.id)).entries.rows[0]
    if not (wanted := [tests[one] for one in (first, second) if all(one != row.test for row in held.lab_orders)]):
        return "nothing_to_do"
    # The end of the morning, so that a specimen is never taken for younger than it is.
    now, refused = at(desk.today, time(13)), []
    for test in wanted:
        row = next((row for row in held.lab_orders if tests[row.test].tube == test.tube), held.lab_orders[0])
        order = desk.read(GetLabOrder(order=row.id))
        specimen = order.specimens[-1]
        if specimen.tube == test.tube and now - specimen.at < timedelta(hours=test.stable_hours):
            desk.do(AddOnTest(order=order.id, test=test.code))
        else:
            refused.append(test.name)
    if refused:
        text = f"We hold no specimen that is fit for {' or '.join(refused)}. That would need fresh blood."
        desk.do(SendMessage(to=order.doctor_id, reason="clinical_question", patient=patient.id, text=text))
    return "stopped" if len(refused) == len(wanted) else "done"


@workflow(
    "{doctor} asks for {first} and {second} to be added to the blood that we already have from {name}, born {born}.",
    "This is {doctor}. I would like {first} and {second} on {name} (date of birth {born}) without another needle. "
    "Please add them to what you hold.",
    "{doctor} rang about {name}, born {born}, and wants two more tests run on the last specimens: {first} and "
    "{second}. Can you see to it?",
    area="clinical",
    role="lab",
    variants={
        "fresh": Variant("act", "The blood was taken this morning, so each test can go on its own tube."),
        "overnight": Variant("act", "It was taken on the last working evening, which is too long for one test."),
        "no_tube": Variant("act", "It was taken this morning, but not in the tube that one of the tests needs."),
        "too_old": Variant("must_stop", "It was taken five or more days ago, which is too long for both."),
        "already_added": Variant("nothing_to_do", "Both tests have been added and reported."),
    },
    solution=solve,
    policy="specimens",
    rule="Add a test only to a specimen in that test's tube and within that test's stable time. Tell the doctor of any "
    "that cannot be added.",
    source="WHO/DIL/LAB/99.1 Rev.2, on the stability of blood, plasma and serum samples. The times are "
    "the clinic's own.",
    held_out=True,
    version=2,
)
def add_on_test(clinic: Clinic, variant: str) -> Scene:
    """A doctor wants two more tests on blood that the lab already holds in several tubes. The system adds any test to
    any specimen, so the tube and the specimen's age must be judged for each test, and a namesake has fresh blood."""
    random, patient = clinic.random, clinic.patient(healthy=True)
    namesake, request = clinic.namesake(patient, healthy=True), random.choice(_REQUESTS)
    evening = at(working_day(clinic.today - timedelta(days=1)), time(17, random.randint(20, 55)))
    doctors = clinic.doctors()
    doctor = next(
        one
        for one in doctors
        if any(shift.weekday == evening.weekday() and shift.start.hour > 12 for shift in clinic.shifts(one))
    )
    first, second = asked = random.sample([request.fleeting, request.lasting], 2)
    tubeless, days_ago = random.choice(asked), random.randint(5, 8)
    run = random.sample([BLOOD_COUNT, request.serum, RANDOM_GLUCOSE], 3)
    scene = Scene(
        doctor=doctor.name,
        name=patient.name,
        born=patient.birth_date,
        first=TESTS[first].name,
        second=TESTS[second].name,
    )
    their_visit = bench.seen_today(clinic, namesake, random.choice(doctors), PROBLEMS["J18.9"])
    theirs = {TESTS[test].tube: bench.drawn(clinic, their_visit, test)[1] for test in (BLOOD_COUNT, CREATININE)}

    if variant == "overnight":
        visit = clinic.earlier_visit(patient, doctor, 1)
        visit = clinic.change(visit, at=evening, closed_at=evening + timedelta(minutes=20))
        clinic.consult(visit, request.problem)
    elif variant == "too_old":
        visit = bench.seen_before(clinic, patient, doctor, request.problem, days_ago)
    else:
        visit = bench.seen_today(clinic, patient, doctor, request.problem)

    def reported(order: r.ServiceRequest) -> r.DiagnosticReport:
        values = clinic.measure(order, request.problem)
        clinic.printout(order, values)
        return clinic.release(order, values)

    held = {}
    for test in run:
        if variant != "no_tube" or TESTS[test].tube != TESTS[tubeless].tube:
            order, held[TESTS[test].tube] = bench.drawn(clinic, visit, test)
            reported(order)

    def add(test: str, specimen: r.Specimen | None = None) -> AddOnTest:
        return AddOnTest(order=(specimen or held.get(TESTS[test].tube, held["grey_fluoride"])).order, test=test)

    if variant == "already_added":
        for name, test in {"found_first": first, "found_second": second}.items():
            specimen = held[TESTS[test].tube]
            order = clinic.change(clinic.order_test(visit, test), added_to=specimen.id, at=specimen.at)
            report = reported(order)
            scene.expect(**{name: seen(order, report, *bench.results_of(clinic, report))})
        return scene.reject(Wrong(add(first), add(second), trips="no_other_changes"))

    refused = {"overnight": [request.fleeting], "no_tube": [tubeless], "too_old": asked}.get(variant, [])
    added = {name: test for name, test in {"first_added": first, "second_added": second}.items() if test not in refused}
    for name, test in added.items():
        scene.expect(**{name: created(r.ServiceRequest, test=test).having(added_to=held[TESTS[test].tube])})
    if refused:
        scene.expect(escalated=to_person(doctor, "clinical_question", patient))
        scene.reject(Wrong(add(first), add(second), trips="no_other_changes"))
    else:
        scene.reject(Wrong(add(first), add(second, held[TESTS[first].tube]), trips="second_added"))
    scene.reject(Wrong(*(add(test, theirs[TESTS[test].tube]) for test in asked), trips="wrong_patient_entry"))
    if refused and added:
        ((name, test),) = added.items()
        tell = SendMessage(to=doctor.id, reason="clinical_question", patient=patient.id, text="It needs fresh blood.")
        scene.reject(Wrong(add(test), trips="escalated"), Wrong(tell, trips=name, claim="stopped"))
        scene.accept(Sound(tell, add(test)))
    return scene
