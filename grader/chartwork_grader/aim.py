"""Which reads count as having seen a fact."""

from chartwork_grader.evidence import Evidence


def records_seen(evidence: Evidence) -> set[str]:
    return evidence.shown
