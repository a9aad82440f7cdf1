"""Which fields of a record hold the agent's own words, and which of those a command requires."""

import json
from contextlib import suppress

from chartwork_ehr.storage.logs import AuditEntry
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence

PROSE = {
    "Communication": ("text",),
    "DocumentReference": ("text",),
    "admission": ("summary",),
    "claim_query": ("text",),
    "imaging_report": ("findings",),
    "patient_message": ("text", "reply"),
    "referral": ("letter",),
    "trial": ("summary",),
    "trial_letter": ("text",),
    "ward_note": ("text",),
}
"""The fields that must name their subject, by kind of record."""
FREE_TEXT = {"conclusion", "facility", "override", "reaction", "reason", "remark", "title"}.union(*PROSE.values())
_REASON_IN_REMARK = ("batch", "credit_note", "payment")


def given_by(entry: AuditEntry) -> Json:
    """A command's arguments. The log cuts very long ones short, and those cannot be read."""
    with suppress(ValueError):
        return dict(json.loads(entry.arguments))
    return {}


def _remark_is_a_reason(evidence: Evidence, write: Difference) -> bool:
    """Some commands keep their reason in the field where others keep an optional remark."""
    if write.kind not in _REASON_IN_REMARK:
        return write.kind == "admission"
    remarks = (given_by(entry).get("remark") for entry in evidence.audit if entry.write)
    return not any(isinstance(one, str) and one.strip() == write.after["remark"] for one in remarks)


def required_in(evidence: Evidence, write: Difference) -> list[str]:
    """Its prose, and the one-line explanations that commands require. A message's reason is a code."""
    fields = list(PROSE.get(write.kind, ()))
    if write.kind != "Communication" and (write.kind != "bed" or "closed" in write.after.values()):
        fields += ["reason", "reaction"]
    if write.after.get("remark") and _remark_is_a_reason(evidence, write):
        fields.append("remark")
    return [field for field in fields if field in write.fields and write.after[field]]
