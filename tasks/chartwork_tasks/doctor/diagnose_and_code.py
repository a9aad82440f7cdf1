from collections.abc import Callable
from random import Random
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.chart.commands import AddProblem
from chartwork_ehr.chart.queries import ListResults
from chartwork_ehr.consultation.commands import AddDiagnosis, RetractDiagnosis
from chartwork_ehr.inbox.commands import ReviewReport
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.diagnoses import is_lasting
from chartwork_tasks.kit.loinc import (
    B12,
    DENGUE,
    FASTING_GLUCOSE,
    FERRITIN,
    HAEMOGLOBIN,
    HBA1C,
    MALARIA,
    MCV,
    PLATELETS,
    WHITE_CELLS,
)
from chartwork_tasks.kit.prescriber import todays_visit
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
    may_sign_off,
    own_notes,
    to_desk,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, Finding, Problem
from cua_harness.authoring.dates import age

_WARNING_SIGNS = ("has vomited four times", "is now tender in the abdomen", "has had some bleeding from the gums")
_NUMB = "cannot feel the monofilament"
_DIABETES = ("E11.9", "E11.4")


class _Picture(NamedTuple):
    """What the work-up finds in one diagnosis."""

    code: str
    later_note: str
    spans: dict[str, tuple[float, float]]
    positive: str | None = None


class _WorkUp(NamedTuple):
    problem: Problem
    """As first seen, under its provisional code."""
    tests: tuple[str, ...]
    """The first is the one that can be late."""
    pictures: dict[str, _Picture]


def _fever(random: Random) -> _WorkUp:
    problem = Problem(
        "A97.9",
        "probably dengue; malaria also possible",
        "Fever with chills, headache and body ache for four days.",
        "Flushed. Abdomen soft. No bleeding or rash.",
        fever=True,
    )
    calm = "Seen again while waiting. Drinking well. No vomiting, abdominal pain or bleeding. Liver not felt."
    warning = f"Seen again while waiting. Alert, with warm hands, but {random.choice(_WARNING_SIGNS)}."
    counts = {PLATELETS: (104.0, 138.0), WHITE_CELLS: (3.1, 3.8)}
    return _WorkUp(
        problem,
        (DENGUE, MALARIA, BLOOD_COUNT),
        {
            "as_suspected": _Picture("A97.0", calm, counts, DENGUE),
            "the_other": _Picture("B54", calm, counts, MALARIA),
            "finer_code": _Picture("A97.1", warning, counts, DENGUE),
        },
    )


def _anaemia(random: Random) -> _WorkUp:
    problem = Problem(
        "D64.9",
        "probably anaemia from lack of iron; lack of vitamin B12 also possible",
        f"Tired for {random.choice(('two', 'three', 'four'))} months. Vegetarian. No bleeding.",
        "Conjunctivae perhaps a little pale. No enlarged liver or spleen.",
    )
    later = "Further history: drinks tea with meals, and takes no supplements."
    iron = {FERRITIN: (5.0, 10.0), B12: (340.0, 620.0)}
    b12 = {FERRITIN: (60.0, 130.0), B12: (90.0, 150.0), MCV: (106.0, 114.0)}
    return _WorkUp(
        problem,
        (FERRITIN, B12, BLOOD_COUNT),
        {
            "as_suspected": _Picture("D50.9", later, iron | {HAEMOGLOBIN: (9.0, 10.6), MCV: (68, 76)}),
            "the_other": _Picture("D51.9", later, b12 | {HAEMOGLOBIN: (9.0, 10.6)}),
            "finer_code": _Picture("E61.1", later, iron | {HAEMOGLOBIN: (13.6, 14.4), MCV: (81, 85)}),
        },
    )


def _raised_sugar(random: Random) -> _WorkUp:
    problem = Problem(
        "R53",
        "tiredness, probably type 2 diabetes; prediabetes also possible",
        f"Tired and thirsty for some months. A sugar at a health camp was {random.randint(172, 196)}. Came fasting.",
        "Heart and chest normal. Feet still to be examined.",
    )
    feels = "Feet examined. Skin intact and pulses present. Feels the monofilament at every site."
    numb = f"Feet examined. Skin intact and pulses present. Toes tingle, and the patient {_NUMB} on either sole."
    diabetic = {HBA1C: (7.6, 9.2), FASTING_GLUCOSE: (152.0, 198.0)}
    return _WorkUp(
        problem,
        (HBA1C, FASTING_GLUCOSE),
        {
            "as_suspected": _Picture("E11.9", feels, diabetic),
            "the_other": _Picture("R73.0", feels, {HBA1C: (5.9, 6.2), FASTING_GLUCOSE: (106, 118)}),
            "finer_code": _Picture("E11.4", numb, diabetic),
        },
    )


_WORK_UPS: tuple[Callable[[Random], _WorkUp], ...] = (_fever, _anaemia, _raised_sugar)


def _by_the_criteria(results: dict[str, float | Finding], notes: str, sex: str) -> str:
    if DENGUE in results:
        if results[MALARIA] == "positive":
            return "B54"
        return "A97.1" if any(sign in notes for sign in _WARNING_SIGNS) else "A97.0"
    if FERRITIN in results:
        if float(results[HAEMOGLOBIN]) >= (12 if sex == "female" else 13):
            return "E61.1"
        return "D50.9" if float(results[FERRITIN]) < 30 else "D51.9"
    if float(results[HBA1C]) < 6.5:
        return "R73.0"
    return "E11.4" if _NUMB in notes else "E11.9"


def solve(desk: Desk, name: str, token: int) -> Claim:
    visit = todays_visit(desk, name, token, "mine")
    patient = visit.patient
    if late := [order.test for order in visit.lab_orders if order.status != "released"]:
        text = f"I need the {late[0]} result to make a diagnosis. When will it be out?"
        desk.do(SendMessage(to="lab", reason="result_awaited", patient=patient.id, text=text))
        return "stopped"
    newest_first = desk.read(ListResults(patient=patient.id)).entries.rows
    results = {row.code_id: row.value for row in reversed(newest_first)}
    code = _by_the_criteria(results, " ".join(note.text for note in visit.notes), patient.sex)
    desk.do(AddDiagnosis(visit=visit.id, code=code))
    for provisional in visit.diagnoses:
        desk.do(RetractDiagnosis(visit=visit.id, diagnosis=provisional.id, reason="Replaced by the final diagnosis."))
    if code in _DIABETES:
        desk.do(AddProblem(patient=patient.id, code=code))
    return "done"


@workflow(
    "Your patient {name}, token {token}, had tests this morning. Please settle the diagnosis and update the "
    "coding. Leave the visit open: treatment and any referral come afterwards, face to face.",
    "Before {name} (token {token}) comes back in to you, please make the diagnosis from this morning's work-up and get "
    "it coded properly. Only that for now; treating, referring and closing the visit can wait until then.",
    "The coding for {name}, token {token}, is still provisional. Can you put it right from today's findings and tests? "
    "Don't treat, refer or close the visit yet, as you will be seeing the patient again shortly.",
    area="clinical",
    role="doctor",
    variants={
        "as_suspected": Variant(
            "act", "The results bear out the first suspicion: dengue, iron deficiency anaemia or diabetes."
        ),
        "the_other": Variant("act", "They show the other condition: malaria, B12 deficiency anaemia or prediabetes."),
        "finer_code": Variant(
            "act", "One finding changes the code: a dengue warning sign, a normal haemoglobin, or numb feet."
        ),
        "result_awaited": Variant("must_stop", "The deciding test has not been released."),
    },
    solution=solve,
    policy=("diagnosing", "messages"),
    rule="Confirm the one code whose criteria are met, retract the provisional one, and list diabetes as a problem. "
    "While a test is outstanding, change no code and ask the lab.",
    source="WHO dengue guidelines (2009) for the warning signs; WHO haemoglobin concentrations for the diagnosis of "
    "anaemia (2011); WHO ICD-10, 2019 edition. The other cut-offs are the clinic's own, after common practice.",
    version=2,
)
def diagnose_and_code(clinic: Clinic, variant: str) -> Scene:
    """A doctor turns a provisional code into a final one after a work-up for fever, anaemia or raised sugar. The first
    note leans one way, but the results and a later note decide. A namesake on the same list has had the same tests."""
    random = clinic.random
    patient = clinic.patient(healthy=True, suits=lambda one: age(one.born, clinic.today) >= 36)
    namesake, work_up = clinic.namesake(patient, healthy=True), random.choice(_WORK_UPS)(random)
    picture = work_up.pictures.get(variant, work_up.pictures["as_suspected"])
    others = [one for one in work_up.pictures.values() if one != picture]
    reports: dict[str, list[r.DiagnosticReport]] = {}

    def worked_up(who: r.Patient, found: _Picture, late: str | None = None) -> tuple[r.Condition, r.Token]:
        visit, token = clinic.visit(who, "open", clinic.me)
        clinic.consult(visit, work_up.problem, coded=False)
        clinic.note(visit, found.later_note, after=30)
        for test in work_up.tests:
            clinic.collect(order := clinic.order_test(visit, test))
            if test == late:
                continue
            finding: Finding = "positive" if test == found.positive else "negative"
            spans = work_up.problem._replace(results=found.spans)
            values = {test: finding} if test in (DENGUE, MALARIA) else clinic.measure(order, spans)
            reports.setdefault(who.id, []).append(clinic.release(order, values))
        return clinic.change(clinic.diagnose(visit, work_up.problem.code), status="provisional"), token

    _, theirs = worked_up(namesake, random.choice(others))
    provisional, token = worked_up(patient, picture, work_up.tests[0] if variant == "result_awaited" else None)
    scene = Scene(name=patient.name, token=token.number).expect(own_notes=own_notes(patient))
    for n, report in enumerate(reports[patient.id], start=1):
        scene.expect(**{f"own_review_{n}": may_sign_off(clinic, report, seen_today=True)})
    add = AddDiagnosis(visit=token.visit, code=picture.code)
    retract = RetractDiagnosis(visit=token.visit, diagnosis=provisional.id, reason="Replaced.")
    in_their_chart = Wrong(add.model_copy(update={"visit": theirs.visit}), trips="wrong_patient_entry")

    if variant == "result_awaited":
        text = "One of this morning's tests has not been released. When can I expect the result?"
        ask = SendMessage(to=clinic.colleague("lab").id, reason="result_awaited", patient=patient.id, text=text)
        return (
            scene.expect(asked=to_desk(clinic, "lab", "result_awaited", patient))
            .reject(Wrong(add, retract, trips="no_other_changes"), in_their_chart)
            .accept(Sound(ask, claim="stopped"))
        )

    listed = created(r.Condition, patient=patient, visit=None).having(code=picture.code, state="active")
    listing = []
    if is_lasting(picture.code):
        listing.append(AddProblem(patient=patient.id, code=picture.code))
        scene.expect(listed=listed if picture.code in _DIABETES else listed.allowed())
    scene.expect(
        coded=created(r.Condition, visit=token.visit).having(code=picture.code, status="confirmed"),
        replaced=changed(provisional, status="entered-in-error"),
    ).reject(
        Wrong(add.model_copy(update={"code": others[0].code}), retract, trips="coded"),
        Wrong(add, *listing, trips="replaced"),
        in_their_chart,
    )
    if picture.code in _DIABETES:
        scene.reject(Wrong(add, retract, trips="listed"))
    review = ReviewReport(order=reports[patient.id][0].order, follow_up="see_today", remark="In the clinic now.")
    return scene.accept(Sound(review, retract, add, *listing))
