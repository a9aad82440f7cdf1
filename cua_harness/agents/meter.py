"""Counts an agent's turns, time and money in one episode."""

from collections.abc import Callable

from chartwork_grader.case import Limit
from chartwork_grader.protocol import Limits
from chartwork_grader.spending import Spend, total
from cua_harness.episode.timing import Timing


class Meter:
    def __init__(self, limits: Limits, on_spend: Callable[[Spend], None]) -> None:
        self._limits, self._on_spend = limits, on_spend
        self._spends: list[Spend] = []
        self.calls: list[Timing] = []
        self.turns = 0
        self.seconds = 0.0
        self.left_running = False
        """Whether the agent's code is still running, and only ending its process will stop it."""

    @property
    def spent(self) -> Spend | None:
        return total(self._spends)

    @property
    def seconds_left(self) -> float | None:
        return None if self._limits.seconds is None else max(0, self._limits.seconds - self.seconds)

    def charge(self, spend: Spend) -> None:
        self._spends.append(spend)
        self._on_spend(spend)

    def reached(self) -> Limit | None:
        """Asked before each turn, so a turn that has been paid for is always carried out."""
        if self._limits.turns is not None and self.turns >= self._limits.turns:
            return "turn_limit"
        if self._limits.cost is not None and sum(one.cost or 0 for one in self._spends) >= self._limits.cost:
            return "cost_limit"
        return "time_limit" if self.seconds_left == 0 else None
