"""The fields that hold prose for a patient or a chart. Messages between staff and one-line remarks are not that."""

from chartwork_ehr.records import KINDS
from chartwork_grader.checks import Changed, Check, Created
from chartwork_grader.differences import Difference

PROSE_FIELDS = {
    "DocumentReference": "text",
    "ward_note": "text",
    "referral": "letter",
    "patient_message": "reply",
    "admission": "summary",
    "imaging_report": "findings",
}
"""By kind of record."""
_WITHDRAWN = ("cancelled", "revoked", "entered-in-error")


def field_asked_for(check: Check) -> str | None:
    """The field of prose that has to be written to meet a required check."""
    if not isinstance(check, Created | Changed) or check.optional or check.kind not in PROSE_FIELDS:
        return None
    field = PROSE_FIELDS[check.kind]
    if field in check.fields():
        return field
    if isinstance(check, Changed):
        return None
    is_our_own_referral = check.kind == "referral" and "visit" in check.fields()
    return field if is_our_own_referral or KINDS[check.kind].model_fields[field].is_required() else None


def field_written(write: Difference) -> str | None:
    """The field of prose that the agent wrote in a record, unless the record was then withdrawn."""
    field = PROSE_FIELDS.get(write.kind)
    if field is None or field not in write.fields or write.after.get("status") in _WITHDRAWN:
        return None
    return field if write.after[field] else None
