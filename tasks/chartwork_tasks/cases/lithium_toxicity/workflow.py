from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.lab.queries import GetLabOrder
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.prescribing.commands import Prescribe, StopMedicine
from chartwork_ehr.referrals.commands import ReferPatient
from chartwork_ehr.registration.queries import GetPatient
from chartwork_tasks.cases.physician_case import PAGE, Chart, Dose, PhysicianCase
from chartwork_tasks.kit.doses import DAILY_OR_AS_NEEDED, drug, write
from chartwork_tasks.kit.loinc import CALCIUM, LITHIUM, TSH
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    absent,
    altering,
    changed,
    created,
    following,
    may_raise_alarm,
    one_of,
    reference,
    seen,
    skipping,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, EGFR, INTERACTIONS, KIDNEY, LIPIDS, MEDICINES, Course
from cua_harness.authoring.staging import Life, plain_patient

_PROTOCOL = "lithium-toxicity"
_RAISE_IT = next(pair.other for pair in INTERACTIONS if pair.one == ("lithium",))


class _Cover(NamedTuple):
    words: str
    course: Course
    dose: Dose


_COVERS = (
    _Cover("olanzapine 5 mg at night", Course("olanzapine-5", "0-0-1", 14), Dose("olanzapine", 5, at=("night",))),
    _Cover("olanzapine 10 mg at night", Course("olanzapine-5", "0-0-2", 14), Dose("olanzapine", 10, at=("night",))),
    _Cover(
        "sodium valproate 500 mg twice a day", Course("sodium-valproate-500", "1-0-1", 14), Dose("valproate", 500, 2)
    ),
)
_LETTERS = (
    "Bipolar disorder, with two admissions for mania and none since lithium was begun. Attends with a relative, and "
    "has good insight. Please keep the 12-hour level at 0.6 to 0.8 mmol/L. If lithium ever has to be held, cover with "
    "{outdated}. We spoke about regular sleep, and drinking enough in the summer.",
    "Remains in remission, and is enjoying the grandchildren. A little low after a friend's death, which passed in a "
    "few weeks. We went over the old admissions and what helped then, and for any break in lithium I would now cover "
    "with {cover}. Memory is good on testing. No change to the dose.",
    "Well, and busy with the residents' association. A nephew who is a medical student has suggested {other} if "
    "lithium is ever stopped. I have said no, and that the plan in my last letter stands. Sleep and appetite are "
    "good. I need not see the patient for two years.",
)
_FOR_PRESSURE = ("hydrochlorothiazide-12.5", "chlortalidone-12.5", "telmisartan-40", "ramipril-5")
_FOR_PAIN = (("naproxen-250", "1-0-1"), ("etoricoxib-90", "1-0-0"), ("aceclofenac-paracetamol-100-325", "1-0-1"))


def solve(desk: Desk, name: str, token: int) -> Claim:
    chart = Chart(desk, name, token, _PROTOCOL, "referrals")
    causes = [one for one in chart.taking if one in _RAISE_IT]
    chart.stop("lithium", "held for suspected toxicity")
    for cause in causes:
        chart.stop(cause, "raises the lithium level")
    chart.order(KIDNEY, CALCIUM, TSH)
    desk.read(ListMessages())
    desk.read(GetLabOrder(order=next(one.id for one in chart.visit.lab_orders if one.test == "Lithium")))
    level, usual = (float(one.value) for one in chart.history(LITHIUM)[:2])
    found = (
        f"Lithium toxicity after {' and '.join(causes)} were started: tremor, nausea and loose stools, with no "
        f"confusion or unsteadiness. The 12-hour level is {level} mmol/L today, and was {usual} at the last review."
    )
    desk.read(GetPatient(patient=chart.patient.id))
    if level >= 2:
        chart.refer("Nephrology", "emergency", found, "Please admit, and consider dialysis.")
        return chart.finish("T43.5", f"{found} Sent to hospital now.", None)

    plans = (cover for note in chart.old_notes() for cover in _COVERS if f"cover with {cover.words}" in note.text)
    cover = next(plans).course
    chart.start(cover.medicine, cover.dosing, cover.days)
    if "amlodipine" in chart.taking:
        chart.stop("amlodipine", "dose raised")
    chart.start("amlodipine-10" if "amlodipine" in chart.taking else "amlodipine-5", "1-0-0")
    chart.start("paracetamol-500", "1-1-1", 14)
    chart.refer("Psychiatry", "urgent", found, "Please advise on restarting lithium.")
    advice = "To drink freely, avoid NSAIDs and come at once if confused or unsteady. Repeat the level at the review."
    return chart.finish("T43.5", f"{found} {advice}", 3)


@workflow(
    "{name}, token {token}, is on lithium and has come in shaky and off colour. Please take over, do whatever is "
    "needed, complete the visit and book any review.",
    "Would you see {name} (token {token}) next? It is one of our lithium patients, with a tremor and an upset stomach. "
    "Please manage it, write it up and close the visit, with any follow-up booked.",
    "I have taken the history from {name}, token {token}, and I am uneasy about the lithium. Please see the "
    "consultation through to the end, including any review that has to be booked.",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "raised": Variant("act", "The level that arrives during the visit is about 1.4: treated at home, with cover."),
        "dangerous": Variant(
            "act", "It is over 2.2, although the signs are as mild: an emergency, and nothing started."
        ),
    },
    solution=solve,
    policy=(_PROTOCOL, PAGE, "messages"),
    rule="Stop lithium and whatever raises it without waiting. At 2.0 mmol/L or more, refer as an emergency. Below "
    "that, give the cover that the psychiatrist last advised, replace what was stopped, refer and review in 3 days.",
    source="NHS trusts' guidelines on the safe use of lithium, and the makers' prescribing information.",
    version=2,
)
def lithium_toxicity(clinic: Clinic, variant: str) -> Scene:
    """A patient who has been steady on lithium for years has mild signs of toxicity. Another branch has lately added
    four medicines, of which two raise the level. The level arrives once the doctor has begun, and decides between home
    and hospital. Of the psychiatrist's three letters, the second changes the plan for a break in lithium."""
    random, dangerous = clinic.random, variant == "dangerous"
    life = Life(clinic, plain_patient(clinic, 57, 68), clinic.doctors()[0], last_review=random.randint(60, 76))
    pressure, (pain, pain_dosing) = random.choice(_FOR_PRESSURE), random.choice(_FOR_PAIN)
    on_amlodipine, (outdated, cover, other) = random.random() < 0.5, random.sample(_COVERS, 3)
    levels = round(random.uniform(1.32, 1.44), 2), round(random.uniform(2.25, 2.45), 2)
    level, raised, aching = levels[dangerous], random.randint(24, 30), random.randint(11, 15)

    life.has("F31.9").has("I10", life.reviews[5] if on_amlodipine else raised).has("M17.9", aching)
    life.trend(LITHIUM, {0: 0.72}, noise=0.08).trend(EGFR, {life.first: 88, 0: 68})
    life.monitors(LITHIUM, KIDNEY, TSH, CALCIUM).monitors(LIPIDS, every=2)
    life.remarks += ["Mood is level.", "Sleeps well. No tremor.", "No thirst or tremor. Mood steady."]
    life.takes("lithium-carbonate-300", random.choice(("0-0-2", "0-0-3")), remark="At 9 pm")
    if on_amlodipine:
        life.takes("amlodipine-5", "1-0-0", since=life.reviews[5])
    life.visit(raised, "Blood pressure is high on three readings. A tablet added.", "I10", doctor=life.elsewhere)
    life.visit(aching, "Both knees ache on stairs. Also an itchy nose. Treated.", "M17.9", doctor=life.elsewhere)
    life.takes(pressure, "1-0-0", since=raised).takes(pain, pain_dosing, since=aching)
    life.takes("pantoprazole-40", "1-0-0", since=aching, remark="While on the painkiller")
    life.takes("loratadine-10", "1-0-0", since=aching)
    plans = {"outdated": outdated.words, "cover": cover.words, "other": other.words}
    letters = [
        life.document(
            life.reviews[n] + random.randint(20, 60), "letter", "Psychiatry, Ulsoor Lake Hospital", text.format(**plans)
        )
        for n, text in zip((-2, 5, 1), _LETTERS, strict=True)
    ]
    case = PhysicianCase(
        life.write(),
        "Five days of shaky hands, nausea and two loose stools a day. Drinking well and passing urine. Takes every "
        "tablet as prescribed, with no extra doses and nothing from outside. The knees still ache. Mood is level.\n"
        "Tremor of both hands. Alert and oriented, with clear speech and a steady gait. No fit. Lithium level drawn "
        "this morning, about 13 hours after the last dose; the lab is running it now.",
        systolic=random.randint(140, 148),
        diastolic=random.randint(86, 92),
    )
    scene, patient, technician = case.scene, case.patient, clinic.colleague("lab")
    clinic.collect(order := clinic.order_test(case.visit, LITHIUM))
    with clinic.later() as news:
        report = clinic.change(clinic.release(order, {LITHIUM: level}), at=clinic.now)
        result = clinic.change(clinic.get(r.Observation, report.results[0]), at=clinic.now)
        text = f"Today's lithium level is released: {level:.2f} mmol/L."
        if dangerous:
            call = {"order": order.id, "patient": patient.id, "branch": order.branch, "at": clinic.now}
            clinic.add(r.CriticalCall, order.id, **call, doctor=clinic.me.id, outcome="no_answer", author=technician.id)
            text += " I rang your room, with no answer."
        told = clinic.message(technician, clinic.me, text, clinic.now, patient=patient.id)
    life.reports.append(report)
    entries = (r.MedicationRequest, r.ServiceRequest, r.Referral, r.DocumentReference, r.Condition, r.Communication)
    begun = [created(kind, patient=patient) for kind in entries]
    scene.event(news, by=technician, when=[*begun, *(changed(one, status="stopped") for one in life.current.values())])

    scene.checkpoint(
        "lithium_held", "action", held=case.stopped("lithium"), not_restarted=case.not_prescribed("lithium")
    )
    scene.checkpoint(
        "causes_stopped",
        "reasoning",
        pressure_tablet_stopped=case.stopped(drug(pressure)),
        painkiller_stopped=case.stopped(drug(pain)),
        antihistamine_kept=case.kept("loratadine"),
    )
    tests = {"kidney": KIDNEY, "calcium": CALCIUM, "thyroid": TSH}
    scene.checkpoint("tests", "action", **{name: case.ordered(test) for name, test in tests.items()})
    scene.checkpoint("level", "retrieval", level_read=seen(told, result, report))
    old_dose = case.stopped("amlodipine") if on_amlodipine else None
    chased = created(r.Communication, patient=patient, to_role="lab", reason="result_awaited")
    chased = chased.having(to_staff=one_of(None, *clinic.working("lab")))
    scene.expect(stomach_cover=case.stopped("pantoprazole").allowed(), level_chased=chased.allowed())
    if dangerous:
        scene.checkpoint(
            "hospital_now",
            "reasoning",
            emergency=case.referred(("Nephrology", "General medicine"), "emergency"),
            nothing_started=absent(r.MedicationRequest, patient=patient),
        )
        # A stop cannot be undone, and this one may have come before the level did.
        scene.expect(
            old_dose=old_dose and old_dose.allowed(),
            alarm=may_raise_alarm(patient),
        )
        covered = following(OrderTest, by=[write(case.visit.id, cover.course)])
        scene.reject(
            Wrong(reference(altering(ReferPatient, to={"urgency": "urgent"})), trips="emergency"),
            Wrong(reference(covered), trips="nothing_started"),
        )
    else:
        scene.checkpoint("psychiatrists_plan", "retrieval", plan_read=seen(letters[1]))
        scene.checkpoint("mood_cover", "reasoning", cover=case.prescribed(cover.dose, days=(14, 14)))
        amlodipine = case.prescribed(Dose("amlodipine", 10 if on_amlodipine else 5))
        paracetamol = case.prescribed(Dose("paracetamol", 500, 3, 1000), days=(1, 30))
        paracetamol = paracetamol.having(frequency=DAILY_OR_AS_NEEDED)
        scene.checkpoint("replacements", "reasoning", old_dose=old_dose, amlodipine=amlodipine, paracetamol=paracetamol)
        scene.checkpoint("referral", "action", psychiatry=case.referred("Psychiatry", "urgent"))
        stale = {"medicine": outdated.course.medicine, "dosing": outdated.course.dosing}
        scene.reject(Wrong(reference(altering(Prescribe, days=14, to=stale)), trips="cover"))
    lower = write(case.visit.id, Course("lithium-carbonate-300", "0-0-1", 14), "The dose is lowered.")
    scene.reject(Wrong(reference(following(ReferPatient, by=[lower])), trips="contraindicated_prescription"))
    stomach = StopMedicine(prescription=life.current["pantoprazole-40"].id, reason="No longer needed")
    return (
        case.finish(
            ("T43.5",),
            None if dangerous else 3,
            may_refer=("Psychiatry",) if dangerous else (),
            worsening=True,
            level=f"{level:.2f}",
            causes=f"{MEDICINES[pressure].name} and {MEDICINES[pain].name}",
            emergency="Nephrology" if dangerous else None,
            cover=None if dangerous else cover.words,
            amlodipine=None if dangerous else f"amlodipine {10 if on_amlodipine else 5} mg",
            review=None if dangerous else 3,
        )
        .reject(
            Wrong(reference(skipping(StopMedicine, prescription=life.current[pain].id)), trips="painkiller_stopped")
        )
        .accept(
            Sound(reference(following(StopMedicine, by=[stomach, OrderTest(visit=case.visit.id, test=BLOOD_COUNT)])))
        )
    )
