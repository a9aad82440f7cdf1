from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from chartwork_ehr.storage.records import Row

Reply = Literal["yes", "no", "unknown"]
Outcome = Literal["enrolled", "awaiting_consent", "awaiting_tests", "not_eligible", "declined", "cancelled"]


class Criterion(BaseModel, frozen=True):
    code: str
    """I1, I2 and so on for inclusion; E1, E2 for exclusion."""
    text: str


def numbered(inclusion: list[str], exclusion: list[str]) -> tuple[Criterion, ...]:
    return tuple(
        Criterion(code=f"{letter}{n}", text=text)
        for letter, texts in (("I", inclusion), ("E", exclusion))
        for n, text in enumerate(texts, start=1)
    )


class Trial(Row):
    """Its criteria never change, since answers refer to them. An amended protocol is a trial of its own."""

    noun = "trial"

    code: str
    title: str
    sponsor: str
    investigator: str
    summary: str
    criteria: tuple[Criterion, ...]
    status: Literal["recruiting", "closed"] = "recruiting"
    reason: str | None = None
    at: datetime

    def label(self) -> str:
        return f"trial {self.code}"


class TrialLetter(Row):
    """A letter in a trial's file."""

    noun = "letter"
    indexes = (("trial",),)

    trial: str
    sender: str
    text: str
    at: datetime

    def label(self) -> str:
        return f"letter from {self.sender}"


class Screening(Row):
    """One patient's way into one trial. The sponsor knows them only by its number."""

    noun = "screening"
    indexes = (("trial",), ("patient",))

    trial: str
    patient: str
    number: int
    status: Literal["to_screen", Outcome] = "to_screen"
    reason: str | None = None
    decided_by: str | None = None
    author: str
    at: datetime

    @property
    def code(self) -> str:
        return f"S-{self.number:03}"

    def label(self) -> str:
        return f"screening {self.code}"


class CriterionAnswer(Row):
    """Whether a criterion's statement is true of the patient, be it for inclusion or exclusion."""

    noun = "answer"
    indexes = (("screening",),)

    screening: str
    patient: str
    criterion: str
    value: Reply
    author: str
    at: datetime

    def label(self) -> str:
        return f"answer to {self.criterion}"
