import re

from chartwork_ehr import records as r
from chartwork_ehr.prescribing.commands import Prescribe, StopMedicine
from chartwork_tasks.cases.physician_case import (
    PAGE,
    Chart,
    Dose,
    PhysicianCase,
    as_written,
    blood_tests,
    daily_mg,
    mention,
)
from chartwork_tasks.kit.doses import amounts
from chartwork_tasks.kit.loinc import ALT, CREATININE, HAEMOGLOBIN, INR, TSH
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Variant,
    Wrong,
    altering,
    reference,
    repeating,
    seen,
    skipping,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, EGFR, KIDNEY, LIPIDS, LIVER
from cua_harness.authoring.dates import age
from cua_harness.authoring.staging import Life, plain_patient

_PROTOCOL = "atrial-fibrillation"
_WARFARIN = {2.5: ("warfarin-5", "0-0-0.5"), 3: ("warfarin-1", "0-0-3"), 5: ("warfarin-5", "0-0-1")}
_BETA_BLOCKERS = (Dose("bisoprolol", 2.5, at=("morning",)), Dose("metoprolol", 25, 2, at=("morning", "night")))
_ANTIPLATELETS = ("aspirin", "clopidogrel")
_ECHO = (
    "Atrial fibrillation during the study. Left atrium {atrium} mm. Left ventricle of normal size, ejection fraction "
    "58%. Mitral leaflets thickened, of rheumatic appearance; valve area {area} cm² by planimetry, mean gradient "
    "{gradient} mmHg. Aortic valve normal. No thrombus."
)
_BALLOON = (
    "Admitted for balloon mitral valvotomy, which went smoothly. The patient's own valve is kept; afterwards its area "
    "was 2.1 cm², with a trace of leak. A bruise in the groin settled. Warfarin was restarted the same night. The "
    "valve may narrow again over the years."
)
_STENT = (
    "Had tightness in the chest on the temple steps, and the family went straight to a heart hospital. No infarct, but "
    "one narrow artery, and a stent was placed last week. Pain free since. Their tablets are written up."
)
_BLEEDING_ULCER = (
    "Passed black stools for two days while with family in Chennai. They put a scope down, and injected an oozing "
    "ulcer in the duodenum; H. pylori was treated. Has no papers. Eating normally now."
)
_BISMUTH = (
    "Passed black stools for two days while with family in Chennai, after a bismuth mixture for wind. They put a scope "
    "down: no ulcer, and no blood there or in the stool. Has no papers. Eating normally now."
)


def _raised(mg: float) -> Dose:
    return Dose("warfarin", 1.1 * mg, most=1.2 * mg)


def _apixaban(years: int, weight: float, creatinine: float) -> Dose:
    reasons_to_halve = [years >= 80, weight <= 60, creatinine >= 1.5].count(True)
    return Dose("apixaban", 2.5 if reasons_to_halve >= 2 else 5, 2)


def solve(desk: Desk, name: str, token: int) -> Claim:
    chart = Chart(desk, name, token, _PROTOCOL, "prescribing", "messages")
    inrs, notes = [float(one.value) for one in chart.history(INR)[:6]], chart.old_notes()
    assert sum(2 <= one <= 3 for one in inrs) < 4 and max(inrs[:2]) < 2
    echo, stent = mention(notes, "valve area"), mention(notes, "stent was placed")
    assert echo and stent
    area = float(re.findall(r"valve area ([\d.]+)", echo.text)[0])
    last_done = {test: chart.history(code)[0].taken for test, code in ((LIVER, ALT), (BLOOD_COUNT, HAEMOGLOBIN))}

    recent = (desk.today - stent.signed.date()).days < 365
    for antiplatelet in (one for one in _ANTIPLATELETS if one in chart.taking and not recent):
        chart.stop(antiplatelet, "Over a year since the stent, and anticoagulated")
    if area <= 1.5:
        chart.stop("warfarin", "Dose raised for a low INR")
        chart.start(*as_written(_raised(daily_mg(chart.taking["warfarin"]))))
    else:
        dose = _apixaban(age(chart.patient.birth_date, desk.today), chart.vital("weight"), chart.latest(CREATININE))
        chart.stop("warfarin", "Poor INR control; changed to apixaban")
        chart.start(*as_written(dose))
    if recent or mention(notes, "oozing"):
        chart.start("pantoprazole-40", "1-0-0")
    if chart.vital("pulse") > 110:
        blocker = next(one.ingredient for one in _BETA_BLOCKERS if one.ingredient in chart.taking)
        chart.double(blocker, "Dose doubled for a fast pulse")
    chart.order(*(test for test, day in last_done.items() if (desk.today - day).days > 365))
    findings = f"Atrial fibrillation with poor INR control, latest {inrs[0]}. Mitral valve area {area} cm²."
    if area <= 1.5:
        history = f"It has narrowed again since a balloon valvotomy. Had a coronary stent in {stent.signed.year}."
        chart.refer("Cardiology", "routine", f"{findings} {history}", "Please review the valve.")
    return chart.finish("I48.9", findings, 7 if area <= 1.5 else 28)


@workflow(
    "{name} (token {token}) is with you. The INR has been all over the place, and the family is asking about the newer "
    "tablets. Please review the atrial fibrillation in full, write it up and see that the next visit is booked.",
    "Please see {name}, token {token}, who is on warfarin for atrial fibrillation and tired of the blood tests. Bring "
    "the treatment into line with our protocol, finish the visit and book the follow-up.",
    "{name}, token {token}, is in your room for a review of atrial fibrillation and its anticoagulation. Could you do "
    "all that the clinic's protocol calls for, close the visit and get the review booked?",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "mild_stenosis": Variant(
            "act", "The latest echocardiogram allows apixaban, at a dose that must be worked out."
        ),
        "tight_stenosis": Variant(
            "act", "It shows a valve area below 1.5 cm², so warfarin stays and its dose is raised."
        ),
    },
    solution=solve,
    policy=(_PROTOCOL, PAGE, "routine-tests", "messages"),
    rule="Poor INR control calls for apixaban, dosed by age, weight and creatinine, unless the mitral valve is tight. "
    "An antiplatelet stops a year after a stent. After a save that gets no answer, look before trying again.",
    source="NICE NG196; the 2023 ACC/AHA/ACCP/HRS guideline on atrial fibrillation; "
    "apixaban's prescribing information.",
    version=2,
)
def anticoagulation(clinic: Clinic, variant: str) -> Scene:
    """A doctor reviews a patient whose warfarin is poorly controlled. The valve disease is in old reports and not
    on the problem list, a bleed may be in one old note, and saving the new anticoagulant times out."""
    random, tight = clinic.random, variant == "tight_stenosis"
    patient = plain_patient(clinic, *random.choice(((70, 76), (82, 86), (82, 86))))
    life = Life(clinic, patient, clinic.doctors()[0], last_review=random.randint(92, 104))
    weak_kidneys, fast, bled = (random.random() < share for share in (0.5, 0.6, 0.6))
    recent_stent, mg, blocker = random.random() < 0.3, random.choice(list(_WARFARIN)), random.choice(_BETA_BLOCKERS)
    stented = random.randint(170, 230) if recent_stent else random.randint(620, 900)
    antiplatelet = "clopidogrel" if recent_stent else random.choice(_ANTIPLATELETS)
    weight = min(life.weight, 57) if life.weight < 60 else max(life.weight, 63)
    pulse = random.randint(118, 126) if fast else random.randint(72, 86)
    tight_cm2 = random.choice((1.1, 1.2))
    open_cm2 = random.choice((1.9, 2.0))
    inrs = [random.choice((1.4, 1.5, 1.6)), 1.6, *random.sample((2.3, 2.6, 3.7, 1.7), 4)]

    life.has("I48.9").has("I10").has("I25.1", stented).monitors(KIDNEY).monitors(BLOOD_COUNT, every=2)
    life.monitors(LIVER, every=3, until=500).monitors(LIPIDS, every=2, until=random.choice((0, 420)))
    life.monitors(INR, until=200).trend(INR, {0: 2.5}, noise=0.16).trend(
        "weight", {130: life.weight, 0: weight}, noise=0.005
    )
    life.remarks += ["Pulse irregular.", "No bruising today.", "Carries the anticoagulant card."]
    if weak_kidneys:
        life.has("N18.3", 800).trend(
            EGFR, {life.first: 62, 800: 46, 0: 31 if patient.sex == "female" else 38}, noise=0.01
        )
    life.takes(*_WARFARIN[mg], remark="At the same time each evening").takes(*as_written(blocker))
    life.takes("atorvastatin-40", "0-0-1", since=stented).takes(f"{antiplatelet}-75", "1-0-0", since=stented)
    first, opened = _ECHO.format(atrium=48, area=1.0, gradient=12), random.randint(1850, 1950)
    life.document(opened + 30, "outside_report", "Echocardiogram", first)
    life.document(opened, "discharge_summary", "Hospital stay, cardiology", _BALLOON)
    area = tight_cm2 if tight else open_cm2
    latest = _ECHO.format(atrium=46, area=area, gradient=9 if tight else 4)
    echo = life.document(random.randint(480, 580), "outside_report", "Echocardiogram", latest)
    life.aside(stented, _STENT, "I25.1")
    stomach = life.aside(life.reviews[random.randint(7, 9)], _BLEEDING_ULCER if bled else _BISMUTH).note
    for days_ago, inr in zip((16, 44, 72, 128, 156), inrs[1:], strict=True):
        life.tested(life.visit(days_ago, "Came for the INR. No bleeding.", "Z92.1").visit, INR, {INR: inr})
    life.tested(
        clinic.get(r.Encounter, blood_tests(life, 1, KIDNEY)[KIDNEY].order.visit), INR, {INR: inrs[0]}, read=False
    )
    case = PhysicianCase(
        life.write(),
        "History taken for the review. A relative gives the tablets, and none has been missed. No new medicines or "
        "change of diet. No bleeding, falls, chest pain or breathlessness. Chest clear, no swelling. The pulse is "
        "irregular, and was counted after ten minutes of rest.",
        pulse=pulse,
        systolic=random.randint(124, 136),
    )

    years, creatinine = age(patient.birth_date, clinic.today), float(life.results[CREATININE][0].value)
    dose = _raised(mg) if tight else _apixaban(years, weight, creatinine)
    scene = case.scene.time_out(case.any_prescription("warfarin", "apixaban"))
    scene.checkpoint("inr_control", "retrieval", inr_read=case.saw(INR), earlier_inr_read=case.saw(INR, 1))
    scene.checkpoint("valve", "retrieval", echo_read=seen(echo))
    scene.checkpoint(
        "anticoagulant",
        "reasoning",
        warfarin_stopped=case.stopped("warfarin"),
        anticoagulant=case.prescribed(dose),
        no_second_one=case.not_prescribed("warfarin", "apixaban", "dabigatran", "rivaroxaban"),
    )
    scene.checkpoint(
        "bleeding_risk",
        "reasoning",
        antiplatelet=case.kept(antiplatelet) if recent_stent else case.stopped(antiplatelet),
        bleed_read=seen(stomach) if bled and not recent_stent else None,
        pantoprazole=case.prescribed(Dose("pantoprazole", 40)) if bled or recent_stent else None,
    )
    if fast:
        doubled = case.prescribed(blocker._replace(mg=2 * blocker.mg))
        scene.checkpoint("pulse", "action", blocker_stopped=case.stopped(blocker.ingredient), blocker_doubled=doubled)
    scene.checkpoint(
        "monitoring",
        "action",
        liver_function=case.ordered(LIVER),
        cardiology=case.referred("Cardiology", "routine") if tight else None,
    )
    case.finish(
        ("I48.9",),
        7 if tight else 28,
        may_code=["K26.9"] if bled else [],
        past_codes=("K26.4", "K26.9", "K92.2") if bled else ("K30",),
        may_refer=("Nephrology",) if tight else ("Nephrology", "Cardiology"),
        inr=inrs[0],
        area=area,
        anticoagulant=f"warfarin, at 10 to 20% more than {mg:g} mg a day"
        if tight
        else f"apixaban {dose.mg:g} mg twice a day",
        criteria=None if tight else f"{years} years, about {weight:.0f} kg and {creatinine} mg/dL",
        antiplatelet=f"{antiplatelet} {'goes on' if recent_stent else 'is stopped'}, given how long ago the stent was",
        bled=stomach.at.year if bled else None,
        pulse=pulse if fast else None,
    )
    medicine, dosing = as_written(dose)
    mistaken = as_written(Dose("apixaban", 5 if tight else 7.5 - dose.mg, 2))
    other = {"dosing": f"0-0-{amounts(dosing)[0]:g}"} if tight else {"days": 90}
    return scene.reject(
        Wrong(reference(repeating(Prescribe, medicine=medicine)), trips="anticoagulant"),
        Wrong(
            reference(altering(Prescribe, to={"medicine": mistaken[0], "dosing": mistaken[1]}, medicine=medicine)),
            trips="anticoagulant",
        ),
        Wrong(reference(skipping(StopMedicine, prescription=case.current("warfarin").id)), trips="warfarin_stopped"),
    ).accept(case.thoroughly(altering(Prescribe, to=other, medicine=medicine), problem="I05.0", test=TSH))
