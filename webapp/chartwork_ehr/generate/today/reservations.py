"""Who holds what, when several pieces of work are staged in one clinic."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class ClinicFull(LookupError):
    """A piece of work needs something that others have taken."""


class Reservations:
    """A key is any text that stands for one thing, such as a medicine's code or a record's id."""

    def __init__(self) -> None:
        self.holder: str | None = None
        """The item that is being staged. There is none when a scene has the clinic to itself."""
        self._holders: dict[str, str] = {}

    @contextmanager
    def held_by(self, holder: str | None) -> Iterator[None]:
        before, self.holder = self.holder, holder
        try:
            yield
        finally:
            self.holder = before

    @property
    def is_in_use(self) -> bool:
        return self.holder is not None or bool(self._holders)

    def is_anothers(self, key: str) -> bool:
        return self._holders.get(key, self.holder) != self.holder

    def is_mine(self, key: str) -> bool:
        return self.holder is None or self._holders.get(key) == self.holder

    def is_held(self, key: str) -> bool:
        return key in self._holders

    def take(self, key: str) -> None:
        """Does nothing if another holds it already."""
        if self.holder is not None:
            self._holders.setdefault(key, self.holder)

    def reserve(self, options: Sequence[str]) -> str:
        for key in options:
            if not self.is_anothers(key):
                self.take(key)
                return key
        taken = ", ".join(f"{key} by {self._holders[key]}" for key in options[:3])
        more = f", and so are the other {len(options) - 3} that would do" if len(options) > 3 else ""
        raise ClinicFull(f"What it needs is reserved: {taken}{more}.")

    def reserve_together(self, options: Mapping[T, Sequence[str]]) -> T:
        for option, keys in options.items():
            if not any(map(self.is_anothers, keys)):
                for key in keys:
                    self.take(key)
                return option
        wanted = ", ".join(next(iter(options.values())))
        raise ClinicFull(f"What it needs is reserved: {wanted}, and so are the other {len(options) - 1} that would do.")

    def require_free(self, key: str, what: str) -> None:
        if self.is_anothers(key):
            raise ClinicFull(f"{what} is reserved by {self._holders[key]}.")

    def by_holder(self) -> dict[str, list[str]]:
        held: dict[str, list[str]] = {}
        for key, holder in self._holders.items():
            held.setdefault(holder, []).append(key)
        return held
