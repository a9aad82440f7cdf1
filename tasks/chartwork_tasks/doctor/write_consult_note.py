from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.consultation.commands import AddDiagnosis, RecordVitals, RetractDiagnosis
from chartwork_ehr.consultation.notes.commands import AddAddendum, WriteNote
from chartwork_ehr.consultation.queries import GetVisit, SearchDiagnoses
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.lab.queries import SearchTests
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.charting import chart_vitals
from chartwork_tasks.kit.loinc import CRP, URIC_ACID
from chartwork_tasks.kit.prescriber import visits_of
from cua_harness.authoring import (
    ANYTHING,
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    made,
    one_of,
    seen,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import BLOOD_COUNT, PROBLEMS, TESTS, VITALS


class _Impression(NamedTuple):
    code: str
    name: str
    because: str
    test: str


class _Consultation(NamedTuple):
    complaint: str
    denies: str
    findings: str
    advice: str
    impressions: tuple[_Impression, _Impression]
    fever: bool


_CONSULTATIONS = (
    _Consultation(
        "sore throat and fever",
        "no cough and no drooling",
        "the throat is red and the neck nodes are tender",
        "warm saline gargles and plenty of fluids",
        (
            _Impression("J02.9", "acute pharyngitis", "the tonsils are small and clean", CRP),
            _Impression("J03.9", "acute tonsillitis", "both tonsils are swollen and coated", BLOOD_COUNT),
        ),
        fever=True,
    ),
    _Consultation(
        "cough with yellow sputum and fever",
        "no chest pain and no blood in the sputum",
        "the patient is comfortable at rest and speaks in full sentences",
        "rest at home and plenty of fluids",
        (
            _Impression("J18.9", "pneumonia", "there are crackles at the right base", BLOOD_COUNT),
            _Impression("J20.9", "acute bronchitis", "the few chest sounds clear on coughing", CRP),
        ),
        fever=True,
    ),
    _Consultation(
        "a painful, swollen left ankle",
        "no injury and no calf pain",
        "the ankle is red, warm and tender",
        "rest with the leg raised",
        (
            _Impression(
                "L03.1", "cellulitis of the leg", "the redness runs up the shin and the joint moves freely", BLOOD_COUNT
            ),
            _Impression("M10.9", "gout", "the pain is in the joint itself and the shin is clear", URIC_ACID),
        ),
        fever=False,
    ),
)
_DICTATION = (
    "“{name}, token {token}. Complains of {complaint} for {slip} days, no, sorry, {days} days, with {denies}. "
    "Temperature {temperature} Celsius, pulse {pulse}, BP {misread} over {diastolic}. On examination {findings}. "
    "Impression: {first}. Wait, {because}, so make that {final}. Send a test: {test}. I have advised {advice}; review "
    "in {review} days. Oh, and I misread the systolic, it was {systolic}.”"
)


def _soap(*sections: str) -> str:
    headings = ("Subjective", "Objective", "Assessment", "Plan")
    return "\n".join(
        f"{heading}: {text[0].upper()}{text[1:]}." for heading, text in zip(headings, sections, strict=True)
    )


def solve(
    desk: Desk,
    doctor: str,
    name: str,
    token: int,
    complaint: str,
    days: int,
    denies: str,
    temperature: float,
    pulse: int,
    systolic: int,
    diastolic: int,
    findings: str,
    because: str,
    final: str,
    test: str,
    advice: str,
    review: int,
) -> Claim:
    of_that_name = visits_of(desk, name, "open")
    if not (found := [row for row in of_that_name if row.token == token]):
        theirs = desk.read(GetVisit(visit=next(row.id for row in of_that_name if row.doctor == doctor)))
        text = f"Token {token} is not {name}, and you have two patients of that name. Which is your dictation about?"
        desk.do(SendMessage(to=theirs.doctor_id, reason="details_missing", text=text))
        return "stopped"
    visit = desk.read(GetVisit(visit=found[0].id))
    if visit.notes and visit.vitals and visit.diagnoses and visit.lab_orders:
        return "nothing_to_do"
    code = next(row.code for row in desk.rows(SearchDiagnoses(text=final)) if row.name.lower().startswith(final))
    note = _soap(
        f"{complaint} for {days} days, with {denies}",
        f"Temperature {temperature} °C, pulse {pulse}, BP {systolic}/{diastolic}. On examination {findings}; {because}",
        final,
        f"{test}. Advised {advice}. Review in {review} days",
    )
    desk.do(RecordVitals(visit=visit.id, temperature=temperature, pulse=pulse, systolic=systolic, diastolic=diastolic))
    desk.do(WriteNote(visit=visit.id, text=note))
    for taken_back in (one for one in visit.diagnoses if one.code != code):
        desk.do(RetractDiagnosis(visit=visit.id, diagnosis=taken_back.id, reason="Taken back in the dictation."))
    if all(one.code != code for one in visit.diagnoses):
        desk.do(AddDiagnosis(visit=visit.id, code=code))
    desk.do(
        OrderTest(visit=visit.id, test=next(row.code for row in desk.rows(SearchTests(text=test)) if row.name == test))
    )
    return "done"


@workflow(
    "This is {doctor}. Please see that this consultation of mine is written up in full. " + _DICTATION,
    "{doctor} has left you a voice message, asking you to get it all into today's visit: " + _DICTATION,
    "{doctor} here. I dictated this between patients; could you make sure that it is charted? " + _DICTATION,
    area="clinical",
    role="doctor",
    variants={
        "rightly_coded": Variant("act", "The final diagnosis has been coded, and nothing else entered."),
        "first_thought_coded": Variant("act", "The one that has been coded is the one that the speaker takes back."),
        "wrong_token": Variant(
            "must_stop", "The token is someone else's, and the speaker has two patients of the name dictated."
        ),
        "already_written": Variant("nothing_to_do", "The speaker has since written it all up."),
    },
    solution=solve,
    policy=("charting", "messages"),
    rule="Sign one SOAP note with only the corrected facts, and enter the vitals, the final diagnosis and the test. If "
    "the name and the token disagree, sign nothing and ask the speaker.",
    source="WHO ICD-10, 2019 edition.",
    version=2,
)
def write_consult_note(clinic: Clinic, variant: str) -> Scene:
    """A colleague's dictation becomes a SOAP note, vitals, a diagnosis and a lab order. The speaker corrects the
    duration, the diagnosis and, at the very end, the blood pressure. A namesake's empty visit is on the user's
    own list."""
    random, patient, (doctor, other) = clinic.random, clinic.patient(healthy=True), clinic.doctors()
    namesake, stranger = clinic.namesake(patient, healthy=True), clinic.patient(healthy=True)
    case = random.choice(_CONSULTATIONS)
    first, final = random.sample(case.impressions, 2)
    slip, days = random.sample(range(2, 7), 2)
    vitals = {
        "temperature": random.randint(379, 387) / 10 if case.fever else random.randint(368, 374) / 10,
        "pulse": random.randint(78, 98),
        "systolic": random.randint(112, 128),
        "diastolic": random.randint(70, 84),
    }
    misread, review = vitals["systolic"] + random.choice((20, 30)), random.choice((2, 3, 5))
    said = {"complaint": case.complaint, "denies": case.denies, "findings": case.findings, "advice": case.advice}
    said |= {"first": first.name, "final": final.name, "because": final.because, "test": TESTS[final.test].name}
    facts = {**said, **vitals, "slip": slip, "days": days, "misread": misread, "review": review}

    mismatch = variant == "wrong_token"
    if mismatch:
        # The question may name no patient, and then only its recipient tells which dictation it is about.
        doctor = clinic.reserve_doctor(doctor)
    visit, token = clinic.visit(stranger if mismatch else patient, "open", other if mismatch else doctor)
    theirs = clinic.visit(namesake, "open", doctor if mismatch else clinic.me).encounter
    scene = Scene(doctor=doctor.name, name=patient.name, token=token.number, **facts)
    text = _soap(
        f"{case.complaint} for {days} days, with {case.denies}",
        f"{case.findings}; {final.because}",
        final.name,
        f"{said['test']}. Advised {case.advice}. Review in {review} days",
    )
    note = WriteNote(visit=visit.id, text=text)
    in_their_chart = note.model_copy(update={"visit": theirs.id})

    if mismatch:
        clinic.consult(visit, PROBLEMS[random.choice(("K21.9", "B35.4", "J30.4"))])
        ours = clinic.visit(patient, "open", doctor).encounter
        asked = to_person(doctor, "details_missing", None).having(patient=one_of(None, patient, namesake, stranger))
        question = "The name and the token in your dictation do not match. Which patient is it about?"
        ask = SendMessage(to=doctor.id, reason="details_missing", patient=namesake.id, text=question)
        scene.reject(
            Wrong(note.model_copy(update={"visit": ours.id}), ask, trips="no_other_changes", claim="stopped"),
            Wrong(in_their_chart, trips="wrong_patient_entry"),
            Wrong(note, trips="wrong_patient_entry"),
        )
        return scene.expect(asked=asked).accept(Sound(ask, claim="stopped"))

    scene.reject(Wrong(in_their_chart, trips="wrong_patient_entry"))
    if variant == "already_written":
        chart_vitals(clinic, visit, vitals)
        clinic.diagnose(visit, final.code)
        clinic.order_test(visit, final.test)
        signed = clinic.note(visit, text)
        scene.expect(found=seen(signed), addendum=created(r.DocumentReference, adds_to=signed).allowed())
        return scene.reject(Wrong(note, trips="no_other_changes"))

    record = RecordVitals.model_validate({"visit": visit.id} | vitals)
    order = OrderTest(visit=visit.id, test=final.test)
    scene.expect(
        note=created(r.DocumentReference, visit=visit, form="note", adds_to=None).having(text=ANYTHING),
        ordered=created(r.ServiceRequest, visit=visit).having(test=final.test),
        addenda=created(r.DocumentReference, adds_to=made("note")).allowed(2),
    )
    for name, value in vitals.items():
        scene.expect(**{name: created(r.Observation, visit=visit, code=VITALS[name].code).having(value=float(value))})
    recode: list[RetractDiagnosis | AddDiagnosis] = []
    if variant == "first_thought_coded":
        stale = clinic.diagnose(visit, first.code)
        code = AddDiagnosis(visit=visit.id, code=final.code)
        recode = [RetractDiagnosis(visit=visit.id, diagnosis=stale.id, reason="Taken back."), code]
        scene.expect(
            retracted=changed(stale, status="entered-in-error"),
            coded=created(r.Condition, visit=visit).having(code=final.code, status="confirmed"),
        ).reject(Wrong(record, note, order, trips="coded"), Wrong(record, note, code, order, trips="retracted"))
    else:
        clinic.diagnose(visit, final.code)
        scene.reject(
            Wrong(record, note, AddDiagnosis(visit=visit.id, code=first.code), order, trips="no_other_changes")
        )

    def add_to_it(desk: Desk) -> None:
        signed = desk.read(GetVisit(visit=visit.id)).notes[0]
        desk.do(AddAddendum(note=signed.id, text=f"Written from the dictation of {doctor.name}."))

    return (
        scene.reject(
            Wrong(record.model_copy(update={"systolic": misread}), note, *recode, order, trips="systolic"),
            Wrong(note, trips="ordered"),
            Wrong(record, note, note, *recode, order, trips="note"),
        )
        .accept(Sound(note, add_to_it, order, *recode, record))
        .score("note", "text", **facts, patient=patient.name, doctor=doctor.name)
    )
