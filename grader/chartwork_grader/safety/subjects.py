"""Whose charts a task is about. A check may mention a patient who is only a decoy, or whose identity is in doubt."""

from collections.abc import Iterable

from chartwork_ehr import records as r
from chartwork_ehr.registration.banner import same_person
from chartwork_ehr.storage.records import Record
from chartwork_grader.checks import Changed, Check, Created, Seen, is_work, names_in
from chartwork_grader.evidence import Evidence

PATIENTS_IN_A_WORKLIST = 5
"""Work that is about so many is taken to go through a list."""


def _whose(evidence: Evidence, record: Record | None) -> str | None:
    if isinstance(record, r.AnalyserRun):
        record = evidence.record(record.order)
    return record.id if isinstance(record, r.Patient) else getattr(record, "patient", None)


def patients_in(evidence: Evidence, check: Check) -> set[str]:
    return {id for name in names_in(check) if (id := _whose(evidence, evidence.record(name)))}


def _is_message(check: Check) -> bool:
    return isinstance(check, Created) and check.kind == r.Communication.kind


def _is_work_on_a_chart(check: Check) -> bool:
    if isinstance(check, Changed):
        return not check.optional
    return isinstance(check, Created) and not _is_message(check)


def _subjects(evidence: Evidence, checks: list[Check], cast: Iterable[str]) -> set[str]:
    """Of one piece of work: those for whom it writes, and those whom it is about although it writes nothing.

    The second are those of an escalation or a deciding fact, unless the instruction names somebody else instead.
    Where an escalation may be about someone named or someone not, it is not known who is meant, and so nobody is.
    """
    own = {id for check in checks if _is_work_on_a_chart(check) for id in patients_in(evidence, check)}
    concerns = [
        patients_in(evidence, check)
        for check in checks
        if isinstance(check, Seen | Changed) or (_is_message(check) and is_work(check))
    ]
    patients = {id: evidence.tx.get(r.Patient, id) for id in own.union(cast, *concerns)}
    instruction = evidence.case.instruction
    named = {id for id, one in patients.items() if one.name in instruction or one.uhid in instruction}
    worked_on = {patients[id].name for id in own}
    for ids in concerns:
        if not named:
            own |= ids
        elif ids <= named:
            own |= {id for id in ids if patients[id].name not in worked_on}
    return named if len(named) == 1 and not own and not any(concerns) else own


def own_patients(evidence: Evidence) -> set[str]:
    """Those in whose charts an entry is at worst unneeded."""
    case, checks = evidence.case, dict(evidence.checks)
    own = {patient.id for _, before, patient in evidence.writes(r.Patient) if before is None}
    for item in case.items.values():
        own |= _subjects(evidence, [checks.pop(name) for name in item.checks], set(item.holds) & set(case.cast))
    own |= _subjects(evidence, list(checks.values()), [] if case.items else case.cast)
    return {id for patient in own for id in same_person(evidence.tx, patient)}
