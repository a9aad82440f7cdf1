"""Results as they are shown, with their flags and the patient's result before."""

from datetime import date

from chartwork_ehr.clock import ADULT_AGE
from chartwork_ehr.consultation.records import COUNTED, Observation
from chartwork_ehr.lab.catalogue import ANALYTES, Analyte, Finding, Flag
from chartwork_ehr.operations import View
from chartwork_ehr.registration.banner import Brief, same_person
from chartwork_ehr.storage.transaction import Transaction
from chartwork_ehr.units import printed
from chartwork_ehr.words import show

_DELTA_DAYS = 90
"""An older result than this is shown, but no delta check is made against it."""


def flag_of(result: Observation, patient: Brief) -> Flag | None:
    analyte = ANALYTES.get(result.code)
    return analyte.flag(result.value, result.unit, patient.sex, adult=patient.age >= ADULT_AGE) if analyte else None


def range_of(analyte: Analyte, sex: str) -> str:
    if not analyte.units:
        return "Negative"
    return "{}–{} {}".format(*map(show, analyte.range_for(sex)), printed(analyte.units[0]))


def _reading(result: Observation) -> str:
    return f"{show(result.value)} {printed(result.unit)}".strip()


class ResultRow(View, frozen=True):
    analyte: str
    name: str
    units: list[str]
    adult_range: str
    value: float | Finding | None = None
    unit: str | None = None
    flag: Flag | None = None
    first_reported: str | None = None
    previous: str | None = None
    previous_on: date | None = None
    delta_check_failed: bool = False


def _jumped(analyte: Analyte, now: Observation, before: Observation) -> bool:
    new, old = analyte.usual(now.value, now.unit), analyte.usual(before.value, before.unit)
    recent = (now.at - before.at).days <= _DELTA_DAYS
    return bool(recent and old and new is not None and abs(new - old) > analyte.delta * old)


def _first_reported(tx: Transaction, result: Observation) -> str | None:
    versions = map(Observation.parse, tx.versions(Observation, result.id)) if result.status == "corrected" else ()
    return next((_reading(version) for version in versions if version.status == "final"), None)


def entered_results(tx: Transaction, order: str) -> dict[str, Observation]:
    """By analyte, whether or not they have been released."""
    # Given the status too, SQLite would go through every final result in the clinic.
    return {one.code: one for one in tx.find(Observation, order=order) if one.status in ("preliminary", *COUNTED)}


def result_rows(tx: Transaction, codes: tuple[str, ...], order: str, patient: Brief) -> list[ResultRow]:
    entered = entered_results(tx, order)
    cutoff = min((one.at for one in entered.values()), default=tx.now)
    history = tx.find(Observation, patient=same_person(tx, patient.id), terms=codes, status=COUNTED)
    earlier = {one.code: one for one in history if one.order != order and one.at <= cutoff}
    rows = []
    for code in codes:
        analyte, now, before = ANALYTES[code], entered.get(code), earlier.get(code)
        facts: dict[str, object] = {"analyte": code, "name": analyte.name, "units": list(map(printed, analyte.units))}
        if before:
            facts |= {"previous": _reading(before), "previous_on": before.at.date()}
        if now:
            facts |= {"value": now.value, "unit": printed(now.unit) or None, "flag": flag_of(now, patient)}
            facts |= {"first_reported": _first_reported(tx, now)}
            facts |= {"delta_check_failed": bool(before and _jumped(analyte, now, before))}
        rows.append(ResultRow.model_validate(facts | {"adult_range": range_of(analyte, patient.sex)}))
    return rows
