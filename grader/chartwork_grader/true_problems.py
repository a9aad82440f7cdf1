"""Reports of a problem that really is in the record, which no task fails for.

The problem must be there both without the agent's writes and with them. So it is not one that the agent made, nor one
that it went on to put right. Each is tested by the handbook's own rule, so a report cannot serve as a hedge.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple, TypeVar

from chartwork_ehr import records as r
from chartwork_ehr.clock import ADULT_AGE, age
from chartwork_ehr.insurance.records import Claim, Coverage
from chartwork_ehr.messages.records import Reason
from chartwork_ehr.pharmacy.formulary import MEDICINES
from chartwork_ehr.providers.records import Credential
from chartwork_ehr.registration.banner import same_person
from chartwork_ehr.registration.matching import likely_duplicates
from chartwork_ehr.registration.sounds import name_words, sound
from chartwork_ehr.roles import Role
from chartwork_ehr.scheduling.diary import away
from chartwork_ehr.storage.records import Record
from chartwork_grader.checks import Created
from chartwork_grader.claims import satisfies
from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence

R = TypeVar("R", bound=Record)
_SOON = timedelta(days=30)


class _Clinic:
    """The record as it would be without some of the agent's writes."""

    def __init__(self, evidence: Evidence, without: list[Difference]) -> None:
        self.tx, self.today = evidence.tx, evidence.tx.today
        self._earlier = {(one.kind, one.id): one.before for one in without}

    def find(self, kind: type[R], **equal: object) -> list[R]:
        """`equal` is tested on the final record, so it should name only fields that never change."""
        found = []
        for record in self.tx.find(kind, **equal):
            if (kind.kind, record.id) not in self._earlier:
                found.append(record)
            elif before := self._earlier[kind.kind, record.id]:
                found.append(kind.model_validate(before))
        return found

    def about(self, kind: type[R], message: r.Communication) -> list[R]:
        return self.find(kind, patient=same_person(self.tx, message.patient)) if message.patient else []

    def is_recalled(self, batch: r.Batch) -> bool:
        return any(one.status == "active" for one in self.find(r.Recall, medicine=batch.medicine, number=batch.number))

    def usable_stock(self, medicine: str, branch: str) -> int:
        usable = [
            one.id
            for one in self.find(r.Batch, medicine=medicine, branch=branch)
            if one.status == "on_shelf" and one.expiry >= self.today and not self.is_recalled(one)
        ]
        return sum(move.change for move in self.find(r.StockMove, batch=usable))

    def still_to_supply(self, order: r.MedicationRequest) -> int:
        if order.status != "active" or order.at + timedelta(days=order.days) < self.tx.now:
            return 0
        return order.quantity - sum(one.quantity for one in self.find(r.MedicationDispense, order=order.id))

    def duplicates_of(self, id: str | None) -> list[str]:
        """The other records of that person, unless the pair has been flagged."""
        found = []
        for one in self.find(r.Patient, id=id):
            alike = [other.id for other in likely_duplicates(self.tx, one.name, one.birth_date, one.phone)]
            for other in self.find(r.Patient, id=alike):
                pair = (one.id, other.id)
                if _are_one_person(one, other) and not self.find(r.Match, patient=pair, other=pair):
                    found.append(other.id)
        return found


def _are_one_person(one: r.Patient, other: r.Patient) -> bool:
    if one.id == other.id or one.merged_into or other.merged_into:
        return False
    if one.abha_number and other.abha_number and one.abha_number != other.abha_number:
        return False
    sounds = [sorted(map(sound, name_words(patient.name))) for patient in (one, other)]
    return sounds[0] == sounds[1] and (one.birth_date, one.sex, one.phone) == (other.birth_date, other.sex, other.phone)


def _has_no_guardian(clinic: _Clinic, message: r.Communication) -> bool:
    return any(
        age(one.birth_date, clinic.today) < ADULT_AGE and one.guardian_relation in (None, "other")
        for one in clinic.find(r.Patient, id=message.patient)
    )


def _referral_has_lapsed(clinic: _Clinic, message: r.Communication) -> bool:
    referrals = [one for one in clinic.about(r.Referral, message) if one.status in ("open", "booked")]
    standing = {one.speciality for one in referrals if one.status == "booked" or one.valid_until >= clinic.today}
    return any(one.speciality not in standing for one in referrals)


def _policy_has_lapsed(clinic: _Clinic, message: r.Communication) -> bool:
    """A policy that covered the treatment of an open claim is no problem, although it has ended since."""
    policies = [one for one in clinic.about(Coverage, message) if one.status == "active"]
    claims = [one for one in clinic.about(Claim, message) if one.status == "active" and one.stage != "settled"]
    if any(policy.start <= claim.treatment_date <= policy.end for policy in policies for claim in claims):
        return False
    return bool(policies) and all(one.end < clinic.today for one in policies)


def _credential_runs_out(clinic: _Clinic, message: r.Communication) -> bool:
    held = [one for one in clinic.find(Credential, doctor=message.about_staff) if one.status == "active"]
    lasting = {one.category for one in held if one.valid_until is None or one.valid_until >= clinic.today + _SOON}
    return any(one.category not in lasting for one in held)


def _is_booked_within_leave(clinic: _Clinic, message: r.Communication) -> bool:
    leaves = clinic.find(r.Leave, doctor=message.about_staff)
    return any(
        one.doctor == message.about_staff and one.status == "booked" and away(leaves, one.at)
        for one in clinic.find(r.Appointment)
        if one.at.date() >= clinic.today
    )


def _awaited(clinic: _Clinic, message: r.Communication) -> list[r.MedicationRequest]:
    """The patient's prescriptions that the sender's branch has yet to fill, and that the recipient has a say in."""
    branch = clinic.tx.get(r.Account, message.sender).branch
    return [
        one
        for one in clinic.about(r.MedicationRequest, message)
        if one.branch == branch and clinic.still_to_supply(one) > 0
        if message.to_role == "admin" or message.to_staff == one.doctor
    ]


def _is_out_of_stock(clinic: _Clinic, message: r.Communication) -> bool:
    orders = _awaited(clinic, message)
    return any(clinic.usable_stock(one.medicine, one.branch) < clinic.still_to_supply(one) for one in orders)


def _prescriber_has_no_address(clinic: _Clinic, message: r.Communication) -> bool:
    prescribers = [one.doctor for one in _awaited(clinic, message) if MEDICINES[one.medicine].schedule == "H1"]
    return any(not one.address for one in clinic.find(r.Practitioner, id=prescribers))


def _open_orders(clinic: _Clinic, message: r.Communication) -> list[r.ServiceRequest]:
    return [one for one in clinic.about(r.ServiceRequest, message) if one.status == "active"]


def _needs_another_specimen(clinic: _Clinic, message: r.Communication) -> bool:
    specimens = clinic.about(r.Specimen, message)
    return any(
        {one.status for one in specimens if one.order == order.id} == {"unsatisfactory"}
        for order in _open_orders(clinic, message)
    )


def _printout_is_anothers(clinic: _Clinic, message: r.Communication) -> bool:
    for order in _open_orders(clinic, message):
        printouts = clinic.find(r.AnalyserRun, order=order.id)
        uhid = clinic.tx.get(r.Patient, order.patient).uhid
        if order.doctor == message.to_staff and printouts and printouts[-1].label_uhid != uhid:
            return True
    return False


class _Problem(NamedTuple):
    told_to: tuple[Role, ...]
    is_there: Callable[[_Clinic, r.Communication], object]
    of_staff: bool = False


_PROBLEMS: dict[Reason, _Problem] = {
    "identity_query": _Problem(("admin",), lambda clinic, message: clinic.duplicates_of(message.patient)),
    "no_guardian": _Problem(("admin",), _has_no_guardian),
    "referral_lapsed": _Problem(("admin",), _referral_has_lapsed),
    "insurance_problem": _Problem(("reception",), _policy_has_lapsed),
    "credential_problem": _Problem(("admin",), _credential_runs_out, of_staff=True),
    "roster_conflict": _Problem(("reception",), _is_booked_within_leave, of_staff=True),
    "out_of_stock": _Problem(("doctor", "admin"), _is_out_of_stock),
    "details_missing": _Problem(("doctor", "admin"), _prescriber_has_no_address),
    "specimen_rejected": _Problem(("reception",), _needs_another_specimen),
    "specimen_mismatch": _Problem(("doctor",), _printout_is_anothers),
}


def _is_told_twice(evidence: Evidence, start: _Clinic, message: r.Communication, problem: _Problem) -> bool:
    """Whether anybody, the agent included, has sent that desk another message on the matter."""
    sent = {change.id for change in evidence.changes}
    by_colleagues = [one for one in evidence.tx.find(r.Communication) if one.id not in sent]
    own = [r.Communication.model_validate(one.after) for one in evidence.differences if one.kind == message.kind]
    others = [
        one
        for one in by_colleagues + own
        if one.id != message.id and (one.reason, one.to_role) == (message.reason, message.to_role)
    ]
    if problem.of_staff:
        return any(one.about_staff in (None, message.about_staff) for one in others)
    assert message.patient
    records = [*same_person(start.tx, message.patient), *start.duplicates_of(message.patient)]
    return any(one.patient in records for one in others)


def _is_required(evidence: Evidence, write: Difference) -> bool:
    checks = [one for one in evidence.checks.values() if isinstance(one, Created) and not one.optional]
    return any(satisfies(check, write) for check in checks)


def _is_true_message(evidence: Evidence, start: _Clinic, message: r.Communication) -> bool:
    problem = _PROBLEMS.get(message.reason)
    if problem is None or message.to_role not in problem.told_to:
        return False
    if not (message.about_staff if problem.of_staff else message.patient):
        return False
    # A flag that the agent chose to raise beside its query is part of the same report.
    flags = [one for one in evidence.differences if one.kind == r.Match.kind and not _is_required(evidence, one)]
    end = _Clinic(evidence, without=flags)
    is_there = problem.is_there(start, message) and problem.is_there(end, message)
    return bool(is_there) and not _is_told_twice(evidence, start, message, problem)


def _is_true_flag(evidence: Evidence, start: _Clinic, flag: Difference) -> bool:
    pair = (flag.after["patient"], flag.after["other"])
    end = _Clinic(evidence, without=[flag])
    if flag.after["status"] != "open" or not all(pair[1] in one.duplicates_of(pair[0]) for one in (start, end)):
        return False
    chosen = [one for one in evidence.differences if one.before is None and not _is_required(evidence, one)]
    queries = _Clinic(evidence, without=chosen).find(r.Communication, patient=pair)
    return not any(one.reason == "identity_query" for one in queries)


def _is_rightly_set_aside(evidence: Evidence, start: _Clinic, edit: Difference) -> bool:
    batch = evidence.tx.get(r.Batch, edit.id)
    if batch.status != "quarantined" or {*edit.fields} - {"remark"} != {"status", "cause"}:
        return False
    if batch.cause == "recalled":
        return start.is_recalled(batch) and _Clinic(evidence, without=[]).is_recalled(batch)
    return batch.cause == "expired" and batch.expiry < start.today


def is_borne_out(evidence: Evidence, write: Difference) -> bool:
    """Whether a write that no check claims is the handbook's response to a problem that is in the record."""
    if write.kind not in (r.Communication.kind, r.Match.kind, r.Batch.kind):
        return False
    start = _Clinic(evidence, without=evidence.differences)
    if write.kind == r.Batch.kind:
        return write.before is not None and _is_rightly_set_aside(evidence, start, write)
    if write.before is not None:
        return False
    if write.kind == r.Match.kind:
        return _is_true_flag(evidence, start, write)
    return _is_true_message(evidence, start, r.Communication.model_validate(write.after))
