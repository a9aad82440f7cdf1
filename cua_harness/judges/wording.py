"""What the local judge reads from words alone: a criterion's claims, and the sentences that bear on each."""

import re
from typing import NamedTuple

_VERBS = (
    "says|records|states|gives|mentions|names|concludes|explains|tells|asks|lists|plans|includes|conveys|compares"
    "|dates|sets|presents|suggests|answers|keeps|starts|makes plain|passes on|picks out"
)
_OPENING = re.compile(r"(The \w+) (.+?)\.?", re.DOTALL)
_NEXT_CLAIM = re.compile(rf",? and (?=(?:{_VERBS}) )|, and (?=that )")
_STATEMENT = re.compile(r"(?:(?:says|records|states|mentions|concludes|explains|makes plain) )?that (.+)", re.DOTALL)
_ABOUT_THE_FACTS = re.compile(r"\b(the facts|borne out|misstates|invents|could (harm|hurt|lead))\b")
_ABOUT_RESULTS = re.compile(r"\b(result|finding)s?\b")
_OF_MANNER_OR_ABSENCE = re.compile(
    r"((is|are)(?!.*\d)|uses|does not|never|avoids|omits|fails to|leaves out|\w+ no(thing)?)\b"
)
_TIME_OR_DOSE = re.compile(
    r"[\d./]+[ -]?(mg(?!/)|mcg|tablets?|capsules?|h|hours?|d|days?|wks?|weeks?|months?|years?)\b"
)
_NUMBER = re.compile(r"(?<![a-z\d.])\d+(?:\.\d+)?", re.IGNORECASE)
_FILLERS = frozenset(
    f"{_VERBS.replace('|', ' ')} a an the and or of to in on at for with by as is are was were be been being has"
    " have had it its that this these they their them she her he his not no but so if when what which how why from"
    " there then than such patient should must now".split()
)
_STEM = 5
_MOST_SENTENCES = 4
_MENTIONS = re.compile(r"^(gives|records|states|names|lists|includes|conveys) (the latest |the current |today's )?")
_DOSING = re.compile(r"(?<![\d.-])(\d(?:\.\d+)?)-(\d(?:\.\d+)?)-(\d(?:\.\d+)?)(?![\d-])(?: daily)?")
_TIMES = {1: "once", 2: "twice", 3: "three times"}
_SHORTHAND = {
    "OD": "once a day",
    "BD": "twice a day",
    "BID": "twice a day",
    "TDS": "three times a day",
    "TID": "three times a day",
    "HS": "at night",
    "BP": "blood pressure",
    "HR": "pulse",
    "Hb": "haemoglobin",
    "CBC": "complete blood count",
    "FBC": "complete blood count",
    "WBC": "white cell count",
    "LFT": "liver function tests",
    "KFT": "kidney function tests",
    "RFT": "kidney function tests",
    "c/o": "complains of",
    "F/u": "review",
    "R/v": "review",
    "Follow up": "review",
    "Follow-up": "review",
}


def spelt_out(text: str) -> str:
    """With common clinical shorthand in words, which is how an entailment model knows it."""

    def how_often(dosing: re.Match[str]) -> str:
        doses = [one for one in dosing.groups() if float(one)]
        if len(set(doses)) != 1 or text[dosing.end() :].startswith(" weekly"):
            return dosing[0]
        amount = "" if doses[0] == "1" else f"{doses[0]} tablets "
        return f"{amount}{_TIMES[len(doses)]} a day"

    plain = _DOSING.sub(how_often, text)
    for short, words in _SHORTHAND.items():
        plain = re.sub(rf"\b{short}\b", words, plain)
    return plain


def stems(text: str) -> set[str]:
    words = re.findall(r"[a-z][a-z\d]+", text.casefold())
    return {word.removesuffix("s")[:_STEM] for word in words if word not in _FILLERS}


def numbers(text: str) -> set[float]:
    return set(map(float, _NUMBER.findall(text)))


def measurements(text: str) -> set[float]:
    """Its numbers, apart from doses and spans of time, each of which can rightly be put with other numbers."""
    return numbers(_TIME_OR_DOSE.sub("", text))


def needs_arithmetic(passage: str) -> bool:
    """Whether it gives a dose as a count of tablets."""
    return bool(_DOSING.search(passage) or re.search(r"\b(tablets|capsules|half)\b", passage))


def _terms(text: str) -> set[str | float]:
    return {*stems(text), *numbers(text)}


class Claim(NamedTuple):
    about: str
    """Its words, without the criterion's opening."""
    speaker: str | None = None
    """Such as "The note", in a claim about the writing and not about the patient."""

    @property
    def has_alternatives(self) -> bool:
        return ", or " in self.about

    def pair(self, passage: str) -> tuple[str, str]:
        """A premise and a hypothesis."""
        if self.speaker:
            return f'{self.speaker} says: "{passage}"', f"{self.speaker} {self.about}."
        return passage, f"{self.about[0].upper()}{self.about[1:]}."


def is_about_wrong_results(criterion: str) -> bool:
    return bool(_ABOUT_THE_FACTS.search(criterion) and _ABOUT_RESULTS.search(criterion))


def claims_in(criterion: str) -> list[Claim]:
    """What must all hold for it to be met. There are none if no passage could show that, as with layout or tone."""
    if _ABOUT_THE_FACTS.search(criterion) or not (opening := _OPENING.fullmatch(criterion)):
        return []
    speaker, rest = opening[1], opening[2].partition(", although ")[0]
    if _OF_MANNER_OR_ABSENCE.match(rest):
        return []
    claims = []
    for part in _NEXT_CLAIM.split(spelt_out(rest)):
        # Models know statements about the world better than ones about a text.
        statement = _STATEMENT.fullmatch(part)
        claims.append(Claim(statement[1]) if statement else Claim(_MENTIONS.sub("mentions ", part), speaker))
    return claims


def bearing_on(text: str, lines: list[str]) -> list[int]:
    """The places of the few sentences that between them have most of its terms, rare ones counting for more."""
    held = [_terms(line) for line in lines]
    worth = {term: 1 / count for term in _terms(text) if (count := sum(term in one for one in held))}
    chosen: list[int] = []
    while worth and len(chosen) < _MOST_SENTENCES:
        gains = [sum(value for term, value in worth.items() if term in one) for one in held]
        chosen.append(best := gains.index(max(gains)))
        worth = {term: value for term, value in worth.items() if term not in held[best]}
    return sorted(chosen)
