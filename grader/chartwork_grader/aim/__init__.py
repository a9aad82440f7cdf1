"""Which reads count as having seen a fact: all but the dumps, which are aimed at nobody and nothing in the task.

It goes by the audit log alone, so stored runs are judged as new ones are.
"""

from chartwork_ehr.fhir.queries import FhirSearch
from chartwork_grader.aim import lists, searches
from chartwork_grader.aim.subject import Subject
from chartwork_grader.evidence import Evidence


def records_seen(evidence: Evidence) -> set[str]:
    """Of the records that `seen` checks name, those that were shown by a read that was no dump."""
    subject = Subject(evidence)
    if not subject.wanted:
        return set()
    reads = [entry for entry in evidence.audit if entry.outcome == "ok" and not entry.write]
    # A read of one patient's page, chart or resources needs no closer look, and most are such.
    seen = {id for entry in reads if entry.patient for id in subject.wanted.intersection(entry.shown)}
    wide = [entry for entry in reads if not entry.patient]
    by_fhir = searches.Searches(subject, [entry for entry in wide if entry.operation == FhirSearch.tool_name()])
    for entry in wide:
        for id in subject.wanted.intersection(entry.shown) - seen:
            is_search = entry.operation == FhirSearch.tool_name()
            if by_fhir.counts(entry, id) if is_search else lists.counts(subject, entry, id):
                seen.add(id)
    return seen
