"""What a workflow's random draws could have given. A few seeds show only a few of the outcomes."""

import dataclasses
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from pydantic import BaseModel

from chartwork_ehr.storage.records import Record

_LONGEST_RANGE_LISTED = 200


def _values(entry: object) -> set[str]:
    """The plain values in an entry, without the names or order of its fields. Code has none."""
    if isinstance(entry, str | int | float | Decimal | date | time | timedelta | range | None):
        return {str(entry)}
    if isinstance(entry, Record):
        return {entry.id}
    parts: Collection[object] = ()
    if isinstance(entry, BaseModel):
        parts = list(dict(entry).values())
    elif dataclasses.is_dataclass(entry) and not isinstance(entry, type):
        parts = [getattr(entry, field.name) for field in dataclasses.fields(entry)]
    elif isinstance(entry, Mapping):
        parts = list(entry.items())
    elif isinstance(entry, tuple | list | set | frozenset):
        parts = entry
    return {value for part in parts for value in _values(part)}


def _entries(population: Collection[object]) -> object:
    if isinstance(population, range) and len(population) > _LONGEST_RANGE_LISTED:
        return [population[0], population[-1], population.step]
    return [sorted(_values(entry)) for entry in population]


_OUTCOMES: dict[str, Callable[..., object]] = {
    "choice": lambda seq: _entries(seq),
    "choices": lambda population, weights=None, cum_weights=None, k=1: [
        _entries(population),
        _entries(weights or cum_weights or ()),
    ],
    "sample": lambda population, k, counts=None: _entries(population),
    "shuffle": lambda x: _entries(x),
    "randint": lambda a, b: _entries(range(a, b + 1)),
    "randrange": lambda start, stop=None, step=1: _entries(range(start) if stop is None else range(start, stop, step)),
    "uniform": lambda a, b: [float(a), float(b)],
}
"""By the name of a method of `Random`, and with its arguments."""


@contextmanager
def noting_draws(packages: Collection[str]) -> Iterator[set[str]]:
    """Gathers the possible outcomes of each draw that code in those packages makes. No draw's result is altered."""
    noted: set[str] = set()
    thread = threading.get_ident()

    def noting(name: str) -> Callable[..., Any]:
        draw = getattr(Random, name)

        def method(random: Random, /, *args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1).f_globals.get("__name__", "")
            result = draw(random, *args, **kwargs)
            if caller.partition(".")[0] in packages and threading.get_ident() == thread:
                noted.add(ascii(_OUTCOMES[name](*args, **kwargs)))
            return result

        return method

    with ExitStack() as undoing:
        for name in _OUTCOMES:
            undoing.callback(setattr, Random, name, getattr(Random, name))
            setattr(Random, name, noting(name))
        yield noted
