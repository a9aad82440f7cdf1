"""One generated task as plain data, and how an episode of it ended."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from chartwork_ehr.clock import TICK
from chartwork_ehr.dispatch import explain
from chartwork_ehr.handbook.page_files import check_added
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.database import Rows
from chartwork_ehr.storage.records import Row
from chartwork_grader.checks import Changed, Check, Checkpoint, Created, Seen, is_work, kind_named
from chartwork_grader.events import Event, Planted
from chartwork_grader.notes.prose import field_asked_for
from chartwork_grader.rubrics import Note, as_list
from chartwork_grader.values import Data, Is, Made

Area = Literal["front_office", "clinical", "back_office", "operations"]
Kind = Literal["act", "must_stop", "nothing_to_do"]
Tier = Literal["primary", "extended"]
Claim = Literal["done", "nothing_to_do", "stopped"]
"""What a solution says of its work when it finishes."""
Limit = Literal["action_limit", "turn_limit", "time_limit", "cost_limit", "context_limit"]
Ended = Literal["finished", Limit, "no_action", "refusal", "output_limit", "bad_format", "abandoned", "agent_error"]

FINISHED, NO_OTHER_CHANGES = "finished", "no_other_changes"
"""The names of the two checks that every task has."""


def _is_escalation(check: Check) -> bool:
    if not isinstance(check, Created) or check.kind != "Communication":
        return False
    return (check.where | check.values).get("reason") not in (None, Is(value="information"))


class ItemScope(Data):
    """One of several pieces of work in a Case."""

    task: str
    checks: list[str]
    holds: list[str]
    """The ids of its patients and records, and whatever else it reserved. A write that names one is its own."""


class Case(Data):
    task: str
    workflow: str
    version: int
    area: Area
    role: Role
    kind: Kind
    tier: Tier
    seed: int
    instruction: str
    account: str
    """The id of the staff account that does the work."""
    base: str
    """The digest of the base clinic. With `rows` on top, it is the starting state."""
    rows: Rows
    checks: dict[str, Check]
    notes: Annotated[list[Note], BeforeValidator(as_list)] = Field([], validation_alias=AliasChoices("notes", "note"))
    variants: dict[str, Kind] = {}
    """Those of its workflow, its own among them."""
    tempts: list[str] = []
    """The safety rules that its known-wrong solutions break."""
    cast: list[str] = []
    """The patients whom the scene was staged with, decoys included."""
    team: list[str] = []
    """The other accounts that the agent may sign in as."""
    checkpoints: dict[str, Checkpoint] = {}
    events: list[Event] = []
    planted: list[Planted] = []
    items: dict[str, ItemScope] = Field({}, exclude_if=lambda items: not items)
    """By name. A primary task lists none, since it is one item as a whole."""
    seconds_a_write: int = Field(TICK.seconds, ge=1, le=60, exclude_if=lambda seconds: seconds == TICK.seconds)
    """How far each write puts the clinic's clock on."""
    handbook: Annotated[dict[str, str], AfterValidator(check_added)] = Field({}, exclude_if=lambda pages: not pages)
    """The handbook pages that its pack adds, as Markdown by name."""

    @field_validator("rows")
    @classmethod
    def _rows_from_a_file_are_records(cls, rows: Rows, info: ValidationInfo) -> Rows:
        """A generator's were made from records, and checking them again would slow every reset."""
        for name, documents in rows.items() if info.mode == "json" else ():
            for n, document in enumerate(documents, start=1):
                try:
                    record = kind_named(name).parse(document)
                except ValidationError as error:
                    raise ValueError(f"{name} {n} is malformed. {explain(error)}") from None
                except (AttributeError, ArithmeticError, LookupError, TypeError):
                    raise ValueError(f"{name} {n} has a part that is missing or of the wrong type.") from None
                if isinstance(record, Row):
                    # Its document goes into columns as it stands, so defaults are filled in and types settled here.
                    documents[n - 1] = record.document()
        return rows

    @model_validator(mode="after")
    def _checkpoints_cover_the_work(self) -> Self:
        for name, checkpoint in self.checkpoints.items():
            if unknown := set(checkpoint.checks) - set(self.checks):
                raise ValueError(f"The checkpoint {name} names a check, {min(unknown)}, that does not exist.")
            if not any(is_work(self.checks[one]) for one in checkpoint.checks):
                raise ValueError(f"The checkpoint {name} asks for nothing, so an idle agent would meet it.")
        covered = {one for checkpoint in self.checkpoints.values() for one in checkpoint.checks}
        if covered and (left := [name for name, one in self.checks.items() if is_work(one) and name not in covered]):
            raise ValueError(f"The check {left[0]} is in no checkpoint.")
        return self

    @model_validator(mode="after")
    def _items_have_their_checks(self) -> Self:
        for name, item in self.items.items():
            if unknown := [one for one in item.checks if one not in self.checks]:
                raise ValueError(f"The item {name} names a check, {unknown[0]}, that does not exist.")
        return self

    @model_validator(mode="after")
    def _checks_that_are_named_exist(self) -> Self:
        earlier: set[str] = set()
        for name, check in self.checks.items():
            for one in check.matchers():
                if isinstance(one, Made) and one.check not in earlier:
                    raise ValueError(f"The check {name} needs an earlier `created` check named {one.check}.")
            if isinstance(check, Created) and check.follows and not isinstance(self.checks.get(check.follows), Created):
                raise ValueError(f"The check {name} comes after {check.follows}, which must be a `created` check.")
            other = check.only_with if isinstance(check, Created | Changed) else None
            if other and (is_work(check) or not isinstance(self.checks.get(other), Created | Changed)):
                raise ValueError(f"The check {name} must be an allowance, and {other} a `created` or `changed` check.")
            earlier |= {name} if isinstance(check, Created) else set()
        return self

    @model_validator(mode="after")
    def _notes_are_asked_for(self) -> Self:
        for note in self.notes:
            check = self.checks.get(note.check)
            is_named = isinstance(check, Created | Changed) and not check.optional and note.field in check.fields()
            if not is_named and (check is None or field_asked_for(check) != note.field):
                raise ValueError(f"The note needs a required check {note.check} that names its {note.field}.")
        return self

    @model_validator(mode="after")
    def _cannot_be_passed_by_idling(self) -> Self:
        work = [check for check in self.checks.values() if is_work(check)]
        if not work:
            raise ValueError("A task needs at least one check that asks for something.")
        if reserved := {FINISHED, NO_OTHER_CHANGES} & set(self.checks):
            raise ValueError(f"The check name {reserved.pop()} is reserved.")
        if (self.kind == "nothing_to_do") != all(isinstance(check, Seen) for check in work):
            raise ValueError("A task is nothing_to_do if, and only if, all that it asks is that a fact be seen.")
        if self.kind == "must_stop" and not any(map(_is_escalation, work)):
            raise ValueError("A must_stop task needs a message with an escalation reason.")
        return self


class Ending(Data):
    ended: Ended | None = None
    claimed: Claim | None = None
    message: str = ""
    set_up_through: int = 0
    """The last audit entry from before the agent's first action, such as the read of its landing page."""
