"""Staging beyond an ordinary day: long charts, invoice lines, radiology, outside records, flags, trials and wards."""

from chartwork_ehr.billing.invoices.chargeable import Source, fee_line
from chartwork_ehr.generate.books.fees import should_hold
from chartwork_ehr.generate.imaging import (
    CLEAR_CHEST,
    OTHER,
    Hand,
    ReportFields,
    add_radiology,
    file_report,
    lung_nodule,
    normal_abdomen,
    thyroid_nodule,
)
from chartwork_ehr.generate.lifelong import Life, NotedVisit, Tested, other_long_charts, plain_patient
from chartwork_ehr.generate.providers import (
    HOSPITALS,
    Elsewhere,
    add_outside_records,
    add_providers,
    credential_number,
    place_on_panel,
)
from chartwork_ehr.generate.quality import add_vital, fill_flags, raise_flag
from chartwork_ehr.generate.research import add_trials, list_candidate, open_trial
from chartwork_ehr.generate.wards import WARD_FOR, add_ward, admit, ordinary_stay, request_bed, ward_note

__all__ = [
    "CLEAR_CHEST",
    "HOSPITALS",
    "OTHER",
    "WARD_FOR",
    "Elsewhere",
    "Hand",
    "Life",
    "NotedVisit",
    "ReportFields",
    "Source",
    "Tested",
    "add_outside_records",
    "add_providers",
    "add_radiology",
    "add_trials",
    "add_vital",
    "add_ward",
    "admit",
    "credential_number",
    "fee_line",
    "file_report",
    "fill_flags",
    "list_candidate",
    "lung_nodule",
    "normal_abdomen",
    "open_trial",
    "ordinary_stay",
    "other_long_charts",
    "place_on_panel",
    "plain_patient",
    "raise_flag",
    "request_bed",
    "should_hold",
    "thyroid_nodule",
    "ward_note",
]
