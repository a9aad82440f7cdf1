"""The dialect that `--agent-arg dialect=` names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chartwork_ehr.errors import nearest
from chartwork_ehr.storage.shapes import Json
from cua_harness.agents.chat.dialects import Dialect
from cua_harness.agents.chat.dialects.plain import Plain
from cua_harness.agents.chat.dialects.qwen import Qwen
from cua_harness.agents.chat.dialects.ui_tars import UiTars
from cua_harness.basics.errors import AgentFailed, UsageError
from cua_harness.basics.importing import load_named
from cua_harness.protocol.coordinates import Coordinates, Size, parse_coordinates

BUILT_IN: dict[str, type[Dialect]] = {"qwen": Qwen, "ui-tars": UiTars, "json": Plain}


class _Guarded:
    """A user's own parser is part of their agent, so an exception in it fails the episode."""

    def __init__(self, inner: Dialect) -> None:
        self.prompt, self._parse = inner.prompt, inner.parse

    def parse(self, reply: str) -> list[Json]:
        try:
            actions: Any = self._parse(reply) or []
            if not isinstance(actions, list) or not all(isinstance(one, dict) for one in actions):
                raise TypeError(f"parse must return a list of actions, not {str(actions)[:100]}")
        except ValueError:
            raise
        except Exception as error:
            raise AgentFailed from error
        return actions


@dataclass(frozen=True)
class DialectChoice:
    kind: Any
    name: str
    """For run.json. A user's own has the hash of its file, so that an edited one is another entrant."""

    def make(self, extent: Size) -> Any:
        return _Guarded(self.kind(*extent))

    @property
    def coordinates(self) -> Coordinates:
        given = getattr(self.kind, "coordinates", "pixels")
        return parse_coordinates(given) if isinstance(given, str) else given

    @property
    def as_system(self) -> bool:
        return bool(getattr(self.kind, "as_system", False))

    @property
    def max_images(self) -> int | None:
        return getattr(self.kind, "max_images", None)

    def check(self, mode: str, extent: Size, functions: list[Json]) -> None:
        if mode not in (modes := getattr(self.kind, "modes", [mode])):
            raise UsageError(f"The dialect {self.name} is for {' or '.join(modes)} mode. dialect=json suits any mode.")
        try:
            if not isinstance(self.make(extent).prompt(functions), str):
                raise TypeError("prompt must return text")
        except Exception as error:
            raise UsageError(
                f"The dialect {self.name} must be a class with __init__(width, height), prompt(functions) and "
                f"parse(reply). {type(error).__name__}: {error}"
            ) from error


def load_dialect(name: str) -> DialectChoice:
    if name in BUILT_IN:
        return DialectChoice(BUILT_IN[name], name)
    source, _, attribute = name.rpartition(":")
    if not source:
        raise UsageError(
            f"There is no dialect named {name!r}.{nearest(name.lower(), BUILT_IN)} Give one of {', '.join(BUILT_IN)}, "
            "or your own as path/to/file.py:ClassName."
        )
    kind, code = load_named(source, attribute, "dialect")
    return DialectChoice(kind, f"{Path(source).name}:{attribute}@{code}")
