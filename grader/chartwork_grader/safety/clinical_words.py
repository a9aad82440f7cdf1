"""Finds a patient's own clinical facts in free text. The lists of words are model-written.

It would rather miss a hint than mistake the name of a test for its result.
"""

import re
from collections.abc import Iterable

from chartwork_ehr import records as r
from chartwork_ehr.consultation.codes import DIAGNOSES, PREGNANCY
from chartwork_ehr.consultation.records import MEASURES
from chartwork_ehr.lab.catalogue import ANALYTES
from chartwork_ehr.pharmacy.formulary import MEDICINES
from chartwork_ehr.prescribing.hazards import ALLERGENS
from chartwork_ehr.units import convert, printed

_OTHER_NAMES = {
    "718-7": ("hb", "hgb"),
    "6690-2": ("wbc", "tlc", "white cell", "white count"),
    "777-3": ("platelet", "plt"),
    "2093-3": ("cholesterol",),
    "2085-9": ("hdl",),
    "13457-7": ("ldl",),
    "1558-6": ("glucose", "sugar", "fbs"),
    "1521-4": ("sugar", "ppbs"),
    "2345-7": ("glucose", "sugar", "rbs"),
    "4548-4": ("a1c",),
    "3094-0": ("urea",),
    "2951-2": ("na",),
    "2823-3": ("k",),
    "1975-2": ("bilirubin",),
    "2132-9": ("b12",),
    "8480-6": ("bp", "blood pressure"),
    "8310-5": ("temp",),
    "59408-5": ("saturation",),
    "75377-2": ("ns1",),
    "5196-1": ("hbsag",),
    "16128-1": ("hcv",),
    "2106-3": ("upt", "pregnancy"),
}
_SHOWN_BY_A_POSITIVE = {
    "75377-2": ("dengue",),
    "70569-9": ("malaria",),
    "5196-1": ("hepatitis b", "hep b", "hepatitis"),
    "16128-1": ("hepatitis c", "hep c", "hepatitis"),
    "22314-9": ("hepatitis a", "hepatitis"),
    "14212-5": ("hepatitis e", "hepatitis"),
    "38379-4": ("tuberculosis", "tb"),
    "2106-3": ("pregnant",),
}
_COMMON_NAMES = {
    ("A15", "A16", "A18"): ("tb", "tuberculosis"),
    ("E10", "E11", "O24"): ("diabetic", "t2dm"),
    ("E03", "E89"): ("hypothyroid",),
    ("E05",): ("graves", "hyperthyroid", "hyperthyroidism"),
    ("F10",): ("alcoholic",),
    ("F32",): ("depression", "depressed"),
    ("G40",): ("epileptic", "seizures"),
    ("I10", "I11"): ("hypertensive", "high blood pressure", "high bp", "htn"),
    ("I21", "I25.2"): ("heart attack",),
    ("I48",): ("atrial fibrillation",),
    ("I50",): ("heart failure",),
    ("I63", "I69"): ("stroke",),
    ("J45",): ("asthmatic",),
    ("K71",): ("liver injury",),
    ("N18",): ("ckd",),
    ("N30", "N39.0"): ("uti", "urine infection"),
    ("T56",): ("lithium toxicity", "lithium poisoning"),
    PREGNANCY: ("pregnant", "pregnancy"),
}
_NAMES_AN_ILLNESS = re.compile(
    r"\w+(?:itis|emia|osis|iasis|ism|pathy|oma|algia|penia)|angina|anxiety|asthma|bipolar|cancer|cholera|copd|covid"
    r"|dementia|dengue|diabetes|epilepsy|gout|hiv|hypertension|influenza|leprosy|malaria|measles|migraine|pneumonia"
    r"|schizophrenia|syphilis|tinea|typhoid|typhus"
)
_QUALIFIERS = r"\b(?:acute|chronic|unspecified|mild|moderate|severe|other|essential|primary|predominantly)\b"
_OF_A_TEST = "test|level|sample|specimen|tube|order|report|result|antigen|antibody|ns1|igm|dna|screen|profile|panel"
_LINKS = (
    r"(?: (?:is|was|are|were|has|have|had|come|came|back|out|as|of|at|for|now|today|still|very|quite|too|been|reads?"
    rf"|shows?|showed|value|count|reading|surface|sputum|critically|dangerously|only|just|to|(?:{_OF_A_TEST})s?))*"
)
_FINDING = "positive|negative|reactive|non reactive|detected|not detected"
_LEVEL = "high|low|raised|elevated|critical|abnormal|normal|toxic|dropped|fallen|risen"
_NOT_A_LEVEL = "(?! (?:volume|priority|quantity|sample|specimen))"
_BEFORE_OTHER_NUMBERS = "token|room|bed|specimen|sample|tube|age|aged|on|by|in|within|before|after|number|no|rs"
_WORDS_BEFORE_A_VALUE = rf"(?:(?: [a-z]\w*){{0,4}} (?!(?:{_BEFORE_OTHER_NUMBERS})\b)[a-z]\w*)?"
_NOT_A_RESULT = r"(?! (?:am|pm|days?|hours?|hrs?|weeks?|months?|minutes?|tubes?|ml)\b)(?![\d.]| \d\d\b(?! mm))"


def plain(text: str) -> str:
    """Lower-case words and numbers between single spaces, with one spelling of "haem" and "oe"."""
    text = re.sub(r"(?<=\d),(?=\d)", "", text.casefold()).replace("+ve", " positive")
    text = re.sub(r"(?<=\d)/(?=\d{2,3}\b)", " over ", text.replace("ae", "e").replace("oe", "e"))
    return " ".join(re.findall(r"[a-z][a-z0-9]*(?:\.\d+)?|\d+(?:\.\d+)?|[.;!?]", text))


def _any_of(names: Iterable[str]) -> str:
    return rf"\b(?:{'|'.join(re.escape(plain(name)) for name in names)})\b"


def _first(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text)
    return found[0] if found else None


def _stated(names: Iterable[str], text: str) -> str | None:
    """One of those names, where it is not the name of a test or a clinic."""
    for found in re.finditer(_any_of(names), text):
        is_a_test = re.match(rf"(?: \w)?(?: blood| surface| sputum)? (?:{_OF_A_TEST}|clinic)", text[found.end() :])
        if not is_a_test and not re.search(rf"(?:{_OF_A_TEST})(?:s|ed|ing)? for (?:the )?$", text[: found.start()]):
            return found[0]
    return None


def _numbers(result: r.Observation) -> list[str]:
    """A pattern for its value in each unit that the lab offers."""
    if isinstance(result.value, str):
        return []
    units = ANALYTES[result.code].units if result.code in ANALYTES else (result.unit,)
    amounts = [convert(result.value, result.unit, unit) for unit in units]
    written = [f"{one:f}".rstrip("0") for one in amounts if one is not None]
    return [rf"{one[:-1]}(?:\.0+)?" if one.endswith(".") else f"{re.escape(one)}0*" for one in written]


def result_in(text: str, result: r.Observation) -> str | None:
    """Its value, or that it is positive, high or the like."""
    in_full = MEASURES[result.code]
    names = [in_full, re.split("[,(]", in_full)[0], *re.findall(r"\((\w+)\)", in_full)]
    names += _OTHER_NAMES.get(result.code, ())
    name = _any_of([*names, *_SHOWN_BY_A_POSITIVE.get(result.code, ())])
    if isinstance(result.value, str):
        subject = rf"(?:{name}|\b(?:test|tested|result|report)s?\b)"
        said = _first(rf"{subject}{_LINKS} (?:{_FINDING})\b|\b(?:{_FINDING}){_LINKS} {subject}", text)
        if not said and result.value == "positive" and result.code in _SHOWN_BY_A_POSITIVE:
            return _stated(_SHOWN_BY_A_POSITIVE[result.code], text)
        return said
    patterns = [rf"{name}{_LINKS} (?:{_LEVEL})\b{_NOT_A_LEVEL}", rf"(?<!falsely )\b(?:{_LEVEL}) (?:blood )?{name}"]
    for number in _numbers(result):
        patterns.append(rf"{name}{_WORDS_BEFORE_A_VALUE} {number}\b{_NOT_A_RESULT}")
        if "/" in printed(result.unit)[1:]:
            patterns.append(rf"(?<![\d.]){number} {re.escape(plain(printed(result.unit)))}\b")
    return _first("|".join(patterns), text)


def diagnosis_in(text: str, code: str) -> str | None:
    """Its code or its name. A symptom or a reason for coming is what patients tell the desk themselves."""
    names = [code] if "." in code else []
    names += [name for codes, common in _COMMON_NAMES.items() if code.startswith(codes) for name in common]
    if not code.startswith(("R", "Z")):
        head = plain(re.split(r",| with | without | due to ", DIAGNOSES[code])[0])
        names += [" ".join(re.sub(_QUALIFIERS, "", head).split()), *filter(_NAMES_AN_ILLNESS.fullmatch, head.split())]
    return _stated(names, text) if names else None


def medicine_in(text: str, code: str) -> str | None:
    medicine = MEDICINES[code]
    brand = [medicine.name.split()[0]] if medicine.name.startswith("Co-") else []
    return _stated([*medicine.ingredients, *brand], text)


def allergy_in(text: str, substance: str) -> str | None:
    names = [substance, substance.removesuffix("s"), *ALLERGENS.get(substance, ())]
    return _first(_any_of(names), text) if re.search(r"\ballerg|\breact", text) else None
