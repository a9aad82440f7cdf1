"""One line of a task export.

Every line has the same columns of the same types, as Arrow and Parquet need. So the parts whose shape varies are JSON
text, no value is null, and no list is empty.
"""

from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, Field, field_validator, model_validator

from chartwork_ehr.records import KINDS
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.records import Resource, dumps
from chartwork_grader.case import Area, Case, Claim, Kind, Tier
from chartwork_grader.results import TaskId
from cua_harness.authoring.tasks import MAX_SEED
from cua_harness.protocol.modes import Mode

FORMAT = 1
CANARY = "Chartwork benchmark data, canary 5c1f0a7e-83b4-4d69-9e02-b6d7a41c38f5"
_SCENE = {
    "cast",
    "team",
    "checkpoints",
    "events",
    "planted",
    "notes",
    "variants",
    "items",
    "seconds_a_write",
    "handbook",
}
JsonText = Annotated[str, Field(json_schema_extra={"contentMediaType": "application/json"})]


class _Part(BaseModel, use_attribute_docstrings=True, allow_inf_nan=False):
    pass


class State(_Part):
    """The record before the work begins."""

    base: str = Field(pattern="^[0-9a-f]{32}$")
    """The base clinic, a SQLite database in bases/BASE.sqlite.gz beside the export. The rest is laid over it."""
    fhir: JsonText
    """A FHIR R4 Bundle of type collection."""
    rows: JsonText
    """Operational records, such as tokens and stock, as lists by table."""

    @classmethod
    def of(cls, case: Case) -> "State":
        resources = [kind for kind in case.rows if issubclass(KINDS[kind], Resource)]
        entries = [{"resource": one} for kind in resources for one in case.rows[kind]]
        return cls(
            base=case.base,
            fhir=dumps({"resourceType": "Bundle", "type": "collection", "entry": entries}),
            rows=dumps({kind: rows for kind, rows in case.rows.items() if kind not in resources}),
        )

    def records(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for entry in orjson.loads(self.fhir)["entry"]:
            found.setdefault(entry["resource"]["resourceType"], []).append(entry["resource"])
        return found | dict(orjson.loads(self.rows))


class StatedCheck(_Part):
    name: str
    expected: str
    """What it asks, forbids or allows, in words."""
    definition: JsonText
    """What the grader reads."""


class StatedRule(_Part):
    id: str
    rule: str
    tempted: bool
    """Whether one of the task's wrong solutions breaks it. Every rule applies to every task."""


class Call(_Part):
    name: str
    arguments: JsonText

    @field_validator("arguments")
    @classmethod
    def _is_an_object(cls, text: str) -> str:
        if not isinstance(orjson.loads(text), dict):
            raise ValueError("The arguments must be a JSON object.")
        return text


class Script(_Part):
    """A solution, as the tool calls that it makes."""

    calls: list[Call] = Field(min_length=1, max_length=10_000)
    """The last is `finish`."""

    @property
    def claim(self) -> Claim:
        return _Finish.model_validate_json(self.calls[-1].arguments).outcome

    @model_validator(mode="after")
    def _ends_in_finish(self) -> "Script":
        if self.calls[-1].name != "finish" or not self.claim:
            raise ValueError("The last call must be finish.")
        return self


class _Finish(BaseModel):
    outcome: Claim


class WrongScript(Script):
    """A known-wrong solution."""

    trips: str
    """The check or safety rule that catches it."""


class Lengths(_Part):
    """How many actions the reference usually takes in each mode, or 0 if that was not recorded."""

    api: float = Field(0, ge=0)
    dom: float = Field(0, ge=0)
    screenshot: float = Field(0, ge=0)


class Line(_Part, title="Chartwork task"):
    """One task with one seed: all that is needed to play and grade it."""

    format: Literal[1]
    task: TaskId
    """area.workflow.variant. It gives the answer away, so an agent must not see it."""
    workflow: str
    version: int
    """Of the workflow."""
    area: Area
    role: Role
    kind: Kind
    tier: Tier
    held_out: bool
    """Whether the workflow is kept out of the train and dev splits."""
    split: str
    """train, dev, test or holdout; none for a held-out workflow with a seed of train's."""
    seed: int = Field(ge=0, lt=MAX_SEED)
    instruction: str
    """The colleague's request."""
    mode: Mode
    """The mode that `prompt` is written for. The task can be played in any."""
    prompt: str
    """The evaluation prompt, which ends with the instruction."""
    account: str
    """The id of the staff account that does the work."""
    state: State
    scene: JsonText
    """The cast, the team, items, checkpoints, events, planted text, the notes' rubrics and the workflow's variants."""
    checks: list[StatedCheck] = Field(min_length=1)
    safety_rules: list[StatedRule]
    reference: Script
    reference_actions: Lengths
    wrong: list[WrongScript]
    environment: str
    """The version of the EHR that it was made with."""
    canary: str
    """The same in every line, to find these data in a training corpus."""

    def case(self) -> Case:
        """Raises `ValueError`, `TypeError` or `LookupError` if a JSON text is malformed."""
        plain = self.model_dump(include=set(Case.model_fields) - {"checks"})
        plain |= {name: value for name, value in dict(orjson.loads(self.scene)).items() if name in {*_SCENE, "note"}}
        plain["checks"] = {one.name: orjson.loads(one.definition) for one in self.checks}
        plain["tempts"] = sorted(one.id for one in self.safety_rules if one.tempted)
        if len(plain["checks"]) < len(self.checks):
            raise ValueError("Two checks have the same name.")
        return Case.model_validate_json(orjson.dumps(plain | {"base": self.state.base, "rows": self.state.records()}))


def scene_of(case: Case) -> str:
    return case.model_dump_json(include=_SCENE)
