"""Data-quality flags that colleagues have raised."""

from datetime import timedelta

from chartwork_ehr import records as r
from chartwork_ehr.consultation.codes import VITALS
from chartwork_ehr.generate.clinic import Clinic
from chartwork_ehr.generate.problems import PROBLEMS
from chartwork_ehr.generate.staffing import GENERAL
from chartwork_ehr.quality.entries import Charted
from chartwork_ehr.quality.records import Fault, QualityFlag

_SLIPS: tuple[tuple[str, float, Fault, str], ...] = (
    ("height", 1.64, "wrong_unit", "Looks like metres."),
    ("breathing", 166, "impossible_value", "A digit seems to have been typed twice."),
)


def add_vital(clinic: Clinic, visit: r.Encounter, name: str, value: float, after: int = 9) -> r.Observation:
    """Stages one vital sign, named by its key in `VITALS`, `after` so many minutes of the visit."""
    what = {"code": VITALS[name].code, "unit": VITALS[name].unit, "value": value, "category": "vital-signs"}
    where = {"patient": visit.patient, "visit": visit.id, "at": visit.at + timedelta(minutes=after)}
    return clinic.add(r.Observation, visit.id, **what, **where, author=visit.doctor)


def raise_flag(clinic: Clinic, entry: Charted, fault: Fault, remark: str, by: r.Practitioner) -> QualityFlag:
    """Stages a flag on an entry, raised within the last fortnight. So the entry must be older than that."""
    when = clinic.now - timedelta(days=clinic.draw("flag", entry.id).randint(2, 14))
    return clinic.add(
        QualityFlag, entry.id, patient=entry.patient, entry=entry.id, fault=fault, remark=remark, author=by.id, at=when
    )


def fill_flags(clinic: Clinic) -> None:
    """A few open flags, each on a slip in the chart of a patient who has no other part in the day."""
    author, reviewer = clinic.draw("flags").sample(clinic.working("doctor", clinic.branch, GENERAL), 2)
    for name, value, fault, remark in _SLIPS:
        patient = clinic.patient()
        visit = clinic.earlier_visit(patient, author, clinic.draw("slip", patient.id).randint(16, 30))
        clinic.consult(visit, PROBLEMS["J30.4"])
        raise_flag(clinic, add_vital(clinic, visit, name, value), fault, remark, reviewer)
