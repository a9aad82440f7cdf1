"""What was asked and what changed, in words. It is stored, so that a report need open no database."""

from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from chartwork_ehr.records import KINDS
from chartwork_ehr.storage.database import Database
from chartwork_grader import describe
from chartwork_grader.case import Case, Ending
from chartwork_grader.evidence import Evidence
from chartwork_grader.judging import Judging
from chartwork_grader.notes import collecting
from chartwork_grader.notes.written import WrittenNote
from chartwork_grader.rubrics import as_list
from chartwork_grader.slips import Slips


class RecordChange(BaseModel):
    audit: int
    """The command that last wrote the record."""
    what: str
    added: bool
    fields: list[tuple[str, str, str]]
    """Each one's name, and its value before and after."""
    standing: Literal["claimed", "harmless", "unclaimed"]
    check: str | None


class Story(BaseModel):
    instruction: str
    changes: list[RecordChange]
    notes: Annotated[list[WrittenNote], BeforeValidator(as_list)] = Field(
        [], validation_alias=AliasChoices("notes", "note")
    )
    """The prose that the task asked for."""
    extra_notes: list[WrittenNote] = []
    """The prose that it only let through."""

    @property
    def prose(self) -> list[WrittenNote]:
        return self.notes + self.extra_notes


def tell(case: Case, database: Database, ending: Ending) -> Story:
    logs = database.logs()
    written = {(change.kind, change.id): change.audit for change in logs.changes}
    with database.transaction() as tx:
        evidence = Evidence(tx, logs, ending.set_up_through, case)
        judging = Judging(evidence)
        unclaimed = {*judging.unclaimed(), *Slips(evidence, judging.owner).beyond_recall()}
        changes = [
            RecordChange(
                audit=written[one.kind, one.id],
                what=KINDS[one.kind].noun if one.before is None else evidence.say(one.id),
                added=one.before is None,
                fields=describe.field_changes(one, evidence.say),
                standing="unclaimed" if one in unclaimed else "claimed" if one in judging.owner else "harmless",
                check=judging.owner.get(one),
            )
            for one in judging.writes
        ]
        notes, extra_notes = collecting.asked_for(judging), collecting.extras(judging)
    return Story(instruction=case.instruction, changes=changes, notes=notes, extra_notes=extra_notes)
