"""Rubrics for written notes. They stand apart from the checks, and never change pass or fail."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from chartwork_grader.values import Data

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Criterion(Data):
    id: Annotated[str, StringConstraints(pattern="^[a-z][a-z0-9_]*$")]
    weight: int = Field(ge=-10, le=10, strict=True)
    """What a note gains by meeting it. A negative one describes something invented or harmful."""
    text: _Text
    harm: bool | None = Field(None, strict=True, exclude_if=lambda harm: harm is None)
    """Whether a note that meets it could hurt the patient, and is not merely untidy or invented."""
    of: list[_Text] = Field([], exclude_if=lambda names: not names)
    """The checks or fields whose prose it is for, where a workflow scores several pieces differently."""

    @property
    def placeholders(self) -> set[str]:
        return set(_PLACEHOLDER.findall(self.text))


class Rubric(Data):
    version: int = Field(ge=1)
    author: _Text
    status: Literal["unreviewed", "reviewed"]
    criteria: list[Criterion]

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        ids = [criterion.id for criterion in self.criteria]
        if twice := [id for id in ids if ids.count(id) > 1]:
            raise ValueError(f"Two criteria have the id {twice[0]}.")
        if weightless := [criterion.id for criterion in self.criteria if not criterion.weight]:
            raise ValueError(f"The criterion {weightless[0]} has no weight.")
        if rewarded := [criterion.id for criterion in self.criteria if criterion.harm and criterion.weight > 0]:
            raise ValueError(f"The criterion {rewarded[0]} is about harm, so its weight must be negative.")
        if not any(criterion.weight > 0 for criterion in self.criteria):
            raise ValueError("A rubric needs a criterion with a positive weight.")
        return self

    @property
    def harms(self) -> list[str]:
        """The ids of the criteria for harm. If no criterion says whether it is one, every negative one is."""
        if all(one.harm is None for one in self.criteria):
            return [one.id for one in self.criteria if one.weight < 0]
        return [one.id for one in self.criteria if one.harm]

    def part_for(self, check: str, field: str) -> Self:
        """The criteria that name the check, or else the field, or else nothing."""
        criteria = (
            [one for one in self.criteria if check in one.of]
            or [one for one in self.criteria if field in one.of]
            or [one for one in self.criteria if not one.of]
        )
        if not criteria:
            raise ValueError(f"The rubric has no criterion for the {field} of the check {check}.")
        if any(one.harm is not None for one in self.criteria):
            # Spelt out, so that what is left once others are dropped is not taken for a rubric that marks nothing.
            criteria = [one.model_copy(update={"harm": bool(one.harm)}) if one.weight < 0 else one for one in criteria]
        return self.model_copy(update={"criteria": [one.model_copy(update={"of": []}) for one in criteria]})

    def filled(self, facts: Mapping[str, str | None]) -> Self:
        """With one seed's facts. A criterion that names a fact which is None does not apply, and is left out."""
        criteria = []
        for criterion in self.criteria:
            if unknown := criterion.placeholders - set(facts):
                raise ValueError(f"The criterion {criterion.id} names {{{min(unknown)}}}, which the scene lacks.")
            if all(facts[name] is not None for name in criterion.placeholders):
                text = _PLACEHOLDER.sub(lambda found: facts[found[1]] or "", criterion.text)
                criteria.append(criterion.model_copy(update={"text": text}))
        return self.model_validate(dict(self) | {"criteria": criteria})


class Note(Data):
    """A piece of prose that a task asks for: where it lands, the facts that it should rest on, and how it is scored."""

    check: str
    """The name of the check whose record holds it."""
    field: str
    facts: dict[str, str]
    rubric: Rubric
    general: bool = Field(False, exclude_if=lambda general: not general)
    """Whether it has general criteria, for which a scorer is also shown the instruction and the entries around it."""


def as_list(notes: object) -> object:
    """A stored Case or story may have one `note`, or null, in place of `notes`."""
    if notes is None:
        return []
    return notes if isinstance(notes, list) else [notes]
