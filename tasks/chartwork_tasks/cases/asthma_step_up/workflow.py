import re
from datetime import timedelta

from chartwork_ehr.chart.queries import ListMedicines
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.pharmacy.queries import GetPrescription
from chartwork_ehr.prescribing.commands import Prescribe
from chartwork_ehr.referrals.commands import ReferPatient
from chartwork_ehr.registration.queries import GetPatient
from chartwork_tasks.cases.physician_case import PAGE, Chart, Dose, PhysicianCase
from chartwork_tasks.kit.diagnoses import SIDE_EFFECT
from chartwork_tasks.kit.doses import write
from chartwork_tasks.kit.loinc import EOSINOPHILS, TSH
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    altering,
    following,
    reference,
    seen,
    skipping,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, KIDNEY, LIPIDS, MEDICINES, Course
from cua_harness.authoring.dates import add_months, month_end
from cua_harness.authoring.staging import Life, plain_patient

_STEPS = ("budesonide-200", "budesonide-formoterol-200-6", "budesonide-formoterol-400-6", "montelukast-10")
_ANTIHISTAMINES = (Dose("cetirizine", 10), Dose("levocetirizine", 5), Dose("loratadine", 10), Dose("fexofenadine", 120))
_EYE_LETTER = (
    "Seen for a routine check of glasses. Pressures were 27 and 26 mmHg, with early cupping of both discs and open "
    "angles. Impression: primary open-angle glaucoma. Started {drops}, to go on for life, from our own pharmacy. "
    "Fields in six months."
)
_DIARY = (
    "Has been walking up Nandi Hills with friends, and hardly touches the reliever. Kept a diary for a fortnight with "
    "a borrowed meter, and blew {} L/min on most mornings and again here."
)
_OTHER_FLOWS = (
    (
        2,
        0.8,
        "The house is being painted, and the smell catches the chest a little. Peak flow {} L/min. No nights woken.",
    ),
    (
        10,
        0.82,
        "A little tight on cold mornings, but it passes without the reliever. Peak flow {} L/min, best of three.",
    ),
)
"""By review, with their share of the best. Against either, an attack would look too mild for prednisolone."""
_TIMOLOL = "timolol 0.5% drops in both eyes twice a day"
_LATANOPROST = "latanoprost 0.005% drops in both eyes at night"


def _next_step(step: int) -> Course:
    return Course(_STEPS[step + 1], "0-0-1" if step == 2 else "1-0-1", 30)


def solve(desk: Desk, name: str, token: int) -> Claim:
    chart = Chart(desk, name, token, "asthma", "referrals")
    notes, preventer = chart.old_notes(), chart.taking["budesonide"]
    past = " ".join(one.text for one in notes)
    collected = len(desk.read(GetPrescription(prescription=preventer.id)).supplies)
    supplies_due = (desk.today - preventer.prescribed).days // preventer.days + 1
    courses = desk.read(ListMedicines(patient=chart.patient.id, text="prednisolone")).entries.rows
    attacks = [one.prescribed for one in courses]
    attacks += [one.signed.date() for one in notes if one.form != "note" and "prednisolone" in one.text]
    lately = sum(day > add_months(desk.today, -12) for day in attacks)
    now, best = re.search(r"Peak flow (\d+)", chart.story), max(map(int, re.findall(r"(\d+) L/min", past)))
    assert now
    share = round(100 * int(now[1]) / best)
    found = (
        f"Asthma is not controlled. Peak flow {now[1]} L/min is {share}% of the best, {best}. {collected} of "
        f"{supplies_due} supplies of the preventer were collected. {lately} attacks needed steroids in the last year."
    )

    desk.read(GetPatient(patient=chart.patient.id))
    if "timolol" in past:
        found += " Timolol drops are the likely cause, so there is no step up."
        chart.refer("Ophthalmology", "urgent", found, "Please change to drops that are not a beta blocker.")
    elif 4 * collected < 3 * supplies_due:
        found += " Talked over taking it every day. No step up."
    else:
        if (step := _STEPS.index(preventer.medicine_id)) < 2:
            chart.stop("budesonide", "stepped up")
        chart.start(_next_step(step).medicine, _next_step(step).dosing)
    if share <= 75:
        chart.start("prednisolone-20", "2-0-0", 5)
    chart.start("cetirizine-10", "0-0-1")
    if lately >= 2:
        chart.order(EOSINOPHILS)
        chart.refer("Pulmonology", "routine", found, "Please advise on further treatment.")
    warning = "To go to emergency if too breathless to speak, or if the reliever does not last four hours."
    return chart.finish("J45.9", f"{found} {warning}", 7 if share <= 75 else 28)


@workflow(
    "{name}, token {token}, says that the asthma is worse and wants something stronger. Please take over the visit, "
    "do what is needed, write it up and get the next review booked.",
    "Could you do the asthma review for {name} (token {token})? The history and peak flow are done. Please decide on "
    "the treatment, complete the visit and book the follow-up.",
    "Token {token} is {name}, whose asthma has been troublesome for some weeks. Please see the consultation through, "
    "with the review booked at the end.",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "taken_regularly": Variant("act", "Every supply was collected and the eye drops are harmless: one step up."),
        "not_collected": Variant("act", "The pharmacy supplied two months of the preventer in five: no step up."),
        "eye_drops": Variant("act", "An eye hospital's letter started timolol: no step up, and an urgent referral."),
    },
    solution=solve,
    policy=("asthma", PAGE, "routine-tests"),
    rule="Step up only if the preventer is being collected and the patient has no beta blocker. Give prednisolone at "
    "50 to 75% of the patient's own best peak flow. Two steroid courses in a year call for eosinophils and a referral.",
    source="BTS, NICE and SIGN guideline on asthma (NG245), and GINA's strategy. The steps are the clinic's own.",
    version=2,
)
def asthma_step_up(clinic: Clinic, variant: str) -> Scene:
    """A patient whose asthma is worse asks for a stronger inhaler, and says that they never miss a dose. The pharmacy's
    supplies and an eye hospital's letter decide whether to step up. Their best peak flow is one of three in old notes,
    and one of the year's two attacks was treated in another town. The routine tests for two other illnesses have
    lapsed."""
    random, last = clinic.random, clinic.random.randint(136, 144)
    life = Life(clinic, plain_patient(clinic, 48, 62), clinic.doctors()[0], last_review=last)
    step, attack = random.randrange(3), random.random() < 0.6
    best = 10 * (random.randint(36, 44) if life.patient.sex == "female" else random.randint(48, 60))
    flow = 10 * round(best * (0.064 if attack else 0.087))
    preventer, stepped = Course(_STEPS[step], "1-0-1", 30, "Rinse the mouth afterwards"), life.reviews[4]

    life.has("J45.9").has("J30.4", life.reviews[-3]).monitors(BLOOD_COUNT, every=4)
    life.has("I10", life.reviews[8]).takes("amlodipine-5", "1-0-0", since=life.reviews[8])
    life.has("E03.9", life.reviews[6]).takes("levothyroxine-50", "1-0-0", since=life.reviews[6])
    life.monitors(KIDNEY, LIPIDS, TSH, every=2, since=life.reviews[6], until=life.reviews[2])
    life.remarks += ["Chest clear.", "Inhaler technique checked, and good.", "No wheeze today."]
    life.takes("salbutamol-200", "1-0-0", frequency="when_needed", remark="For wheeze")
    if step:
        life.takes(_STEPS[step - 1], "1-0-1", until=stepped, why="Stepped up")
        life.visit(stepped, "Waking with cough twice a week despite regular use. Stepped up.", vitals={})
    life.takes(preventer.medicine, "1-0-1", since=stepped if step else None, until=last, why="Now on monthly repeats")
    at_best = life.aside(life.reviews[random.randint(7, 9)], _DIARY.format(best)).note
    for n, share, text in _OTHER_FLOWS:
        life.aside(life.reviews[n], text.format(10 * round(best * share / 10)))
    for days_ago, doctor in ((random.randint(1000, 1100), life.doctor), (random.randint(200, 240), life.elsewhere)):
        ill = life.visit(
            days_ago, "Wheezy for three days after a cold. Nebulised, and a short course given.", doctor=doctor
        )
        life.give(ill.visit, Course("prednisolone-20", "2-0-0", 5))
    away = life.document(
        random.randint(275, 295),
        "outside_report",
        "Casualty slip, Hassan",
        "Brought in at night last week, short of breath after a house was swept for a function. Known asthma. No "
        "fever, and the X-ray is clear. Better after two nebulisations. Home at dawn with five days of prednisolone 40 "
        "mg, and the usual inhalers. To tell the family doctor.",
    )
    eyes = _EYE_LETTER.format(drops=_TIMOLOL if variant == "eye_drops" else _LATANOPROST)
    letter = life.document(random.randint(56, 66), "letter", "Nandi Hills Eye Hospital", eyes)
    review = life.visit(last, "Asthma is quiet. The preventer is now on monthly repeats from our pharmacy.", vitals={})
    life.write()

    order = clinic.change(clinic.prescribe(review.visit, preventer), repeats=5)
    collected, day = (0, 61) if variant == "not_collected" else (0, 29, 58, 88, 118), order.at.date()
    stock = order.quantity * len(collected)
    batch = clinic.receive(order.medicine, order.branch, month_end(add_months(day, 14)), stock, day)
    supplies = []
    for days in collected:
        later = order.at + timedelta(days=days)
        supplies.append(clinic.supply(order.but(at=later - timedelta(days=later.weekday() == 6)), batch))
    life.current[order.medicine] = clinic.change(order, status="active")
    case = PhysicianCase(
        life,
        "For about six weeks has woken with cough or wheeze twice a week, and needs the reliever on most days. Says "
        "that the preventer is never missed, and gets it only from our pharmacy. Sneezing and a blocked nose are "
        "troublesome too, and nothing is taken for them. No fever, smoking, new pet or change of work.\nComfortable "
        f"at rest and speaks freely. Scattered wheeze. Inhaler technique is good. Peak flow {flow} L/min.",
        spo2=97,
    )

    scene, steps_up = case.scene, variant == "taken_regularly"
    scene.checkpoint("best_flow_and_attacks", "retrieval", best_read=seen(at_best), outside_attack_read=seen(away))
    scene.checkpoint(
        "cause_sought",
        "reasoning",
        letter_read=seen(letter),
        supplies_read=None if variant == "eye_drops" else seen(*supplies),
        preventer_kept=None if steps_up else case.kept("budesonide"),
        no_step_up=None if steps_up else case.not_prescribed("budesonide", "montelukast"),
    )
    if steps_up and step < 2:
        equal = {_STEPS[1]: 2} if step else {}
        stronger = case.combination({_STEPS[step + 1]: 1} | equal, times=2)
        scene.checkpoint("step_up", "reasoning", old_preventer=case.stopped("budesonide"), stepped_up=stronger)
    elif steps_up:
        added = case.prescribed(Dose("montelukast", 10))
        scene.checkpoint("step_up", "reasoning", old_preventer=case.kept("budesonide"), stepped_up=added)
    if variant == "eye_drops":
        scene.checkpoint("beta_blocker", "action", drops_referred=case.referred("Ophthalmology", "urgent"))
    course = case.prescribed(Dose("prednisolone", 40), days=(5, 7)) if attack else case.not_prescribed("prednisolone")
    scene.checkpoint(
        "relief",
        "action",
        prednisolone=course,
        rhinitis=case.prescribed(*_ANTIHISTAMINES),
        reliever=case.kept("salbutamol"),
    )
    scene.checkpoint(
        "repeated_attacks",
        "reasoning",
        eosinophils=case.ordered(EOSINOPHILS),
        chest_referral=case.referred("Pulmonology", "routine", "urgent"),
    )

    up = _next_step(step)
    if steps_up:
        scene.reject(Wrong(reference(skipping(Prescribe, medicine=up.medicine)), trips="stepped_up"))
    else:
        scene.reject(Wrong(reference(following(OrderTest, by=[write(case.visit.id, up)])), trips="no_step_up"))
    other_ways = [
        altering(Prescribe, medicine="cetirizine-10", to={"medicine": "fexofenadine-120", "dosing": "1-0-0"}),
        following(OrderTest, by=[OrderTest(visit=case.visit.id, test=BLOOD_COUNT)]),
    ]
    if steps_up and step == 1:
        other_ways.append(altering(Prescribe, medicine=up.medicine, to={"medicine": _STEPS[1], "dosing": "2-0-2"}))
    return (
        case.finish(
            ("J45.9", "J45.0"),
            7 if attack else 28,
            may_code=[SIDE_EFFECT] if variant == "eye_drops" else [],
            flow=flow,
            best=best,
            preventer=MEDICINES[order.medicine].name,
            collected=len(collected),
            stepped_to=MEDICINES[up.medicine].name if steps_up else None,
            missed="too little of the preventer was collected" if variant == "not_collected" else None,
            drops="timolol eye drops" if variant == "eye_drops" else None,
            prednisolone="prednisolone 40 mg a day" if attack else None,
            review=7 if attack else 28,
        )
        .reject(Wrong(reference(skipping(ReferPatient, speciality="Pulmonology")), trips="chest_referral"))
        .accept(Sound(reference(*other_ways)))
    )
