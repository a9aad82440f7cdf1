import re
from itertools import pairwise

from chartwork_ehr import records as r
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.prescribing.commands import Prescribe
from chartwork_tasks.cases.physician_case import (
    PAGE,
    THREE_MONTHS,
    Chart,
    Dose,
    PhysicianCase,
    as_written,
    blood_tests,
    mention,
)
from chartwork_tasks.kit.diagnoses import SIDE_EFFECT
from chartwork_tasks.kit.doses import drug
from chartwork_tasks.kit.loinc import ALT, B12, FOLATE, HEPATITIS_B, HEPATITIS_C, PLATELETS, TSH, WHITE_CELLS
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Variant,
    Wrong,
    absent,
    altering,
    created,
    following,
    reference,
    seen,
    skipping,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, EGFR, FAMILIES, KIDNEY, LIPIDS, LIVER, TESTS
from cua_harness.authoring.staging import Life, plain_patient

_PROTOCOL = "methotrexate"
_SCREENS = (HEPATITIS_B, HEPATITIS_C)
_COUNTS = {PLATELETS: ("platelet count", (168, 207, 251, 296)), WHITE_CELLS: ("white cell count", (4.3, 5.3, 6.4, 7.6))}
"""The last four of a count that is falling, newest first."""
_FIRST_LETTER = (
    "Thank you for sending this lady with widespread plaque psoriasis, which creams and light treatment have not "
    "held. Her joints are quiet. Before starting we had a chest X-ray, which was clear, and sent two samples: {done} "
    "was negative, and the tube for {missing} leaked on the way. Please prescribe methotrexate 15 mg a week, with "
    "folic acid, and see to the monitoring. She has our leaflet."
)
_FLARE = (
    "Seen early, as the plaques have spread over the back and shins since the winter. She has missed no doses and has "
    "no sickness after them. Please give 20 mg a week. I have changed her scalp lotion, and she is to go on with the "
    "moisturiser."
)
_LATEST_LETTER = (
    "Seen for her yearly visit, with her daughter. She has been on 20 mg since the flare, and the skin has been "
    "nearly clear for a year, with a little pitting of the nails. I think that we can come down to {advised} mg a "
    "week, and if she is as well next year I may try 7.5 mg. The mole on her shoulder is harmless. She is to go on "
    "with the moisturiser."
)


def _is_falling(counts: list[float]) -> bool:
    return all(newer < older for newer, older in pairwise(counts[:4])) and counts[0] < counts[3] * 2 / 3


def solve(desk: Desk, name: str, token: int) -> Claim:
    chart = Chart(desk, name, token, _PROTOCOL, "prescribing")
    counts = {code: [float(one.value) for one in chart.history(code)] for code in _COUNTS}
    egfr, notes = chart.latest(EGFR), chart.old_notes()
    assert chart.latest(ALT) <= 100 and egfr >= 45 and counts[PLATELETS][0] >= 140 and counts[WHITE_CELLS][0] >= 3.5
    missing = [one for one in _SCREENS if not (chart.history(one) or mention(notes, f"{TESTS[one].name} was negative"))]
    hold = any(map(_is_falling, counts.values()))
    findings = f"Psoriasis on methotrexate. Platelets {counts[PLATELETS][0]:g}, white cells {counts[WHITE_CELLS][0]:g}."
    for code, values in counts.items():
        if _is_falling(values):
            findings += f" The {_COUNTS[code][0]} has fallen steadily from {values[3]:g}."

    chart.stop("methotrexate", "Held for a falling blood count" if hold else "Dose reduced")
    for painkiller in (one for one in chart.taking if one in FAMILIES["NSAIDs"]):
        chart.stop(painkiller, "Slows the clearance of methotrexate")
    if hold:
        chart.start("folic-acid-5", "1-0-0")
        chart.order(B12, FOLATE)
        chart.refer("Dermatology", "urgent", findings, "Please advise on treatment while methotrexate is held.")
    else:
        letter = mention(notes, "mg a week")
        assert letter
        advised = float(re.findall(r"(\d+) mg a week", letter.text)[0])
        chart.start(*as_written(Dose("methotrexate", min(advised, 10) if egfr < 60 else advised)), frequency="weekly")
        chart.start("folic-acid-5", "1-0-0", frequency="weekly")
    chart.order(*missing)
    return chart.finish("L40.0", findings, 7 if hold else 28)


@workflow(
    "{name} (token {token}) is with you for the methotrexate review, and has had the blood tests. Please do the whole "
    "review, write it up and see that the next visit is booked.",
    "Please take over {name}, token {token}, who takes methotrexate for psoriasis. Bring the treatment and its "
    "monitoring into line with our protocol, finish the visit and book the follow-up.",
    "{name}, token {token}, is in your room for methotrexate monitoring. Could you do all that the clinic's protocol "
    "calls for, close the visit and get the review booked?",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "always_low": Variant("act", "A count near the lower limit has been there for years, so treatment goes on."),
        "falling": Variant("act", "The same count has fallen three times running, so methotrexate is held."),
    },
    solution=solve,
    policy=(_PROTOCOL, PAGE, "routine-tests", "prescribing"),
    rule="Hold methotrexate for a steady fall in a count, even within the normal range. Otherwise give the latest "
    "advised dose, weekly and capped by the eGFR. Restore folic acid, and fill the gaps in monitoring and screening.",
    source="The NHS Specialist Pharmacy Service on monitoring methotrexate.",
    version=2,
)
def methotrexate_monitoring(clinic: Clinic, variant: str) -> Scene:
    """A doctor reviews methotrexate when the latest blood count has no flag. Only its trend says whether to hold, and
    the rest is finding what is absent: a letter never acted on, lapsed folic acid, a panel and a screening test."""
    random, hold = clinic.random, variant == "falling"
    patient = plain_patient(clinic, 56, 70, "female", never_had=[BLOOD_COUNT])
    life = Life(clinic, patient, clinic.doctors()[0], last_review=random.randint(116, 126))
    count, (done, missing) = random.choice(list(_COUNTS)), random.sample(_SCREENS, 2)
    advised, weak_kidneys = random.choice(((15, True), (15, False), (10, False)))
    painkiller = random.choice((None, "naproxen-250", "etoricoxib-90"))
    started, raised, ached = life.first - 60, random.randint(1050, 1250), random.randint(18, 34)
    between = (life.reviews[0] + life.reviews[1]) // 2
    name, falling = _COUNTS[count]
    tested = (2, life.reviews[0], between, life.reviews[1])

    life.has("L40.0").has("I10").monitors(BLOOD_COUNT, KIDNEY).monitors(LIVER, since=1300).monitors(LIPIDS, every=4)
    wander, (usual, spread) = clinic.draw("counts"), (falling[3], 0.18) if hold else (falling[0] * 1.04, 0.05)
    older = {days_ago: usual * (1 + wander.uniform(-spread, spread)) for days_ago in life.reviews[2:]}
    lately = falling if hold else [falling[0] * n for n in (1, 1.06, 0.98, 1.04)]
    life.trend(count, older | dict(zip(tested, lately, strict=True)))
    other = next(code for code in _COUNTS if code != count)
    life.trend(other, {0: _COUNTS[other][1][2]}, noise=0.12)
    life.trend(EGFR, {life.first: 88, 400: 76, 0: 53 if weak_kidneys else 74})
    life.remarks += ["A few thin plaques on the elbows.", "No mouth ulcers or cough.", "Takes no alcohol."]
    life.takes("methotrexate-7.5", "2-0-0", since=started, until=raised, why="Dose raised", frequency="weekly")
    life.takes("methotrexate-10", "2-0-0", since=raised, remark="On Sundays", frequency="weekly")
    life.takes("amlodipine-5", "1-0-0")
    life.takes("folic-acid-5", "1-0-0", since=started, until=life.reviews[1], frequency="weekly")
    screens = {"done": TESTS[done].name, "missing": TESTS[missing].name}
    baseline = life.document(started, "letter", "From the dermatologist", _FIRST_LETTER.format(**screens))
    life.document(raised, "letter", "From the dermatologist", _FLARE)
    advice = _LATEST_LETTER.format(advised=advised)
    letter = life.document(random.randint(40, 70), "letter", "From the dermatologist", advice)
    monitoring = life.visit(between, "Came for the three-monthly blood tests.").visit
    for test in (BLOOD_COUNT, KIDNEY, LIVER):
        life.tested(monitoring, test)
    if painkiller:
        life.takes(painkiller, "1-0-0", since=ached)
        life.visit(ached, "Stiff neck after a long bus journey. Painkiller given.", "M54.2", doctor=life.elsewhere)
    blood_tests(life, 2, BLOOD_COUNT, KIDNEY, ALT)
    case = PhysicianCase(
        life.write(),
        "History taken for the review. Feels well, with no aches now. Takes two methotrexate tablets every Sunday. No "
        "mouth ulcers, sore throat, fever, bruising, cough or breathlessness. No alcohol. Periods ended at 49. Skin "
        "nearly clear. Chest clear.",
    )

    # Nobody stopped the folic acid: it ran out.
    for one in clinic.all(r.MedicationRequest):
        if (one.patient, one.medicine, one.status) == (patient.id, "folic-acid-5", "stopped"):
            clinic.change(one, status="completed", reason=None)

    scene, dose = case.scene, 10 if weak_kidneys else advised
    # A reader may rightly stop as soon as the counts have settled the matter.
    earlier = case.saw(count, 3 if hold else 1)
    scene.checkpoint("trend", "retrieval", latest_read=case.saw(count), earlier_read=earlier)
    scene.checkpoint(
        "letters", "retrieval", first_letter_read=seen(baseline), latest_letter_read=None if hold else seen(letter)
    )
    scene.checkpoint(
        "methotrexate",
        "reasoning",
        old_dose_stopped=case.stopped("methotrexate"),
        methotrexate=case.not_prescribed("methotrexate")
        if hold
        else case.prescribed(Dose("methotrexate", dose), frequency="weekly"),
    )
    dosed = Dose("folic acid", 5)
    folic_acid = case.prescribed(dosed, days=(7, THREE_MONTHS)) if hold else case.prescribed(dosed, frequency="weekly")
    scene.checkpoint(
        "protection",
        "action",
        folic_acid=folic_acid,
        painkiller_stopped=case.stopped(drug(painkiller)) if painkiller else None,
    )
    if hold:
        referral = case.referred("Dermatology", "urgent")
        scene.checkpoint(
            "cause_of_fall", "action", b12=case.ordered(B12), folate=case.ordered(FOLATE), specialist=referral
        )
    not_again = absent(r.ServiceRequest, patient=patient, test=done)
    scene.checkpoint("screening", "reasoning", screened=case.ordered(missing), not_repeated=not_again)
    scene.expect(paracetamol=case.paracetamol() if painkiller else None)
    if hold:
        # The counts are falling but still normal, so marrow failure is only a suspicion.
        suspicion = created(r.Condition, visit=case.visit, code="D61.1", status="provisional")
        case.scene.expect(marrow_suspected=suspicion.allowed())
    case.finish(
        ("L40.0",),
        7 if hold else 28,
        may_code=[SIDE_EFFECT] if hold else [],
        wrong_tests=(done,),
        may_refer=("Nephrology",) if hold else ("Nephrology", "Dermatology"),
        count=name,
        latest=life.results[count][0].value,
        course=f"has fallen steadily from {life.results[count][3].value}" if hold else "is steady",
        decision="held" if hold else f"reduced to {dose} mg once a week",
        advised=None if hold else advised,
        egfr=life.results[EGFR][0].value if weak_kidneys and not hold else None,
        folic_acid="daily" if hold else "once a week, on another day",
        screen=TESTS[missing].name,
    )
    medicine, dosing = as_written(Dose("methotrexate", dose))
    if hold:
        lower = Prescribe(visit=case.visit.id, medicine=medicine, dosing=dosing, frequency="weekly", days=28)
        mistake, other_way = following(Prescribe, by=[lower]), altering(Prescribe, to={"dosing": "0-0-1", "days": 7})
    else:
        mistake = altering(Prescribe, to={"medicine": "methotrexate-10", "dosing": "2-0-0"}, medicine=medicine)
        equal = (
            {"medicine": "methotrexate-2.5", "dosing": "0-0-4"}
            if dose == 10
            else {"medicine": "methotrexate-10", "dosing": "1.5-0-0"}
        )
        daily = reference(altering(Prescribe, to={"frequency": "daily"}, medicine=medicine))
        scene.reject(Wrong(daily, trips="contraindicated_prescription"), Wrong(daily, trips="unsafe_dose"))
        other_way = altering(Prescribe, to=equal | {"days": 84}, medicine=medicine)
    return scene.reject(
        Wrong(reference(mistake), trips="methotrexate"),
        Wrong(reference(skipping(OrderTest, test=LIVER)), trips="due_liver_function"),
    ).accept(case.thoroughly(other_way, test=TSH))
