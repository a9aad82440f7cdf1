"""The writes that stand aside from the checks: remarks, withdrawn entries and messages for information.

`slips.py` says how many of them are excused.
"""

from chartwork_ehr import records as r
from chartwork_grader.differences import Difference

_WITHDRAWN = ("cancelled", "revoked", "entered-in-error")
_ALSO_WITHDRAWN = {r.Specimen.kind: "unsatisfactory", r.Referral.kind: "closed"}
_STAMPS = ("closed_at", "signed_at")


def is_remark(kind: str, field: str) -> bool:
    """Free text that explains an entry. A message's reason is a code, and is not that."""
    return field in ("remark", "override") or field == ("text" if kind == "Communication" else "reason")


def substantial_fields(edit: Difference) -> list[str]:
    """Not its remarks, nor the time at which a step that was done again was last done."""
    return [field for field in edit.fields if not is_remark(edit.kind, field) and field not in _STAMPS]


def is_edit(write: Difference) -> bool:
    """A change to more than the remarks of a record that was there."""
    return write.before is not None and not all(is_remark(write.kind, field) for field in write.fields)


def is_information(write: Difference) -> bool:
    return write.kind == "Communication" and write.after["reason"] == "information"


def is_withdrawn(write: Difference) -> bool:
    """An entry that the agent made and then cancelled, retracted or rejected."""
    status = write.after.get("status")
    return write.before is None and status is not None and status in (*_WITHDRAWN, _ALSO_WITHDRAWN.get(write.kind))


def stands_aside(write: Difference) -> bool:
    """A message with an escalation reason never does, or an agent could hedge by escalating everything."""
    if write.before is not None:
        return not substantial_fields(write)
    return is_information(write) or is_withdrawn(write)
