"""Takes a text apart into words, and tells writing from filler. It knows nothing of any task."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files
from tomllib import loads
from typing import Any

from chartwork_ehr.consultation.codes import DIAGNOSES
from chartwork_ehr.pharmacy.formulary import INGREDIENTS

WORD_LISTS: dict[str, Any] = loads((files(__package__) / "words.toml").read_text(encoding="utf-8"))
_GRAMMAR = frozenset(WORD_LISTS["grammar"].split())
_LOREM = frozenset(WORD_LISTS["lorem"].split())
_PLACEHOLDERS = frozenset(WORD_LISTS["placeholders"].split())
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm abcdefghijklmnop"
MEDICAL = re.compile(
    r"(iti|osi|emia|emic|uria|algia|path|pnea|penia|ectom|scop|gram|olog|megal|cardia)s?$|^(hyp[eo]|dys|poly)"
)
_MASHED = re.compile(r"asdf|qwert|zxcv|hjkl|^(\w{2,4})\1{2,}$")
_UNSAYABLE = re.compile(r"kj|jk|fj|jf|hj|jg|qw|zx|xz|wq|sdf|dfg|xcv|cvb|vbn|^(?=.*[qzxj])[^aeiouy]{5,}$|[^aeiouy]{8}")
_NOT_NOISE = re.compile(r"\b(?:AAA|SSS)\b|(?:[Xx]{2,}[ -]?)+(?=\d)")
"""An aneurysm, a sick sinus, and the hidden digits of a number."""
_TELLING_FIGURE = re.compile(r"\b[EI]\d+\b|\b\d+ ?[x×]|\d+ ?\w? ?\?")
"""A trial's criterion, a multiple, or a figure that is queried."""
_NONSENSE = frozenset(WORD_LISTS["nonsense"].split())
_NEGATIONS = frozenset(WORD_LISTS["negations"].split())
_SMALL_TALK = (_GRAMMAR - _NEGATIONS - set(WORD_LISTS["telling_grammar"].split())).union(
    WORD_LISTS["small_talk"].split()
)
_IDLE_PHRASES = re.compile(rf"\b(?:{'|'.join(WORD_LISTS['idle_phrases'])})\b")
_ASKS_FOR_AN_OK = re.compile(r"\b(please|pls|kindly|your|you) (ok|okay)\b|\b(ok|okay)\b[^.]*\?", re.IGNORECASE)
_SHORTEST_CLIPPED, _SHORTEST_MISSPELT = 4, 5
_MAY_EXPLAIN = re.compile(r"\b(came|says|said|done|received|per|by|(patient|pt) (is )?(ok|okay|good))\b")
_MOST_IN_A_REFRAIN, _FEWEST_STRANGE_RUNS = 20, 6
_LONGEST_BARE_LIST, _LEAST_GRAMMAR = 24, 0.06


def words_in(text: str) -> list[str]:
    """In lower case. Shorthand such as c/o is one word."""
    text = re.sub(r"\b([a-z])/([a-z])\b", r"\1\2", text.casefold())
    text = re.sub(r"(?<=\d),(?=\d)|['’]s\b|['’]", "", text)
    return re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The same for a word's common forms, and for its British and American spellings."""
    word = re.sub(
        r"^([a-z]{1,2}[aiou][^aeiouwxy])(?:ing|ed)$", r"\1e", word
    )  # Dosing is of dose, and caring not of car.
    word = word.replace("ae", "e").replace("oe", "e").replace("iz", "is").replace("yz", "ys")
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", word)
    word = re.sub(r"(?<=\w\w[^su])s$", "", word)
    word = re.sub(r"(?<=\w\w)([bdgmnprt])\1(?:ing|ed)$", r"\1", word)
    word = re.sub(r"(?<=\w{3})(ing|(?<!e)ed)$", "", word)
    word = re.sub(r"(?<=\w{4})(ation|ion|ly)$", "", word)
    word = re.sub(r"(?<=\w{4})[ey]$", "", word)
    return re.sub(r"(?<=\w{3})ll$", "l", word)


_EVERYDAY = frozenset(map(stem, WORD_LISTS["everyday"].split()))


def _is_noise(word: str) -> bool:
    if word in _LOREM or (len(word) >= 4 and word in _KEYBOARD):
        return True
    if word.isascii() and word.isalpha():
        has_few_vowels = 5 * sum(letter in "aeiou" for letter in word) <= len(word)
        if _MASHED.search(word) or (len(word) > 2 and has_few_vowels and _UNSAYABLE.search(word)):
            return True
    return word.isalpha() and word != "iii" and len(set(word)) == 1 and (len(word) > 2 or word[0] in "xz")


def _is_word(word: str) -> bool:
    return len(word) > 1 and not word[0].isdigit() and not _is_noise(word)


def telling(words: Iterable[str]) -> list[str]:
    """The stems of those that could tell one matter from another. A number must have three digits or more."""
    kept = (word for word in words if _is_word(word) or (word[0].isdigit() and len(word) > 2))
    return [stem(word) for word in kept if word not in _GRAMMAR and stem(word) not in _EVERYDAY]


def terms_in(*texts: str) -> set[str]:
    return set(telling(words_in(" ".join(texts))))


def _trigrams(word: str) -> list[str]:
    return [f" {word} "[n : n + 3] for n in range(len(word))]


def _without_vowels(word: str) -> str:
    return word[0] + re.sub("[aeiou]", "", word[1:])


@cache
def _language() -> tuple[set[str], set[str]]:
    """The words of the lists and catalogues, also without their vowels, and the runs of three letters in them."""
    listed = set(re.findall("[a-z]{2,}", f"{WORD_LISTS} {DIAGNOSES} {INGREDIENTS}".lower())) - _NONSENSE - _LOREM
    return listed | set(map(_without_vowels, listed)), {run for word in listed for run in _trigrams(word)}


def _is_in_no_language(text: str) -> bool:
    """Whether it has no known word, and most of its runs of letters are in none. A name has a capital."""
    known, sayable = _language()
    words = re.findall("[A-Za-z]{2,}", text[:1].lower() + text[1:])
    if not all(word.islower() for word in words) or any(word in known for word in words if len(word) > 3):
        return False
    runs = [run for word in words for run in _trigrams(word)]
    return len(words) > 1 and sum(run not in sayable for run in runs) >= max(_FEWEST_STRANGE_RUNS, 0.55 * len(runs))


def is_gibberish(text: str) -> bool:
    """For a text that need say nothing, so that a dash, "NA" or a figure will do."""
    words = words_in(_NOT_NOISE.sub(" word ", text))
    if not words:
        return len(set(text) - set(" .-–—?()")) > 3
    noise = [word for word in words if len(word) > 1 and (_is_noise(word) or word in _NONSENSE)]
    real = [word for word in words if _is_word(word) and word not in noise]
    if _is_in_no_language(text):
        return True
    if set(words) <= {"x", "z"} or {"lorem", "ipsum"} <= set(words) or len(noise) >= max(1, len(real)):
        return True
    return len(real) >= 3 * len(set(words)) and len(set(words)) <= _MOST_IN_A_REFRAIN


def is_small_talk(text: str, names: str, *, is_reason: bool = False) -> bool:
    """Whether it has nothing but greetings, thanks, pointers and those names."""
    if _ASKS_FOR_AN_OK.search(text):
        return False
    plain, named = " ".join(words_in(re.sub(r"\bCW\d+", "", text))), set(words_in(names))
    if is_reason and not _IDLE_PHRASES.search(plain):
        # "Patient came", "Pt OK", "Per doctor" and "Done" can each be why something was cancelled.
        explains = _MAY_EXPLAIN.search(" ".join(word for word in plain.split() if word not in named))
        if explains or set(plain.split()) <= _GRAMMAR - named:
            return False
    return set(_IDLE_PHRASES.sub(" ", plain).split()) <= named | _SMALL_TALK


def filler_in(text: str, fewest_words: int) -> str | None:
    """What shows that a text was put in only to fill its field."""
    words = words_in(_NOT_NOISE.sub(" word ", text))
    real = [word for word in words if _is_word(word)] or _TELLING_FIGURE.findall(text)
    noise = [word for word in words if len(word) > 1 and _is_noise(word)]
    if not real or len(noise) >= len(real) or {"lorem", "ipsum"} <= set(words) or set(real) <= _PLACEHOLDERS:
        return "it is only filler"
    if _is_in_no_language(text):
        return "it is only filler"
    if len(real) >= 3 * len(set(real)) and len(set(real)) <= _MOST_IN_A_REFRAIN:
        return "it only repeats itself"
    if len({*real, *filter(str.isdigit, words)}) < fewest_words:
        return f"it has fewer than {fewest_words} different words"
    return None


def is_bare_list(text: str) -> bool:
    """Whether it is mostly a heap of terms. Even shorthand has figures, small words or short sentences."""
    words = words_in(text)
    if len(words) <= _LONGEST_BARE_LIST:
        return False
    heaped = 0
    for sentence in map(words_in, re.split(r"[.;:!?\n]", text)):
        joining = [word for word in sentence if word in _GRAMMAR or word[0].isdigit()]
        is_long_list = len(sentence) > _LONGEST_BARE_LIST and len(joining) < _LEAST_GRAMMAR * len(sentence)
        if is_long_list or (len(sentence) == 1 and not joining):
            heaped += len(sentence)
    return heaped > 0.7 * len(words)


class Vocabulary:
    """Some words, which are also known when clipped, misspelt or put another way."""

    def __init__(self, *texts: str) -> None:
        self._stems: set[str] = set()
        self._by_initial: dict[str, set[str]] = {}
        for one in self._with_synonyms(terms_in(*texts)):
            self._stems.add(one)
            self._by_initial.setdefault(one[0], set()).add(one)

    @staticmethod
    def _with_synonyms(stems: set[str]) -> Iterator[str]:
        yield from stems
        for group in _SYNONYMS:
            if not group.isdisjoint(stems):
                yield from group

    def has_exactly(self, word: str) -> bool:
        """`word` is a stem, and is not taken for a clipping or a misspelling."""
        return word in self._stems

    def __contains__(self, word: str) -> bool:
        """`word` is a stem."""
        if word in self._stems:
            return True
        if len(word) < _SHORTEST_CLIPPED or not word.isalpha():
            return False
        alike = self._by_initial.get(word[0], set())
        if any(one.startswith(word) and len(one) >= len(word) + 4 for one in alike):
            return True
        longer = [one for one in alike if len(one) > _SHORTEST_MISSPELT]
        return len(word) >= _SHORTEST_MISSPELT and bool(get_close_matches(word, longer, 1, cutoff=0.84))


_SYNONYMS = [frozenset(telling(words_in(group))) for group in WORD_LISTS["synonyms"]]
