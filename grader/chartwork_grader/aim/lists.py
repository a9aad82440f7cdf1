"""The EHR's own lists and pages. Their rows count, since the work may send a person to any of them, unless the worker
was plainly not looking for this one."""

import json

from chartwork_ehr.records import Patient
from chartwork_ehr.registration.identity.queries import ListDuplicates
from chartwork_ehr.registration.queries import SearchPatients
from chartwork_ehr.storage.logs import AuditEntry
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.aim.subject import Subject

_MOST_IDLE_PAGES = 4


def arguments_of(entry: AuditEntry) -> Json | None:
    """None if they were too long for the log to keep whole."""
    try:
        arguments: Json = json.loads(entry.arguments)
    except ValueError:
        return None
    return arguments


def _place(entry: AuditEntry) -> tuple[Json, int]:
    """The list as it was filtered and sorted, and the page of it."""
    arguments = arguments_of(entry) or {}
    page = int(float(arguments.pop("page", 1)))
    return {name: value for name, value in arguments.items() if value}, page


def _leafed_on(subject: Subject, entry: AuditEntry, reads: list[AuditEntry]) -> bool:
    """Whether the worker also went through many later pages of that list, with nobody of the task's on them."""
    listing, page = _place(entry)
    idle = set()
    for other in reads:
        if other.operation == entry.operation and subject.patients.keys().isdisjoint(other.shown):
            its_listing, its_page = _place(other)
            if its_listing == listing and its_page > page:
                idle.add(its_page)
    return len(idle) > _MOST_IDLE_PAGES


def counts(subject: Subject, entry: AuditEntry, id: str, reads: list[AuditEntry]) -> bool:
    """Whether a read that is no FHIR search, and is about no one patient, counts as a sight of a record in it."""
    arguments = arguments_of(entry)
    if arguments is None:
        return subject.shows_no_stranger(entry)
    if entry.operation == SearchPatients.tool_name():
        return subject.picks_a_patient(str(arguments.get("text", "")))
    if not subject.could_look_up(id) or subject.picks_a_patient(str(arguments.get("text", ""))):
        return True
    # Other lists only name a patient, beside a bill or a booking.
    if isinstance(subject.evidence.record(id), Patient) and entry.operation != ListDuplicates.tool_name():
        return False
    return not _leafed_on(subject, entry, reads)
