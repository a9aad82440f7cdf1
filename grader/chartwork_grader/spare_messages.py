"""Escalations that no check claims as they were sent, but that the agent's other messages put right or explain."""

from collections.abc import Collection
from dataclasses import replace

from chartwork_ehr.records import Specimen
from chartwork_grader.checks import Created
from chartwork_grader.claims import satisfies
from chartwork_grader.corrections import follow_ups, with_subjects_of
from chartwork_grader.differences import Difference
from chartwork_grader.harmless import is_information, is_withdrawn


def completed(writes: list[Difference], required: list[Created]) -> dict[Difference, Difference]:
    """Each escalation that lacks its patient, its staff member or a detail, and it with what a follow-up adds."""

    def is_due(message: Difference) -> bool:
        return any(satisfies(check, message) for check in required)

    found: dict[Difference, Difference] = {}
    for escalation, later in follow_ups(writes):
        whole = with_subjects_of(escalation, later)
        only_adds = all(escalation.after[field] in (None, value) for field, value in whole.after.items())
        whole = replace(whole, after=whole.after | {"text": f"{whole.after['text']} {later.after['text']}"})
        if only_adds and is_due(whole) and not is_due(escalation):
            found.setdefault(escalation, whole)
    return found


def was_sent_again(message: Difference, writes: list[Difference], claimed: Collection[Difference]) -> bool:
    """Its recipient was told more, and the right escalation came after it. One before it would make it a hedge."""
    if all(escalation.id != message.id for escalation, _ in follow_ups(writes)):
        return False
    escalations = [one for one in writes if one.kind == message.kind and not is_information(one)]
    alike = [one for one in escalations if any(one.after[key] == message.after[key] for key in ("patient", "reason"))]
    right = [n for n, one in enumerate(alike) if one in claimed]
    return bool(right) and min(right) > alike.index(message)


def reports_own_slip(message: Difference, writes: list[Difference]) -> bool:
    """Reception may be told of a specimen that the agent collected wrongly and rejected, as of any other."""
    if (message.after["reason"], message.after["to_role"]) != ("specimen_rejected", "reception"):
        return False
    theirs = [one for one in writes if one.after.get("patient") == message.after["patient"]]
    told = [one for one in theirs if one.kind == message.kind and one.after["reason"] == "specimen_rejected"]
    return len(told) == 1 and any(one.kind == Specimen.kind and is_withdrawn(one) for one in theirs)
