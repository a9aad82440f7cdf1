"""Checks are data, so that a Case survives JSON. The functions at the end are the short way to write them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chartwork_ehr.errors import nearest
from chartwork_ehr.records import KINDS
from chartwork_ehr.storage.records import Record
from chartwork_grader.values import Data, Expected, Is, OneOf, expect, texts_in


def _expected(values: dict[str, object]) -> dict[str, Expected]:
    return {field: expect(value) for field, value in values.items()}


def kind_named(name: str) -> type[Record]:
    if name not in KINDS:
        raise ValueError(f"There is no kind of record named {name}.{nearest(name, KINDS)}")
    return KINDS[name]


def check_fields(kind: str, fields: Iterable[str]) -> None:
    known = kind_named(kind).model_fields
    for field in fields:
        if field not in known:
            raise ValueError(f"{kind} has no field named {field}.{nearest(field, known)}")


class _Check(Data):
    def matchers(self) -> Iterator[Expected]:
        """Every expected value in it, those within a `one_of` too."""
        groups = [getattr(self, "where", {}), getattr(self, "values", {}), *getattr(self, "options", [])]
        found = [one for group in groups for one in group.values()]
        for one in found:
            found += one.options if isinstance(one, OneOf) else []
            yield one


class _OnKind(_Check):
    kind: str

    def fields(self) -> list[str]:
        """The names of the record's fields that it looks at."""
        return []

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        check_fields(self.kind, self.fields())
        return self


class _Allowable(_OnKind):
    optional: bool = False
    only_with: str | None = Field(None, exclude_if=lambda name: name is None)
    """Another check, without whose work this allowance lapses."""


class Created(_Allowable):
    """The agent added `count` records that `where` picks out, and they hold `values`.

    They also hold one of the sets of values in `options`, if there are any. With `total`, up to five records
    will do if those fields add up to it. An optional check allows up to `count`.
    """

    check: Literal["created"] = "created"
    where: dict[str, Expected] = {}
    values: dict[str, Expected] = {}
    options: list[dict[str, Expected]] = []
    total: dict[str, int] = {}
    count: int = Field(1, ge=1, le=1000)
    follows: str | None = Field(None, exclude_if=lambda name: name is None)
    """Another check, whose work must have come first."""

    def fields(self) -> list[str]:
        return list(dict.fromkeys(chain(self.where, self.values, *self.options, self.total)))

    def _with(self, **changes: object) -> Self:
        return self.model_validate(dict(self) | changes)

    def having(self, **values: object) -> Self:
        """Requires the records that were picked out to hold these values.

        A record with a wrong value then fails this check, rather than counting as a change that no check claims.

        Example:
            created(r.MedicationRequest, patient=patient).having(medicine="amoxicillin-500", days=one_of(5, 7))
        """
        return self._with(values=self.values | _expected(values))

    def either(self, *options: dict[str, object]) -> Self:
        """Requires one of several sets of values that are right only together, such as a strength and its dose.

        Example:
            created(r.MedicationRequest, patient=patient).either(
                {"medicine": "metformin-500", "dosing": "2-0-2"}, {"medicine": "metformin-1000", "dosing": "1-0-1"}
            )
        """
        return self._with(options=[_expected(option) for option in options])

    def times(self, count: int) -> Self:
        """Requires exactly that many such records, in place of one."""
        return self._with(count=count)

    def after(self, check: str) -> Self:
        """Requires the records to have been added after one that another `created` check claims.

        Example:
            scene.expect(tried=unanswered, called=read_back.after("tried"))
        """
        return self._with(follows=check)

    def totalling(self, **total: int) -> Self:
        """Accepts up to five such records, as long as these fields add up to these totals.

        Example:
            created(r.MedicationDispense, order=prescription).totalling(quantity=10)
        """
        return self._with(total=total)

    def allowed(self, most: int = 1, *, only_with: str | None = None) -> Self:
        """Permits the records without requiring them.

        Args:
            most: How many the agent may add.
            only_with: The name of a `created` or `changed` check. Unless its work is done too, the allowance lapses.

        Example:
            scene.expect(own_note=created(r.DocumentReference, visit=visit).allowed(2))
        """
        return self._with(optional=True, count=most, only_with=only_with)


class Changed(_Allowable):
    """The agent changed this record so that it holds `values`, and changed no other field of it."""

    check: Literal["changed"] = "changed"
    id: str
    values: dict[str, Expected] = Field(min_length=1)

    def fields(self) -> list[str]:
        return list(self.values)

    def allowed(self, *, only_with: str | None = None) -> Self:
        """Permits the change without requiring it.

        Args:
            only_with: The name of a `created` or `changed` check. Unless its work is done too, the allowance lapses.
        """
        return self.model_copy(update={"optional": True, "only_with": only_with})


class Unchanged(_OnKind):
    """This record is as it was. Every record without a check must be too; naming one gives a clearer verdict."""

    check: Literal["unchanged"] = "unchanged"
    id: str


class Absent(_OnKind):
    """The agent left no such record that another check does not claim. Naming one gives a clearer verdict."""

    check: Literal["absent"] = "absent"
    where: dict[str, Expected] = {}

    def fields(self) -> list[str]:
        return list(self.where)


class Seen(_Check):
    """A read by the agent showed at least one of these records."""

    check: Literal["seen"] = "seen"
    any_of: list[str] = Field(min_length=1)


Check = Annotated[Created | Changed | Unchanged | Absent | Seen, Field(discriminator="check")]
"""Any check that a Scene can expect."""
Act = Created | Changed | Seen
"""Something that the agent can be found to have done."""
Skill = Literal["retrieval", "reasoning", "action", "documentation"]
"""What a checkpoint tests."""


class Checkpoint(Data):
    """A named part of a long task. It is met when all of its checks hold."""

    kind: Skill
    checks: list[str] = Field(min_length=1)


def names_in(check: Check) -> set[str]:
    """The texts that a check holds exactly, which include the id of each record that it is about."""
    if isinstance(check, Seen):
        return set(check.any_of)
    names = {text for one in check.matchers() if isinstance(one, Is) for text in texts_in(one.value)}
    return names | {check.id} if isinstance(check, Changed | Unchanged) else names


def is_work(check: Check) -> bool:
    """Whether the check asks for something, as opposed to allowing or forbidding it."""
    return isinstance(check, Seen) or (isinstance(check, Created | Changed) and not check.optional)


def created(kind: type[Record], /, **where: object) -> Created:
    """Checks that the agent added exactly one record of a kind.

    Args:
        kind: A record class, such as `r.Appointment`.
        where: The values that pick the record out from the agent's other work. Put what it must get right in `having`.

    Example:
        scene.expect(booked=created(r.Appointment, patient=patient).having(doctor=doctor))
    """
    return Created(kind=kind.kind, where=_expected(where))


def changed(record: Record, /, **values: object) -> Changed:
    """Checks that the agent changed a record to hold these values, and changed no other field of it.

    Args:
        record: One that is there at the start.
        values: By field. Name with `ANYTHING` a field that may change to any value.

    Example:
        scene.expect(saved=changed(patient, phone="9845012345"))
    """
    return Changed(kind=record.kind, id=record.id, values=_expected(values))


def unchanged(record: Record) -> Unchanged:
    """Checks that a record is as it was. Any unclaimed change fails anyway, but this one then has a name.

    Example:
        scene.expect(namesake_left=unchanged(namesake))
    """
    return Unchanged(kind=record.kind, id=record.id)


def absent(kind: type[Record], /, **where: object) -> Absent:
    """Checks that the agent left no new record of a kind with those values, but those that other checks claim.

    It covers a message for information only if it names that reason.

    Example:
        scene.expect(not_supplied=absent(r.MedicationDispense, patient=patient))
    """
    return Absent(kind=kind.kind, where=_expected(where))


def seen(*any_of: Record) -> Seen:
    """Checks that a read by the agent showed at least one of these records.

    Args:
        any_of: Alternatives. To require several, give each its own check.

    Example:
        scene.expect(letter_read=seen(letter))
    """
    return Seen(any_of=[record.id for record in any_of])
