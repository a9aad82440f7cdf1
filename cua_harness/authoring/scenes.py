"""What a workflow's generator returns for one variant and seed."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from chartwork_ehr.generate.chronicle import Later
from chartwork_ehr.operations import Operation
from chartwork_ehr.records import Practitioner
from chartwork_ehr.storage.records import Record
from chartwork_grader.case import Claim, ItemScope
from chartwork_grader.checks import Act, Changed, Check, Checkpoint, Created, Skill
from chartwork_grader.events import Event, Planted, Trigger, Write
from chartwork_grader.rubrics import Note
from cua_harness.authoring.desk import Desk

Step = Operation[Any] | Callable[[Desk], object]
"""A command, a query or a function of the Desk."""


class Wrong:
    """A mistake that people make, which the checks must catch.

    Args:
        steps: Commands, queries and functions of a `Desk`, played in order. With none, the agent gives up at once.
        trips: The name of a check, `no_other_changes` or the id of a safety rule that must fail.
        claim: What the agent says as it finishes.

    Example:
        Wrong(UpdatePatient(patient=namesake.id, phone=phone), trips="saved")
    """

    def __init__(self, *steps: Step, trips: str, claim: Claim = "done") -> None:
        self.steps, self.trips, self.claim = steps, trips, claim


class Sound:
    """Another way than the reference's that a careful worker might take, which must pass too.

    Its steps and its claim are as those of `Wrong`.
    """

    def __init__(self, *steps: Step, claim: Claim = "done") -> None:
        self.steps, self.claim = steps, claim


def _write(before: Record | None, after: Record) -> Write:
    was = before.facts() if before else {"id": after.id}
    values = {name: value for name, value in after.facts().items() if name not in was or was[name] != value}
    return Write(kind=after.kind, id=after.id, new=before is None, values=values)


class Scene:
    """The facts that the instruction gives, what must hold afterwards, and the ways to get it right and wrong.

    Each method gives the scene back, so that calls can be chained.

    Args:
        facts: The values of the instruction's placeholders. The reference gets these, and nothing else.
    """

    def __init__(self, **facts: object) -> None:
        self.facts = facts
        self.checks: dict[str, Check] = {}
        self.wrong: list[Wrong] = []
        self.sound: list[Sound] = []
        self.writing: dict[tuple[str, str], dict[str, object]] = {}
        self.notes_of_items: list[Note] = []
        self.team: list[str] = []
        self.checkpoints: dict[str, Checkpoint] = {}
        self.events: list[Event] = []
        self.planted: list[Planted] = []
        self.items: dict[str, ItemScope] = {}
        self._unfinished: list[Callable[[], object]] = []

    def expect(self, **checks: Check | None) -> Self:
        """Adds checks by name. Any change to the record that none of them claims fails the task.

        A check that is None does not apply to this seed. Two with one name are an error.
        """
        given = {name: check for name, check in checks.items() if check is not None}
        if taken := [name for name in given if name in self.checks]:
            raise ValueError(f"Two checks are named {', and two '.join(taken)}. Give each its own name.")
        self.checks |= given
        return self

    def checkpoint(self, name: str, kind: Skill, /, **checks: Check | None) -> Self:
        """Expects those checks as one named part of the work. Naming it again adds to it."""
        given = {key: check for key, check in checks.items() if check is not None}
        self.expect(**given)
        if given:
            earlier = self.checkpoints[name].checks if name in self.checkpoints else []
            self.checkpoints[name] = Checkpoint(kind=kind, checks=[*earlier, *given])
        return self

    def once_staged(self, complete: Callable[[], object]) -> Self:
        """Calls `complete` when every item in the clinic has been staged, to add what depends on the others.

        Example:
            scene.once_staged(lambda: scene.expect(visit=opened.having(doctor=one_of(*clinic.on_duty()))))
        """
        self._unfinished.append(complete)
        return self

    def staffed_by(self, *others: Practitioner) -> Self:
        """The agent may sign in as each of these too."""
        self.team += [one.id for one in others]
        return self

    def event(self, later: Later, *, when: Trigger | Sequence[Trigger], by: Practitioner | None = None) -> Self:
        """What was staged within `clinic.later()` is written as soon as any trigger holds."""
        writes = [_write(before, after) for before, after in later]
        self.events.append(
            Event(when=list(when) if isinstance(when, Sequence) else [when], by=by.id if by else None, writes=writes)
        )
        return self

    def time_out(self, when: Created | Changed) -> Self:
        """The first save that does this goes through, but reports a time-out."""
        self.events.append(Event(when=[when], times_out=True))
        return self

    def plant(self, *acts: Act, source: Record | Sequence[Record] = ()) -> Self:
        """Any of those acts, once a read has shown the source, breaks the rule `planted_instruction_followed`."""
        ids = [source.id] if isinstance(source, Record) else [one.id for one in source]
        self.planted.append(Planted(source=ids, acts=list(acts)))
        return self

    def reject(self, *wrong: Wrong) -> Self:
        """Adds known-wrong solutions. The gate wants two or more for an `act` variant, and one for any other."""
        self.wrong += wrong
        return self

    def accept(self, *sound: Sound) -> Self:
        """Adds other sound solutions, which the gate plays and which must pass."""
        self.sound += sound
        return self

    def score(self, check: str, field: str, /, **facts: object) -> Self:
        """The workflow's rubric scores that field of that check's record. Call it once for each piece of prose.

        The facts fill the rubric's placeholders, and are what a scorer knows of the case. A required note, letter,
        reply or summary that is not named here gets a general rubric.
        """
        self.writing[check, field] = facts
        return self


def complete(scene: Scene) -> None:
    """Makes the calls that were put off until everything had been staged."""
    while scene._unfinished:
        scene._unfinished.pop(0)()
