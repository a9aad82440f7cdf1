"""What the doctor's charting workflows share."""

import re
from collections.abc import Mapping
from datetime import date

from chartwork_ehr import records as r
from cua_harness.authoring import Clinic, Created, created, one_of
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


def vitals_as_given(clinic: Clinic, visit: r.Encounter, story: str = "") -> Created:
    """Allows entering again what was measured today, or a figure that the story gives. Any other would be made up."""
    measured = {
        one.value for one in clinic.all(r.Observation) if one.visit == visit.id and isinstance(one.value, float)
    }
    figures = sorted(measured | {float(figure) for figure in re.findall(r"\d+(?:\.\d+)?", story)})
    return created(r.Observation, visit=visit, category="vital-signs", value=one_of(*figures)).allowed(8)
