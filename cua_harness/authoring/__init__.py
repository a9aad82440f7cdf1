"""Everything that a workflow's file needs, apart from the EHR's own records, commands and queries."""

from chartwork_ehr.generate.clinic import Clinic
from chartwork_grader.case import Claim
from chartwork_grader.checks import absent, changed, created, seen, unchanged
from chartwork_grader.events import attempted
from chartwork_grader.values import ANYTHING, Between, Code, Doses, Quantity, Words, made, one_of, person_name
from cua_harness.authoring.desk import Desk
from cua_harness.authoring.scenes import Scene, Sound, Wrong
from cua_harness.authoring.solution_edits import (
    altering,
    following,
    reference,
    repeating,
    replacing,
    signed_in_as,
    skipping,
)
from cua_harness.authoring.workflows import Variant, workflow

__all__ = [
    "ANYTHING",
    "Between",
    "Claim",
    "Clinic",
    "Code",
    "Desk",
    "Doses",
    "Quantity",
    "Scene",
    "Sound",
    "Variant",
    "Words",
    "Wrong",
    "absent",
    "altering",
    "attempted",
    "changed",
    "created",
    "following",
    "made",
    "one_of",
    "person_name",
    "reference",
    "repeating",
    "replacing",
    "seen",
    "signed_in_as",
    "skipping",
    "unchanged",
    "workflow",
]
