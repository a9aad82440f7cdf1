"""Whether a text that the work requires says anything about its subject."""

from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence


def shortfall(evidence: Evidence, check: str, write: Difference) -> str | None:
    """What the prose of a write lacks, given the name of the required check that claims it."""
    return None
