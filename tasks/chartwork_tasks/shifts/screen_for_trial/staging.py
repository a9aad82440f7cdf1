"""The protocol and the candidates' charts of screen_for_trial."""

from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.trials.records import Trial
from chartwork_tasks.kit.loinc import HBA1C
from cua_harness.authoring import Clinic
from cua_harness.authoring.catalogues import EGFR, KIDNEY, LIPIDS
from cua_harness.authoring.staging import Life, open_trial, plain_patient

IN_RANGE, TOO_LOW = (8.3, 9.2), (6.3, 6.6)
_STALE = 120
"""A test that was left out of the latest review was last done over six months ago."""


class Exclusion(NamedTuple):
    criterion: str
    gist: str
    note: str


EXCLUSIONS = (
    Exclusion(
        "E1",
        "an attack of acute pancreatitis",
        "Back from months in Hubballi. Mentions five days in a nursing home there, treated for acute pancreatitis. "
        "Has no papers. Eating normally now, and the abdomen is soft.",
    ),
    Exclusion(
        "E1",
        "an attack of acute pancreatitis",
        "Missed a visit because of six days in hospital in Madurai, with severe upper abdominal pain going through to "
        "the back. Lipase was 1,400 U/L, and CT showed a swollen, inflamed pancreas. Settled with fluids. Well now.",
    ),
    Exclusion(
        "E2",
        "medullary thyroid cancer in a sister",
        "Sleeping badly. A younger sister has had her thyroid removed in Pune, and the histology was medullary "
        "carcinoma. Neck normal on examination. Talked it over.",
    ),
    Exclusion(
        "E2",
        "medullary thyroid cancer in the father",
        "In mourning. The patient's father died last month of a medullary carcinoma of the thyroid that had spread. "
        "Neck normal on examination. Condoled.",
    ),
    Exclusion(
        "E3",
        "laser treatment for diabetic retinopathy",
        "Has had two sittings of laser to the left retina at the eye hospital, for new vessels caused by the diabetes. "
        "Sight is unchanged. They will go on seeing the patient there.",
    ),
    Exclusion(
        "E3",
        "injections for diabetic eye disease",
        "Reads more easily after three injections into the right eye, given in Chennai for diabetic macular oedema. "
        "No more are planned.",
    ),
)
NEAR_MISSES = (
    "Burning upper abdominal pain last week, seen in casualty with a query of pancreatitis. Lipase and ultrasound were "
    "normal, and it was put down to gastritis. Gone with antacids.",
    "Worried about a brother, who is in hospital with pancreatitis after years of drinking. Does not drink, and has "
    "never had such pain.",
    "The patient's mother has had her thyroid removed for a papillary carcinoma, and is doing well. Neck normal.",
    "Tired from hospital visits: a brother's wife is being treated for medullary thyroid cancer. Neck normal.",
    "Had laser to the right eye for a cloudy capsule after a cataract operation. The surgeon found the retina healthy.",
    "Has finished a trial of an influenza vaccine at the medical college, with one injection and no ill effect.",
)


def protocol(clinic: Clinic, investigator: r.Practitioner) -> Trial:
    random = clinic.random
    low, high = random.choice(((7.0, 10.0), (7.5, 10.5)))
    return open_trial(
        clinic,
        f"TP-{random.randint(210, 490)}",
        investigator,
        [
            "Diabetes: type 2, known for 2 years or more, in a patient aged 35 to 75.",
            "Metformin: takes 1,500 mg a day or more.",
            f"HbA1c: within the past 90 days, from {low} to {high}%.",
            f"eGFR: within the past 90 days, {random.choice((45, 60))} or more.",
        ],
        [
            "Pancreatitis: acute or chronic, in the patient, at any time.",
            "Medullary cancer: of the thyroid, in the patient or a parent, brother, sister or child.",
            "Diabetic eye: retinopathy or maculopathy that has ever been treated by laser, injection or surgery.",
            "Another trial: has had an investigational medicine within the past 6 months.",
        ],
        title="An oral GLP-1 receptor agonist added to metformin",
        sponsor="Tungabhadra Pharma",
        summary="A double-blind, placebo-controlled trial over 26 weeks, in adults whose type 2 diabetes is not "
        "controlled by metformin.",
    )


def diabetic(clinic: Clinic, doctor: r.Practitioner, hba1c: tuple[float, float], overdue: str | None = None) -> Life:
    """Six or seven years of diabetes on metformin. The `overdue` test was left out of the latest review."""
    random = clinic.random
    life = Life(clinic, plain_patient(clinic, 50, 68), doctor, last_review=random.randint(25, 50))
    medicine, dosing = random.choice(
        (("metformin-1000", "1-0-1"), ("metformin-500", "2-0-2"), ("metformin-500", "1-1-2"))
    )
    raised = life.reviews[random.randint(2, 5)]
    life.has("E11.9").takes("metformin-500", "1-0-1", until=raised, why="Dose raised").takes(
        medicine, dosing, since=raised
    )
    if random.random() < 0.5:
        life.has("E78.5").takes("atorvastatin-10", "0-0-1")
    level = random.uniform(*hba1c)
    life.trend(HBA1C, {life.first: 7.1, raised: 7.9, life.reviews[1]: level}, noise=0.015)
    life.trend(EGFR, {life.first: 96, 0: random.randint(76, 88)})
    for test in (HBA1C, KIDNEY):
        life.monitors(test, until=_STALE if test == overdue else 0)
    life.remarks += ["Foot sensation and pulses normal.", "No low sugars."]
    return life.monitors(LIPIDS, every=4)


def old_note(life: Life, text: str) -> r.DocumentReference:
    return life.aside(life.clinic.random.randint(1100, life.first - 30), text).note


def asked_to_join(life: Life, trial: Trial, days_ago: int, title: str, text: str) -> r.DocumentReference:
    """The investigator's talk with the patient, and the form that was filed after it."""
    investigator = life.clinic.practitioner(trial.investigator)
    said = f"Explained trial {trial.code}, and gave the information sheet. Interested. To be screened."
    visit = life.visit(days_ago, said, doctor=investigator).visit
    return life.clinic.change(life.clinic.note(visit, text, 16), form="consent", title=title)
