"""Reads a model judge's reply. Anything short of one sound verdict for each criterion is an error."""

import json
import re
from collections import Counter

from pydantic import BaseModel, StrictBool, ValidationError

from chartwork_ehr.dispatch import explain
from chartwork_grader.notes.scorings import Finding
from chartwork_grader.notes.text import quoted
from chartwork_grader.notes.written import WrittenNote
from cua_harness.judges.base import FindingsByCriterion, JudgeError


class _Ruling(BaseModel):
    id: str
    met: StrictBool
    quote: str | None = None


class _Rulings(BaseModel):
    verdicts: list[_Ruling]


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return dict(pairs)


def _parsed(text: str) -> _Rulings:
    fenced = re.findall(
        r"^[ \t]*```(?:json)?[ \t]*\r?\n(.*?)^[ \t]*```", text, re.DOTALL | re.MULTILINE | re.IGNORECASE
    )
    if len(fenced) > 1:
        raise JudgeError("The reply has more than one block of JSON.")
    try:
        return _Rulings.model_validate(json.loads(fenced[0] if fenced else text, object_pairs_hook=_once_each))
    except ValidationError as error:
        raise JudgeError(f"The reply is not an object with a list of verdicts. {explain(error)}"[:300]) from None
    except (ValueError, RecursionError) as error:
        raise JudgeError(f"The reply is not whole JSON ({str(error)[:100]}).") from None


def findings_in(text: str, note: WrittenNote) -> FindingsByCriterion:
    verdicts, wanted = _parsed(text).verdicts, [one.id for one in note.rubric.criteria]
    counts = Counter(one.id for one in verdicts)
    if unknown := counts.keys() - set(wanted):
        raise JudgeError(f"There is no criterion {min(unknown)[:60]!r}.")
    for id in wanted:
        if counts[id] != 1:
            raise JudgeError(f"The criterion {id} has {counts[id]} verdicts, and needs one.")
    findings = {
        one.id: Finding(met=one.met, quote=quoted(one.quote or "", note.text) if one.met else None) for one in verdicts
    }
    for id in wanted:
        if findings[id].met and findings[id].quote is None:
            raise JudgeError(f"The quote for {id} is not one unbroken span of the note.")
    return findings
