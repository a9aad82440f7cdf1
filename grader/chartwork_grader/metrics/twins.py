"""What a workflow's twins say of each other's passes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from chartwork_grader.case import Kind
from chartwork_grader.results import Result, grouped


class Credit(NamedTuple):
    """Whether an episode counts towards paired success. The two differ only while a verdict is lacking."""

    result: Result
    surely: bool
    possibly: bool


def _cast(one: Result) -> tuple[str, int, str, str | None]:
    """Twins are the same patients, met in the same mode by the same worker."""
    return one.workflow, one.seed, one.mode, one.participant


class Twins:
    """Of a whole run, since an episode's twin may lie outside the group that is being scored."""

    def __init__(self, planned: Sequence[Result]) -> None:
        self._acts: dict[tuple[str, int, str, str | None], list[Result]] = defaultdict(list)
        self._variants: dict[str, dict[str, Kind]] = defaultdict(dict)
        self._begun = {one.workflow for one in planned if one.graded}
        for one in planned:
            self._variants[one.workflow] |= one.variants
            if one.kind == "act":
                self._acts[_cast(one)].append(one)

    def _may_have_an_act(self, workflow: str) -> bool:
        if kinds := self._variants[workflow].values():
            return "act" in kinds
        # Its first verdict will tell. Until then the run is incomplete, and has only bounds.
        return workflow in self._begun

    def credits(self, results: Sequence[Result]) -> list[Credit]:
        """Empty if an `act` twin was not run. A workflow that has no `act` variant is left out."""
        found = []
        for one in results:
            acts = [one] if one.kind == "act" else self._acts.get(_cast(one), [])
            if acts:
                surely = one.passed and any(act.passed for act in acts)
                possibly = one.status != "failed" and any(act.status != "failed" for act in acts)
                found.append(Credit(one, surely, possibly))
            elif self._may_have_an_act(one.workflow):
                return []
        return found

    def _are_all(self, results: list[Result]) -> bool:
        played = {one.task.rpartition(".")[2] for one in results}
        if variants := self._variants[results[0].workflow]:
            return played >= variants.keys()
        return len(played) > 1 and any(one.kind == "act" for one in results)

    def whole_sets(self, results: Sequence[Result]) -> list[list[Result]]:
        """The episodes of each workflow that has all its twins among them.

        Where the lines do not name a workflow's variants, an `act` task and any other will do.
        """
        return [
            its for its in grouped(results, lambda one: f"{one.workflow} {one.mode}").values() if self._are_all(its)
        ]
