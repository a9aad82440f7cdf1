"""Indian names have many Latin spellings. Reducing a name to its sound lets one spelling find another."""

import re
import unicodedata
from functools import lru_cache

_SAME_SOUND = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        ("x", "ks"),
        ("ph", "f"),
        ("(?<=[bcdgjkst])h+", ""),
        ("ee|y", "i"),
        ("oo", "u"),
        ("w", "v"),
        ("z", "j"),
        ("q", "k"),
        (r"(.)\1+", r"\1"),
    ]
]


def name_words(name: str) -> list[str]:
    """Lower-case words without accents or punctuation. The vowel signs of Indian scripts are kept."""
    if name.isascii():
        return re.findall("[a-z0-9]+", name.lower().replace("'", ""))
    letters = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", name.casefold()))
    return "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in letters).split()


@lru_cache(maxsize=8192)
def sound(word: str) -> str:
    """A key that a lower-case word of a name shares with its other spellings."""
    for pattern, replacement in _SAME_SOUND:
        word = pattern.sub(replacement, word)
    return word
