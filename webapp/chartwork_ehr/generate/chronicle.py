"""The records of a clinic that is being generated, and the draws that they come from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from random import Random
from typing import Any, TypeVar, cast

from chartwork_ehr.generate.profiles import Profile
from chartwork_ehr.generate.staffing import Staff
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.database import Rows
from chartwork_ehr.storage.records import Record, make_id

R = TypeVar("R", bound=Record)
Later = list[tuple[Record | None, Record]]
"""Records before and after a change that has yet to be made."""


def minutes(count: float) -> timedelta:
    """That many minutes, to the nearest second."""
    return timedelta(seconds=round(count * 60))


class Chronicle:
    """Ids and random draws are keyed by what they belong to, so that adding one event shifts no other."""

    def __init__(self, salt: str, staff: Staff, profiles: list[Profile]) -> None:
        self.salt = salt
        self.staff = staff
        self.profiles = {profile.id: profile for profile in profiles}
        self._records: dict[str, dict[str, Record]] = defaultdict(dict)
        self._written_later: dict[tuple[str, str], Record] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._numbers: set[str] = set()
        self.written: list[str] = []
        """The id of each record that was added or changed, in order."""

    def draw(self, *key: object) -> Random:
        return Random(repr((self.salt, *key)))

    def keep(self, record: R) -> R:
        self._records[record.kind][record.id] = record
        self.written.append(record.id)
        return record

    def add(self, kind: type[R], owner: str, /, **values: Any) -> R:
        self._counts[kind.kind, owner] += 1
        return self.keep(
            kind(id=make_id(self.salt, "past", kind.kind, owner, self._counts[kind.kind, owner]), **values)
        )

    def get(self, kind: type[R], id: str) -> R:
        record = self._records[kind.kind][id]
        assert isinstance(record, kind)
        return record

    def find(self, kind: type[R], id: str) -> R | None:
        """None also for a record that is only in the base."""
        return cast(R | None, self._records[kind.kind].get(id))

    def all(self, kind: type[R]) -> list[R]:
        return cast(list[R], list(self._records[kind.kind].values()))

    def change(self, record: R, /, **values: object) -> R:
        return self.keep(self.get(type(record), record.id).but(**values))

    @contextmanager
    def later(self) -> Iterator[Later]:
        """What is written within is left out of the record, and gathered for someone to write at another time."""
        now, later = {kind: dict(its) for kind, its in self._records.items()}, Later()
        yield later
        for kind, its in self._records.items():
            before = now.get(kind, {})
            later += [(before.get(id), record) for id, record in its.items() if before.get(id) is not record]
        self._written_later |= {(record.kind, record.id): record for _, record in later}
        self._records = defaultdict(dict, now)

    def eventually(self, kind: type[R], id: str) -> R:
        """A record as it will be once all that was put off by `later` has been written."""
        return cast(R, self._written_later.get((kind.kind, id)) or self.get(kind, id))

    def rows(self) -> Rows:
        """In id order, so that a row's place tells nothing of how it came about."""
        return {kind: [its[id].document() for id in sorted(its)] for kind, its in sorted(self._records.items()) if its}

    def unused(self, draw: Callable[[], str]) -> str:
        while (number := draw()) in self._numbers:
            pass
        self._numbers.add(number)
        return number

    def on_duty(self, role: Role, branch: str, key: str) -> str:
        return self.draw("duty", key).choice(self.staff.working(role, branch)).id

    def count(self, kind: type[Record], owner: str) -> int:
        """How many such records have been added for that owner."""
        return self._counts[kind.kind, owner]
