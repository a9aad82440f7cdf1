"""Plays the reference's calls with others woven in among them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from chartwork_ehr.storage.logs import Change
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.grading import Verdict
from cua_harness.agents import scripted
from cua_harness.env import Env
from cua_harness.gate.bench import Bench
from cua_harness.protocol.observation import Observation


def _added(changes: list[Change], after_audit: int, through_audit: int) -> list[str]:
    return [one.id for one in changes if one.before is None and after_audit < one.audit <= through_audit]


class Weaver:
    """An extra record moves the ids of the later ones of its kind, so those are translated as they appear."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.env = bench, bench.env
        self.ids: dict[str, str] = {}
        self.on_course = True
        """Whether the EHR has answered each of the reference's calls as it answered the reference."""

    @cached_property
    def _named_later(self) -> str:
        return str([call["arguments"] for call in self.bench.calls if "arguments" in call])

    def _translated(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._translated(part) for key, part in value.items()}
        if isinstance(value, list):
            return [self._translated(part) for part in value]
        return self.ids.get(value, value) if isinstance(value, str) else value

    def reference_call(self, n: int) -> Observation:
        database, entries = self.env.episode.database, self.bench.entries[n]
        before = database.last_audit()
        seen = self.env.step(self._translated(self.bench.calls[n]))
        self.on_course &= bool(seen.error) == bool(self.bench.errors[n])
        theirs = _added(self.bench.logs.changes, entries[0].seq - 1, entries[-1].seq) if entries else []
        if any(id in self._named_later for id in theirs):
            self.ids |= zip(theirs, _added(database.logs().changes, before, database.last_audit()), strict=False)
        return seen

    def translated(self, call: Json) -> Json:
        translated: Json = self._translated(call)
        return translated

    def play(self, name: str, each: Callable[[int], object], last: Callable[[], object] = lambda: None) -> Verdict:
        """`each` takes the place of each needed call of the reference, and is given its number."""

        def agent(env: Env) -> None:
            for n in self.bench.needed:
                each(n)
            last()
            scripted.finish(env, "done")

        return self.bench.play(self.env, name, agent)
