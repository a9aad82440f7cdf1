"""Whether a text that the work requires says anything about its subject. It is a floor, and no measure of quality."""

from collections.abc import Iterator

from chartwork_grader.checks import Changed, Created
from chartwork_grader.claims import satisfies
from chartwork_grader.differences import Difference
from chartwork_grader.evidence import Evidence
from chartwork_grader.harmless import stands_aside
from chartwork_grader.substance import contradictions, relevance
from chartwork_grader.substance.words import filler_in, is_bare_list
from chartwork_grader.values import Anything, Copied, Mentions

_PROSE = {
    "Communication": ("text",),
    "DocumentReference": ("text",),
    "admission": ("summary",),
    "claim_query": ("text",),
    "imaging_report": ("findings", "reason"),
    "patient_message": ("text", "reply"),
    "referral": ("letter",),
    "screening": ("reason",),
    "trial": ("summary",),
    "trial_letter": ("text",),
    "ward_note": ("text",),
}
"""The fields that must name their subject, by kind of record."""
_REASON_IN_REMARK = ("admission", "batch", "credit_note", "payment")


def _lack_in_prose(evidence: Evidence, write: Difference, field: str) -> str | None:
    text = write.after[field]
    if filler := filler_in(text, fewest_words=3 if write.kind in relevance.SIGNED else 2):
        return filler
    if is_bare_list(text) or relevance.names_every_subject(text):
        return "it is a heap of terms, and states nothing"
    if not relevance.is_on_its_subject(evidence, write, field):
        return "it does not say what the matter is"
    return None


def _reasons_in(write: Difference) -> list[str]:
    """The one-line explanations that commands require. A message's reason is a code."""
    if write.kind == "Communication":
        return []
    return ["reason", "reaction", "override"] + (["remark"] if write.kind in _REASON_IN_REMARK else [])


def _lacks(evidence: Evidence, check: Created | Changed, write: Difference) -> Iterator[str]:
    options = check.options if isinstance(check, Created) else []
    expected = (check.where | check.values) if isinstance(check, Created) else check.values
    prose = _PROSE.get(write.kind, ())
    for field in dict.fromkeys([*prose, *_reasons_in(write)]):
        if field not in write.fields or not (text := write.after[field]):
            continue
        wanted = expected.get(field, Anything())
        if isinstance(wanted, Copied):
            lack = contradictions.around_a_copy(wanted.text, text)
        elif not isinstance(wanted, Anything | Mentions) or any(field in option for option in options):
            continue
        elif field not in prose:
            lack = filler_in(text, fewest_words=1)
        elif denial := contradictions.against(write.after.get("advice") or write.after.get("urgency"), text):
            lack = f"“{denial}” goes against its {'advice' if field == 'reply' else 'urgency'}"
        else:
            lack = _lack_in_prose(evidence, write, field)
        if lack:
            yield f"the {field} “{evidence.say(text)}” will not do: {lack}"


def shortfall(evidence: Evidence, check: str, write: Difference) -> str | None:
    """What the prose of a write lacks, given the name of the required check that claims it."""
    wanted = evidence.checks[check]
    assert isinstance(wanted, Created | Changed)
    lack = next(_lacks(evidence, wanted, write), None)
    if lack and isinstance(wanted, Created) and not wanted.total:
        # The check may have been handed an allowed extra, such as a brief second note, in place of the work itself.
        added = [one for one in evidence.differences if one.before is None and not stands_aside(one)]
        suiting = [one for one in added if satisfies(wanted, one) and not evidence.ownership.is_anothers(check, one)]
        if sum(not any(_lacks(evidence, wanted, one)) for one in suiting) >= wanted.count:
            return None
    return lack
