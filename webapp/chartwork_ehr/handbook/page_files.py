"""The form of a handbook page's file, and the limits on the pages that one clinic adds to the built-in ones."""

import re
from typing import NamedTuple

MOST_ADDED = 30
LARGEST_ADDED = 20_000
"""In bytes for a file, and in characters for its text."""


class Parts(NamedTuple):
    title: str
    summary: str
    rules: str


def split_page(text: str) -> Parts:
    """A page has a title line, a one-paragraph summary and then the rules. Raises `ValueError` if one is missing."""
    first, _, rest = text.lstrip().partition("\n")
    title = re.fullmatch(r"#\s+(\S.*)", first.rstrip())
    if not title:
        raise ValueError("It has no title. Begin it with a line such as: # Home visits")
    paragraphs = re.split(r"\n\s*\n", rest.lstrip(), maxsplit=1)
    if len(paragraphs) < 2 or paragraphs[0].startswith("#") or not paragraphs[1].strip():
        raise ValueError("After its title it needs a one-paragraph summary, a blank line and then the rules.")
    return Parts(title[1], *paragraphs)


def check_page(name: str, text: str) -> None:
    """Raises `ValueError` with the cause."""
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,59}", name):
        raise ValueError("A page's name is up to 60 lower-case letters, digits, hyphens and underscores.")
    if len(text) > LARGEST_ADDED:
        raise ValueError(f"It is longer than {LARGEST_ADDED:,} characters.")
    split_page(text)


def check_added(added: dict[str, str]) -> dict[str, str]:
    """Gives back the pages, which are Markdown by name, or raises `ValueError`."""
    if len(added) > MOST_ADDED:
        raise ValueError(f"There are {len(added)} handbook pages, and at most {MOST_ADDED} can be added.")
    for name, text in added.items():
        try:
            check_page(name, text)
        except ValueError as error:
            raise ValueError(f"The handbook page {name[:60]!r} is malformed. {error}") from None
    return added
