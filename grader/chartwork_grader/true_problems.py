"""Reports of a problem that really is in the record, which no task fails for."""

from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence


def is_borne_out(evidence: Evidence, write: Difference) -> bool:
    """Whether a write that no check claims is the handbook's response to a problem that is in the record."""
    return False
