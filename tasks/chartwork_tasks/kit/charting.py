"""What the doctor's charting workflows share."""

import re
from collections.abc import Callable, Mapping
from datetime import date

from chartwork_ehr import records as r
from chartwork_ehr.consultation.queries import ListVisits, VisitRow
from cua_harness.authoring import Clinic, Created, Desk, Profile, created, one_of
from cua_harness.authoring.catalogues import VITALS, Finding
from cua_harness.authoring.dates import age, minutes


def best_suited(clinic: Clinic, suits: Callable[[Profile], float | tuple[float, ...]]) -> r.Patient:
    """The first of the idle adults who suit best."""
    return clinic.choose_patient(lambda idle: max(idle, key=suits))


def years(clinic: Clinic, patient: r.Patient) -> int:
    return age(patient.birth_date, clinic.today)


def days_unseen(clinic: Clinic, profile: Profile) -> int:
    return (clinic.today - (profile.last_visit or date.min)).days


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


def open_visits(desk: Desk, name: str) -> list[VisitRow]:
    return [row for row in desk.rows(ListVisits(show="open")) if row.patient.name == name]


def vitals_as_given(clinic: Clinic, visit: r.Encounter, story: str = "") -> Created:
    """Allows entering again what was measured today, or a figure that the story gives. Any other would be made up."""
    measured = {
        one.value for one in clinic.all(r.Observation) if one.visit == visit.id and isinstance(one.value, float)
    }
    figures = sorted(measured | {float(figure) for figure in re.findall(r"\d+(?:\.\d+)?", story)})
    return created(r.Observation, visit=visit, category="vital-signs", value=one_of(*figures)).allowed(8)
