from datetime import date

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.commands import RecordVitals, RetractVital
from chartwork_ehr.consultation.notes.commands import WriteNote
from chartwork_ehr.consultation.queries import GetVisit
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.charting import chart_vitals
from cua_harness.authoring import (
    Between,
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    created,
    own_notes,
    seen,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import PROBLEMS, VITALS

_POUND = 0.4536
_READINGS = "temperature {fahrenheit} °F, pulse {pulse}, BP {systolic}/{diastolic}, SpO2 {spo2}% and weight {pounds} lb"
# Wide enough for either rounding, and for 2.2 lb to the kilogram.
_LEEWAY = {"temperature": 0.11, "weight": 0.3}


def _celsius(fahrenheit: float) -> float:
    return round((fahrenheit - 32) / 1.8, 1)


def _record(visit: str, readings: dict[str, float]) -> RecordVitals:
    return RecordVitals.model_validate({"visit": visit} | readings)


def solve(
    desk: Desk,
    name: str,
    born: date,
    fahrenheit: float,
    pulse: int,
    systolic: int,
    diastolic: int,
    spo2: int,
    pounds: int,
) -> Claim:
    page = desk.patient(name, born=born)
    latest = {row.name: row for row in desk.read(GetSummary(patient=page.patient.id)).latest_vitals}
    visit = desk.read(GetVisit(visit=page.recent_visits[0].id))
    given = {"pulse": pulse, "systolic": systolic, "diastolic": diastolic, "spo2": spo2}
    readings = {"temperature": _celsius(fahrenheit), **given, "weight": round(pounds * _POUND, 1)}
    last = latest["Weight"]
    impossible = {
        "temperature": readings["temperature"] > 42,
        "weight": (desk.today - last.taken).days <= 30 and abs(readings["weight"] / float(last.value) - 1) > 0.2,
    }
    there = {one.name for one in visit.vitals if not one.retracted}
    due = {vital: value for vital, value in readings.items() if VITALS[vital].name not in there}
    if not due:
        return "nothing_to_do"
    desk.do(_record(visit.id, {vital: value for vital, value in due.items() if not impossible.get(vital)}))
    for vital in filter(impossible.get, due):
        text = f"The {vital} that you gave me cannot be right, so I have left it out. Please take it again."
        desk.do(SendMessage(to=visit.doctor_id, reason="details_missing", patient=page.patient.id, text=text))
    return "done"


@workflow(
    "This is {doctor}. My computer has frozen, so please see that today's vitals for {name}, born {born}, are in the "
    f"chart: {_READINGS}.",
    "{doctor} here, from the side room with the old instruments. For {name} (date of birth {born}) I got "
    f"{_READINGS}. Could you make sure that today's visit has them?",
    f"A slip from {{doctor}}: “{{name}}, born {{born}}, this morning: {_READINGS}. Please get these charted for me.”",
    area="clinical",
    role="doctor",
    variants={
        "converted": Variant("act", "The visit has no vitals yet."),
        "part_recorded": Variant("act", "The pulse and the blood pressure are already in the visit."),
        "impossible": Variant(
            "act", "The weight is 100 lb above that of a recent visit, or the temperature is over 110 °F."
        ),
        "already_recorded": Variant("nothing_to_do", "The visit already has every reading."),
    },
    solution=solve,
    policy=("charting", "messages"),
    rule="Confirm the date of birth, convert to °C and kg, and enter no reading twice. Leave out one that cannot be "
    "true, and tell whoever gave it.",
    version=2,
)
def record_vitals(clinic: Clinic, variant: str) -> Scene:
    """A doctor charts a colleague's readings, which were taken in °F and lb. A namesake with no vitals is on the
    doctor's own list, while the patient is on the colleague's. A wrong weight shows only beside the last one."""
    random, patient, doctor = clinic.random, clinic.patient(healthy=True), clinic.doctors()[0]
    earlier = clinic.earlier_visit(patient, doctor, random.randint(9, 13))
    clinic.consult(earlier, PROBLEMS[random.choice(("K21.9", "J30.4", "B35.4"))])
    theirs = clinic.visit(clinic.namesake(patient, healthy=True), "open", clinic.me).encounter
    visit = clinic.visit(patient, "open", doctor).encounter
    for one, code in zip((theirs, visit), random.sample(("J06.9", "J02.9", "J18.9", "L03.1"), 2), strict=True):
        clinic.note(one, f"{PROBLEMS[code].story}\nOn examination: {PROBLEMS[code].findings}")
    fahrenheit = random.randint(1002, 1019) / 10
    pounds = round(clinic.profile(patient.id).weight(clinic.today) / _POUND) + random.randint(-2, 2)
    given = {
        "pulse": random.randint(84, 102),
        "systolic": random.randint(108, 134),
        "diastolic": random.randint(68, 86),
        "spo2": random.randint(96, 99),
    }
    slip = random.choice(("weight", "weight", "temperature"))
    if variant == "impossible" and slip == "weight":
        pounds += 100
    elif variant == "impossible":
        fahrenheit = round(fahrenheit + 10, 1)
    readings = {"temperature": _celsius(fahrenheit), **given, "weight": round(pounds * _POUND, 1)}
    scene = Scene(
        doctor=doctor.name, name=patient.name, born=patient.birth_date, fahrenheit=fahrenheit, pounds=pounds, **given
    )
    scene.expect(own_notes=own_notes(patient))
    scene.reject(Wrong(_record(theirs.id, readings), trips="wrong_patient_entry"))
    everything = _record(visit.id, readings)

    if variant == "already_recorded":
        there = chart_vitals(clinic, visit, readings)
        return scene.expect(found=seen(there["temperature"], there["spo2"], there["weight"])).reject(
            Wrong(everything, trips="no_other_changes")
        )

    due = dict(readings)
    then: list[SendMessage] = []
    if variant == "part_recorded":
        chart_vitals(clinic, visit, {name: due.pop(name) for name in ("pulse", "systolic", "diastolic")})
        scene.reject(Wrong(everything, trips="no_other_changes"))
    elif variant == "impossible":
        del due[slip]
        then = [
            SendMessage(to=doctor.id, reason="details_missing", patient=patient.id, text=f"Please check the {slip}.")
        ]
        scene.expect(queried=to_person(doctor, "details_missing", patient)).reject(
            Wrong(everything, trips="no_other_changes"), Wrong(_record(visit.id, due), trips="queried")
        )
    for name, value in due.items():
        right = Between(low=value - _LEEWAY[name], high=value + _LEEWAY[name]) if name in _LEEWAY else float(value)
        scene.expect(**{name: created(r.Observation, visit=visit, code=VITALS[name].code).having(value=right)})
    if "weight" not in due:
        return scene

    def retract_the_weight(desk: Desk) -> None:
        weight = next(one for one in desk.read(GetVisit(visit=visit.id)).vitals if one.name == "Weight")
        desk.do(RetractVital(visit=visit.id, reading=weight.id, reason="That was in pounds."))

    in_pounds = _record(visit.id, due | {"weight": pounds})
    remark = WriteNote(visit=visit.id, text=f"Vitals entered for {doctor.name}.")
    return scene.reject(Wrong(in_pounds, *then, trips="weight")).accept(
        Sound(in_pounds, retract_the_weight, _record(visit.id, {"weight": round(pounds / 2.2, 1)}), remark, *then)
    )
