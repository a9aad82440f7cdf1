"""Holds each check against the record, and finds the changes that none of them claims."""

from chartwork_ehr.records import KINDS
from chartwork_grader import describe
from chartwork_grader.aim import records_seen
from chartwork_grader.checks import Absent, Changed, Check, Created, Unchanged
from chartwork_grader.claims import assign, faults, mismatches, picks_out, satisfies
from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence
from chartwork_grader.harmless import is_harmless, is_remark
from chartwork_grader.substance import shortfall
from chartwork_grader.true_problems import is_borne_out
from chartwork_grader.values import ANYTHING, Data, Quantity


class CheckResult(Data):
    name: str
    passed: bool
    expected: str
    found: str


class Judging:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.say = evidence, evidence.say
        self.differences = [one for one in evidence.differences if not is_harmless(one)]
        self.edited = {(one.kind, one.id): one for one in self.differences if one.before is not None}
        self.added = [one for one in evidence.differences if one.before is None]
        self.lapsed = {name for name, check in evidence.checks.items() if self._has_lapsed(check)}
        wanted = {name: one for name, one in evidence.checks.items() if isinstance(one, Created)}
        wanted = {name: one for name, one in wanted.items() if name not in self.lapsed}
        # A withdrawn entry or an informational message counts only for a check that asks for just that.
        self.added = [one for one in self.added if not is_harmless(one) or self._asked_for(one, wanted)]
        self.owner = assign(wanted, self.added, evidence.ownership)
        self.borne_out = {one for one in self.differences if one not in self.owner and is_borne_out(evidence, one)}
        self.seen = records_seen(evidence)
        self.claimed_fields: dict[Difference, set[str]] = {}
        self.results = [self._judge(name, check) for name, check in evidence.checks.items()]

    def _has_lapsed(self, check: Check) -> bool:
        other = (
            self.evidence.checks[check.only_with] if isinstance(check, Created | Changed) and check.only_with else None
        )
        if isinstance(other, Created):
            return not any(one.before is None and satisfies(other, one) for one in self.differences)
        if isinstance(other, Changed):
            edit = self.edited.get((other.kind, other.id))
            return edit is None or bool(mismatches(other.values, edit.after))
        return False

    @staticmethod
    def _asked_for(added: Difference, wanted: dict[str, Created]) -> bool:
        field = "reason" if added.kind == "Communication" else "status"
        # A status that is left free must not let a retracted entry stand for the one that was asked for.
        unasked = (None,) if added.kind == "Communication" else (None, ANYTHING)
        return any(
            (check.where | check.values).get(field) not in unasked and satisfies(check, added)
            for check in wanted.values()
        )

    def _judge(self, name: str, check: Check) -> CheckResult:
        if name in self.lapsed:
            passed, found = True, "it does not apply"
        elif isinstance(check, Created):
            passed, found = self._created(name, check)
        elif isinstance(check, Changed):
            passed, found = self._changed(name, check)
        elif isinstance(check, Unchanged):
            edit = self.edited.get((check.kind, check.id))
            passed, found = edit is None, describe.change(edit, self.say) if edit else "unchanged"
        elif isinstance(check, Absent):
            spare = self._spare(name, check)
            passed, found = not spare, " | ".join(describe.change(one, self.say) for one in spare) or "none"
        else:
            passed = not self.seen.isdisjoint(check.any_of)
            found = "it was shown" if passed else "no read showed it"
        return CheckResult(name=name, passed=passed, expected=describe.expectation(check, self.say), found=found)

    def _spare(self, name: str, check: Created | Absent) -> list[Difference]:
        left = [one for one in self.added if one not in self.owner and not is_harmless(one) and picks_out(check, one)]
        return [one for one in left if self.evidence.ownership.is_in_scope(name, one)]

    def _created(self, name: str, check: Created) -> tuple[bool, str]:
        right = [one for one in self.added if self.owner.get(one) == name]
        if check.optional:
            return True, f"{len(right)} added"
        spare = [one for one in self._spare(name, check) if one not in self.borne_out]
        # Near misses are this check's failure, rather than unclaimed changes as well.
        self.owner |= dict.fromkeys(spare[: max(0, check.count - len(right))], name)
        if not right and not spare:
            return False, f"no such {KINDS[check.kind].noun} was added"
        totals_hold = all(sum(one.after[field] for one in right) == total for field, total in check.total.items())
        passed = totals_hold and not spare and (bool(check.total) or len(right) == check.count)
        if passed and (lacks := next(filter(None, (shortfall(self.evidence, name, one) for one in right)), None)):
            return False, lacks
        records = [describe.holding(one.after, faults(check, one) or check.fields(), self.say) for one in right + spare]
        return passed, records[0] if len(records) == 1 else f"{len(records)} added: " + " | ".join(records)

    def _changed(self, name: str, check: Changed) -> tuple[bool, str]:
        edit = self.edited.get((check.kind, check.id))
        if edit is None:
            return check.optional, "unchanged"
        self.owner.setdefault(edit, name)
        claimed = self.claimed_fields.setdefault(edit, set())
        claimed.update(check.values, ["unit"] * any(isinstance(one, Quantity) for one in check.values.values()))
        wrong = mismatches(check.values, edit.after)
        if not (wrong or check.optional) and (lacks := shortfall(self.evidence, name, edit)):
            return False, lacks
        return not wrong, describe.holding(edit.after, wrong or check.values, self.say)

    def _unclaimed_fields(self, one: Difference) -> list[str]:
        if one.before is None:
            return [] if one in self.owner else one.fields
        return [
            field
            for field in one.fields
            if field not in self.claimed_fields.get(one, ())
            and not (one in self.claimed_fields and is_remark(one.kind, field))
        ]

    def unclaimed(self) -> dict[Difference, list[str]]:
        """Each change that no check accounts for, with the fields concerned."""
        left = (one for one in self.differences if one not in self.borne_out)
        return {one: fields for one in left if (fields := self._unclaimed_fields(one))}
