"""What one patient's staged record shows, for deciding which extras it bears out."""

import re
from datetime import timedelta

from chartwork_ehr import records as r
from chartwork_ehr.referrals.records import Urgency
from cua_harness.authoring import Clinic
from cua_harness.authoring.catalogues import ANALYTES, EGFR, MEDICINES, VITALS

_MEASURES = {one.name: code for code, one in ANALYTES.items()} | {one.name: one.code for one in VITALS.values()}
_DENIAL = re.compile(r"\b(no|not|never|without)\b")


class Findings:
    """The record of that visit's patient, as it is staged by now."""

    def __init__(self, clinic: Clinic, visit: r.Encounter) -> None:
        self.today, self.visit, patient = clinic.today, visit, visit.patient
        self.conditions = [
            one for one in clinic.all(r.Condition) if one.patient == patient and one.status != "entered-in-error"
        ]
        self.listed = {one.code for one in self.conditions if one.state == "active"}
        self.has_allergy = any(one.patient == patient for one in clinic.all(r.AllergyIntolerance))
        self.prescriptions = [one for one in clinic.all(r.MedicationRequest) if one.patient == patient]
        self.running = [
            one
            for one in self.prescriptions
            if one.status != "stopped" and (clinic.today - one.at.date()).days <= one.days * (1 + one.repeats)
        ]
        self._notes = [one for one in clinic.all(r.DocumentReference) if one.patient == patient]
        measured = (one for one in clinic.all(r.Observation) if one.patient == patient)
        standing = (one for one in measured if one.status not in ("cancelled", "entered-in-error"))
        self._measured = sorted(standing, key=lambda one: one.at, reverse=True)

    def values(self, name: str, within_days: int = 3650) -> list[float]:
        """Of the analyte or vital sign with that name, newest first."""
        since = self.today - timedelta(days=within_days)
        found = (one.value for one in self._measured if one.code == _MEASURES[name] and one.at.date() >= since)
        return [value for value in found if not isinstance(value, str)]

    def latest_in(self, name: str, low: float, below: float, within_days: int = 3650) -> bool:
        return any(low <= value < below for value in self.values(name, within_days)[:1])

    def reached(self, name: str, level: float) -> bool:
        return any(value >= level for value in self.values(name))

    def was_given(self, ending: str) -> bool:
        """Any ingredient whose name ends so."""
        return any(name.endswith(ending) for one in self.prescriptions for name in MEDICINES[one.medicine].ingredients)

    def says(self, pattern: str, *, ever: bool = False) -> bool:
        """Whether a note of today's visit has those words, with no denial before them in their sentence."""
        texts = (one.text.lower() for one in self._notes if ever or one.visit == self.visit.id)
        for sentence in (sentence for text in texts for sentence in re.split(r"[.;]\s", text)):
            found = re.search(rf"\b({pattern})", sentence)
            if found and not _DENIAL.search(sentence[: found.start()]):
                return True
        return False

    def urgencies(self, speciality: str, *, worsening: bool) -> tuple[Urgency, ...]:
        """By the handbook's table, for a patient with no red flag. Whether the illness is `worsening` quickly is the
        doctor's to say, so it leaves the choice open."""
        kidneys_failing = self.latest_in(ANALYTES[EGFR].name, 0, 30)
        if kidneys_failing and speciality == "Nephrology":
            return ("urgent",)
        if worsening or kidneys_failing or self.latest_in("Haemoglobin", 0, 8):
            return ("routine", "urgent")
        return ("routine",)
