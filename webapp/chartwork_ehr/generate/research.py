"""Trials. Their protocols, sponsors and medicines are invented, model-written and not reviewed by a clinician."""

from datetime import time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.clinic import Clinic
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.generate.staffing import GENERAL
from chartwork_ehr.trials.records import Screening, Trial, TrialLetter, numbered


def open_trial(
    clinic: Clinic, code: str, investigator: r.Practitioner, inclusion: list[str], exclusion: list[str], **words: str
) -> Trial:
    """Stages an open trial with its criteria and its ethics approval. `words` are its title, sponsor and summary."""
    opened = at(working_day(clinic.today - timedelta(days=clinic.draw("trial", code).randint(45, 80))), time(10))
    criteria = numbered(inclusion, exclusion)
    trial = clinic.add(Trial, code, code=code, investigator=investigator.id, criteria=criteria, at=opened, **words)
    approval = (
        f"The committee has approved protocol {code} and its consent form, in English and Kannada, for this site."
    )
    clinic.add(TrialLetter, trial.id, trial=trial.id, sender="Ethics committee", text=approval, at=opened)
    return trial


def list_candidate(clinic: Clinic, trial: Trial, patient: str, days_ago: int, **outcome: str) -> Screening:
    """Stages a patient, given by id, as next on a trial's screening list. `outcome` sets fields of the `Screening`."""
    number = 1 + sum(one.trial == trial.id for one in clinic.all(Screening))
    listed = at(working_day(clinic.today - timedelta(days=days_ago)), time(13, number))
    who = {"trial": trial.id, "patient": patient, "author": trial.investigator}
    return clinic.add(Screening, trial.id, **who, number=number, at=listed, **outcome)


def add_trials(clinic: Clinic) -> None:
    """One trial, with a few background patients waiting to be screened."""
    random = clinic.draw("trials")
    trial = open_trial(
        clinic,
        f"NB-{random.randint(110, 190)}",
        random.choice(clinic.working("doctor", clinic.branch, GENERAL)),
        ["Hypertension: on the problem list, in a patient aged 35 to 80.", "Treatment: takes one medicine for it."],
        ["Stroke or heart attack: at any time.", "Pregnancy: now, or planned within a year."],
        title="Home blood pressure monitoring against usual care",
        sponsor="Nandi Bioresearch Trust",
        summary="An open, randomised trial over 12 months. Half of those who join are lent a monitor to use at home.",
    )
    suited = [one.id for one in clinic.bystanders() if "I10" in one.chronic]
    for days_ago, patient in zip((9, 6, 2), random.sample(suited, min(3, len(suited))), strict=False):
        list_candidate(clinic, trial, patient, days_ago)
