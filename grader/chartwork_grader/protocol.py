"""run.json: what was asked, of whom, and with which software."""

from collections.abc import Iterator

from pydantic import BaseModel, Field, JsonValue

from chartwork_grader.results import Listing, Result, TaskId

FORMAT = 1
HUMAN = "human"
"""The mode of a study."""
EXTERNAL = "external"
"""The mode of an agent that brings its own browser. Its actions are that browser's requests to the EHR."""
MOST_ATTEMPTS = 10_000


class Limits(BaseModel, frozen=True):
    """For each episode, beside the limit on actions."""

    turns: int | None = None
    seconds: float | None = None
    """Of the agent's own time. The EHR's time, and waits after a provider's error, are left out."""
    cost: float | None = None


class Protocol(BaseModel):
    """What was asked. Entrants under one protocol can be ranked together."""

    tasks: dict[TaskId, int]
    """Each task's workflow version."""
    split: str | None = None
    seed: int
    exact_seed: bool = False
    """Whether `seed` is the episode's own, and not the one that attempts' seeds are derived from."""
    secret_seed: str | None = None
    """A slow hash of the secret that the seeds were derived with."""
    pack: str | None = None
    """The digest of the private pack or the exported file that stood in for the built-in tasks."""
    exported: bool = False
    """Whether the cases came from a file, in which case `seed` means nothing."""
    cases: dict[TaskId, list[int]] = {}
    """Each task's seeds, in rising order, if the episodes were asked for one by one. Then `seed` means nothing, and
    `attempts` is the most that any task has."""
    attempts: int = Field(ge=1, le=MOST_ATTEMPTS)
    mode: str
    viewport: tuple[int, int]
    sign_in: bool
    prompt: int
    max_actions: dict[str, int]
    limits: Limits = Limits()
    environment: str

    def attempts_at(self, task: str) -> int:
        if task not in self.tasks:
            return 0
        return len(self.cases.get(task, [])) if self.cases else self.attempts


class Entrant(BaseModel):
    agent: str
    scripted: bool
    settings: dict[str, JsonValue] = {}
    """All that was chosen for the agent, and the defaults that bear on its score."""

    def __str__(self) -> str:
        notes = ["scripted"] * self.scripted + [f"{name}={value}" for name, value in self.settings.items()]
        return f"{self.agent} ({', '.join(notes)})" if notes else self.agent


class Run(BaseModel):
    format: int = FORMAT
    suite: str | None = None
    protocol: Protocol
    entrant: Entrant
    versions: dict[str, str] = {}
    listing: dict[TaskId, Listing]
    """What each task is, so that episodes which were never played can be counted in their groups."""
    held_out: list[str] = []
    """Those of its workflows that are in neither the train nor the dev split."""

    def missing(self, results: list[Result]) -> list[Result]:
        """A result with the status `error` for each planned episode that has none.

        People drop out, so a study is scored over the attempts that were finished.
        """
        if self.protocol.mode == HUMAN:
            return []
        played = {(one.task, one.attempt) for one in results}
        played_cases = {(one.task, one.seed) for one in results}
        twins_seeds = {(one.workflow, one.attempt): one.seed for one in results}
        found = []
        for task, about in self.listing.items():
            seeds = (seed for seed in self.protocol.cases.get(task, []) if (task, seed) not in played_cases)
            for attempt in range(1, self.protocol.attempts_at(task) + 1):
                if (task, attempt) not in played:
                    seed = next(seeds, twins_seeds.get((about.workflow, attempt), 0))
                    line = {"task": task, "attempt": attempt, "seed": seed, "mode": self.protocol.mode}
                    found.append(Result.model_validate(dict(about) | line | {"status": "error"}))
        return found

    def conflicts_with(self, other: "Run") -> list[str]:
        """Why the other's cases cannot be added to this run's. Both list their `cases`."""
        ours, theirs = self.protocol, other.protocol
        alike = {
            "cases": ours.cases,
            "attempts": ours.attempts,
            "tasks": {task: theirs.tasks.get(task, version) for task, version in ours.tasks.items()},
            "max_actions": {tier: theirs.max_actions.get(tier, most) for tier, most in ours.max_actions.items()},
        }
        return [*mismatches(ours, theirs.model_copy(update=alike)), *mismatches(self.entrant, other.entrant)]

    def joined_with(self, other: "Run") -> "Run":
        """This run with the other's cases too."""
        joined = self.model_copy(deep=True)
        protocol = joined.protocol
        for task, seeds in other.protocol.cases.items():
            protocol.cases[task] = sorted({*protocol.cases.get(task, []), *seeds})
        protocol.attempts = max(map(len, protocol.cases.values()))
        protocol.tasks |= other.protocol.tasks
        protocol.max_actions |= other.protocol.max_actions
        joined.listing = dict(sorted((joined.listing | other.listing).items()))
        joined.held_out = sorted({*joined.held_out, *other.held_out})
        return joined


def mismatches(stored: BaseModel, wanted: BaseModel) -> Iterator[str]:
    ours = wanted.model_dump()
    for name, theirs in stored.model_dump().items():
        if isinstance(theirs, dict) and theirs != ours[name]:
            keys = [key for key in theirs | ours[name] if theirs.get(key) != ours[name].get(key)]
            some = ", ".join(f"{key} {theirs.get(key)} → {ours[name].get(key)}" for key in keys[:3])
            yield f"{name}: {some}" + f" and {len(keys) - 3} more" * (len(keys) > 3)
        elif theirs != ours[name]:
            yield f"{name}: {theirs} → {ours[name]}"
