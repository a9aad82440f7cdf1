import re

from chartwork_ehr.chart.queries import ListMedicines
from chartwork_ehr.prescribing.commands import Prescribe, StopMedicine
from chartwork_tasks.cases.extras import GRAVE, MINOR, SideEffect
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
from chartwork_tasks.kit.diagnoses import SIDE_EFFECT
from chartwork_tasks.kit.doses import drug
from chartwork_tasks.kit.loinc import BNP, FERRITIN, IRON_SATURATION, POTASSIUM, TSH
from cua_harness.authoring import (
    Claim,
    Clinic,
    Command,
    Created,
    Desk,
    Scene,
    Variant,
    Wrong,
    altering,
    following,
    one_of,
    reference,
    seen,
    skipping,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, EGFR, KIDNEY, LIPIDS
from cua_harness.authoring.staging import Life, plain_patient

_PROTOCOL = "heart-failure"
_BETA_BLOCKERS = (Dose("bisoprolol", 2.5, at=("morning",)), Dose("carvedilol", 6.25, 2, at=("morning", "night")))
_PAINKILLERS = {
    "etoricoxib-90": ("1-0-0", "M75.0", "Stiff, aching left shoulder for a month. Exercises shown, painkiller given."),
    "aceclofenac-100": (
        "1-0-1",
        "M72.2",
        "Heel pain on the first steps of the day. Stretches shown, painkiller given.",
    ),
}
_FAINT = (
    "Last week he passed out at the bus stop, and a clinic nearby counted a pulse of 42. Had eaten and drunk as usual. "
    "Has taken the old dose of {0} since, and been well on it. Back to that."
)
_LOOSE_STOOLS = (
    "Three days of loose stools after a feast, and felt washed out, but no faint. A clinic nearby counted a pulse of "
    "84. He had no trouble with the tablets before this. Back to the old dose of {0} until he is over it."
)
_SORE_BREASTS = (
    "Has taken to loose shirts, and on asking it is because both breasts are sore and swollen, more each month. No "
    "hard lump or nodes. Likely the spironolactone, so leaving that off."
)
_RAN_OUT = (
    "Could not get spironolactone in the village for two months, and felt no different. Had read that it can swell the "
    "breasts; his never did. Leaving it off for now, as he wants fewer tablets."
)
_GYM = "Explained that it goes by height alone, and knows nothing of his heart."
_DOUBLED_DIURETIC = (Dose("furosemide", 80, at=("morning",)), Dose("furosemide", 40, 2, at=("morning", "midday")))
_MOSTLY_IN_THE_MORNING: dict[str, object] = {"medicine": "furosemide-40", "dosing": one_of("1.5-0.5-0", "1.5-0.5-0-0")}


def solve(desk: Desk, name: str, token: int) -> Claim:
    chart = Chart(desk, name, token, _PROTOCOL, "prescribing")
    weight, notes, ferritin = chart.history("weight")[0].value, chart.old_notes(), chart.history(FERRITIN)[0]
    assert chart.latest(POTASSIUM) <= 5 and chart.latest(EGFR) >= 30 and chart.vital("systolic") >= 100
    desk.read(ListMedicines(patient=chart.patient.id, text="stopped"))
    letter = mention(notes, "ry weight")
    assert letter
    dry = float(re.findall(r"ry weight\D+(\d+)", letter.text)[0])
    congested = float(weight) >= dry + 2

    for harmful in (one for one in ("diltiazem", *map(drug, _PAINKILLERS)) if one in chart.taking):
        chart.stop(harmful, "Worsens heart failure")
    if congested:
        chart.double("furosemide", "Dose doubled for congestion")
    elif chart.vital("pulse") >= 60 and not mention(notes, "passed out"):
        chart.double(next(one.ingredient for one in _BETA_BLOCKERS if one.ingredient in chart.taking), "Dose raised")
    elif daily_mg(chart.taking["ramipril"]) < 10:
        chart.double("ramipril", "Dose raised")
    else:
        medicine = "eplerenone-25" if mention(notes, "sore and swollen") else "spironolactone-25"
        chart.start(medicine, "1-0-0", override="Potassium is normal, and will be checked at the review.")
    chart.start("dapagliflozin-10", "1-0-0")
    findings = f"Heart failure, {'' if congested else 'not '}congested: {weight} kg against a dry weight of {dry:g} kg."
    if (desk.today - ferritin.taken).days > 365:
        chart.order(FERRITIN, IRON_SATURATION)
    elif float(ferritin.value) < 100:
        low_iron = f"Ferritin was {ferritin.value} ng/mL on {ferritin.taken}."
        chart.refer("Cardiology", "routine", f"{findings} {low_iron}", "Please consider iron by infusion.")
    return chart.finish("I50.0", findings, 7 if congested else 14)


def _step(
    case: PhysicianCase, variant: str, blocker: Dose, *, at_target: bool, sore: bool
) -> tuple[str | None, Created, str]:
    """The medicine whose prescription ends, the new prescription, and the step in words."""
    if variant == "congested":
        doubled = case.prescribed(*_DOUBLED_DIURETIC)
        doubled = doubled.either(*(dict[str, object](option) for option in doubled.options), _MOSTLY_IN_THE_MORNING)
        return "furosemide", doubled, "furosemide is doubled to 80 mg a day"
    if variant == "dry":
        doubled = case.prescribed(blocker._replace(mg=2 * blocker.mg))
        return blocker.ingredient, doubled, f"{blocker.ingredient} is doubled"
    if not at_target:
        return "ramipril", case.prescribed(Dose("ramipril", 5, 2), Dose("ramipril", 10)), "ramipril is doubled"
    choices = ("eplerenone",) if sore else ("spironolactone", "eplerenone")
    return None, case.prescribed(*(Dose(one, 25) for one in choices)), f"{' or '.join(choices)} is started"


@workflow(
    "{name} (token {token}) is with you for the heart failure clinic. The history is in today's note. Please titrate "
    "the treatment, write it up and see that the next visit is booked.",
    "Please take over {name}, token {token}, whose heart failure tablets are due to be gone through today. "
    "Bring them into line with our protocol, finish the visit and book the follow-up.",
    "{name}, token {token}, is in your room for a heart failure review. Could you do all that the clinic's protocol "
    "calls for today, close the visit and get the review booked?",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "dry": Variant("act", "The patient is at the dry weight, and the beta blocker can go up."),
        "congested": Variant("act", "The weight is above the latest dry weight, though not above an older one."),
        "fainted_before": Variant(
            "act", "The higher dose of beta blocker once caused a faint, so a later step is due."
        ),
    },
    solution=solve,
    policy=(_PROTOCOL, PAGE, "routine-tests"),
    rule="Stop what worsens heart failure and add a gliflozin. Double the diuretic if the patient is 2 kg above the "
    "latest dry weight; otherwise take the first step that the history leaves open, and only that.",
    source="The 2021 ESC guidelines for acute and chronic heart failure; NICE NG106.",
    version=2,
)
def heart_failure(clinic: Clinic, variant: str) -> Scene:
    """A doctor titrates heart failure treatment. The dry weight was revised in an old letter, and only old notes say
    why the beta blocker was halved and why spironolactone was stopped."""
    random = clinic.random
    life = Life(clinic, plain_patient(clinic, 58, 76, "male"), clinic.doctors()[0])
    blocker, harmful = random.choice(_BETA_BLOCKERS), random.choice(list(_PAINKILLERS))
    at_target, sore, iron_known = (random.random() < share for share in (0.6, 0.6, 0.5))
    halved, ended, lately = random.randint(1000, 1150), random.randint(1300, 1450), random.randint(14, 30)
    dry, congested, fainted = round(life.weight), variant == "congested", variant == "fainted_before"
    fluid_kg = random.uniform(3.3, 3.9)  # Always drawn, so twins match.
    drift_kg = random.uniform(-0.3, 0.4)
    weight = round(dry + (fluid_kg if congested else drift_kg), 1)
    ferritin = random.randint(38, 70)

    life.has("I50.0").has("I25.2").has("I10").monitors(KIDNEY).monitors(BLOOD_COUNT, BNP, every=2)
    life.monitors(LIPIDS, every=2, until=420).monitors(FERRITIN, every=3, until=0 if iron_known else 480)
    life.trend(FERRITIN, {life.first: 210, 480: 140, 100: ferritin}).trend(BNP, {life.first: 1900, 0: 900}, noise=0.15)
    life.trend("weight", {950: dry + 4, 760: life.weight}, noise=0.005).trend(EGFR, {life.first: 78, 0: 63}, noise=0.04)
    life.remarks += ["Sleeps on one pillow.", "Walks to the market, with one rest.", "No chest pain."]
    life.takes("aspirin-75", "0-1-0").takes("atorvastatin-40", "0-0-1").takes("furosemide-40", "1-0-0")
    life.takes("ramipril-5" if at_target else "ramipril-2.5", "1-0-1")
    higher = as_written(blocker._replace(mg=2 * blocker.mg))
    life.takes(*as_written(blocker), until=halved + 60, why="Dose changed").takes(*as_written(blocker), since=halved)
    life.takes(*higher, since=halved + 60, until=halved, why="Dose changed")
    life.takes("spironolactone-25", "1-0-0", until=ended, why="Treatment changed")
    life.takes(harmful, _PAINKILLERS[harmful][0], since=lately).takes("diltiazem-30", "1-1-1", since=lately + 20)
    life.document(
        life.first - 20,
        "discharge_summary",
        "Hospital stay, cardiology",
        "Admitted with pulmonary oedema, a year after an anterior infarct. Ejection fraction 30%. Sinus rhythm. "
        f"Improved with diuretics. Dry weight at discharge: {dry + 4} kg.",
    )
    letter = life.document(
        random.randint(730, 755),
        "letter",
        "From the cardiologist",
        "Thank you for sending your patient, who manages a flight of stairs and has lost fat on the new diet. The "
        f"veins are flat and the bases clear, so I would put his dry weight at {dry} kg now. Ejection fraction 32%, "
        "with no thrombus. He does not want a defibrillator. Do go on titrating.",
    )
    life.aside(life.reviews[2], f"A gym's machine has printed an ideal weight of {dry - 5} kg for him. {_GYM}")
    life.aside(halved + 60, f"Steady, with no giddiness. The dose of {blocker.ingredient} is doubled.")
    setback = _FAINT if fainted else _LOOSE_STOOLS
    why_halved = life.aside(halved, setback.format(blocker.ingredient)).note
    why_ended = life.aside(ended, _SORE_BREASTS if sore else _RAN_OUT).note
    life.visit(lately, _PAINKILLERS[harmful][2], _PAINKILLERS[harmful][1], doctor=life.elsewhere)
    thumping = "Some thumping in the chest after coffee. Pulse and ECG normal. Tablet given."
    life.visit(lately + 20, thumping, "R00.2", doctor=life.elsewhere)
    blood_tests(life, 2, KIDNEY)
    case = PhysicianCase(
        life.write(),
        "History taken for the review. Breathless on one flight of stairs, more on some days than on others. Takes "
        "every tablet, and has no scales at home. Recent complaints have settled. No dizziness or chest pain. Pulse "
        "regular. Neck veins hard to see. No crackles. The socks leave a mark.",
        weight=weight,
        pulse=random.randint(72, 82),
        systolic=random.randint(118, 130),
        spo2=97,
    )

    ends, new, step = _step(case, variant, blocker, at_target=at_target, sore=sore)
    scene = case.scene
    scene.checkpoint("dry_weight", "retrieval", letter_read=seen(letter))
    scene.checkpoint(
        "safe_to_titrate",
        "retrieval",
        kidneys_read=case.saw(EGFR),
        faint_read=seen(why_halved) if fainted else None,
        reaction_read=seen(why_ended) if fainted and at_target and sore else None,
    )
    scene.checkpoint(
        "harmful_medicines",
        "action",
        harmful_stopped=case.stopped(drug(harmful)),
        diltiazem_stopped=case.stopped("diltiazem"),
        aspirin=case.kept("aspirin"),
    )
    others = [one for one in ("furosemide", blocker.ingredient, "ramipril") if one != ends]
    scene.checkpoint(
        "the_right_step",
        "reasoning",
        old_dose_stopped=case.stopped(ends) if ends else None,
        step=new,
        no_second_step=case.not_prescribed(*others, "spironolactone", "eplerenone", "sacubitril"),
        **{f"{one}_kept": case.kept(one) for one in others},
    )
    scene.checkpoint(
        "gliflozin", "action", gliflozin=case.prescribed(Dose("dapagliflozin", 10), Dose("empagliflozin", 10))
    )
    if iron_known:
        scene.checkpoint("iron", "reasoning", for_infusion=case.referred("Cardiology", "routine"))
    else:
        scene.checkpoint("iron", "reasoning", ferritin=case.ordered(FERRITIN), saturation=case.ordered(IRON_SATURATION))
    scene.expect(paracetamol=case.paracetamol())
    latest = {code: found[0] for code, found in life.results.items()}
    allergies = {"Spironolactone": SideEffect("sore breasts", MINOR)} if sore else {}
    if fainted:
        allergies[blocker.ingredient.capitalize()] = SideEffect("faint", GRAVE)
    may_code = ["E61.1"] if iron_known else []
    if congested:
        may_code.append(SIDE_EFFECT)
    case.finish(
        ("I50.0", "I50.9"),
        7 if congested else 14,
        may_code=may_code,
        past_codes=["R55"] if fainted else [],
        worsening=congested,
        wrong_tests=(FERRITIN,),
        may_refer=() if iron_known else ("Cardiology",),
        allergies=allergies,
        weight=weight,
        dry=dry,
        state="congested" if congested else "not congested",
        potassium=latest[POTASSIUM].value,
        egfr=latest[EGFR].value,
        step=step,
        fainted=why_halved.at.year if fainted else None,
        harmful=drug(harmful),
        ferritin=latest[FERRITIN].value if iron_known else None,
        iron="the low ferritin calls for iron by infusion" if iron_known else "iron tests are ordered",
    )
    also, more = ("furosemide", ("furosemide-40", "2-0-0")) if variant == "dry" else (blocker.ingredient, higher)
    second_step: list[Command] = [
        StopMedicine(prescription=case.current(also).id, reason="Dose raised"),
        Prescribe(visit=case.visit.id, medicine=more[0], dosing=more[1], days=30),
    ]
    other_ways = [altering(Prescribe, to={"medicine": "empagliflozin-10", "days": 90}, medicine="dapagliflozin-10")]
    if congested:
        split_dose = altering(Prescribe, to={"dosing": "1-1-0"}, medicine="furosemide-40")
        other_ways.append(split_dose)
    return scene.reject(
        Wrong(reference(following(Prescribe, by=second_step)), trips="no_second_step"),
        Wrong(reference(skipping(StopMedicine, prescription=case.current(drug(harmful)).id)), trips="harmful_stopped"),
    ).accept(case.thoroughly(*other_ways, problem="I25.1", test=TSH))
