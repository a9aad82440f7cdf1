"""What colleagues write to a desk, and how a reference reads it."""

from datetime import date
from random import Random

from parse import parse

from chartwork_ehr.messages.queries import ListMessages, MessageRow
from cua_harness.authoring import Desk
from cua_harness.authoring.words import MONTHS, WRITTEN_DATE


class Wording:
    """The ways in which one sort of note is put. A scene writes them, and the reference reads them."""

    def __init__(self, *templates: str) -> None:
        self.templates = templates

    def write(self, random: Random, **facts: object) -> str:
        return random.choice(self.templates).format(**facts)

    def read(self, text: str) -> dict[str, str] | None:
        for template in self.templates:
            if found := parse(template, text, case_sensitive=True):
                return dict(found.named)
        return None


def messages_from(desk: Desk, sender: str, subject: str) -> list[MessageRow]:
    """Oldest first."""
    return [row for row in desk.rows(ListMessages()) if row.sender == sender and subject in row.text][::-1]


def dates_in(text: str) -> list[date]:
    return [date(int(year), MONTHS.index(month) + 1, int(day)) for day, month, year in WRITTEN_DATE.findall(text)]
