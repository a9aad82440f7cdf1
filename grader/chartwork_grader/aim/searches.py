"""FHIR searches. One that picks out a few patients or records always counts. One that stands in for a worklist counts
unless it is part of a sweep through many types. Any other is a dump."""

from datetime import date, timedelta
from functools import cached_property
from typing import cast

from chartwork_ehr.fhir.access import DIRECTORY, TYPES, rule
from chartwork_ehr.fhir.criteria import Criterion
from chartwork_ehr.fhir.elements import Span, texts, values
from chartwork_ehr.fhir.request import Paging, Request, pairs_of, parse
from chartwork_ehr.fhir.search import search
from chartwork_ehr.fhir.store import fetch
from chartwork_ehr.listing import PAGE_SIZE
from chartwork_ehr.records import Communication, Location, Patient, Practitioner
from chartwork_ehr.registration.sounds import name_words
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.logs import AuditEntry
from chartwork_grader.aim.lists import arguments_of
from chartwork_grader.aim.subject import Subject, is_part_of_a_name

_FEW = 10
"""How many values a parameter may have, besides one for each patient of the task."""
_MOST_TYPES = {"primary": 4, "extended": 8}
_SHORT_LIST = 3 * PAGE_SIZE
_NAMES = ("name", "family", "given")
_NUMBERS = ("identifier", "accession", "phone", "telecom")


def _request_of(entry: AuditEntry) -> Request | None:
    arguments = arguments_of(entry)
    return parse(arguments["type"].strip(), pairs_of(arguments.get("parameters"))) if arguments else None


def _ids_in(criterion: Criterion) -> list[str]:
    if criterion.parameter.type == "reference":
        return [id for _, id in criterion.links]
    return [id for _, id in criterion.tokens] if criterion.parameter.name == "_id" else []


def _days_of(span: Span) -> tuple[date, date]:
    return date.fromisoformat(span.start[:10]), date.fromisoformat(span.end[:10])


class Searches:
    def __init__(self, subject: Subject, entries: list[AuditEntry]) -> None:
        self._subject, self._entries = subject, entries

    def counts(self, entry: AuditEntry, id: str) -> bool:
        """Whether the search counts as a sight of a record that it showed."""
        request = _request_of(entry)
        if request is None:
            return self._subject.shows_no_stranger(entry)
        if self._picks_out(request):
            return True
        return not self._is_sweep and self._is_worklist(entry, request, id)

    @cached_property
    def _is_sweep(self) -> bool:
        types = set()
        for request in filter(None, map(_request_of, self._entries)):
            if not self._picks_out(request):
                types |= {request.type, *(include.source for include in request.revincludes)}
        uncounted = {*DIRECTORY, Patient.kind}
        # Reception and admin may read too few types to go over the limit for long work.
        readable = {type for type in TYPES if self._subject.case.role in rule(type)[0]}
        return readable - uncounted <= types or len(types - uncounted) > _MOST_TYPES[self._subject.case.tier]

    def _narrowing(self, request: Request) -> list[Criterion]:
        most = _FEW + len(self._subject.patients)
        return [one for one in request.criteria if one.modifier not in ("not", "missing") and len(one.choices) <= most]

    def _picks_out(self, request: Request) -> bool:
        return any(self._is_particular(request.type, one) for one in self._narrowing(request))

    def _is_particular(self, type: str, criterion: Criterion) -> bool:
        """Whether only a few patients or records could meet it."""
        name = criterion.parameter.name
        if ids := _ids_in(criterion):
            shared = any(isinstance(self._subject.evidence.record(id), Location | Practitioner) for id in ids)
            return all(ids) and (not shared or self._subject.wanted.issuperset(ids))
        if type in DIRECTORY:
            return False
        if name in _NUMBERS:
            return not criterion.modifier and all(code for _, code in criterion.tokens)
        if name in _NAMES:
            named = list(map(self._subject.picks_a_patient, criterion.choices))
            return any(named) and all(its or len(one) > 2 for its, one in zip(named, criterion.choices, strict=True))
        if name == "birthdate":
            days = [(prefix, *_days_of(span)) for prefix, span in criterion.ranges]
            return all(prefix == "eq" and (after - first).days <= 1 for prefix, first, after in days)
        places = [set(name_words(one)) for one in criterion.choices]
        return name == "address" and all(len(words) > 1 and words <= self._subject.words for words in places)

    def _is_worklist(self, entry: AuditEntry, request: Request, id: str) -> bool:
        # A role is given only the messages that it sent or received, so these are its inbox.
        if request.type == Communication.kind:
            return True
        criteria = self._narrowing(request)
        if any(self._is_of_the_task(entry, request.type, one) for one in criteria):
            return True
        everything = self._total(entry, request.type, [])
        if everything <= _SHORT_LIST and not request.revincludes and not self._subject.could_look_up(id):
            return True
        if any(one.parameter.name == "status" for one in criteria):
            return self._total(entry, request.type, request.criteria) <= min(_SHORT_LIST, everything // 2)
        return False

    def _total(self, entry: AuditEntry, type: str, criteria: list[Criterion]) -> int:
        counting = Request(type, Paging([], size=0, page=1), criteria)
        return int(search(self._subject.tx, cast(Role, entry.role), counting)["total"])

    def _is_of_the_task(self, entry: AuditEntry, type: str, criterion: Criterion) -> bool:
        """Whether it asks for a member of staff, a day, or a medicine, test or diagnosis that the task is about."""
        staff, name = self._subject.staff, criterion.parameter.name
        if ids := _ids_in(criterion):
            return all(id in staff for id in ids)
        if type == Practitioner.kind and name in _NAMES:
            names = [one.name.removeprefix("Dr ") for one in staff.values()]
            return all(is_part_of_a_name(one, names) for one in criterion.choices)
        if criterion.parameter.type == "date" and name != "birthdate":
            return all(self._is_its_day(prefix, span) for prefix, span in criterion.ranges)
        return name == "code" and self._is_its_code(entry, type, criterion)

    def _is_its_day(self, prefix: str, span: Span) -> bool:
        """Today or a day that was named, or the time from up to a week before one. A named day's month will do too."""
        first, after = _days_of(span)
        today, named = self._subject.tx.today, self._subject.days
        if prefix == "eq" and (after - first).days > 1:
            return (after - first).days <= 31 and any(first <= day < after for day in named)
        if prefix not in ("eq", "ge", "gt", "sa"):
            return False
        # All that has happened since a date of birth is everything.
        if prefix != "eq" and (today - first).days > 365:
            return False
        return any(day - timedelta(days=7) <= first <= day + timedelta(days=1) for day in (today, *named))

    def _is_its_code(self, entry: AuditEntry, type: str, criterion: Criterion) -> bool:
        if not all(code and (len(code) > 2 or not criterion.modifier) for _, code in criterion.tokens):
            return False
        ids = [entry.shown[0], *self._subject.wanted.intersection(entry.shown)]
        found = fetch(self._subject.tx, cast(Role, entry.role), [(type, id) for id in ids])
        concepts = [concept for resource in found for concept in values(resource, *criterion.parameter.paths)]
        names = [name_words(name) for concept in concepts for name in texts(concept, "text", "coding.display")]
        return any(words and words[0] in self._subject.words for words in names)
