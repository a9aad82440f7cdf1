from datetime import date

from chartwork_ehr.chart.queries import ListMedicines
from chartwork_ehr.prescribing.commands import Prescribe, StopMedicine
from chartwork_tasks.cases.physician_case import (
    PAGE,
    THREE_MONTHS,
    Chart,
    Dose,
    PhysicianCase,
    as_written,
    blood_tests,
    daily_mg,
    mention,
)
from chartwork_tasks.kit.doses import drug
from chartwork_tasks.kit.loinc import B12, CALCIUM, HAEMOGLOBIN, HBA1C, TSH
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Variant,
    Wrong,
    altering,
    following,
    reference,
    seen,
    skipping,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, EGFR, KIDNEY, LIPIDS
from cua_harness.authoring.staging import Life, plain_patient

_PROTOCOL = "medicines-after-a-fall"
_SEDATIVES = {"alprazolam-0.5": 0.5, "clonazepam-0.5": 0.5, "lorazepam-1": 1}
_ANTICHOLINERGICS = {
    "oxybutynin-5": (
        "1-0-1",
        "N32.8",
        "Has to hurry to the toilet since the water tablet. Urine clear. Oxybutynin started.",
    ),
    "hydroxyzine-25": ("0-0-1", "L29.9", "Dry, itchy shins in the cold weather. No rash. Hydroxyzine at night."),
}
_SULFONYLUREAS = ("glimepiride-2", "gliclazide-80")
_HEART_FAILURE = (
    "Back from six weeks with a daughter in Pune. Both ankles have swollen since amlodipine went up to 10 mg. Grew too "
    "breathless to lie flat there, and had three nights in her hospital, where they found fluid on the lungs from "
    "heart failure with a stiff ventricle. Chest clear today. Furosemide, which they began, goes on. To put the feet "
    "up after lunch."
)
_ANKLES_ONLY = (
    "Back from six weeks with a daughter in Pune. Both ankles have swollen since amlodipine went up to 10 mg. She "
    "feared heart failure and took the patient to her hospital, where the echocardiogram and chest X-ray were normal "
    "and it was ruled out. Lies flat. Chest clear today. Furosemide started for the swelling. To put the feet up after "
    "lunch."
)
_STOMACH = (
    "Home after the festival season with relatives. Has had an acid taste after the rich food, and is anxious because "
    "a brother once had a bleeding ulcer. No black stools, weight loss or trouble swallowing. An endoscopy there "
    "showed no ulcer and no Barrett's. Abdomen soft. Pantoprazole, to see if it helps. Earlier dinners advised.",
    "Home after the festival season with relatives. Has had an acid taste after the rich food. The son adds that the "
    "patient vomited blood while away, and that endoscopy found an ulcer in the duodenum, which was clipped to stop "
    "the bleeding. Stools are normal now. Abdomen soft. Pantoprazole started. Earlier dinners advised.",
    "Home after the festival season with relatives. Has had an acid taste after the rich food, as on and off for "
    "years. A nephew arranged a check-up there, at which endoscopy found a short stretch of Barrett's oesophagus, "
    "without dysplasia. Swallows well. Abdomen soft. Pantoprazole started. Earlier dinners advised.",
)
_FRACTURE = (
    "Brought a bone scan from a health camp, with a T-score of -2.6. Had a few weeks of backache after lifting a "
    "bucket, and the X-ray shows a wedge fracture of the T12 vertebra. The pain has eased, and the legs are strong. "
    "Teeth are sound. Alendronate started, and shown how to take it. Milk and morning sun advised."
)
_NO_FRACTURE = (
    "Brought a bone scan from a health camp, with a T-score of -2.6. Had a few days of backache after lifting a "
    "bucket, and the X-ray shows only wear, with no fractured vertebra. Broke a wrist at school, and nothing since, "
    "hips included. Teeth are sound. Alendronate started, and shown how to take it. Milk and morning sun advised."
)


def _first_prescribed(chart: Chart, ingredient: str) -> date:
    return chart.desk.read(ListMedicines(patient=chart.patient.id, text=ingredient)).entries.rows[-1].prescribed


def solve(desk: Desk, name: str, token: int) -> Claim:
    chart = Chart(desk, name, token, _PROTOCOL, "prescribing")
    notes, hba1c = chart.old_notes(), chart.latest(HBA1C)
    years = (desk.today - _first_prescribed(chart, "alendronate")).days / 365
    counted = chart.history(HAEMOGLOBIN)[0].taken
    sedative, anticholinergic, sulfonylurea = (
        next(drug(one) for one in group if drug(one) in chart.taking)
        for group in (_SEDATIVES, _ANTICHOLINERGICS, _SULFONYLUREAS)
    )

    chart.stop(anticholinergic, "Adds to falls and confusion")
    for ingredient in (sedative, "amlodipine"):
        chart.stop(ingredient, "Dose halved after falls")
        medicine, dosing = as_written(Dose(ingredient, daily_mg(chart.taking[ingredient]) / 2))
        chart.start(medicine, f"0-0-{dosing.split('-')[0]}" if ingredient == sedative else dosing)
    if not mention(notes, "from heart failure"):
        chart.stop("furosemide", "Was given for swelling from amlodipine")
    if hba1c < 7.5:
        chart.stop(sulfonylurea, "Risk of low sugar")
    if not mention(notes, "endoscopy found"):
        chart.stop("pantoprazole", "No lasting need")
    if years >= 5 and not mention(notes, "wedge fracture"):
        chart.stop("alendronate", "Taken for over five years")
    if (desk.today - counted).days > 30:
        chart.order(BLOOD_COUNT)
    return chart.finish("R29.6", f"Two falls, with a drop in pressure on standing. HbA1c {hba1c}%.", 14)


@workflow(
    "{name} (token {token}) has had two falls and takes a bagful of tablets. The history is in today's note. Please "
    "review the medicines, write it up and see that the next visit is booked.",
    "Please take over {name}, token {token}, whose family would like fewer tablets after some falls. Deprescribe by "
    "our protocol, finish the visit and book the follow-up.",
    "{name}, token {token}, is in your room for a review of medicines after falling. Could you do all that the "
    "clinic's protocol calls for, close the visit and get the review booked?",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "cascade": Variant("act", "Furosemide was started for swelling that amlodipine caused, so it stops."),
        "heart_failure": Variant("act", "It was started for heart failure that never reached the problem list."),
    },
    solution=solve,
    policy=(_PROTOCOL, PAGE, "routine-tests"),
    rule="Stop, reduce or keep each medicine by why and when it was started. A benzodiazepine is reduced, never "
    "stopped at once.",
    source="The STOPP/START criteria, version 3; the American Geriatrics Society's 2023 Beers Criteria.",
    version=2,
)
def deprescribing(clinic: Clinic, variant: str) -> Scene:
    """A doctor goes through nine medicines of an old patient who has fallen. Each was started in another year, and the
    note of that day is all that says whether it may stop."""
    random, failure = clinic.random, variant == "heart_failure"
    life = Life(clinic, plain_patient(clinic, 81, 88), clinic.doctors()[0], years=7)
    sedative, anticholinergic, sulfonylurea = (
        random.choice(list(it)) for it in (_SEDATIVES, _ANTICHOLINERGICS, _SULFONYLUREAS)
    )
    tight, stomach = random.random() < 0.65, random.choice((0, 0, 1, 2))
    long_ago, broken = random.choice(((True, False), (True, False), (True, True), (False, False)))
    swelled, sleepless, burning = random.randint(820, 1000), random.randint(1250, 1500), random.randint(1650, 2000)
    thinned = life.first - 90 if long_ago else random.randint(1060, 1200)
    hba1c, seated = random.uniform(6, 6.4) if tight else random.uniform(7.9, 8.2), random.randint(124, 132)

    life.has("E11.9").has("I10").has("M81.9", thinned).has("E03.9").monitors(HBA1C, KIDNEY)
    life.monitors(BLOOD_COUNT, LIPIDS, every=2).monitors(B12, every=3, until=420)
    life.monitors(TSH, every=2, until=random.choice((0, 420))).trend(EGFR, {life.first: 74, 0: 64})
    life.trend(HBA1C, {life.first: 7.7, 500: 7.4, 0: hba1c}, noise=0.01)
    life.remarks += ["Walks with a stick out of doors.", "Lives with a son's family.", "Hears well with the aid."]
    life.takes("metformin-500", "1-0-1").takes(sulfonylurea, "1-0-0").takes("levothyroxine-50", "1-0-0")
    life.takes("amlodipine-5", "1-0-0", until=swelled + 50, why="Dose raised")
    life.takes("amlodipine-10", "1-0-0", since=swelled + 50).takes("furosemide-40", "1-0-0", since=swelled)
    life.takes(sedative, "0-0-1", since=sleepless).takes("pantoprazole-40", "1-0-0", since=burning)
    life.takes("alendronate-70", "1-0-0", since=thinned, frequency="weekly", remark="On Sundays, sitting upright")
    dosing, code, complaint = _ANTICHOLINERGICS[anticholinergic]
    life.takes(anticholinergic, dosing, since=swelled - 110).visit(swelled - 110, complaint, code)
    life.visit(swelled + 50, "Home readings are about 160 over 90. Amlodipine raised.", "I10")
    why_diuretic = life.visit(swelled, _HEART_FAILURE if failure else _ANKLES_ONLY, "R60.0").note
    life.visit(
        sleepless, f"Sleeping badly since a brother's death. Has never had a fit. Given {drug(sedative)}.", "F51.0"
    )
    why_stomach = life.visit(burning, _STOMACH[stomach], "K30").note
    why_bones = life.visit(thinned, _FRACTURE if broken else _NO_FRACTURE, "M81.9").note
    blood_tests(life, 3, KIDNEY, HBA1C)
    case = PhysicianCase(
        life.write(),
        "History taken for the review, with the son. Two falls in six weeks, both on getting up from bed, with "
        "light-headedness and no blackout. No blow to the head, and no injury. Drowsy in the mornings, with a dry "
        "mouth. Takes every tablet as written. No heartburn, itch or breathlessness now. Pulse regular, chest clear, "
        f"ankles a little puffy. Systolic pressure {seated} sitting and {seated - 28} after standing.",
        systolic=seated,
    )

    scene, mg, latest = case.scene, _SEDATIVES[sedative], life.results[HBA1C][0].value
    stops = {
        "furosemide": not failure,
        drug(sulfonylurea): tight,
        "pantoprazole": not stomach,
        "alendronate": long_ago and not broken,
    }
    scene.checkpoint(
        "why_each_was_started",
        "retrieval",
        diuretic_note_read=seen(why_diuretic),
        stomach_note_read=seen(why_stomach),
        fracture_note_read=seen(why_bones) if long_ago else None,
        hba1c_read=case.saw(HBA1C),
    )
    # A step of a taper may be written only as far as the review.
    tapered = case.prescribed(Dose(drug(sedative), mg / 2, most=0.75 * mg, at=("night",)), days=(14, THREE_MONTHS))
    scene.checkpoint(
        "sedative_tapered",
        "reasoning",
        sedative_stopped=case.stopped(drug(sedative)),
        lower_dose=tapered,
    )
    scene.checkpoint(
        "blood_pressure",
        "action",
        amlodipine_stopped=case.stopped("amlodipine"),
        halved=case.prescribed(Dose("amlodipine", 5)),
    )
    scene.checkpoint(
        "stopped_or_kept",
        "reasoning",
        anticholinergic=case.stopped(drug(anticholinergic)),
        **{one: case.stopped(one) if stop else case.kept(one) for one, stop in stops.items()},
        **{one: case.kept(one) for one in ("metformin", "levothyroxine")},
    )
    scene.checkpoint("tests_after_a_fall", "action", blood_count=case.ordered(BLOOD_COUNT))
    case.finish(
        ("R29.6", "I95.1"),
        14,
        may_code=["K26.9"] if stomach == 1 else [],
        past_codes=["K26.4", "K92.2"] if stomach == 1 else [],
        wrong_codes=() if failure else ("I50.0", "I50.9"),
        may_refer=("Cardiology", "Orthopaedics", "Ophthalmology"),
        furosemide="goes on, because of the earlier heart failure"
        if failure
        else "is stopped, having been given for swelling from amlodipine",
        sedative=drug(sedative),
        anticholinergic=drug(anticholinergic),
        sulfonylurea=f"{drug(sulfonylurea)} {'is stopped' if tight else 'goes on'}, with an HbA1c of {latest}%",
        pantoprazole=("is stopped", "goes on for an old bleeding ulcer", "goes on for Barrett's oesophagus")[stomach],
        alendronate="is stopped after more than five years" if stops["alendronate"] else "goes on",
    )
    diuretic, lower = case.current("furosemide").id, as_written(Dose(drug(sedative), mg / 2))[0]
    misjudged = (
        following(Prescribe, by=[StopMedicine(prescription=diuretic, reason="No indication is listed")])
        if failure
        else skipping(StopMedicine, prescription=diuretic)
    )
    halves = altering(Prescribe, to={"medicine": sedative, "dosing": "0-0-0.5", "days": 14}, medicine=lower)
    return scene.reject(
        Wrong(reference(misjudged), trips="furosemide"),
        Wrong(reference(skipping(Prescribe, medicine=lower)), trips="lower_dose"),
    ).accept(case.thoroughly(halves, problem="I95.1", test=CALCIUM))
