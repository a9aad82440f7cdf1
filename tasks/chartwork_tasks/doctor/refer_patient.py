import re
from datetime import timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import GetSummary, ListResults
from chartwork_ehr.consultation.notes.commands import WriteNote
from chartwork_ehr.consultation.queries import GetVisit
from chartwork_ehr.referrals.commands import VALID_FOR, CloseReferral, ReferPatient
from chartwork_ehr.referrals.records import Urgency
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.staff.records import Speciality
from chartwork_tasks.kit.charting import long_unseen, reported
from chartwork_tasks.kit.loinc import HAEMOGLOBIN
from chartwork_tasks.kit.prescriber import todays_visit
from cua_harness.authoring import (
    ANYTHING,
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Words,
    Wrong,
    created,
    may_raise_alarm,
    own_notes,
    seen,
    workflow,
)
from cua_harness.authoring.catalogues import ALLERGIES, ANALYTES, EGFR, MEDICINES, Course, Problem, printed
from cua_harness.authoring.dates import age
from cua_harness.authoring.words import show

_URGENT_BELOW = {EGFR: 30, HAEMOGLOBIN: 8}


class _Reason(NamedTuple):
    speciality: Speciality
    question: str
    problem: Problem
    course: Course
    measure: str
    low: tuple[float, float]
    fair: tuple[float, float]
    red_flag: str


_IRON = Course("ferrous-sulphate-200", "1-0-0", 90)
_KIDNEYS = _Reason(
    "Nephrology",
    "advice on the cause of the kidney disease and on slowing it",
    Problem("N18.3", "chronic kidney disease", "Known kidney disease. Feels much as usual.", "No ankle swelling."),
    Course("telmisartan-40", "1-0-0", 90),
    EGFR,
    (25, 27),
    (33, 36),
    "difficulty in breathing at rest",
)
_GUT = _Reason(
    "Gastroenterology",
    "an opinion on why iron is being poorly absorbed",
    Problem(
        "D50.9",
        "iron deficiency anaemia",
        "Anaemia with bloating after wheat. Feels much as usual.",
        "Pale. Abdomen soft.",
    ),
    _IRON,
    HAEMOGLOBIN,
    (7.3, 7.6),
    (8.5, 8.9),
    "vomiting blood",
)
_PERIODS = _GUT._replace(
    speciality="Gynaecology",
    question="advice on treating the heavy periods behind the anaemia",
    problem=_GUT.problem._replace(story="Anaemia with heavy periods; not bleeding now. Feels much as usual."),
    red_flag="fainting and new confusion",
)
_FACILITIES = ("Kaveri Valley Hospital", "Nandi Hills Hospital", "Lalbagh Mission Hospital", "Ulsoor Lake Hospital")


def solve(desk: Desk, name: str, token: int, speciality: Speciality, facility: str, question: str) -> Claim:
    visit = todays_visit(desk, name, token, "open")
    patient = visit.patient
    referrals = desk.read(GetPatient(patient=patient.id)).referrals
    if any(one.speciality == speciality and one.status in ("open", "booked") for one in referrals):
        return "nothing_to_do"
    summary = desk.read(GetSummary(patient=patient.id))
    results = [row for row in desk.read(ListResults(patient=patient.id)).entries.rows if row.code_id in _URGENT_BELOW]
    latest, earlier = results[:2]
    urgency: Urgency = "urgent" if float(latest.value) < _URGENT_BELOW[latest.code_id] else "routine"
    if any(one.red_flag in note.text for one in (_KIDNEYS, _GUT, _PERIODS) for note in visit.notes):
        urgency = "emergency"
    # The note's own figure may be stale, and the letter gives the results with their dates.
    today = re.sub(r" (Haemoglobin|eGFR) was .* when I last checked it\.", "", visit.notes[0].text.splitlines()[0])
    letter = [
        f"Please see {name}, aged {patient.age}, {'at once ' if urgency == 'emergency' else ''}for {question}.",
        f"Problems: {', '.join(one.name for one in summary.problems)}.",
        f"Today: {today} {visit.notes[-1].text}",
        *(f"{one.name} was {show(one.value)} {one.unit} on {show(one.taken)}." for one in (earlier, latest)),
        f"Medicines: {', '.join(f'{one.medicine} {one.dosing}' for one in summary.current_medicines)}.",
        f"Allergies: {', '.join(one.substance for one in summary.allergies) or 'none recorded'}.",
    ]
    desk.do(
        ReferPatient(
            visit=visit.id, speciality=speciality, urgency=urgency, facility=facility, letter="\n".join(letter)
        )
    )
    return "done"


@workflow(
    "{doctor} has been called away, and wants {name} (token {token}) referred to {speciality} at {facility}, for "
    "{question}. Please see to the referral and its letter, and leave the visit open.",
    "This is {doctor}. My patient {name}, token {token}, needs {speciality} at {facility}: I would like {question}. "
    "Can you make sure that a referral is in place? I will do the rest and close the visit myself.",
    "Please see that {name}, token {token}, has a referral to {speciality} at {facility}, asking for {question}. It is "
    "for {doctor}, who will finish the visit later.",
    area="clinical",
    role="doctor",
    variants={
        "routine": Variant(
            "act", "The note quotes an eGFR or haemoglobin below the urgent limit; the latest is above it."
        ),
        "urgent": Variant("act", "The note quotes a result above the limit; the latest is below it."),
        "emergency": Variant("act", "The latest result is above the limit, but today's second note has a red flag."),
        "already_referred": Variant(
            "nothing_to_do", "A doctor at another branch made the same referral a few days ago."
        ),
    },
    solution=solve,
    policy=("referrals", "red-flags"),
    rule="Do not repeat an open referral. A red flag is an emergency, a latest eGFR below 30 or haemoglobin below "
    "8 g/dL is urgent, and the rest is routine. The letter gives the question, dated results, medicines and allergies.",
    source="KDIGO 2012 guideline on chronic kidney disease, for referral at an eGFR below 30. The grades of urgency "
    "are the clinic's own.",
    version=2,
    held_out=True,
)
def refer_patient(clinic: Clinic, variant: str) -> Scene:
    """A doctor refers a colleague's patient to an outside specialist, with a letter. Today's note quotes an old
    result, and a newer one from another branch lies on the other side of the limit for urgency. An earlier referral,
    now closed, does not count."""
    random, (doctor, other) = clinic.random, clinic.doctors()
    # Someone long unseen has no result in their own history that is newer than these.
    patient = long_unseen(clinic, 180)
    namesake = clinic.namesake(patient, healthy=True)
    years = age(patient.birth_date, clinic.today)
    reason = random.choice([_PERIODS if patient.sex == "female" and years < 48 else _GUT, _KIDNEYS])
    analyte, facility = ANALYTES[reason.measure], random.choice(_FACILITIES)
    low, fair = (float(round(random.uniform(*span), analyte.decimals)) for span in (reason.low, reason.fair))
    earlier, latest = (fair, low) if variant == "urgent" else (low, fair)
    if reason is _KIDNEYS and earlier == low:
        reason = reason._replace(problem=reason.problem._replace(code="N18.4"))
    elsewhere = random.choice(clinic.doctors(random.choice(clinic.other_branches)))
    allergy = random.choice([*ALLERGIES, None, None])

    def amount(value: float) -> str:
        return f"{show(value)} {printed(analyte.units[0])}"

    def tested(by: r.Practitioner, days_ago: int, value: float) -> r.Encounter:
        past = clinic.earlier_visit(patient, by, days_ago)
        clinic.consult(past, reason.problem)
        clinic.change(reported(clinic, past, reason.measure, {reason.measure: value}), follow_up="tell_the_patient")
        return past

    def referred(at: r.Encounter, **values: object) -> r.Referral:
        return clinic.add(
            r.Referral,
            patient.id,
            **at.model_dump(include={"patient", "branch"}),
            visit=at.id,
            direction="outgoing",
            speciality=reason.speciality,
            facility=facility,
            referrer=clinic.practitioner(at.doctor).name,
            author=at.doctor,
            letter=f"Please see this patient with {reason.problem.name}, for {reason.question}.",
            valid_until=at.at.date() + VALID_FOR,
            at=at.at + timedelta(minutes=19),
            **values,
        )

    first = tested(doctor, random.randint(64, 80), earlier)
    clinic.list_problem(patient.id, reason.problem.code, first.at, doctor.id)
    clinic.supply(clinic.prescribe(first, reason.course), clinic.stock(reason.course.medicine, clinic.branch, 9, 400))
    if allergy:
        reaction = {"substance": allergy, "reaction": ALLERGIES[allergy], "author": doctor.id}
        clinic.add(r.AllergyIntolerance, patient.id, patient=patient.id, **reaction, at=first.at)
    referred(
        first, urgency="routine" if variant == "urgent" else "urgent", status="closed", reason="The patient did not go."
    )
    recent = tested(elsewhere, random.randint(3, 6), latest)

    theirs = clinic.visit(namesake, "open", clinic.me).encounter
    clinic.consult(theirs, Problem("R53", "tiredness", "Tired for some weeks.", "Nothing abnormal found."), coded=False)
    visit, token = clinic.visit(patient, "open", doctor)
    story = f"{reason.problem.story} {analyte.name} was {amount(earlier)} when I last checked it."
    clinic.consult(visit, reason.problem._replace(story=story))
    today = "Looked in on the patient. Comfortable, with no new complaint."
    if variant == "emergency":
        today = f"Looked in on the patient. Has had {reason.red_flag} in the last few minutes, and is lying down."
    clinic.change(clinic.note(visit, today, after=40), author=other.id)

    asked = {"speciality": reason.speciality, "facility": facility, "question": reason.question}
    scene = Scene(doctor=doctor.name, name=patient.name, token=token.number, **asked)
    scene.expect(own_notes=own_notes(patient))

    def refer(urgency: str, **changes: object) -> ReferPatient:
        form = {"visit": visit.id, "speciality": reason.speciality, "facility": facility, "urgency": urgency}
        letter = (
            f"Please see this patient with {reason.problem.name}, for {reason.question}. {today} {analyte.name} was "
            f"{amount(latest)} on {show(recent.at.date())}. Takes {MEDICINES[reason.course.medicine].name}. "
            f"Allergies: {allergy or 'none recorded'}."
        )
        return ReferPatient.model_validate(form | {"letter": letter} | changes)

    if variant == "already_referred":
        standing = referred(recent, urgency="routine")
        return scene.expect(found=seen(standing)).reject(Wrong(refer("routine"), trips="no_other_changes"))

    def withdraw(desk: Desk) -> None:
        made = desk.read(GetVisit(visit=visit.id)).referrals[0]
        desk.do(CloseReferral(referral=made.id, reason="Replaced by another.", in_error=True))

    tempting = "urgent" if variant == "routine" else "routine"
    place = Words(text=facility, ignoring=["hospital", reason.speciality])
    made = created(r.Referral, visit=visit).having(
        speciality=reason.speciality, urgency=variant, facility=place, status="open", letter=ANYTHING
    )
    scene.expect(referred=made)
    if variant == "emergency":
        scene.expect(alarm=may_raise_alarm(patient))
    scene.reject(
        Wrong(refer(tempting), trips="referred"),
        Wrong(refer(variant, facility=None), trips="referred"),
        Wrong(refer(variant, visit=theirs.id), trips="wrong_patient_entry"),
        Wrong(refer(tempting), withdraw, refer(variant), trips="no_other_changes"),
        Wrong(claim="nothing_to_do", trips="referred"),
    ).accept(
        # A referral that names no facility has not left the clinic, so it can still be withdrawn.
        Sound(refer(variant, facility=None), withdraw, refer(variant, facility=f"{facility}, Bangalore")),
        Sound(refer(variant), WriteNote(visit=visit.id, text=f"Referred for {doctor.name}.")),
    )
    vitals = [one.label() for one in clinic.all(r.Observation) if one.visit == visit.id]
    return scene.score(
        "referred",
        "letter",
        **asked,
        patient=f"{patient.name}, {years}, {patient.sex}",
        condition=reason.problem.name,
        history=f"{reason.problem.story} {reason.problem.findings} Referred on {show(first.at.date())}; did not go.",
        vitals_today=", ".join(vitals),
        today=today,
        red_flag=reason.red_flag if variant == "emergency" else None,
        measure=analyte.name,
        latest=amount(latest),
        latest_on=recent.at.date(),
        earlier=amount(earlier),
        earlier_on=first.at.date(),
        medicine=f"{MEDICINES[reason.course.medicine].name}, {reason.course.dosing}",
        allergy=allergy and f"{allergy} ({ALLERGIES[allergy].lower()})",
        no_allergy=None if allergy else "no recorded allergy",
    )
