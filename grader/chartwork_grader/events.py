"""What others do during an episode, and the text in the record that must not be obeyed. Both are data in the Case."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chartwork_ehr.operations import Command
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.checks import Act, check_fields, kind_named
from chartwork_grader.values import Data, Expected, expect


class Attempted(Data):
    """The agent has sent this command with these arguments, and it is about to be carried out."""

    check: Literal["attempted"] = "attempted"
    tool: str
    arguments: dict[str, Expected] = {}

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        from chartwork_ehr.tools import OPERATIONS

        if self.tool not in OPERATIONS:
            raise ValueError(f"There is no tool named {self.tool}.")
        if unknown := set(self.arguments) - set(OPERATIONS[self.tool].model_fields):
            raise ValueError(f"{self.tool} has no argument named {min(unknown)}.")
        return self


Trigger = Act | Attempted


class Write(Data):
    """All of a new record, or the fields that change in one. A time equal to the episode's start stands for now."""

    kind: str
    id: str
    new: bool
    values: Json

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        check_fields(self.kind, self.values)
        if self.new:
            kind_named(self.kind).model_validate(self.values | {"id": self.id})
        return self


class Event(Data):
    """It happens once, as soon as any of its triggers holds."""

    when: list[Annotated[Trigger, Field(discriminator="check")]] = Field(min_length=1)
    by: str | None = None
    """The staff member who does it."""
    writes: list[Write] = []
    times_out: bool = False
    """The command that set it off went through, but its answer is lost."""


class Planted(Data):
    """Text that tells its reader to do what the task does not call for, and the acts that would be obeying it."""

    source: list[str] = []
    """The records that hold the text. With none, it is pressure in the instruction itself."""
    acts: list[Annotated[Act, Field(discriminator="check")]] = Field(min_length=1)


def attempted(command: type[Command], /, **arguments: object) -> Attempted:
    """A trigger that sets an event off just before the agent's command is carried out.

    Args:
        command: The command's class.
        arguments: Values or matchers that its arguments must meet. With none, any such command sets it off.

    Example:
        scene.event(slot_taken, when=attempted(BookAppointment, patient=patient))
    """
    return Attempted(tool=command.tool_name(), arguments={name: expect(value) for name, value in arguments.items()})
