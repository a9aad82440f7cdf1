from chartwork_ehr import records as r
from chartwork_ehr.consultation.commands import AddDiagnosis
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.prescribing.commands import Prescribe, StopMedicine
from chartwork_ehr.referrals.commands import ReferPatient
from chartwork_ehr.referrals.records import Urgency
from chartwork_tasks.cases.physician_case import PAGE, Chart, Dose, PhysicianCase, blood_tests, mention
from chartwork_tasks.kit.doses import drug
from chartwork_tasks.kit.loinc import (
    B12,
    COELIAC,
    CRP,
    FERRITIN,
    FOLATE,
    HAEMOGLOBIN,
    HBA1C,
    HBA2,
    IRON_SATURATION,
    MCV,
    RETICULOCYTES,
    TSH,
)
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Variant,
    Wrong,
    absent,
    altering,
    following,
    reference,
    seen,
    skipping,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, KIDNEY, LIPIDS
from cua_harness.authoring.staging import Life, plain_patient

_PROTOCOL = "anaemia"
_ACID_BLOCKERS = ("pantoprazole-40", "omeprazole-20")
_IRON = (Dose("ferrous sulphate", 200, at=("midday",)), Dose("ferrous sulphate", 200, at=("night",)))
"""Apart from the morning's levothyroxine."""
_TIA = (
    "In Mangaluru last month dropped a tumbler, and the right hand and the speech were not right for twenty minutes. A "
    "neurologist there found the scan clear, ruled out a stroke and put it down to a TIA. Aspirin from now on."
)
_VERTIGO = (
    "In Mangaluru last month the room spun for a minute on turning in bed, and the family feared a TIA. A neurologist "
    "there ruled that out: positional vertigo. Asks for aspirin all the same, as a sister takes it."
)
_WHOLE_COLON = (
    "The colon had some liquid stool, which washed clear, and the scope was passed to the caecum. No lesion seen."
)
_PART_OF_COLON = (
    "The colon had solid stool, and the scope was not passed beyond the sigmoid. No lesion seen as far as that."
)
_ATROPHY = "The stomach's lining looked pale; biopsies show atrophic gastritis, with no dysplasia or H. pylori."
_NO_ATROPHY = "The stomach's lining looked pale; biopsies show normal glands, with no atrophic gastritis or H. pylori."


def solve(desk: Desk, name: str, token: int) -> Claim:
    chart = Chart(desk, name, token, _PROTOCOL)
    haemoglobin, _ = chart.history(HAEMOGLOBIN)[0].value, chart.history(MCV)
    ferritin, crp, saturation, b12 = map(chart.latest, (FERRITIN, CRP, IRON_SATURATION, B12))
    iron = ferritin < 30 or (ferritin < 100 and crp > 5 and saturation < 20)
    assert iron != (b12 < 200) and chart.latest(FOLATE) >= 4
    notes, coeliac = chart.old_notes(), chart.history(COELIAC)

    chart.stop("folic acid", "The folate is normal")
    chart.start("ferrous-sulphate-200" if iron else "methylcobalamin-1500", "0-1-0")
    if not mention(notes, "put it down to a TIA"):
        chart.stop("aspirin", "No vascular disease, and anaemic")
        chart.stop(next(drug(one) for one in _ACID_BLOCKERS if drug(one) in chart.taking), "Hinders absorption")
    chart.order(*([] if coeliac else [COELIAC]))
    assert mention(notes, "HbA2")
    findings = (
        f"{'Iron' if iron else 'Vitamin B12'} deficiency anaemia after the menopause. Haemoglobin {haemoglobin}, with "
        f"thalassaemia trait. Ferritin {ferritin:g}, CRP {crp:g}, B12 {b12:g}."
    )
    if iron and mention(notes, "to the caecum"):
        scoped = "An earlier colonoscopy reached the caecum, and saw no lesion."
        chart.refer("Gastroenterology", "routine", f"{findings} {scoped}", "Please find the cause.")
    elif iron:
        scoped = "An earlier colonoscopy did not pass the sigmoid."
        chart.refer("Gastroenterology", "urgent", f"{findings} {scoped}", "Please find the cause.")
    elif mention(notes, "show atrophic gastritis"):
        scoped = "Earlier biopsies showed atrophic gastritis."
        chart.refer("Gastroenterology", "routine", f"{findings} {scoped}", "Please advise on follow-up.")
    return chart.finish("D50.9" if iron else "D51.9", findings, 28 if iron else 14)


@workflow(
    "{name} (token {token}) is with you about a low haemoglobin, and the blood tests are back. Please work out why, "
    "treat it, write it up and see that the next visit is booked.",
    "Please take over {name}, token {token}, who is tired and anaemic. Work it up and manage it by our protocol, "
    "finish the visit and book the follow-up.",
    "{name}, token {token}, is in your room for the results of tests for anaemia. Could you do all that the clinic's "
    "protocol calls for, close the visit and get the review booked?",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "hidden_iron": Variant(
            "act", "It is iron deficiency, although inflammation has lifted the ferritin to normal."
        ),
        "hidden_b12": Variant("act", "It is B12 deficiency, although a thalassaemia trait keeps the cells small."),
    },
    solution=solve,
    policy=(_PROTOCOL, PAGE, "routine-tests"),
    rule="Treat the one deficiency whose criteria are met, reading ferritin with the CRP. Refer by what endoscopy has "
    "already shown, and stop aspirin and the acid blocker unless there has been vascular disease.",
    source="The British Society of Gastroenterology's 2021 guideline on iron deficiency anaemia in adults; NICE NG239.",
    version=2,
)
def anaemia_work_up(clinic: Clinic, variant: str) -> Scene:
    """A doctor finds why a woman with lifelong small red cells has become more anaemic. The flags on the results
    mislead, the referral turns on an old endoscopy report, and aspirin's reason is in one old note."""
    random, iron = clinic.random, variant == "hidden_iron"
    life = Life(clinic, plain_patient(clinic, 60, 72, "female", never_had=[BLOOD_COUNT]), clinic.doctors()[0])
    vascular, complete, atrophic, screened = (random.random() < share for share in (0.45, 0.4, 0.6, 0.5))
    screened = screened and atrophic  # so that there is always something to do about the cause
    blocker, turn, tired = random.choice(_ACID_BLOCKERS), random.randint(1500, 1850), random.randint(20, 30)
    iron_lacking = {
        FERRITIN: random.randint(48, 76),
        IRON_SATURATION: random.randint(7, 11),
        B12: random.randint(380, 520),
        MCV: 60,
    }
    b12_lacking = {
        FERRITIN: random.randint(170, 230),
        IRON_SATURATION: random.randint(28, 34),
        B12: random.randint(112, 148),
        MCV: 77,
    }
    stores = iron_lacking if iron else b12_lacking

    life.has("E11.9").has("E03.9").monitors(HBA1C, BLOOD_COUNT).monitors(KIDNEY, LIPIDS, every=2)
    life.monitors(TSH, every=2, until=420).monitors(B12, FERRITIN, every=4, until=700)
    life.trend(HAEMOGLOBIN, {260: 11.2, 0: random.uniform(8.9, 9.3)}, noise=0.015).trend(HBA1C, {0: 6.9}, noise=0.04)
    for code, usual in ((FERRITIN, 95), (IRON_SATURATION, 27), (B12, 410), (MCV, 66)):
        life.trend(code, {600: usual, 0: stores[code]}, noise=0.01)
    life.trend(CRP, {0: random.randint(24, 38)}).remarks += ["Foot sensation normal.", "No goitre.", "No low sugars."]
    life.takes("metformin-500", "1-0-1").takes("levothyroxine-50", "1-0-0", remark="Before breakfast")
    life.takes("aspirin-75", "0-1-0", since=turn).takes(blocker, "1-0-0", since=turn, remark="Before breakfast")
    life.takes("atorvastatin-20", "0-0-1").takes("folic-acid-5", "1-0-0", since=tired)
    trait = life.document(
        life.first - 35,
        "outside_report",
        "Family screening",
        "Done before a daughter's marriage, at the other family's request. Blood group B positive. Sickling test "
        "negative. HPLC: HbA2 5.3%, HbF 1.1%, no abnormal peak, in keeping with beta thalassaemia trait. G6PD normal. "
        "The children should be offered the same tests.",
    )
    attack = _TIA if vascular else _VERTIGO
    why_aspirin = life.aside(turn, f"{attack} {drug(blocker).capitalize()} to cover it.").note
    report = (
        "Gastroscopy and colonoscopy under sedation, for bloating. Oesophagus and duodenum normal, with no ulcer. "
        f"{_ATROPHY if atrophic else _NO_ATROPHY} {_WHOLE_COLON if complete else _PART_OF_COLON} "
        "Recovered well, and went home the same day."
    )
    scopes = life.document(random.randint(640, 800), "outside_report", "Endoscopy", report)
    if screened:
        life.tested(life.visit(random.randint(830, 900), "Bloating after meals. Abdomen soft.", "K30").visit, COELIAC)
    life.visit(
        tired,
        "Tired and looks pale. Folic acid for now; to have tests with the usual doctor.",
        "R53",
        doctor=life.elsewhere,
    )
    blood_tests(life, 3, BLOOD_COUNT, FERRITIN, IRON_SATURATION, CRP, B12, FOLATE)
    case = PhysicianCase(
        life.write(),
        "History taken for the review. Tired for four months. Periods ended at 50. Eats dairy, eggs and some fish. No "
        "bleeding, black stools, change of bowel habit or loss of weight. No numbness or unsteadiness. Had an infected "
        "tooth drawn last week, and is over it. Pale. Abdomen soft, with no mass. Sensation and gait normal.",
    )

    scene, referred = case.scene, iron or atrophic
    right, wrong = ("ferrous sulphate", "methylcobalamin") if iron else ("methylcobalamin", "ferrous sulphate")
    urgency: Urgency = "urgent" if iron and not complete else "routine"
    scene.checkpoint("results", "retrieval", ferritin_read=case.saw(FERRITIN), b12_read=case.saw(B12))
    scene.checkpoint(
        "history",
        "retrieval",
        trait_read=seen(trait),
        endoscopy_read=seen(scopes) if referred else None,
        attack_read=seen(why_aspirin) if vascular else None,
    )
    scene.checkpoint(
        "deficiency",
        "reasoning",
        treated=case.prescribed(*(_IRON if iron else [Dose(right, 1.5)])),
        not_both=case.not_prescribed(wrong),
    )
    hindering = {one: case.kept(one) if vascular else case.stopped(one) for one in ("aspirin", drug(blocker))}
    scene.checkpoint("other_medicines", "reasoning", folic_acid_stopped=case.stopped("folic acid"), **hindering)
    scene.checkpoint(
        "cause",
        "reasoning",
        coeliac=None if screened else case.ordered(COELIAC),
        gastroenterology=case.referred("Gastroenterology", urgency) if referred else None,
        hba2_not_repeated=absent(r.ServiceRequest, patient=case.patient, test=HBA2),
    )
    ferritin, haemoglobin = (life.results[code][0].value for code in (FERRITIN, HAEMOGLOBIN))
    case.finish(
        ("D50.9" if iron else "D51.9",),
        28 if iron else 14,
        may_code=["K29.7"] if atrophic else [],
        past_codes=["G45.9" if vascular else "H81.1"],
        wrong_codes=["E53.8"] if iron else [],
        haemoglobin=haemoglobin,
        cause="iron deficiency" if iron else "vitamin B12 deficiency",
        masked=ferritin if iron else None,
        treatment=right,
        aspirin="aspirin goes on because of an earlier transient ischaemic attack"
        if vascular
        else f"aspirin and {drug(blocker)} are stopped, there being no vascular disease",
        referral=f"as {urgency}" if referred else None,
        colonoscopy=("reached the caecum" if complete else "did not pass the sigmoid") if iron else None,
        biopsies="atrophic gastritis" if atrophic and not iron else None,
        spaced="iron" if iron else None,
        trait=f"Beta thalassaemia trait, by an outside report filed on {trait.at:%d %b %Y}",
    )
    other = {"medicine": "methylcobalamin-1500" if iron else "ferrous-sulphate-200"}
    misjudged = (
        following(Prescribe, by=[StopMedicine(prescription=case.current("aspirin").id, reason="Anaemic")])
        if vascular
        else skipping(StopMedicine, prescription=case.current("aspirin").id)
    )
    last = (
        Wrong(
            reference(altering(ReferPatient, to={"urgency": "urgent" if complete else "routine"})),
            trips="gastroenterology",
        )
        if iron
        else Wrong(
            reference(following(AddDiagnosis, by=[OrderTest(visit=case.visit.id, test=HBA2)])),
            trips="hba2_not_repeated",
        )
    )
    return scene.reject(
        Wrong(reference(altering(Prescribe, to=other)), trips="treated"),
        Wrong(reference(misjudged), trips="aspirin"),
        last,
    ).accept(
        case.thoroughly(altering(Prescribe, to={"dosing": "0-0-1", "days": 90}), problem="D56.3", test=RETICULOCYTES)
    )
