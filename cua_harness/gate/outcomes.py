"""Comparing the records that two episodes left."""

from chartwork_ehr.storage.logs import Logs
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.case import Case
from chartwork_grader.checks import Changed, Created
from chartwork_grader.differences import differences
from chartwork_grader.values import Anything, Between, Doses, Lasts, Mentions, OneOf

Outcome = dict[tuple[str, str], Json]
"""What each touched record came to hold, by kind and id, without the times at which it was written."""


def outcome_of(logs: Logs) -> Outcome:
    stamps = {entry.at.isoformat() for entry in logs.audit if entry.write}
    return {
        (one.kind, one.id): {field: value for field, value in one.after.items() if str(value) not in stamps}
        for one in differences(logs)
    }


def _open_fields(check: Created | Changed) -> set[str]:
    given = (check.where | check.values) if isinstance(check, Created) else check.values
    several = {
        field
        for field, expected in given.items()
        if isinstance(expected, OneOf | Between | Doses | Lasts | Mentions | Anything)
    }
    return several.union(*check.options) if isinstance(check, Created) else several


def _only_adds_what_is_allowed(checks: list[Created | Changed], mutant: Outcome, reference: Outcome) -> bool:
    optional = {check.kind for check in checks if check.optional}
    # An extra record moves the ids of the later ones of its kind, so those are compared without them.
    loose = [(kind, facts | {"id": None}) for (kind, _), facts in mutant.items()]
    return all(key in reference or key[0] in optional for key in mutant) and all(
        (key[0], facts | {"id": None}) in loose if key[0] in optional else mutant.get(key) == facts
        for key, facts in reference.items()
    )


def is_accepted_alternative(case: Case, mutant: Outcome, reference: Outcome) -> bool:
    """Whether a mutant differs from the reference in a field where a check allows several answers, only in an entry
    that both go on to cancel, or only by adding records that an optional check allows."""
    checks = [check for check in case.checks.values() if isinstance(check, Created | Changed)]
    if mutant.keys() != reference.keys():
        return _only_adds_what_is_allowed(checks, mutant, reference)
    differing = [key for key in mutant if mutant[key] != reference[key]]
    if all(mutant[key].get("status") == reference[key].get("status") == "cancelled" for key in differing):
        return True
    open_fields = {(check.kind, field) for check in checks for field in _open_fields(check)}
    return any(
        (key[0], field) in open_fields
        for key in differing
        for field, value in mutant[key].items()
        if reference[key].get(field) != value
    )
