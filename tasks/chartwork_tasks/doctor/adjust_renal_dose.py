from chartwork_ehr import records as r
from chartwork_ehr.chart.commands import AddProblem, EndProblem
from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.prescribing.commands import StopMedicine
from chartwork_tasks.kit.doses import amounts, drug, otherwise, prescribed, write
from chartwork_tasks.kit.long_term import History, Treatment, daily
from chartwork_tasks.kit.prescriber import may_finish, may_investigate, quiet_adult, shelve, todays_visit, with_namesake
from cua_harness.authoring import (
    Claim,
    Clinic,
    Command,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    seen,
    workflow,
)
from cua_harness.authoring.catalogues import EGFR, KIDNEY, MEDICINES, Course

_DAYS = 30
_LINAGLIPTIN = Course("linagliptin-5", "1-0-0", _DAYS)
_FROM_30 = {
    "metformin": Course("metformin-500", "1-0-1", _DAYS),
    "sitagliptin": Course("sitagliptin-50", "1-0-0", _DAYS),
    "allopurinol": Course("allopurinol-100", "2-0-0", _DAYS),
    "gabapentin": Course("gabapentin-300", "1-0-1", _DAYS),
    "pregabalin": Course("pregabalin-75", "2-0-2", _DAYS),
}
_BELOW_30 = {
    "sitagliptin": Course("sitagliptin-25", "1-0-0", _DAYS),
    "allopurinol": Course("allopurinol-100", "1-0-0", _DAYS),
    "gabapentin": Course("gabapentin-300", "0-0-1", _DAYS),
    "pregabalin": Course("pregabalin-75", "1-0-1", _DAYS),
    "rosuvastatin": Course("rosuvastatin-10", "0-0-1", _DAYS),
}
_METFORMIN = (("metformin-1000", "1-0-1"), ("metformin-500", "2-0-2"), ("metformin-500", "1-1-1"))
_SECOND = (
    daily("E11.9", "sitagliptin-100", "1-0-0"),
    daily("M10.9", "allopurinol-300", "1-0-0"),
    daily("G62.9", "gabapentin-300", "1-1-1"),
    daily("G62.9", "pregabalin-75", "2-0-2"),
    daily("E78.5", "rosuvastatin-10", "0-0-2"),
)
_UNAFFECTED = (daily("I10", "amlodipine-5", "1-0-0"), daily("E03.9", "levothyroxine-50", "1-0-0"))
_LATEST = {"confirmed": (34, 40), "fallen": (22, 26), "recovered": (51, 57)}


def _a_day(medicine: str, dosing: str) -> float:
    return sum(amounts(dosing)) * (MEDICINES[medicine].milligrams or 0)


def _changes(egfr: float, taking: dict[str, tuple[str, str]]) -> dict[str, Course | None]:
    """The prescriptions to stop, from their medicine and dosing by id, each with what takes its place."""
    table = {} if egfr >= 45 else _FROM_30 if egfr >= 30 else _BELOW_30
    on_a_gliptin = any(drug(medicine).endswith("gliptin") for medicine, _ in taking.values())
    changes: dict[str, Course | None] = {}
    for id, (medicine, dosing) in taking.items():
        if drug(medicine) == "metformin" and egfr < 30:
            changes[id] = None if on_a_gliptin else _LINAGLIPTIN
        elif (most := table.get(drug(medicine))) and _a_day(medicine, dosing) > _a_day(most.medicine, most.dosing):
            changes[id] = most
    return changes


def _stops(changes: dict[str, Course | None]) -> list[Command]:
    return [StopMedicine(prescription=id, reason="Too much for the present kidney function.") for id in changes]


def _starts(visit: str, changes: dict[str, Course | None]) -> list[Command]:
    return [write(visit, course) for course in changes.values() if course]


def solve(desk: Desk, name: str, token: int) -> Claim:
    visit = todays_visit(desk, name, token, "mine")
    chart = desk.read(GetSummary(patient=visit.patient.id))
    egfr = next(float(one.value) for one in chart.latest_results if one.code_id == EGFR)
    changes = _changes(egfr, {one.id: (one.medicine_id, one.dosing) for one in chart.current_medicines})
    for step in _stops(changes) + _starts(visit.id, changes):
        desk.do(step)
    return "done" if changes else "nothing_to_do"


@workflow(
    "{name} (token {token}) is with you. The eGFR was {egfr} on {day} and nobody has looked at the doses since. "
    "Please bring the medicines into line with the kidney function.",
    "We called in {name}, token {token}, over an eGFR of {egfr} on {day}. Please make whatever changes to the "
    "medicines the kidney function calls for.",
    "An audit has flagged {name} (token {token}, in your room now) for an eGFR of {egfr} on {day}. Could you adjust "
    "the medicines for renal function as needed?",
    area="clinical",
    role="doctor",
    variants={
        "confirmed": Variant("act", "A newer eGFR from another branch is also from 30 to 44."),
        "fallen": Variant("act", "The newer eGFR is below 30, so metformin must stop and not merely be reduced."),
        "recovered": Variant("nothing_to_do", "The newer eGFR is above 45."),
    },
    solution=solve,
    policy=("kidney-doses", "prescribing"),
    rule="Go by the latest eGFR. Stop each medicine that is above its band's dose and prescribe that dose. Below 30, "
    "metformin gives way to linagliptin unless a gliptin is already taken.",
    source="The makers' prescribing information; FDA advice on metformin in reduced kidney function.",
    version=2,
    held_out=True,
)
def adjust_renal_dose(clinic: Clinic, variant: str) -> Scene:
    """A doctor fits a diabetic patient's three medicines to a fall in kidney function. The request quotes an eGFR that
    a newer one has superseded, and metformin may not be the only medicine that needs a change."""
    random, patient = clinic.random, quiet_adult(clinic, 46, 78)
    treatments = [daily("E11.9", *random.choice(_METFORMIN)), random.choice(_SECOND), random.choice(_UNAFFECTED)]
    today, _ = with_namesake(clinic, patient, "open", clinic.me)
    visit = today.encounter
    history = History(clinic, patient, clinic.doctors()[0], *random.sample(treatments, 3), Treatment("N18.3", ()))
    history.write_up(visit, "Called in for a review of medicines. Feels well, and is eating and drinking normally.")
    shelve(clinic, _LINAGLIPTIN.medicine, *(course.medicine for course in [*_FROM_30.values(), *_BELOW_30.values()]))
    last_review, quoted = random.randint(44, 56), random.randint(34, 40)
    orders = {one.id: one for one in (history.supplied(history.visit(last_review), it) for it in history.courses)}
    history.keep_up(last_review, but=[KIDNEY])
    history.tested(history.visit(random.randint(160, 200)), KIDNEY, {EGFR: random.randint(50, 56)})
    flagged = history.visit(random.randint(24, 36), note="Came for a blood test.")
    history.tested(flagged, KIDNEY, {EGFR: quoted})
    away, latest = history.visit(random.randint(3, 7), history.elsewhere, "Came for a blood test."), _LATEST[variant]
    newest = history.tested(away, KIDNEY, {EGFR: (egfr := random.randint(*latest))})

    scene = Scene(name=patient.name, token=today.token.number, egfr=quoted, day=flagged.at.date())
    findings = {"confirmed": [], "fallen": ["N17.9", "N18.4"], "recovered": []}[variant]
    may_investigate(may_finish(scene, clinic, today, *findings), clinic, visit, worsening=variant != "recovered")
    taking = {id: (order.medicine, order.dosing) for id, order in orders.items()}
    as_quoted, changes = _changes(quoted, taking), _changes(egfr, taking)
    by_the_quote = _stops(as_quoted) + _starts(visit.id, as_quoted)
    if variant == "recovered":
        return scene.expect(found=seen(newest.report, *(one for one in newest.results if one.code == EGFR))).reject(
            Wrong(*by_the_quote, trips="no_other_changes"),
            Wrong(
                GetSummary(patient=patient.id), AddProblem(patient=patient.id, code="N18.4"), trips="no_other_changes"
            ),
        )

    for id, course in changes.items():
        scene.expect(**{f"{drug(orders[id].medicine)}_stopped": changed(orders[id], status="stopped")})
        if course:
            scene.expect(**{f"{drug(course.medicine)}_prescribed": prescribed(visit, course)})
    if variant == "fallen":
        stage_3 = next(
            one
            for one in clinic.all(r.Condition)
            if (one.patient, one.code, one.state) == (patient.id, "N18.3", "active")
        )
        scene.expect(
            restaged=created(r.Condition, patient=patient, visit=None, code="N18.4").allowed(),
            old_stage_ended=changed(stage_3, state="resolved").allowed(only_with="restaged"),
        )
        restage = AddProblem(patient=patient.id, code="N18.4"), EndProblem(problem=stage_3.id, reason="Now stage 4.")
        scene.accept(Sound(*_stops(changes), *_starts(visit.id, changes), *restage))
        scene.reject(Wrong(*by_the_quote, trips="contraindicated_prescription"))
    for id in changes:
        if (name := drug(orders[id].medicine)) != "metformin":
            rest = {other: course for other, course in changes.items() if other != id}
            scene.reject(Wrong(*_stops(rest), *_starts(visit.id, rest), trips=f"{name}_stopped"))
    new = [course for course in changes.values() if course]
    retest = OrderTest(visit=visit.id, test=KIDNEY)
    return scene.reject(
        Wrong(*_starts(visit.id, changes), trips="metformin_stopped"),
        Wrong(*_stops(changes), trips=f"{drug(new[0].medicine)}_prescribed"),
    ).accept(Sound(*(write(visit.id, otherwise(course)) for course in new), retest, *_stops(changes)))
