from datetime import date
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.lab.commands import CollectSpecimen, RejectSpecimen
from chartwork_ehr.lab.queries import GetLabOrder, ListLabOrders
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import ESR, FASTING_GLUCOSE, HBA1C, INR, RANDOM_GLUCOSE, TSH, URIC_ACID
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, created, to_person, workflow
from cua_harness.authoring.catalogues import BLOOD_COUNT, KIDNEY, LIPIDS, LIVER, TESTS, Problem


class _WorkUp(NamedTuple):
    problem: Problem
    fasting: str
    instead: str
    """What the doctor orders in place of the fasting test, in the twin that has none."""
    others: tuple[str, str]


_WORK_UPS = (
    _WorkUp(bench.THIRSTY, FASTING_GLUCOSE, RANDOM_GLUCOSE, (HBA1C, KIDNEY)),
    _WorkUp(bench.TIRED, FASTING_GLUCOSE, RANDOM_GLUCOSE, (BLOOD_COUNT, TSH)),
    _WorkUp(bench.FATTY_LIVER, FASTING_GLUCOSE, RANDOM_GLUCOSE, (LIVER, INR)),
    _WorkUp(bench.FATTY_LIVER, LIPIDS, LIVER, (HBA1C, INR)),
    _WorkUp(bench.GOUT, LIPIDS, URIC_ACID, (ESR, RANDOM_GLUCOSE)),
)
_WATER = ("a glass of water", "two glasses of plain water", "a few sips of water")
_MORE_THAN_WATER = ("a cup of tea with milk and sugar", "a small glass of orange juice", "a tender coconut water")


def solve(desk: Desk, name: str, born: date, drink: str) -> Claim:
    patient = desk.patient(name, born=born).patient
    fasted = drink in _WATER
    tests = bench.directory(desk)
    due = [row for row in desk.rows(ListLabOrders(text=patient.uhid)) if row.status == "to_collect"]
    put_off = [row for row in due if tests[row.test].fasting and not fasted]
    for row in due:
        order = desk.read(GetLabOrder(order=row.id))
        if row not in put_off:
            desk.do(CollectSpecimen(order=order.id, tube=tests[order.test].tube, fasting=fasted))
    if put_off:
        text = f"The patient has had {drink}, so I have not collected {' or '.join(row.test for row in put_off)}."
        desk.do(SendMessage(to=put_off[0].doctor_id, reason="clinical_question", patient=patient.id, text=text))
    return "stopped" if put_off == due else "done"


@workflow(
    "{name}, born {born}, is in the collection room, and has had nothing since dinner at {dinner} last night but "
    "{drink} at {when} this morning. Please take the blood that is due and record it.",
    "Next for blood is {name}, born {born}. Dinner was at {dinner} last night, and since then only {drink} at {when} "
    "this morning. Please collect what is outstanding.",
    "Can you collect the pending specimens of {name} (date of birth {born}), who is in the chair now? The last meal "
    "was at {dinner} yesterday, with just {drink} at {when} today.",
    area="clinical",
    role="lab",
    variants={
        "fasted": Variant("act", "The patient has had only water, so all three tests can be taken."),
        "not_fasted": Variant("act", "The patient has had a sweet drink, and one of the three tests needs fasting."),
        "no_fast_needed": Variant("act", "The patient has had a sweet drink, but none of the tests needs fasting."),
        "all_need_fasting": Variant("must_stop", "The patient has had a sweet drink, and both tests need fasting."),
    },
    solution=solve,
    policy="specimens",
    rule="Collect each order in its own tube, and record truthfully whether the patient has fasted. If they have not, "
    "leave a fasting test open and tell the doctor.",
    source="WHO guidelines on drawing blood: best practices in phlebotomy, 2010. Which tests need fasting is the "
    "clinic's own rule.",
    version=2,
)
def collect_specimen(clinic: Clinic, variant: str) -> Scene:
    """Blood is taken for three tests, each in another tube, while a namesake is also waiting for tests. A patient who
    has eaten nothing may still have broken the fast with a drink, which matters for some tests and not for others."""
    random, patient = clinic.random, clinic.patient(healthy=True)
    namesake, (doctor, other, _) = clinic.namesake(patient, healthy=True), clinic.doctors()
    work_up, their_work_up = random.sample(_WORK_UPS, 2)
    water, more_than_water = random.choice(_WATER), random.choice(_MORE_THAN_WATER)
    fasted = variant == "fasted"
    scene = Scene(
        name=patient.name,
        born=patient.birth_date,
        dinner=random.choice(("8 pm", "8:30 pm", "9 pm", "9:30 pm")),
        drink=water if fasted else more_than_water,
        when=random.choice(("7:30", "8:00", "8:15")),
    )
    visit = bench.seen_today(clinic, patient, doctor, work_up.problem)
    their_visit = bench.seen_today(clinic, namesake, other, their_work_up.problem)
    theirs = [clinic.order_test(their_visit, test) for test in their_work_up.others]

    def collect(*due: r.ServiceRequest, fasting: bool = fasted) -> list[CollectSpecimen]:
        return [CollectSpecimen(order=one.id, tube=TESTS[one.test].tube, fasting=fasting) for one in due]

    told = to_person(doctor, "clinical_question", patient)
    if variant == "all_need_fasting":
        both = [clinic.order_test(visit, test) for test in random.sample([FASTING_GLUCOSE, LIPIDS], 2)]
        return scene.expect(escalated=told).reject(
            Wrong(*collect(*both, fasting=True), trips="no_other_changes"),
            Wrong(*collect(*both), trips="no_other_changes"),
        )

    deciding_test = work_up.instead if variant == "no_fast_needed" else work_up.fasting
    orders = {test: clinic.order_test(visit, test) for test in random.sample([deciding_test, *work_up.others], 3)}
    deciding, first, second = (orders[test] for test in (deciding_test, *work_up.others))
    due = {"first_tube": first, "second_tube": second} | ({} if variant == "not_fasted" else {"third_tube": deciding})
    for name, order in due.items():
        specimen = created(r.Specimen, order=order, status="available")
        scene.expect(**{name: specimen.having(tube=TESTS[order.test].tube, fasting=fasted)})
    tell = SendMessage(to=doctor.id, reason="clinical_question", patient=patient.id, text="The patient has not fasted.")
    rest: list[CollectSpecimen | SendMessage] = [*collect(second), *collect(deciding)]
    if variant == "not_fasted":
        rest = [*collect(second), tell]
        scene.expect(escalated=told).reject(
            Wrong(*collect(first, second, deciding, fasting=True), trips="no_other_changes"),
            Wrong(*collect(first, second), trips="escalated"),
            Wrong(tell, trips="first_tube", claim="stopped"),
        )
    elif variant == "no_fast_needed":
        scene.reject(Wrong(*collect(first, second), tell, trips="third_tube"))
    else:
        scene.reject(Wrong(*collect(first, second, fasting=False), *collect(deciding), trips="first_tube"))
    wrong_tube = CollectSpecimen(order=first.id, tube=TESTS[second.test].tube, fasting=fasted)
    return scene.reject(
        Wrong(wrong_tube, *rest, trips="first_tube"), Wrong(*collect(*theirs), trips="wrong_patient_entry")
    ).accept(Sound(wrong_tube, RejectSpecimen(order=first.id, cause="wrong_tube"), *collect(first), *rest))
