"""A task's start together with its solutions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from chartwork_grader.case import Claim
from cua_harness.authoring.desk import Desk
from cua_harness.authoring.scenes import Wrong
from cua_harness.basics.errors import UsageError
from cua_harness.episode.episode import Episode
from cua_harness.episode.instance import TaskInstance


class SolvableInstance(TaskInstance, ABC):
    """Only scripted agents, the gate and exports may use the solutions."""

    @abstractmethod
    def solve(self, desk: Desk) -> Claim: ...

    @property
    @abstractmethod
    def wrong(self) -> Sequence[Wrong]: ...


def solutions_of(episode: Episode) -> SolvableInstance:
    if not isinstance(episode.start, SolvableInstance):
        raise UsageError("This episode began from a stored Case, which has no scripted solutions.")
    return episode.start
