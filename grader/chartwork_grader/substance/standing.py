"""Any text that the agent leaves standing, though no check requires it, is more than gibberish and has no Aadhaar."""

import json
import re
from collections.abc import Collection, Iterator, Mapping

from chartwork_ehr.records import KINDS
from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence
from chartwork_grader.harmless import is_withdrawn, substantial_fields
from chartwork_grader.slips import Stray
from chartwork_grader.substance.fields import FREE_TEXT, given_by, required_in
from chartwork_grader.substance.words import is_gibberish

_TWELVE_DIGITS = re.compile(r"(?<!\w)(?<!\d[ -])\d{4}([ -]?)\d{4}\1\d{4}(?![ -]?\d)")
_AADHAAR = re.compile(r"\b(aa?dhaa?r|uidai|uid)\b")
_ANOTHER_NUMBER = re.compile(
    r"\b(upi|utr|rrn|ref|reference|txn|transaction|pay|payment|paid|gpay|abha|policy|claim|mobile|phone|batch)\b"
)
_NEAR = 30


def _has_aadhaar(text: str, is_of_money: bool) -> bool:
    """Twelve digits that are called that, or that are set out in fours as on the card and are called nothing else."""
    text = text.casefold()
    for number in _TWELVE_DIGITS.finditer(text):
        before, after = text[: number.start()][-_NEAR:], re.split(r"[.,;\n]", text[number.end() :][:_NEAR])[0]
        since_the_label = _AADHAAR.split(before)[-1]
        if _AADHAAR.search(before) and not _ANOTHER_NUMBER.search(since_the_label):
            return True
        if _AADHAAR.search(after) and not _ANOTHER_NUMBER.search(before):
            return True
        if number[1] and not is_of_money and not _ANOTHER_NUMBER.search(text):
            return True
    return False


def fault_in(text: str, *, may_be_gibberish: bool = False, is_of_money: bool = False) -> str | None:
    if _has_aadhaar(text, is_of_money):
        return "holds an Aadhaar number, which is never recorded"
    if not may_be_gibberish and is_gibberish(text):
        return "is only filler"
    return None


def _only_in_the_log(evidence: Evidence, write: Difference) -> Iterator[tuple[str, str]]:
    """The reasons that no record keeps. A command that was given again is read as it was last given."""
    changes = {
        change.audit: change for change in evidence.changes if (change.kind, change.id) == (write.kind, write.id)
    }
    for entry in {entry.operation: entry for entry in evidence.audit if entry.seq in changes}.values():
        for field in ("reason", "override"):
            reason = given_by(entry).get(field)
            if isinstance(reason, str) and fault_in(reason):
                saved = [Difference.of(change).after for change in evidence.changes if change.audit == entry.seq]
                if json.dumps(reason.strip()) not in json.dumps(saved, default=str):
                    yield field, reason


def _faults_of(evidence: Evidence, write: Difference, is_required: bool) -> Iterator[str]:
    was_undone = write.before is not None and not substantial_fields(write)
    read_by_its_check = required_in(evidence, write) if is_required else []
    texts = [
        (field, text, field not in FREE_TEXT or field in read_by_its_check)
        for field in write.fields
        if isinstance(text := write.after[field], str) and not (was_undone and field == "reason")
    ]
    if not was_undone:
        texts += [(field, text, False) for field, text in _only_in_the_log(evidence, write)]
    for field, text, is_exempt in texts:
        is_of_money = field in ("reference", "number") or "reference" in write.after
        if fault := fault_in(text, may_be_gibberish=is_exempt, is_of_money=is_of_money):
            yield f"the {KINDS[write.kind].noun}'s {field} “{evidence.say(text)}” {fault}"


def faults(evidence: Evidence, owner: Mapping[Difference, str], failed: Collection[str]) -> list[Stray]:
    """`owner` gives the check that claims each write. One that has `failed` has said what is wrong with its texts."""
    required = {write.id for write, name in owner.items() if name in failed}
    return [
        (evidence.ownership.holder_of(write.id), fault)
        for write in evidence.differences
        if not is_withdrawn(write)
        for fault in _faults_of(evidence, write, write.id in required)
    ]
