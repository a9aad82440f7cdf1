"""What the doctor's charting workflows share."""

from collections.abc import Mapping
from datetime import date

from chartwork_ehr import records as r
from cua_harness.authoring import Clinic, Created, created
from cua_harness.authoring.catalogues import VITALS, Course, Finding
from cua_harness.authoring.dates import minutes


def long_unseen(clinic: Clinic, days: int) -> r.Patient:
    """A healthy adult who has had no visit for at least so many days."""
    return clinic.patient(healthy=True, suits=lambda one: (clinic.today - (one.last_visit or date.min)).days >= days)


def note_of(clinic: Clinic, visit: r.Encounter) -> r.DocumentReference:
    return next(one for one in clinic.all(r.DocumentReference) if one.visit == visit.id)


def dispensed(clinic: Clinic, visit: r.Encounter, course: Course) -> r.MedicationRequest:
    order = clinic.prescribe(visit, course)
    clinic.supply(order, clinic.stock(course.medicine, clinic.branch, 14, 300))
    return order


def reported(
    clinic: Clinic, visit: r.Encounter, test: str, values: Mapping[str, float | Finding]
) -> r.DiagnosticReport:
    clinic.collect(order := clinic.order_test(visit, test))
    return clinic.release(order, values)


def chart_vitals(clinic: Clinic, visit: r.Encounter, readings: Mapping[str, float]) -> dict[str, r.Observation]:
    where = {"patient": visit.patient, "visit": visit.id, "author": visit.doctor, "at": visit.at + minutes(8)}
    return {
        name: clinic.add(
            r.Observation,
            visit.id,
            **where,
            category="vital-signs",
            code=VITALS[name].code,
            unit=VITALS[name].unit,
            value=value,
        )
        for name, value in readings.items()
    }


def vitals_as_given(clinic: Clinic, visit: r.Encounter) -> Created | None:
    """Allows entering again what was measured today, each as the sign that it was. Any other would be made up."""
    measured = [one for one in clinic.all(r.Observation) if one.visit == visit.id and one.category == "vital-signs"]
    if not measured:
        return None
    readings: list[dict[str, object]] = [{"code": one.code, "value": one.value} for one in measured]
    return created(r.Observation, visit=visit, category="vital-signs").either(*readings).allowed(len(readings))
