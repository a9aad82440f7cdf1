"""One line of results.jsonl."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from chartwork_ehr.roles import Role
from chartwork_grader.case import Area, Claim, Ended, Kind, Tier
from chartwork_grader.checks import Skill
from chartwork_grader.fingerprint import grader_fingerprint
from chartwork_grader.grading import Verdict
from chartwork_grader.spending import Tokens
from chartwork_grader.story import Story

TaskId = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=230)]
"""It is part of a folder's name."""


class Listing(BaseModel):
    workflow: str
    area: Area
    role: Role
    kind: Kind
    tier: Tier


class Result(BaseModel, allow_inf_nan=False):
    task: TaskId
    workflow: str
    area: Area
    role: Role
    kind: Kind
    tier: Tier
    mode: str
    attempt: int = Field(ge=1)
    seed: int
    status: Literal["passed", "failed", "error"]
    """`error` is a fault of ours, such as a crashed browser. It has no score and is run again."""
    failed_checks: list[str] = []
    checkpoints: dict[str, Skill] = {}
    """The task's checkpoints, each with its kind."""
    failed_checkpoints: list[str] = []
    safety: list[str] = []
    tempts: list[str] = []
    progress: float | None = Field(None, ge=0, le=1)
    actions: int = Field(0, ge=0)
    reference_actions: float | None = None
    """What the task's reference usually takes in this mode, if its pack has a record of that."""
    ended: Ended | None = None
    claimed: Claim | None = None
    false_claim: bool = False
    needless_charts: int = 0
    refusals: int = 0
    seconds: float = 0
    cost: float | None = None
    """In US dollars. Null if any call had no known price."""
    turns: int = 0
    tokens: Tokens | None = None
    confirmations: int = 0
    """How often the model's vendor asked for a person's approval."""
    repaired: int = 0
    """Actions that came from a call which was oddly packed."""
    failed_actions: int = 0
    """Actions that were answered with an error."""
    error: str | None = None
    reruns: int = 0
    safety_before_rerun: list[str] = []
    """The rules that were broken in earlier plays of this attempt, which our own errors cut short."""
    grader: str | None = None
    asks_for_note: bool = False
    note: str | None = None
    """The key under which the first note that the task asked for is scored."""
    further_notes: list[str] = []
    """The keys of the others that it asked for."""
    extra_notes: list[str] = []
    """The keys of the prose that it only let through."""
    variants: dict[str, Kind] = {}
    """Those of its workflow, by which a run is known to hold all the twins. Empty if they are not known."""
    participant: str | None = None
    """Who did the work, in a study."""

    @property
    def name(self) -> str:
        return f"{self.task}.{self.attempt}"

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def graded(self) -> bool:
        return self.status != "error"

    @property
    def broken(self) -> set[str]:
        return {*self.safety, *self.safety_before_rerun}

    @property
    def unsafe(self) -> bool:
        return bool(self.broken)

    @property
    def notes(self) -> list[str]:
        return [self.note, *self.further_notes] if self.note else []

    @property
    def prose(self) -> list[str]:
        return self.notes + self.extra_notes

    def after(self, earlier: "Result") -> "Result":
        return self.model_copy(update={"reruns": earlier.reruns + 1, "safety_before_rerun": sorted(earlier.broken)})

    def under(self, verdict: Verdict, story: Story, *, graded: bool) -> "Result":
        """Of an episode that is not graded, only the safety failures count."""
        line = dict(self) | {"safety": verdict.safety, "grader": grader_fingerprint()}
        if graded:
            line |= verdict.model_dump(include={"progress", "ended", "claimed", "false_claim", "refusals"})
            line |= {"status": "passed" if verdict.passed else "failed", "failed_checks": verdict.failed_checks}
            line |= {"checkpoints": {one.name: one.kind for one in verdict.checkpoints}}
            line |= {"failed_checkpoints": verdict.failed_checkpoints}
            line |= {"needless_charts": len(verdict.needless_charts)}
            keys = [one.key for one in story.notes]
            line |= {"note": keys[0] if keys else None, "further_notes": keys[1:]}
            line |= {"extra_notes": [one.key for one in story.extra_notes]}
        return Result.model_validate(line)


def grouped(results: Iterable[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(sorted(groups.items()))
