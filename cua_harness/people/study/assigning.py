"""Who works which case, and in what order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from chartwork_grader.results import Listing
from cua_harness.basics.errors import UsageError

ANY = "any"
"""The role of a participant who may be given every role's tasks."""


class Candidate(NamedTuple):
    """A case that can be handed out."""

    task: str
    seed: int
    about: Listing


def williams_row(size: int, row: int) -> list[int]:
    """Over `size` rows, or twice as many if that is odd, each item is in each place, and after each other, as often."""
    order = [(row + (size - (n // 2) if n % 2 == 0 else n // 2 + 1)) % size for n in range(size)]
    return order[::-1] if size % 2 and row // size % 2 else order


def split_by_role(count: int, candidates: Sequence[Candidate]) -> dict[str, int]:
    """Each role gets someone first, and then the role with the most cases to a person does."""
    cases, people = Counter(str(one.about.role) for one in candidates), Counter[str]()
    for _ in range(count):
        people[max(cases, key=lambda role: (not people[role], cases[role] / (people[role] + 1)))] += 1
    return dict(people)


def assign(
    candidates: Sequence[Candidate], roles: dict[str, int], each: int, seed: int
) -> Iterator[tuple[str, list[Candidate]]]:
    """Yields each participant's role and cases. Nobody gets two of one workflow, and the least used go first."""
    random = Random(seed)
    shuffled, workflows = random.sample(candidates, len(candidates)), dict[str, list[Candidate]]()
    for candidate in shuffled:
        workflows.setdefault(candidate.about.workflow, []).append(candidate)
    by_task, by_case = Counter[str](), Counter[tuple[str, int]]()

    def use(one: Candidate) -> tuple[int, int]:
        return by_task[one.task], by_case[one.task, one.seed]

    def coverage(workflow: str) -> float:
        tasks = {one.task for one in workflows[workflow]}
        return sum(by_task[task] for task in tasks) / len(tasks)

    for role, count in roles.items():
        if not (theirs := [name for name, its in workflows.items() if role in (ANY, its[0].about.role)]):
            raise UsageError(f"None of those tasks is for the role {role}.")
        for row in range(count):
            chosen = set(sorted(theirs, key=coverage)[:each])
            cases = [min(workflows[name], key=use) for name in theirs if name in chosen]
            by_task.update(one.task for one in cases)
            by_case.update((one.task, one.seed) for one in cases)
            yield role, [cases[n] for n in williams_row(len(cases), row)]
