"""From a user's choice of tasks, split and attempts to the cases that a run plays or an export holds."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chartwork_grader.report.words import counted
from cua_harness.basics.errors import UsageError
from cua_harness.packs.loading import load_tasks
from cua_harness.packs.mixes import draw
from cua_harness.packs.splits import Split, secret_hash, seed_of, seeds_of, split_of, tasks_of
from cua_harness.packs.task_sets import Playable, unmatched

SECRET = "CHARTWORK_SECRET_SEED"


class OutsideSplit(UsageError):
    """What the user asked for is not in the split."""


@dataclass(frozen=True)
class Cases:
    tasks: list[Playable]
    pack: Path | None
    split: Split | None
    seed: int
    attempts: int
    secret: str | None = field(repr=False)

    @property
    def withheld(self) -> bool:
        """Whether any is of a split that scores are reported on, or from a secret seed."""
        splits = {split_of(seed, held_out=task.workflow.held_out) for task, _, seed in self}
        return bool(self.secret or splits & {"test", "holdout"})

    def __len__(self) -> int:
        return len(self.tasks) * self.attempts

    def __iter__(self) -> Iterator[tuple[Playable, int, int]]:
        """Each task, with the number and the seed of each attempt."""
        for task in self.tasks:
            for attempt in range(1, self.attempts + 1):
                yield task, attempt, seed_of(task, attempt, self.seed, self.split, self.secret)


def _refuse_if_named(left_out: list[Playable], emptied: list[str], mix: str | None, cause: str) -> None:
    weighted = set(re.findall(r"[\w.]+", mix or ""))
    for task in left_out:
        workflow = task.workflow.id
        if task.id in emptied:
            raise OutsideSplit(f"{task.id} is {cause}")
        if workflow in emptied or weighted & {workflow, workflow.partition(".")[2]}:
            raise OutsideSplit(f"{workflow} is {cause}")


def _why_outside(split: Split, task: Playable) -> str:
    """It ends a sentence, and gives the way out."""
    if task.seeds:
        return f"exported with no case in the {split} split. Choose the file's own split."
    if split == "holdout":
        return "outside the holdout split, which has only held-out workflows. Choose another split for the rest."
    return f"held out of the {split} split. Choose the test or holdout split for held-out workflows."


def in_split(
    split: Split | None, tasks: list[Playable], globs: Sequence[str], mix: str | None = None
) -> tuple[list[Playable], list[str]]:
    """The tasks that are in the split, and what to tell the user about the rest.

    Raises:
        OutsideSplit: If none is left, or if the globs or the mix name outright a task or workflow that is not.
    """
    seeds = seeds_of(split)
    kept = [task for task in tasks_of(split, tasks) if not task.seeds or any(seed in seeds for seed in task.seeds)]
    kept_ids = {task.id for task in kept}
    if not (left_out := [task for task in tasks if task.id not in kept_ids]):
        return kept, []
    split = split or "train"
    why = _why_outside(split, left_out[0])
    empty_before = unmatched(globs, [task.id for task in tasks])
    emptied = [glob for glob in unmatched(globs, kept_ids) if glob not in empty_before]
    _refuse_if_named(left_out, emptied, mix, why)
    if not kept:
        raise OutsideSplit(f"None of those tasks is in the {split} split. They are {why}")
    notes = [f"{glob!r} selects nothing in the {split} split." for glob in emptied]
    return kept, [*notes, f"Left out: {counted(len(left_out), 'task')} {why}"]


def _stored(tasks: list[Playable], pack: Path | None, attempts: int | None) -> Cases:
    attempts = attempts or max(len(task.seeds) for task in tasks)
    if len((fewest := min(tasks, key=lambda task: len(task.seeds))).seeds) < attempts:
        have = len(fewest.seeds)
        raise UsageError(f"{pack} has only {have} of {attempts} cases of {fewest.id}. Give --attempts {have}.")
    splits = {split_of(seed, held_out=task.workflow.held_out) for task in tasks for seed in task.seeds[:attempts]}
    return Cases(tasks, pack, splits.pop() if len(splits) == 1 else None, 0, attempts, None)


def choose(
    globs: Sequence[str] = (),
    *,
    role: str | None = None,
    tier: str | None = None,
    pack: Path | None = None,
    split: Split | None = None,
    mix: str | None = None,
    count: int | None = None,
    seed: int = 0,
    attempts: int | None = None,
    private: bool = False,
) -> Cases:
    """With no `attempts`, a generator makes one case of each task, and an exported file gives all that it has.

    What the split leaves out is said on stderr.
    """
    for name, number in {"count": count, "attempts": attempts}.items():
        if number is not None and (type(number) is not int or number < 1):
            raise UsageError(f"The {name} must be a whole number above 0, not {number!r}.")
    shelf = load_tasks(pack)
    tasks = shelf.select(globs, role, tier)
    if shelf.is_export:
        cases = _stored(draw(tasks, mix, count, seed), pack, attempts)
        if private or split not in (None, cases.split) or (seed and mix is None and count is None):
            raise UsageError(f"{pack} fixes its cases, so leave out --split, --seed and --private.")
        return cases
    if private and SECRET not in os.environ:
        raise UsageError(f"--private needs {SECRET}, in the environment or in .env.")
    secret = os.environ[SECRET] if private else None
    if secret is not None:
        secret_hash(secret)
    tasks, notes = in_split(split, tasks, globs, mix)
    for note in notes:
        print(note, file=sys.stderr)
    return Cases(draw(tasks, mix, count, seed), pack, split, seed, attempts or 1, secret)
