"""Draws some of the tasks, in given proportions."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from hashlib import sha256
from typing import TypeVar

from chartwork_ehr.errors import nearest
from cua_harness.basics.errors import UsageError
from cua_harness.packs.task_sets import Playable

T = TypeVar("T", bound=Playable)
DIMENSIONS = ("area", "role", "workflow", "kind")
_WEIGHT = re.compile(r"\s*(?:([a-z]+):)?([\w.]+)\s*[=:]\s*([0-9]{1,9}(?:\.[0-9]{1,9})?)\s*")


def _groups(tasks: Sequence[T], dimension: str) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for task in tasks:
        groups[task.listing()[dimension]].append(task)
    return dict(groups)


def _weighted(tasks: Sequence[T], mix: str) -> list[tuple[str, Fraction, list[T]]]:
    if mix in DIMENSIONS:
        return [(name, Fraction(1), its) for name, its in _groups(tasks, mix).items()]
    known = {name: (one, name, its) for one in DIMENSIONS for name, its in _groups(tasks, one).items()}
    known = {name.partition(".")[2]: group for name, group in known.items() if "." in name} | known
    found: dict[str, tuple[str, Fraction, list[T]]] = {}
    dimensions = set[str]()
    for part in mix.split(","):
        if not (match := _WEIGHT.fullmatch(part)):
            raise UsageError(
                f"A mix is one of {', '.join(DIMENSIONS)}, or weights such as doctor=3,lab=1. It has {part[:60]!r}."
            )
        if match[2] not in known or match[1] not in (None, known[match[2]][0]):
            what = match[1] or "area, role, workflow or kind"
            raise UsageError(f"None of the chosen tasks has the {what} {match[2][:60]}.{nearest(match[2], known)}")
        dimension, name, its = known[match[2]]
        if name in found:
            raise UsageError(f"The mix names {name} twice.")
        found[name], dimensions = (name, Fraction(match[3]), its), dimensions | {dimension}
    if len(dimensions) > 1:
        raise UsageError(f"A mix weights one thing, and this one has {' and '.join(sorted(dimensions))}.")
    if not (weighted := [group for group in found.values() if group[1]]):
        raise UsageError("A mix needs a weight above 0.")
    return weighted


def _rank(seed: int, name: str) -> bytes:
    return sha256(f"{seed} {name}".encode()).digest()


def _dealt(tasks: list[T], seed: int) -> list[T]:
    """In an order that gives every workflow one task before any has two."""
    met, turns = Counter[str](), {}
    for task in sorted(tasks, key=lambda task: _rank(seed, task.id)):
        met[task.workflow.id] += 1
        turns[task.id] = met[task.workflow.id], _rank(seed, task.workflow.id)
    return sorted(tasks, key=lambda task: turns[task.id])


def draw(tasks: Sequence[T], mix: str | None, count: int | None, seed: int) -> list[T]:
    """No task is drawn twice, and a larger count only adds. With no count, as many as the proportions allow."""
    if mix is None and count is None:
        return list(tasks)
    groups = [("the selection", Fraction(1), list(tasks))] if mix is None else _weighted(tasks, mix)
    # Sainte-Laguë's rule: a group's nth place comes at (2n - 1) / weight. One place past its end marks the limit.
    places = sorted(
        (
            ((2 * n + 1) / weight, task is None, _rank(seed, name), name, task)
            for name, weight, its in groups
            for n, task in enumerate([*_dealt(its, seed), None])
        ),
        key=lambda place: place[:3],
    )
    drawn: set[str] = set()
    for *_, name, task in places:
        if len(drawn) == count or (task is None and count is None):
            break
        if task is None:
            raise UsageError(
                f"At most {len(drawn)} can be drawn, since {name} has no more tasks. More attempts give more episodes."
            )
        drawn.add(task.id)
    return [task for task in tasks if task.id in drawn]
