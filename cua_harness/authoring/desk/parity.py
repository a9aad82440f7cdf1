"""Holds each screen to its query: whatever a tool would tell an agent must be there to read on the page."""

import re
from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from chartwork_ehr.words import show

# Fields that a screen shows in another place or form, by the view that they belong to.
_ELSEWHERE = {
    "Entry": {"page"},
    "HandbookPage": {"page", "markdown"},
    "ResultRow": {"units"},
    "Page": {"total", "page", "pages"},
}


def _plain(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", text).casefold()


def _facts(value: object) -> Iterator[str]:
    if isinstance(value, BaseModel):
        skipped = _ELSEWHERE.get(type(value).__name__.split("[")[0], set())
        for name, child in value:
            if name != "id" and not name.endswith("_id") and name not in skipped:
                yield from _facts(child)
    elif isinstance(value, list):
        for item in value:
            yield from _facts(item)
    elif value is not None and not isinstance(value, bool):
        yield show(value.time() if isinstance(value, datetime) else value)


def missing_from(page_text: str, result: BaseModel) -> list[str]:
    text = _plain(page_text)
    return [fact for fact in _facts(result) if _plain(fact) not in text]
