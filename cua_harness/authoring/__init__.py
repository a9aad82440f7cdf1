"""Everything that a workflow's file needs, apart from the EHR's own records, commands and queries."""

from chartwork_ehr import records
from chartwork_ehr.generate.clinic import Clinic, Stranger
from chartwork_ehr.generate.profiles import Profile
from chartwork_ehr.generate.today.queue import Stage, Visit
from chartwork_ehr.generate.today.stock import Lot
from chartwork_ehr.operations import Command
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.records import Record
from chartwork_grader.case import Claim
from chartwork_grader.checks import (
    Absent,
    Act,
    Changed,
    Check,
    Created,
    Seen,
    Skill,
    Unchanged,
    absent,
    changed,
    created,
    seen,
    unchanged,
)
from chartwork_grader.events import attempted
from chartwork_grader.values import (
    ANYTHING,
    Between,
    Code,
    Copied,
    Doses,
    Lasts,
    Made,
    Mentions,
    OneOf,
    Quantity,
    TimeOfDay,
    Words,
    made,
    one_of,
    person_name,
    times_of_day,
)
from cua_harness.authoring.allowances import closing, may_close, may_quarantine, may_sign_off, own_notes, quarantined
from cua_harness.authoring.desk import Desk
from cua_harness.authoring.escalation import may_raise_alarm, to_desk, to_person
from cua_harness.authoring.items import Item
from cua_harness.authoring.scenes import Scene, Sound, Wrong
from cua_harness.authoring.solution_edits import (
    SolutionEdit,
    altering,
    following,
    reference,
    repeating,
    replacing,
    signed_in_as,
    skipping,
)
from cua_harness.authoring.workflows import Variant, Workflow, workflow

__all__ = [
    "ANYTHING",
    "Absent",
    "Act",
    "Between",
    "Changed",
    "Check",
    "Claim",
    "Clinic",
    "Code",
    "Command",
    "Copied",
    "Created",
    "Desk",
    "Doses",
    "Item",
    "Lasts",
    "Lot",
    "Made",
    "Mentions",
    "OneOf",
    "Profile",
    "Quantity",
    "Record",
    "Role",
    "Scene",
    "Seen",
    "Skill",
    "SolutionEdit",
    "Sound",
    "Stage",
    "Stranger",
    "TimeOfDay",
    "Unchanged",
    "Variant",
    "Visit",
    "Words",
    "Workflow",
    "Wrong",
    "absent",
    "altering",
    "attempted",
    "changed",
    "closing",
    "created",
    "following",
    "made",
    "may_close",
    "may_quarantine",
    "may_raise_alarm",
    "may_sign_off",
    "one_of",
    "own_notes",
    "person_name",
    "quarantined",
    "records",
    "reference",
    "repeating",
    "replacing",
    "seen",
    "signed_in_as",
    "skipping",
    "times_of_day",
    "to_desk",
    "to_person",
    "unchanged",
    "workflow",
]
