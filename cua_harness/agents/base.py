"""What the runner needs of any agent."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic import JsonValue

from chartwork_ehr.roles import Role
from chartwork_grader.protocol import Entrant
from chartwork_grader.spending import Spend, Tokens
from cua_harness.agents.chat.history import Budget
from cua_harness.agents.meter import Meter
from cua_harness.env import Env

ADAPTED = "adapted"
"""The recorded setting that names those which the try-out chose."""


@dataclass(frozen=True)
class AgentChoice:
    """An agent as the command line names it."""

    name: str
    settings: dict[str, JsonValue] = field(default_factory=dict)
    base_url: str | None = None
    adapted: dict[str, JsonValue] = field(default_factory=dict)
    """Settings that the try-out chose, to suit the server."""


@dataclass(frozen=True)
class TriedOut:
    spend: Spend
    choice: AgentChoice
    """With whatever had to be adapted."""
    remarks: list[str]


@dataclass(frozen=True)
class Appetite:
    """What a model's tokens and cost can be forecast from."""

    budget: Budget
    sees_images: bool
    cost_of: Callable[[Tokens], float | None]
    """Of one request."""


@dataclass(frozen=True)
class Agent:
    entrant: Entrant
    play: Callable[[Env, int, Meter], None]
    """Plays an Env that has been reset, given the number of the attempt."""
    try_out: Callable[[list[Role]], TriedOut] | None = None
    """Makes a few small calls, as for those roles. Raises `UsageError` if no episode could be played."""
    concurrency: int = 1
    """How many episodes a worker has in flight unless told otherwise."""
    appetite: Appetite | None = None
