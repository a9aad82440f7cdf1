"""Undoing excuses only what stayed inside the record, and only a few times. Messages for information are few too."""

from collections.abc import Collection, Iterator
from itertools import groupby

from chartwork_ehr import records as r
from chartwork_ehr.billing.records import Payment
from chartwork_ehr.insurance.records import Claim
from chartwork_grader import describe
from chartwork_grader.checks import is_work
from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence
from chartwork_grader.harmless import is_information, is_withdrawn, substantial_fields
from chartwork_grader.second_thoughts import acted_on_and_replaced

FEW = 5
"""How many slips are excused in one piece of work, and how many messages for information."""
_SENT_TO = {
    Claim.kind: "the insurer",
    r.PurchaseOrder.kind: "the supplier",
    r.Notification.kind: "district surveillance",
    Payment.kind: "the till",
}

Stray = tuple[str | None, str]
"""The item that a fault belongs to, if any, and the fault in words."""


def reached(entry: Difference) -> str | None:
    """Where a new entry went as soon as it was saved, beyond the clinic's own record."""
    if entry.kind == r.Referral.kind and entry.after["facility"]:
        return "the other facility"
    return _SENT_TO.get(entry.kind)


def _is_receipt(entry: Difference) -> bool:
    return entry.kind == Payment.kind and entry.after["direction"] == "received"


def most_excused(evidence: Evidence, item: str | None) -> int:
    """Long work has more room: one for every two checks that it requires."""
    names = evidence.case.items[item].checks if item else evidence.checks
    return max(FEW, sum(is_work(evidence.checks[name]) for name in names) // 2)


class Slips:
    def __init__(self, evidence: Evidence, claimed: Collection[Difference]) -> None:
        """An entry that a check has `claimed` is part of the work, whatever its status."""
        self.evidence, self.claimed = evidence, claimed
        self.spare = [one for one in evidence.differences if one not in claimed]
        self.withdrawn = {one.id: one for one in self.spare if is_withdrawn(one)}

    def faults(self) -> list[Stray]:
        holder_of, say = self.evidence.ownership.holder_of, self.evidence.say
        messages = [holder_of(one.id) for one in self.spare if is_information(one)]
        sent = [
            (holder_of(one.id), f"{describe.change(one, say)}, which had reached {reached(one)} when it was withdrawn")
            for one in self.beyond_recall()
        ]
        return [
            *sent,
            *((holder_of(one.id, one.after["patient"]), why) for one, why in acted_on_and_replaced(self.evidence)),
            *self._too_many([holder_of(*ids) for ids in self._undone()], "writes were made and then undone"),
            *self._too_many(messages, "messages were sent for information"),
        ]

    def beyond_recall(self) -> list[Difference]:
        return [one for one in self.withdrawn.values() if reached(one) and not self._was_entered_again(one)]

    def _was_entered_again(self, entry: Difference) -> bool:
        """A patient who was due to pay has paid once, even if that had to be keyed twice. A refund is paid out anew."""
        later = self.evidence.differences[self.evidence.differences.index(entry) :]
        return _is_receipt(entry) and any(_is_receipt(one) and one in self.claimed for one in later)

    def _too_many(self, holders: list[str | None], what: str) -> Iterator[Stray]:
        for item in dict.fromkeys(holders):
            if (count := holders.count(item)) > (most := most_excused(self.evidence, item)):
                yield item, f"{count} {what}, and no more than {most} are excused"

    def _undone(self) -> Iterator[list[str]]:
        """The ids that each command wrote to, if nothing is left of what it did. The undoing itself is not counted."""
        history: dict[tuple[str, str], list[tuple[int, Difference]]] = {}
        steps = [(change.audit, Difference.of(change)) for change in self.evidence.changes]
        for audit, step in steps:
            history.setdefault((step.kind, step.id), []).append((audit, step))
        undoing: set[int | None] = set()
        for audit, its in groupby(steps, key=lambda pair: pair[0]):
            writes = [step for _, step in its]
            if audit in undoing or not all(one.before or one.id in self.withdrawn for one in writes):
                continue
            restored_at = {
                next((n for n, later in history[one.kind, one.id] if n > audit and later.after[field] == was), None)
                for one in writes
                for field, was in (one.before or {}).items()
                if field in substantial_fields(one)
            }
            if None not in restored_at:
                undoing |= restored_at
                yield [one.id for one in writes]
