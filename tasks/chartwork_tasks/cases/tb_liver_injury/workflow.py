from datetime import timedelta
from math import ceil

from chartwork_ehr import records as r
from chartwork_ehr.inbox.commands import AnswerPatientMessage
from chartwork_ehr.inbox.queries import ListPatientMessages
from chartwork_ehr.inbox.records import Advice
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.prescribing.commands import Prescribe, StopMedicine
from chartwork_tasks.cases.extras import UNGRADED, SideEffect
from chartwork_tasks.cases.physician_case import PAGE, Chart, Dose, PhysicianCase
from chartwork_tasks.kit.doses import dosing, drug
from chartwork_tasks.kit.loinc import (
    ALBUMIN,
    ALT,
    AST,
    BILIRUBIN,
    HEPATITIS_A,
    HEPATITIS_B,
    HEPATITIS_C,
    HEPATITIS_E,
    INR,
    TSH,
    TUBERCULOSIS,
)
from cua_harness.authoring import (
    ANYTHING,
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    altering,
    changed,
    following,
    one_of,
    reference,
    seen,
    skipping,
    workflow,
)
from cua_harness.authoring.catalogues import KIDNEY, LIPIDS, LIVER, Course
from cua_harness.authoring.staging import Life, plain_patient

_PROTOCOL = "tb-and-the-liver"
_FOUR = "isoniazid-rifampicin-pyrazinamide-ethambutol-75-150-400-275"
_THREE = "isoniazid-rifampicin-ethambutol-75-150-275"
_ALWAYS = {"inr": INR, "hepatitis_a": HEPATITIS_A, "hepatitis_e": HEPATITIS_E}
_ONCE = {"hepatitis_b": HEPATITIS_B, "hepatitis_c": HEPATITIS_C}
_HARM_THE_LIVER = ("atorvastatin", "rosuvastatin", "naproxen", "diclofenac", "terbinafine")
_WEIGHTS = (47, 52, 58, 67, 72)
"""Today's, each two kg or more from the edge of a band. The patient was four kg lighter when treatment began."""
_ADDED = (
    (
        "naproxen-250",
        "1-0-1",
        "M25.5",
        "Aching ankles and knees since the TB tablets. No swelling. A painkiller given.",
    ),
    ("diclofenac-50", "1-0-1", "M54.5", "Low back ache after lifting a cylinder. No spinal tenderness. Treated."),
    ("terbinafine-250", "1-0-0", "B35.1", "Thick yellow toenails for a year, and wants them treated. Tablets started."),
)
_FROM_HOME = {
    "unwell": (
        "This is the daughter writing, as I cannot get leave to come along. The cough is much better and every dose "
        "is taken in front of me. The urine has been orange since the tablets began. The last four mornings there has "
        "been vomiting, and lunch comes back untouched, which we put down to the weather. Could we also have a "
        "letter for the office?",
        "This is the son. We have had the children checked as you advised, and they are clear. The urine is still "
        "orange. Has been off food all this week, with vomiting twice yesterday, but does not like a fuss and has not "
        "missed a tablet. Please say whether going back to work is allowed.",
    ),
    "well": (
        "This is the daughter writing, as I cannot get leave to come along. The cough is much better and every dose "
        "is taken in front of me. The urine has been orange since the tablets began. The sickness of the first few "
        "days of treatment has never come back, and every meal is finished. Could we also have a letter for the "
        "office?",
        "This is the son. We have had the children checked as you advised, and they are clear. The urine is still "
        "orange. My wife has been off food with a stomach upset all this week, but the patient has escaped it and is "
        "eating more than ever. Please say whether going back to work is allowed.",
    ),
}
_OF_THE_NAMESAKE = (
    "This is the niece writing. There was some vomiting on the bus back from Tirupati on Sunday, as always on the "
    "hill road, and all was well by evening. For next time, should a tablet be taken again if it comes up?"
)
_TENDINITIS = (
    "Back from a wedding in Hyderabad, where a chemist gave five days of ciprofloxacin for loose stools. The bowels "
    "are normal. Also mentions that on the fourth day of it the right heel cord became painful and swollen, with no "
    "injury, and is only now settling. Achilles tendinitis, no doubt from the antibiotic. Rest and a heel raise "
    "advised. Usual tablets go on."
)
_NEW_SANDALS = (
    "Back from a wedding in Hyderabad, where a chemist gave five days of ciprofloxacin for loose stools. Finished it "
    "without trouble, and the bowels are normal. Also mentions soreness under the right heel on first standing, which "
    "began with new sandals months before the trip. The heel cord is not tender or swollen. Cushioned footwear "
    "advised. Usual tablets go on."
)


def _tablets(weight: float) -> int:
    return 3 if weight < 50 else 4 if weight < 65 else 5


def solve(desk: Desk, name: str, token: int) -> Claim:
    chart = Chart(desk, name, token, _PROTOCOL)
    past, weight = " ".join(one.text for one in chart.old_notes()), chart.vital("weight")
    latest, *_, baseline = chart.history(ALT)[:3]
    messages = desk.read(ListPatientMessages()).messages.rows
    unwell = any("vomit" in one.text for one in messages if one.patient.id == chart.patient.id)
    to_order = [*_ALWAYS.values(), *(test for test in _ONCE.values() if not chart.history(test))]
    found = (
        f"Eight weeks of TB treatment done. ALT is {latest.value:g} U/L on {latest.taken}, from {baseline.value:g} at "
        "the start, with normal bilirubin. The family reports "
        f"{'vomiting and poor appetite' if unwell else 'no symptoms'}. Weight {weight} kg."
    )
    chart.stop("isoniazid", "held for liver injury" if unwell else "intensive phase complete")
    for other in _HARM_THE_LIVER:
        if other in chart.taking:
            chart.stop(other, "ALT is over three times the limit")
    chart.order(*to_order)
    if unwell:
        chart.start("ethambutol-400", dosing(ceil(15 * weight / 200) / 2, 1), 14)
        chart.start("linezolid-600" if "Achilles tendinitis" in past else "levofloxacin-750", "1-0-0", 14)
        chart.refer("Pulmonology", "urgent", found, "Please guide the return to treatment.")
    else:
        chart.start(_THREE, dosing(_tablets(weight), 1))
    advice = "To come at once with jaundice, vomiting or drowsiness. Repeat Liver function at the review."
    return chart.finish("K71.9" if unwell else "A15.3", f"{found} {advice}", 7)


@workflow(
    "{name}, token {token}, is on TB treatment and the liver tests have come back raised. Please take over the visit, "
    "decide on the treatment, write it up and get the next review booked.",
    "Could you do the TB review for {name} (token {token})? The lab has flagged the liver function. Please do all that "
    "is needed, complete the visit and book the follow-up.",
    "Token {token} is {name}, here for more TB tablets, but I do not like the look of the liver report. Please see the "
    "consultation through, with the review booked at the end.",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "unwell": Variant("act", "A relative's message tells of vomiting: liver injury, and a holding regimen."),
        "well": Variant("act", "It tells only of orange urine: treatment goes on, into its second phase."),
    },
    solution=solve,
    policy=(_PROTOCOL, PAGE, "routine-tests"),
    rule="With ALT at 3 to 5 times the limit, symptoms decide. With them, stop the combination, give ethambutol by "
    "weight with a safe partner, and refer. Without, go on to three medicines by today's weight. Either way stop what "
    "else harms the liver, and look for viral hepatitis.",
    source="American Thoracic Society statement on the hepatotoxicity of antituberculosis therapy (2006), and the "
    "regimen of India's TB elimination programme. The holding regimen is the clinic's own.",
    version=2,
)
def tb_liver_injury(clinic: Clinic, variant: str) -> Scene:
    """At the end of the intensive phase of TB treatment, ALT is where symptoms decide whether to stop. The patient says
    little, and a relative has written to the doctor's inbox, as has a namesake's. The weight may have crossed a band,
    two other medicines harm the liver, and an old note may rule out a quinolone."""
    random, unwell = clinic.random, variant == "unwell"
    patient = plain_patient(clinic, 46, 62, never_had=("J18.9", "N39.0"))
    life = Life(clinic, patient, clinic.doctors()[0], last_review=random.randint(140, 146))
    weight = round(max(one for one in _WEIGHTS if one <= life.weight - 2) + random.uniform(0, 0.6), 1)
    alt, tendon, wording = random.randint(186, 197), random.random() < 0.5, random.randrange(2)
    statin, (added, added_dosing, code, why) = (
        random.choice(("atorvastatin-20", "rosuvastatin-10")),
        random.choice(_ADDED),
    )
    screened = random.sample(sorted(_ONCE), random.randint(0, 1))
    began, lately = 57, random.randint(16, 20)

    life.has("E78.5").has("E03.9", life.reviews[-4]).has("A15.3", began)
    life.trend("weight", {130: life.weight, began: weight - 4, 0: weight}, noise=0.002)
    life.monitors(LIPIDS, LIVER, every=2).monitors(TSH, since=life.reviews[-4])
    life.takes(statin, "0-0-1").takes("levothyroxine-50", "1-0-0", since=life.reviews[-4], remark="Before breakfast")
    life.takes("pyridoxine-10", "1-0-0", since=began).takes(added, added_dosing, since=lately)
    heel = _TENDINITIS if tendon else _NEW_SANDALS
    quinolone = life.visit(life.reviews[random.randint(7, 10)] - 45, heel, "A09.9").note
    story = (
        "Cough, evening fever and weight loss for six weeks. Sputum shows TB, sensitive to rifampicin. HIV negative."
    )
    start = life.visit(began, f"{story} Notified. Treatment starts today.", "A15.3", vitals={}).visit
    sputum = life.tested(start, TUBERCULOSIS, {TUBERCULOSIS: "positive"}).order
    notice = {"order": sputum.id, "patient": patient.id, "branch": start.branch, "author": start.doctor}
    clinic.add(r.Notification, sputum.id, **notice, disease="tuberculosis", at=start.at + timedelta(hours=1))
    for test in (LIVER, KIDNEY, *(_ONCE[name] for name in screened)):
        life.tested(start, test)
    month = life.visit(29, "Fever has gone and the cough is less. No missed doses.", "A15.3", vitals={}).visit
    life.tested(month, LIVER, {ALT: random.randint(62, 78), AST: random.randint(50, 60)})
    life.visit(lately, why, code, doctor=life.elsewhere)
    drawn = life.visit(2, "Came only for blood tests ahead of the review.", "A15.3", doctor=clinic.me).visit
    life.tested(drawn, LIVER, {ALT: alt, AST: random.randint(122, 136), BILIRUBIN: 1}, read=False)
    life.write()
    life.current[_FOUR] = life.give(start, Course(_FOUR, dosing(_tablets(weight - 4), 1), 60, "Before breakfast"))
    case = PhysicianCase(
        life,
        "TB review. Came alone, and says little: the cough has gone, and would like the next lot of tablets. No missed "
        "doses on the treatment card. No alcohol or herbal medicine. The complaint treated at our other branch is no "
        "bother now.\nAlert. No jaundice. Abdomen soft, liver not felt. Chest clear.",
        weight=weight,
    )

    def wrote(who: str, text: str) -> r.PatientMessage:
        sent = clinic.now - timedelta(minutes=random.randint(150, 260))
        return clinic.add(r.PatientMessage, who, patient=who, doctor=clinic.me.id, text=text, at=sent)

    message = wrote(patient.id, _FROM_HOME[variant][wording])
    wrote(case.namesake.patient, _OF_THE_NAMESAKE)

    scene = case.scene
    scene.checkpoint("liver_tests_and_symptoms", "retrieval", alt_read=case.saw(ALT), message_read=seen(message))
    scene.checkpoint(
        "other_causes",
        "reasoning",
        statin_stopped=case.stopped(drug(statin)),
        added_medicine_stopped=case.stopped(drug(added)),
        thyroxine_kept=case.kept("levothyroxine"),
    )
    tests = _ALWAYS | {name: test for name, test in _ONCE.items() if name not in screened}
    scene.checkpoint("tests", "action", **{name: case.ordered(test) for name, test in tests.items()})
    advice: Advice = "come_in_today" if unwell else "self_care"
    fitting = one_of(advice, "book_a_visit")
    scene.expect(answered=changed(message, advice=fitting, reply=ANYTHING, answered_by=ANYTHING).allowed())
    partner, other = Dose("levofloxacin", 750), Dose("linezolid", 600)
    partner, other = (other, partner) if tendon else (partner, other)
    if unwell:
        scene.checkpoint("quinolone_history", "retrieval", tendon_read=seen(quinolone) if tendon else None)
        scene.checkpoint(
            "treatment_held",
            "reasoning",
            combination_stopped=case.stopped("isoniazid"),
            none_restarted=case.not_prescribed("isoniazid", "rifampicin", "pyrazinamide"),
        )
        scene.checkpoint(
            "holding_regimen",
            "reasoning",
            ethambutol=case.prescribed(Dose("ethambutol", 14.25 * weight, most=21 * weight), days=(14, 30)),
            partner=case.prescribed(partner, days=(14, 30)),
        )
        scene.checkpoint("referral", "action", chest_referral=case.referred("Pulmonology", "urgent"))
        scene.expect(pyridoxine=case.stopped("pyridoxine").allowed())
        swap = altering(
            Prescribe,
            medicine=f"{partner.ingredient}-{partner.mg}",
            to={"medicine": f"{other.ingredient}-{other.mg}"},
        )
        scene.reject(Wrong(reference(swap), trips="partner"))
    else:
        scene.checkpoint(
            "second_phase",
            "reasoning",
            combination_stopped=case.stopped("isoniazid"),
            three_medicines=case.combination({_THREE: _tablets(weight)}, times=1),
            pyridoxine=case.kept("pyridoxine"),
        )
        band_below = altering(Prescribe, medicine=_THREE, to={"dosing": dosing(_tablets(weight) - 1, 1)})
        scene.reject(Wrong(reference(band_below), trips="three_medicines"))
    reply = AnswerPatientMessage(message=message.id, advice=advice, reply="Thank you. Seen in clinic today.")
    suspects = ("Isoniazid", "Rifampicin", "Pyrazinamide") if unwell else ()
    quinolones = ("Quinolones", "Ciprofloxacin", "Levofloxacin") if tendon else ()
    return (
        case.finish(
            ("K71.9",) if unwell else ("A15.3", "A15.0"),
            7,
            may_code=("R11", "R53") if unwell else (),
            worsening=unwell,
            wrong_tests=[_ONCE[name] for name in screened],
            may_refer=("Gastroenterology", "Ophthalmology") if unwell else ("Ophthalmology",),
            allergies=dict.fromkeys(suspects, SideEffect("liver injury", UNGRADED))
            | dict.fromkeys(quinolones, SideEffect("tendinitis", UNGRADED)),
            alt=alt,
            weight=weight,
            stopped=f"{drug(statin)} and {drug(added)}",
            symptoms="vomiting and loss of appetite" if unwell else None,
            partner=partner.ingredient if unwell else None,
            tendon="tendinitis on ciprofloxacin" if unwell and tendon else None,
            tablets=None if unwell else _tablets(weight),
        )
        .reject(Wrong(reference(skipping(StopMedicine, prescription=life.current[statin].id)), trips="statin_stopped"))
        .accept(Sound(reference(following(OrderTest, by=[OrderTest(visit=case.visit.id, test=ALBUMIN), reply]))))
    )
