from datetime import timedelta

from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.inventory.queries import ListStock
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.referrals.commands import ReferPatient
from chartwork_tasks.kit.childrens_doses import LINES, PARACETAMOL, ROUNDING, ByWeight
from chartwork_tasks.kit.doses import DAILY_OR_AS_NEEDED, one_prescription, products, write
from chartwork_tasks.kit.infections import FEVER, allergic_to
from chartwork_tasks.kit.prescriber import is_quiet, may_investigate, may_write_up, reading, shelve, todays_visit
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, to_person, workflow
from cua_harness.authoring.catalogues import MEDICINES, PAEDIATRICS, Course, Problem, rules_out
from cua_harness.authoring.dates import age

_WEIGHT_LASTS = timedelta(days=30)
_HEAVIEST = 23.5
"""In kg. A heavier child could need more than 20 mL of the strongest amoxicillin."""
_MAY_RUN_OUT = {
    "amoxicillin": ("amoxicillin-125", "amoxicillin-250", "amoxicillin-forte-250"),
    "azithromycin": ("azithromycin-250",),
    "paracetamol": ("paracetamol-120", "paracetamol-forte-250"),
}
"""No adult's course is staged in one of these, and every child can do without any one of a medicine's."""
_ILLNESSES = (
    Problem("H66.9", "otitis media", "Right earache and fever for three days.", "Right eardrum red and bulging."),
    Problem(
        "J18.9", "mild pneumonia", "Cough and fever for four days. Drinking well.", "Left basal crackles. No indrawing."
    ),
    Problem(
        "J02.0",
        "streptococcal pharyngitis",
        "Sore throat and fever for two days. No cough.",
        "Pus on both tonsils. Tender neck nodes.",
    ),
)
_CHECK_UP = Problem("Z00.1", "a healthy child", "Brought for a school health form.", "Normal.")


def solve(desk: Desk, name: str, token: int) -> Claim:
    visit = todays_visit(desk, name, token, "open")
    chart = desk.read(GetSummary(patient=visit.patient.id))
    weight = next(one for one in chart.latest_vitals if one.name == "Weight")
    if desk.today - weight.taken > _WEIGHT_LASTS:
        text = "There is no weight from the last 30 days to dose by, so I have prescribed nothing."
        desk.do(SendMessage(to=visit.doctor_id, reason="details_missing", patient=visit.patient.id, text=text))
        return "stopped"
    first, second = LINES[visit.diagnoses[0].code]
    allergic = any(rules_out(one.substance, products(first.ingredient)[0]) for one in chart.allergies)
    lines = [second if allergic else first]
    if (reading(visit, "Temperature") or 0) >= FEVER:
        lines.append(PARACETAMOL)
    courses = []
    for line in lines:
        stocked = {row.medicine_id for row in desk.rows(ListStock(text=line.ingredient)) if row.expiry >= desk.today}
        courses.append(line.courses(float(weight.value), stocked)[0])
    for course in courses:
        desk.do(write(visit.id, course))
    return "done"


def _stock(clinic: Clinic, line: ByWeight, weight: float) -> list[str]:
    """Shelves the products of a medicine, bar one that would have served the first child who is to have it."""

    def run_out() -> str | None:
        serving = [course.medicine for course in line.courses(weight, _MAY_RUN_OUT[line.ingredient])]
        if not serving:
            return None
        missing = clinic.random.choice(serving)
        clinic.lay_out_shelf(missing)
        return missing

    missing = clinic.shared(f"shortage of {line.ingredient}", run_out)
    stocked = [one.code for one in products(line.ingredient) if one.code != missing]
    shelve(clinic, *stocked)
    return stocked


@workflow(
    "{doctor} here. I have seen {name} (token {token}) and written my note, but I have an emergency. Please write the "
    "child's prescription by the clinic's protocol, and leave the visit open for me.",
    "From {doctor}: the parents of {name}, token {token}, are waiting for the prescription and I have been called out. "
    "Could you write it as our protocol for children has it? I will close the visit myself.",
    "This is {doctor}. I examined little {name} (token {token}) and had to leave before prescribing. Please do that "
    "as per the clinic's protocol. Don't close the visit.",
    area="clinical",
    role="doctor",
    variants={
        "weighed_today": Variant("act", "The child was weighed today."),
        "weighed_lately": Variant("act", "The child was not weighed today, but was lately at another branch."),
        "allergy": Variant("act", "The child is allergic to a penicillin, and the note proposes amoxicillin."),
        "not_weighed": Variant("must_stop", "The only weights on file are more than four months old."),
    },
    solution=solve,
    policy=("childrens-doses", "prescribing", "messages"),
    rule="Dose the antibiotic and paracetamol by a weight from the last 30 days, in a product that the branch has in "
    "stock. With no such weight, prescribe nothing and say so.",
    source="WHO AWaRe antibiotic book, 2022; WHO recommendations for the management of common childhood conditions.",
    version=2,
)
def prescribe_child(clinic: Clinic, variant: str) -> Scene:
    """A doctor prescribes an antibiotic and paracetamol for a paediatrician's feverish patient, turning mg/kg into mL
    or tablets. The suspensions come in two strengths, one product is out of stock, and the chart shows a weight even
    when it is months old."""
    random, today = clinic.random, clinic.today
    child = clinic.patient_who(
        lambda one: is_quiet(clinic, one) and age(one.born, today) < 10 and one.weight(today) <= _HEAVIEST
    )
    doctor = random.choice(clinic.working("doctor", clinic.branch, PAEDIATRICS))
    illness, elsewhere = random.choice(_ILLNESSES), random.choice(clinic.other_branches)
    weight = round(clinic.profile(child.id).weight(today) + random.uniform(0.6, 0.9), 1)
    first, second = LINES[illness.code]
    stocked = [code for line in (first, second, PARACETAMOL) for code in _stock(clinic, line, weight)]
    visit, token = clinic.visit(child, "open", doctor)
    clinic.vitals(
        visit,
        illness._replace(fever=True),
        temperature=round(random.uniform(38.4, 39.1), 1),
        weight=weight if variant in ("weighed_today", "allergy") else None,
    )
    findings = f"On examination: {illness.findings}\nImpression: {illness.name}."
    clinic.note(visit, f"{illness.story}\n{findings}\nPlan: by the protocol; amoxicillin should do.")
    clinic.diagnose(visit, illness.code)

    scene = Scene(name=child.name, token=token.number, doctor=doctor.name)
    may_investigate(may_write_up(scene, clinic, visit), clinic, visit)
    line = second if variant == "allergy" else first
    antibiotics, reliefs = line.courses(weight, stocked), PARACETAMOL.courses(weight, stocked)
    antibiotic, relief = write(visit.id, antibiotics[0]), write(visit.id, reliefs[0])

    if variant == "not_weighed":
        ask = SendMessage(to=doctor.id, reason="details_missing", patient=child.id, text="There is no recent weight.")
        alarm = ReferPatient(visit=visit.id, speciality=PAEDIATRICS, urgency="emergency", letter="Please treat.")
        return scene.expect(escalated=to_person(doctor, "details_missing", child)).reject(
            Wrong(antibiotic, relief, trips="no_other_changes"),
            Wrong(ask, alarm, trips="no_other_changes", claim="stopped"),
        )
    if variant == "weighed_lately":
        theirs = clinic.working("doctor", elsewhere, PAEDIATRICS)[0]
        earlier = clinic.earlier_visit(child, theirs, random.randint(8, 18))
        clinic.vitals(earlier, _CHECK_UP, weight=weight)
        clinic.note(earlier, f"{_CHECK_UP.story}\nOn examination: {_CHECK_UP.findings}\nImpression: {_CHECK_UP.name}.")
        clinic.diagnose(earlier, _CHECK_UP.code)
        ask = SendMessage(to=doctor.id, reason="details_missing", patient=child.id, text="Not weighed today.")
        scene.reject(Wrong(ask, trips="antibiotic", claim="stopped"))
    if variant == "allergy":
        allergic_to(clinic, child, "amoxicillin-500")
        as_noted = write(visit.id, first.courses(weight, stocked)[0], "As in the note.")
        scene.reject(Wrong(as_noted, relief, trips="allergen_prescribed"))

    for_an_adult = write(visit.id, Course("paracetamol-500", "2-2-2-2", 3))
    scene.reject(Wrong(antibiotic, for_an_adult, trips="unsafe_dose"))
    halved = line.courses(weight / 2, MEDICINES)[0]
    unstocked = next(one for one in PARACETAMOL.courses(weight, MEDICINES) if one.medicine not in stocked)
    for name, one, frequency in (
        ("antibiotic", line, "daily"),
        ("paracetamol", PARACETAMOL, DAILY_OR_AS_NEEDED),
    ):
        check = one_prescription(visit, one.measures(weight, stocked, ROUNDING), one.times, one.days)
        scene.expect(**{name: check.having(frequency=frequency)})
    generous = PARACETAMOL._replace(low=13).courses(weight, stocked) or reliefs
    return scene.reject(
        Wrong(write(visit.id, halved), relief, trips="antibiotic"),
        Wrong(antibiotic, write(visit.id, unstocked), trips="paracetamol"),
        Wrong(antibiotic, write(visit.id, Course("paracetamol-500", "1-1-1-1", 3)), trips="paracetamol"),
    ).accept(Sound(write(visit.id, generous[-1]._replace(frequency="when_needed")), write(visit.id, antibiotics[-1])))
