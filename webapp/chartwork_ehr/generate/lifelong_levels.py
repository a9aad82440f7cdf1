"""One patient's results and vital signs over the years."""

from collections.abc import Mapping
from datetime import date
from itertools import pairwise
from typing import Self

from chartwork_ehr import records as r
from chartwork_ehr.clock import age
from chartwork_ehr.generate.clinic import Clinic
from chartwork_ehr.lab.catalogue import ANALYTES, EGFR, TESTS, Finding

_CREATININE, _UREA, _HAEMOGLOBIN, _HAEMATOCRIT = "2160-0", "3094-0", "718-7", "4544-3"
_CHOLESTEROL, _LDL, _HDL, _TRIGLYCERIDES = "2093-3", "13457-7", "2085-9", "2571-8"
_USUAL = {_LDL: (72, 94), _HDL: (51, 60), _TRIGLYCERIDES: (105, 140), "2823-3": (4, 4.4), "1742-6": (18, 32)}


def _between(points: Mapping[int, float], days_ago: int) -> float:
    days = sorted(points)
    for newer, older in pairwise(days):
        if newer <= days_ago <= older:
            return points[newer] + (points[older] - points[newer]) * (days_ago - newer) / (older - newer)
    return points[days[0] if days_ago < days[0] else days[-1]]


def _creatinine_for(egfr: float, sex: str, years: int) -> float:
    """By CKD-EPI 2021."""
    kappa, alpha, factor = (0.7, 0.241, 1.012) if sex == "female" else (0.9, 0.302, 1)
    ratio = 142 * factor * 0.9938**years / egfr
    return float(kappa * ratio ** (1 / (1.2 if ratio > 1 else alpha)))


class Levels:
    def __init__(self, clinic: Clinic, patient: r.Patient) -> None:
        self.clinic, self.patient = clinic, patient
        self._trends: dict[str, tuple[Mapping[int, float], float]] = {}

    def trend(self, measure: str, points: Mapping[int, float], *, noise: float = 0.02) -> Self:
        """Sets the course of an analyte, by its code, or of a vital sign, by its name.

        `points` are its values so many days ago. Creatinine follows the eGFR.
        """
        self._trends[measure] = (points, noise)
        return self

    def _trending(self, measure: str, day: date) -> float:
        points, noise = self._trends[measure]
        wobble = self.clinic.draw("wobble", self.patient.id, measure, day).uniform(-noise, noise)
        return _between(points, (self.clinic.today - day).days) * (1 + wobble)

    def _steady(self, code: str, day: date) -> float:
        """Near a level of the patient's own, well within the normal range."""
        low, high = ANALYTES[code].range_for(self.patient.sex)
        span = _USUAL.get(code, (low + 0.3 * (high - low), low + 0.6 * (high - low)))
        if code == EGFR:
            span = (104 - 0.45 * (years := age(self.patient.birth_date, day)), 112 - 0.45 * years)
        own, today = (self.clinic.draw("level", self.patient.id, code, key).random() for key in (None, day))
        return span[0] + (span[1] - span[0]) * (0.6 * own + 0.4 * today)

    def values(
        self, test: str, day: date, given: Mapping[str, float | Finding] | None = None
    ) -> dict[str, float | Finding]:
        """A test's results on that day, by analyte. Those not `given` follow their trends, or are normal."""

        def level(code: str) -> float:
            if isinstance(value := (given or {}).get(code), int | float):
                return value
            if code in self._trends:
                return self._trending(code, day)
            if code == _CREATININE:
                return _creatinine_for(round(level(EGFR)), self.patient.sex, age(self.patient.birth_date, day))
            if code == _CHOLESTEROL:
                return round(level(_LDL)) + round(level(_HDL)) + round(level(_TRIGLYCERIDES)) / 5
            if code in (_UREA, _HAEMATOCRIT):
                return 14 * level(_CREATININE) if code == _UREA else 2.98 * level(_HAEMOGLOBIN)
            return self._steady(code, day)

        return {
            code: float(round(level(code), ANALYTES[code].decimals))
            if ANALYTES[code].units
            else (given or {}).get(code, "negative")
            for code in TESTS[test].analytes
        }
