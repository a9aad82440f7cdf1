"""One episode's folder. It appears whole or not at all."""

import shutil
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, JsonValue

from chartwork_ehr.generate.clinic import open_state
from chartwork_ehr.storage.database import Database
from chartwork_ehr.storage.logs import Logs
from chartwork_grader import sums
from chartwork_grader.bases import read_base
from chartwork_grader.case import Case, Ending
from chartwork_grader.chain import chained
from chartwork_grader.grading import Verdict, grade
from chartwork_grader.results import Result
from chartwork_grader.stored import compressed, pretty, read, read_lines
from chartwork_grader.story import Story


class Confirmation(BaseModel):
    """A vendor asked that a person approve the action."""

    reason: str
    answer: Literal["approved", "denied"]


class Mark(BaseModel, frozen=True, allow_inf_nan=False):
    """Where an action pointed on the screen before it, and how far it dragged or scrolled, in the viewport's pixels."""

    kind: Literal["click", "move", "drag", "scroll"]
    x: float
    y: float
    dx: float = 0
    dy: float = 0


class Step(BaseModel):
    """Step 0 is the first observation, and has no action."""

    number: int
    said: str | None = None
    """What the model wrote in the turn that began with this action."""
    notes: str | None = None
    """What the model wrote for itself after this action, because its old turns were about to go."""
    confirmation: Confirmation | None = None
    repaired: bool = False
    """Whether the model's call was oddly packed, and had to be unpacked."""
    action: JsonValue = None
    result: JsonValue = None
    error: str | None = None
    path: str | None = None
    screenshot: str | None = Field(None, pattern=r"^[0-9]+\.png$")
    mark: Mark | None = None
    audit: int
    """The last audit entry once the step was over."""


class EndState(BaseModel):
    ending: Ending
    logs: Logs
    coordinates: Literal["pixels", "0-999"] | tuple[int, int] = "pixels"
    password: str | None = None
    """The one that was made up for an episode that starts at the login page. A replay needs it."""


class Shown(BaseModel):
    """What the agent was given, beyond the results and screenshots in its steps."""

    prompt: str = ""
    prompt_for_functions: str | None = None
    """What a model or an MCP client was told in its place."""
    tools: dict[int, list[Any]] = {}
    """By the step from which they were offered."""
    pages: dict[int, str] = {}
    """By step."""


def graded_files(verdict: Verdict, story: Story) -> dict[str, bytes]:
    return {"verdict.json": pretty(verdict), "story.json": pretty(story)}


def played_files(case: Case, steps: list[Step], end: EndState, shown: Shown) -> dict[str, bytes]:
    return {
        "case.json.gz": compressed(case.model_dump_json().encode()),
        "end.json.gz": compressed(end.model_dump_json().encode()),
        "shown.json.gz": compressed(shown.model_dump_json().encode()),
        "steps.jsonl": chained(steps),
    }


class EpisodeFolder:
    def __init__(self, run: Path, task: str, attempt: int) -> None:
        self.run = run
        self.name = f"{task}.{attempt}"
        self.path = run / "episodes" / self.name

    def save(self, result: Result, files: dict[str, bytes]) -> Result:
        """Gives the result as stored. An earlier play, which an error of ours cut short, is moved to errors/."""
        partial = self.path.with_name(f".{self.name}")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        for name, content in files.items():
            (partial / name).write_bytes(content)
        if self.path.exists():
            (self.run / "errors").mkdir(exist_ok=True)
            self.path.replace(self._set_aside(self.result().reruns))
        plays = 0
        while self._set_aside(plays).exists():
            plays += 1
        if plays:
            result = result.after(read(Result, self._set_aside(plays - 1) / "result.json"))
        (partial / "result.json").write_bytes(line := pretty(result))
        digests = {name: sums.of_bytes(content) for name, content in (files | {"result.json": line}).items()}
        (partial / sums.SUMS).write_bytes(sums.listing(digests))
        partial.replace(self.path)
        return result

    def _set_aside(self, reruns: int) -> Path:
        return self.run / "errors" / f"{self.name}.{reruns}"

    def was_played(self) -> bool:
        """False if an error of ours came before the first step, or the run is a copy without its episodes."""
        return (self.path / "case.json.gz").exists()

    def has_steps(self) -> bool:
        return self.was_played() and bool(self.steps())

    def result(self) -> Result:
        return read(Result, self.path / "result.json")

    def case(self) -> Case:
        return read(Case, self.path / "case.json.gz")

    def end(self) -> EndState:
        return read(EndState, self.path / "end.json.gz")

    def verdict(self) -> Verdict:
        return read(Verdict, self.path / "verdict.json")

    def story(self) -> Story:
        return read(Story, self.path / "story.json")

    def shown(self) -> Shown:
        return read(Shown, self.path / "shown.json.gz")

    def steps(self) -> list[Step]:
        return read_lines(Step, self.path / "steps.jsonl")

    def base(self, case: Case) -> bytes:
        return read_base(self.run, case.base)

    def database(self, case: Case | None = None) -> Database:
        """The record as the agent left it, from the run's folder alone."""
        case = case or self.case()
        database = open_state(self.base(case), case.rows)
        database.replay(self.end().logs)
        return database

    def regrade(self) -> Verdict:
        with self.database(case := self.case()) as database:
            return grade(case, database, self.end().ending)
