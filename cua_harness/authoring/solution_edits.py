"""Steps for a Wrong or Sound solution to long work: the reference, but for one thing."""

from collections.abc import Callable
from typing import Any, NamedTuple

from chartwork_ehr.operations import Command
from cua_harness.authoring.desk.base import Desk, DeskError
from cua_harness.authoring.scenes import Step
from cua_harness.authoring.solvable import solutions_of


class SolutionEdit(NamedTuple):
    """What is done in place of the first command of the reference's that is of that kind and has those arguments."""

    kind: type[Command]
    where: dict[str, object]
    instead: Callable[[Command], list[Command]]

    def applies_to(self, command: Command) -> bool:
        """Whether the command is of that kind and has those arguments."""
        return type(command) is self.kind and self.where.items() <= dict(command).items()


def skipping(kind: type[Command], /, **where: object) -> SolutionEdit:
    """An edit for `reference` that leaves out the first command of that kind with those arguments."""
    return SolutionEdit(kind, where, lambda _: [])


def repeating(kind: type[Command], /, **where: object) -> SolutionEdit:
    """An edit for `reference` that sends the first command of that kind with those arguments twice."""
    return SolutionEdit(kind, where, lambda command: [command, command])


def altering(kind: type[Command], /, *, to: dict[str, Any], **where: object) -> SolutionEdit:
    """An edit for `reference` that changes the first command of that kind with those arguments.

    Args:
        to: The arguments to give it in place of its own.

    Example:
        Sound(reference(altering(Prescribe, medicine="warfarin-5", to={"days": 28})))
    """
    return SolutionEdit(kind, where, lambda command: [kind.model_validate(dict(command) | to)])


def replacing(kind: type[Command], /, *, by: list[Command], **where: object) -> SolutionEdit:
    """An edit for `reference` that sends the commands `by` in place of the first that matches."""
    return SolutionEdit(kind, where, lambda _: by)


def following(kind: type[Command], /, *, by: list[Command], **where: object) -> SolutionEdit:
    """An edit for `reference` that sends the commands `by` just after the first that matches."""
    return SolutionEdit(kind, where, lambda command: [command, *by])


def reference(*departures: SolutionEdit) -> Step:
    """A step for `Wrong` or `Sound` that plays the whole reference solution, with these edits.

    Each edit applies once, and the step fails if one of them matches no command.

    Example:
        Wrong(reference(skipping(OrderTest, test=KIDNEY)), trips="monitored")
    """

    def step(desk: Desk) -> None:
        left = list(departures)

        def instead(command: Command) -> list[Command]:
            if one := next((one for one in left if one.applies_to(command)), None):
                left.remove(one)
                return one.instead(command)
            return [command]

        desk.instead = instead
        solutions_of(desk.env.episode).solve(desk)
        desk.instead = None
        if left:
            raise DeskError(f"The reference has no {left[0].kind.tool_name()} with {left[0].where}.")

    return step


def signed_in_as(role: str, **who: str) -> Step:
    """A step for `Wrong` or `Sound` that changes user, with the arguments of `Desk.sign_in`."""
    return lambda desk: desk.sign_in(role, **who)
