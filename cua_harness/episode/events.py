"""Carries out a Case's events when the record sets them off.

Which have happened is read from the audit log, so an episode that is restored or taken up from disk goes on alike.
"""

from pydantic import ValidationError

from chartwork_ehr.errors import TimedOut
from chartwork_ehr.queue.series import next_number
from chartwork_ehr.records import KINDS, Account, Token
from chartwork_ehr.storage.database import Database
from chartwork_ehr.storage.logs import BY_COLLEAGUE, Logs
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.storage.transaction import Transaction
from chartwork_ehr.tools import OPERATIONS
from chartwork_grader.acts import moments
from chartwork_grader.case import Case
from chartwork_grader.checks import Act, Seen
from chartwork_grader.claims import mismatches
from chartwork_grader.events import Attempted, Event, Write
from chartwork_grader.evidence import Evidence


def happened(logs: Logs) -> list[int]:
    """The places of the events in their Case, in the order in which they happened."""
    return [int(entry.detail) for entry in logs.audit if entry.operation == BY_COLLEAGUE]


def _write(tx: Transaction, write: Write) -> None:
    kind, start, now = KINDS[write.kind], tx.settings.starts_at.isoformat(), tx.now.isoformat()
    values = {name: now if value == start else value for name, value in write.values.items()}
    if not write.new:
        tx.change(tx.get(kind, write.id), **values)
    else:
        number = {"number": next_number(tx, values["branch"])} if kind is Token else {}
        tx.add(kind, **values | number, id=write.id)


def carry_out(tx: Transaction, event: Event, place: int) -> None:
    for write in event.writes:
        _write(tx, write)
    who = {"actor": event.by} | tx.get(Account, event.by).model_dump(include={"role", "branch"}) if event.by else {}
    tx.log(**who, operation=BY_COLLEAGUE, write=bool(event.writes), detail=str(place))


def _matches(trigger: Attempted, name: str, arguments: Json) -> bool:
    try:
        return name == trigger.tool and not mismatches(
            trigger.arguments, OPERATIONS[name].model_validate(arguments).model_dump(mode="json")
        )
    except ValidationError:
        return False


class Events:
    """Watches one episode's database."""

    def __init__(self, case: Case, database: Database) -> None:
        self._case, self._database = case, database
        done = happened(database.logs())
        self._due = {place: event for place, event in enumerate(case.events) if place not in done}

    def before_command(self, name: str, arguments: Json) -> None:
        with self._database.transaction() as tx:
            for place, event in list(self._due.items()):
                if any(isinstance(one, Attempted) and _matches(one, name, arguments) for one in event.when):
                    carry_out(tx, self._due.pop(place), place)

    def _holds(self, tx: Transaction, trigger: Act, touched: set[str]) -> bool:
        if isinstance(trigger, Seen):
            return not touched.isdisjoint(trigger.any_of)
        return trigger.kind in touched and bool(moments(Evidence(tx, tx.logs(), 0, self._case), trigger))

    def after_operation(self) -> None:
        with self._database.transaction() as tx:
            touched = tx.last_touched() if self._due else set()
            now = {
                place: event
                for place, event in self._due.items()
                if any(not isinstance(one, Attempted) and self._holds(tx, one, touched) for one in event.when)
            }
            for place in now:
                carry_out(tx, self._due.pop(place), place)
        if any(event.times_out for event in now.values()):
            raise TimedOut
