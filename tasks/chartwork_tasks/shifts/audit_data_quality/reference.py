"""The reference for audit_data_quality."""

import re
from statistics import median

from chartwork_ehr.handbook.queries import ReadHandbook
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.quality.commands import FlagEntry, ResolveFlag, WithdrawFlag
from chartwork_ehr.quality.queries import EntryRow, ListEntries
from chartwork_ehr.quality.records import Fault
from chartwork_ehr.registration.queries import SearchPatients
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.dates import age
from cua_harness.authoring.rows import Banner

_LIVEABLE = {
    ("Creatinine", "mg/dL"): (0.2, 25),
    ("Random glucose", "mg/dL"): (15, 1500),
    ("Haemoglobin", "g/dL"): (2, 25),
    ("Calcium", "mg/dL"): (4, 20),
    ("Temperature", "°C"): (30, 44),
}
_NEVER_IN = {"female": ("N40", "N43", "N47"), "male": ("D25", "N76", "N83", "N92")}


def _is_repeat(row: EntryRow, standing: list[EntryRow]) -> bool:
    def substance(one: EntryRow) -> tuple[object, ...]:
        return one.visit_id, one.sort_of, one.name, one.value, one.detail

    return any(other.dated < row.dated and substance(other) == substance(row) for other in standing)


def _fault_of(desk: Desk, patient: Banner, row: EntryRow, standing: list[EntryRow]) -> tuple[Fault, str] | None:
    if isinstance(row.value, float):
        low, high = _LIVEABLE.get((row.name, row.unit or ""), (row.value, row.value))
        usual = median(float(one.value or 0) for one in standing if one.name == row.name)
        if not low <= row.value <= high or (row.name == "Weight" and row.value > 2 * usual):
            return "wrong_unit", f"This cannot be in {row.unit}."
        if row.name == "Pulse" and row.value > 350:
            return "impossible_value", "It has a digit too many."
    if not patient.birth_date <= row.dated.date() <= desk.today:
        return "impossible_date", "It is outside the patient's life so far."
    explained = row.name.startswith("D25") and any("uterus" in (one.detail or "") for one in standing)
    if row.name.startswith(_NEVER_IN[patient.sex]) and not explained:
        return "does_not_fit_sex", f"The patient is {patient.sex}."
    if _is_repeat(row, standing):
        return "duplicate", "It repeats an earlier entry."
    stated = re.search(r"(\d+)-year-old", row.detail or "")
    if stated and abs(int(stated[1]) - age(patient.birth_date, row.dated.date())) > 5:
        return "wrong_chart", "It is about someone of another age."
    return None


def _audit(desk: Desk, id: str) -> None:
    first = desk.read(ListEntries(patient=id))
    rows = first.entries.rows.copy()
    for page in range(2, first.entries.pages + 1):
        rows += desk.read(ListEntries(patient=id, page=page)).entries.rows
    standing = [row for row in rows if row.status != "retracted"]
    for row in reversed(rows):
        fault = _fault_of(desk, first.patient, row, standing) if row in standing else None
        flag = next((one.id for one in row.flags if one.status == "open"), None)
        if fault and not flag:
            desk.do(FlagEntry.model_validate(row.to_flag() | {"fault": fault[0], "remark": fault[1]}))
        elif flag and row not in standing:
            desk.do(ResolveFlag(flag=flag, reason="The entry has been retracted."))
        elif flag and not fault:
            desk.do(WithdrawFlag(flag=flag, reason="The entry is right in the unit shown."))


def audit_all(desk: Desk, uhids: list[str]) -> None:
    for uhid in uhids:
        _audit(desk, desk.read(SearchPatients(text=uhid)).rows[0].id)
    for message in desk.read(ListMessages()).rows:
        if message.patient and "audit" in message.text:
            _audit(desk, message.patient.id)


def solve(desk: Desk, charts: str) -> Claim:
    desk.read(ReadHandbook(page="data-quality"))
    audit_all(desk, re.findall(r"CW\d+", charts))
    return "done"
