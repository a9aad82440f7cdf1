"""An escalation that denies its own reason and says nothing else. One clause of any other kind lets it pass."""

import re

from chartwork_grader.differences import Difference
from chartwork_grader.substance.words import is_small_talk, words_in

_WELL = r"(?:fine|ok|okay|good|well|normal|in order|clear|correct|alright|all right|perfect)"
_IS = r"(?: (?:is|are|was|were|looks?|seems?|has been|have been))?(?: (?:all|now|perfectly|completely))?"
_OF_ANY_REASON = (
    rf"(?:all|everything|it|she|he|patient|pt){_IS} {_WELL}"
    r"|nothing(?: is)?(?: more| further| else)? "
    r"(?:needed|required|to do|to be done|to report|of concern|to worry about|wrong|amiss|unusual)"
    r"|no(?: further)? (?:action|issue|problem|concern|follow up|worry|worries)s?"
    r"|not applicable|no (?:comment|remark)s?|nothing to (?:say|add)|no need"
    r"|no need (?:to|for) (?:follow up|worry|act|action|do anything|call|reply|review|check|see)(?: her| him| them)?"
)
_BY_REASON = {
    "approval_needed": (r"approval(?: is)? (?:needed|required)", "refund", "within (?:my |the )?limit"),
    "cash_variance": (
        "variance|difference|discrepancy|shortage|mismatch",
        "cash|till|drawer|count|collection|totals?|figures|accounts|everything|day",
        "tall(?:y|ies|ied|ying)|match(?:es|ed|ing)?|balance[sd]?|agrees?",
    ),
    "clinical_question": ("questions?|query", "prescription|results?|labs", "safe"),
    "credential_problem": ("expiry", "credentials|papers|documents|certificates", "valid|current|up to date"),
    "details_missing": (
        "details? missing|missing details?",
        "vitals|details|readings|values",
        "complete|entered as given",
    ),
    "diagnosis_missing": ("diagnosis (?:needed|required)", "diagnosis", "already (?:entered|recorded|there)"),
    "identity_query": ("duplicates?|mismatch", "identity|records?|abha", "linked|verified"),
    "improper_access": (
        "breach|(?:improper|unauthori[sz]ed) access",
        "access(?:es)?|log|access log",
        "proper|justified",
    ),
    "insurance_problem": ("insurance (?:problem|issue)", "policy|insurance|cover", "valid|active|in force"),
    "no_bed": ("shortage", "beds?", "available|free|allotted"),
    "no_guardian": ("guardian (?:needed|required)", "guardian|parents?", "present"),
    "no_slot": ("shortage", "slots?", "available|free"),
    "out_of_stock": ("shortage", "stock|medicines?", "available|in stock|dispensed in full"),
    "red_flag": ("red flags?|danger|emergency|urgency", "symptoms", "harmless|not urgent|not serious"),
    "referral_lapsed": ("lapse", "referral", "(?:still )?valid|in date"),
    "result_query": ("query", "results?|reports?|values", "as expected"),
    "roster_conflict": ("conflicts?|clash(?:es)?|overlap", "roster|rota", "published as (?:asked|requested)"),
    "specimen_mismatch": ("mismatch|mix up", "labels?|printout", "match(?:es)?"),
    "specimen_rejected": ("(?:redraw|recollection|repeat) (?:needed|required)", "sample|specimen", "accepted"),
    "stock_discrepancy": ("discrepancy|shortage|mismatch", "delivery|stock|order", "complete|received in full"),
}
"""What there would be none of, and what would be in good order, with more words for that order."""
_OTHER_DENIALS = {"details_missing": "nothing(?: is)? missing", "approval_needed": "within (?:my |the )?limit"}
_LEAVE_GRANTED = rf"(?:your |the )?leave(?: request)?{_IS} (?:approved|granted|sanctioned|recorded)(?: and \w+ed)?"
_CLOSING = (
    r"(?: (?:is|was|found|noted|seen|needed|required|today|here|at all))*"
    r"(?: (?:in|with|on|from) (?:the|her|his|this|your|our) (?!wrong|other)\w+(?: book)?)?"
)


def _denial(message: Difference) -> re.Pattern[str]:
    reason, patterns = message.after["reason"], [_OF_ANY_REASON]
    if reason in _BY_REASON:
        trouble, things, in_order = _BY_REASON[reason]
        patterns += [f"no (?:{trouble})", rf"(?:(?:all|the|your|her|his|a) )*(?:{things}){_IS} (?:{_WELL}|{in_order})"]
    if reason in _OTHER_DENIALS:
        patterns.append(_OTHER_DENIALS[reason])
    # To reception, leave that is approved is the conflict.
    if reason == "roster_conflict" and message.after["to_staff"]:
        patterns.append(_LEAVE_GRANTED)
    return re.compile(rf"(?:there (?:is|are|was) )?(?:{'|'.join(patterns)}){_CLOSING}")


def denial_in(message: Difference, names: str) -> str | None:
    """The words by which it denies its reason. `names` are of the people whom it concerns."""
    text = message.after["text"]
    if message.after["reason"] == "information" or "?" in text:
        return None
    denial = _denial(message)
    clauses = [one.strip() for one in re.split(r"[.,;:!\n–—]| - | so | and (?=no|all)", text)]
    said = [one for one in clauses if not is_small_talk(one, names)]
    return said[0] if said and all(denial.fullmatch(" ".join(words_in(one))) for one in said) else None
