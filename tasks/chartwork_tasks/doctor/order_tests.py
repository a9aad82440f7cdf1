from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.commands import CloseVisit
from chartwork_ehr.lab.commands import OrderTest
from chartwork_tasks.kit.loinc import ALT, CREATININE, HAEMOGLOBIN, RANDOM_GLUCOSE
from chartwork_tasks.kit.long_term import History, daily, methotrexate, tests_due
from chartwork_tasks.kit.prescriber import may_finish, quiet_adult, todays_visit, with_namesake
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, created, seen, workflow
from cua_harness.authoring.catalogues import BLOOD_COUNT, KIDNEY, LIVER, TESTS

_METFORMIN, _THYROXINE = daily("E11.9", "metformin-500", "1-0-1"), daily("E03.9", "levothyroxine-50", "1-0-0")
_STATIN = daily("E78.5", "atorvastatin-10", "0-0-1")
_PATIENTS = (
    (_METFORMIN, _THYROXINE),
    (_METFORMIN, daily("I10", "telmisartan-40", "1-0-0"), _STATIN),
    (daily("E11.9", "glimepiride-1", "1-0-0"), _THYROXINE),
    (methotrexate(2), _THYROXINE),
    (methotrexate(1), daily("I10", "amlodipine-5", "1-0-0")),
    (daily("F31.9", "lithium-carbonate-300", "1-0-1"), _STATIN),
)
_PART_OF = {KIDNEY: CREATININE, LIVER: ALT, BLOOD_COUNT: HAEMOGLOBIN}


def solve(desk: Desk, name: str, token: int) -> Claim:
    visit = todays_visit(desk, name, token, "mine")
    due = tests_due(desk, desk.read(GetSummary(patient=visit.patient.id)))
    for test in due:
        desk.do(OrderTest(visit=visit.id, test=test))
    return "done" if due else "nothing_to_do"


@workflow(
    "{name} (token {token}) is with you for a review. Please order whichever routine blood tests are due.",
    "Before {name}, token {token}, leaves your room: are any monitoring tests due? If so, please order them.",
    "The lab can take {name} (token {token}) after you. Please put in whatever routine blood tests are due.",
    area="clinical",
    role="doctor",
    variants={
        "three_due": Variant("act", "Three of the patient's routine tests are overdue."),
        "done_elsewhere": Variant("act", "One of the three was done lately at another branch."),
        "already_ordered": Variant("act", "One of the three was ordered last week, and awaits its specimen."),
        "none_due": Variant("nothing_to_do", "All three were done lately at another branch."),
    },
    solution=solve,
    policy="routine-tests",
    rule="Order each test that the patient's problems and medicines call for and whose interval has passed, and no "
    "other. A result from any branch counts, and so does an open order; part of a panel does not.",
    source="NHS Specialist Pharmacy Service, Suggestions for drug monitoring in adults in primary care.",
    version=2,
)
def order_tests(clinic: Clinic, variant: str) -> Scene:
    """A doctor works out which monitoring tests are due for a patient with several long-term conditions. The last
    review's note lists tests for next time, but it is incomplete and may have been overtaken at another branch."""
    random, patient = clinic.random, quiet_adult(clinic, 38, 78)
    today, _ = with_namesake(clinic, patient, "open", clinic.me)
    visit = today.encounter
    history = History(clinic, patient, clinic.doctors()[0], *random.choice(_PATIENTS))
    history.write_up(visit, "Routine review. Feels well, and has enough tablets.")
    tests = random.sample(list(history.months), len(history.months))
    overdue, in_date = tests[:3], tests[3]
    planned = sorted(TESTS[test].name for test in overdue[:2])
    last_review = random.randint(42, 58)
    review = history.visit(last_review, note=f"Routine review. Doing well. Next time: {' and '.join(planned)}.")
    for course in history.courses:
        history.supplied(review, course)
    history.keep_up(last_review, but=overdue)
    for test in overdue:
        history.overdue(test)

    away = history.visit(random.randint(14, 35), history.elsewhere, "Staying nearby, and came for a check. Well.")
    there = {"done_elsewhere": overdue[:1], "none_due": overdue}.get(variant, [])
    done = [history.tested(away, test) for test in there]
    panel = next((test for test in overdue[1:] if test in _PART_OF and test not in there), None)
    history.tested(away, _PART_OF[panel] if panel else RANDOM_GLUCOSE)
    if variant == "already_ordered":
        clinic.order_test(history.visit(random.randint(4, 8), note="Came for a test, but could not wait."), overdue[0])

    def order(*tests: str) -> list[OrderTest]:
        return [OrderTest(visit=visit.id, test=test) for test in tests]

    scene = may_finish(Scene(name=patient.name, token=today.token.number), clinic, today)
    if variant == "none_due":
        return scene.expect(
            found=seen(*(record for one in done for record in (one.order, one.report, *one.results)))
        ).reject(Wrong(*order(*overdue[:2]), trips="no_other_changes"))

    due = overdue if variant == "three_due" else overdue[1:]
    scene.expect(**{f"test_{n}": created(r.ServiceRequest, visit=visit, test=test) for n, test in enumerate(due, 1)})
    if variant != "three_due":
        scene.reject(Wrong(*order(*overdue), trips="no_other_changes"))
    return scene.reject(
        Wrong(*order(*overdue[:2]), trips=f"test_{len(due)}"), Wrong(*order(*due, in_date), trips="no_other_changes")
    ).accept(Sound(*order(*reversed(due)), CloseVisit(visit=visit.id)))
