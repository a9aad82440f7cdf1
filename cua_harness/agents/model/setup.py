"""A model's settings as an agent: how it acts, what it sees, and how much it keeps."""

import re
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, JsonValue
from pydantic_ai.computer_use import COMPUTER_KIND
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.native_tools import ComputerTool
from pydantic_ai.tools import ToolDefinition

from cua_harness.agents.base import ADAPTED, AgentChoice
from cua_harness.agents.chat.dialects.loading import DialectChoice, load_dialect
from cua_harness.agents.chat.history import METHOD, Briefing, Budget
from cua_harness.agents.model.client import Client, options_in
from cua_harness.basics.errors import UsageError
from cua_harness.env import Env
from cua_harness.protocol.coordinates import Coordinates, Size
from cua_harness.protocol.modes import Mode

COMPUTER = ToolDefinition(name="computer", parameters_json_schema={"type": "object"}, tool_kind=COMPUTER_KIND)
"""Stands for the vendor's own tool, which pydantic-ai sends in its place."""


def _as_typed(value: object) -> object:
    """32k and 32,000 are both 32000."""
    if isinstance(value, str) and (typed := re.fullmatch(r"(\d{1,3}(?:[,_ ]?\d{3})*) ?([km]?)", value.strip().lower())):
        return int(re.sub(r"\D", "", typed[1])) * {"": 1, "k": 1000, "m": 1_000_000}[typed[2]]
    return value


class Options(BaseModel, frozen=True):
    computer: Literal["native", "functions"] | None = None
    dialect: str | None = None
    confirmations: Literal["approve", "deny"] = "approve"
    images: bool = True
    context: Annotated[int, BeforeValidator(_as_typed), Field(ge=2000, le=10_000_000)] = Budget.context
    max_images: int | None = Field(None, ge=1, le=3000)
    keep_screens: int = Field(Budget.keep_screens, ge=1, le=1000)
    alternate: bool = False
    """Whether a word of the assistant's must come between a tool's result and the user's next message."""


def _client_and_options(choice: AgentChoice) -> tuple[Client, Options]:
    choice = replace(choice, settings=choice.settings | choice.adapted)
    return Client.of(choice, frozenset(Options.model_fields)), options_in(choice.settings, Options)


def _uses_native_tool(client: Client, options: Options, mode: Mode) -> bool:
    if options.dialect and options.computer:
        raise UsageError("A dialect takes the place of the computer tool, so give only one of dialect and computer.")
    offered = mode == "screenshot" and client.endpoint.has_computer_tool()
    if options.computer == "native" and not offered:
        raise UsageError(f"{client.endpoint.model} has no native computer tool in {mode} mode.")
    return offered and options.computer != "functions" and not options.dialect


def own_coordinates(choice: AgentChoice, mode: Mode) -> Coordinates:
    """Those that the model was trained to point in."""
    client, options = _client_and_options(choice)
    if options.dialect and options.dialect != "json":
        return load_dialect(options.dialect).coordinates
    is_gemini = "gemini" in client.endpoint.model.lower()
    if is_gemini and mode != "api" and not _uses_native_tool(client, options, mode):
        return "0-999"
    return "pixels"


@dataclass(frozen=True)
class Setup:
    choice: AgentChoice
    client: Client
    options: Options
    native: bool
    dialect: DialectChoice | None
    mode: Mode
    picture: Size

    @classmethod
    def of(cls, choice: AgentChoice, env: Env) -> Self:
        client, options = _client_and_options(choice)
        if not options.images and env.mode == "screenshot":
            raise UsageError("images=false leaves the model nothing to see in screenshot mode.")
        native = _uses_native_tool(client, options, env.mode)
        if native and env.space.coordinates == "0-999":
            raise UsageError(
                f"{client.endpoint.model}'s own computer tool settles how it points, so --coordinates 0-999 does not "
                "apply. Leave it out, or add --agent-arg computer=functions."
            )
        dialect = load_dialect(options.dialect) if options.dialect else None
        return cls(choice, client, options, native, dialect, env.mode, env.space.picture)

    @property
    def sees_images(self) -> bool:
        return self.mode != "api" and self.options.images

    @property
    def budget(self) -> Budget:
        options = self.options
        usual = max(Budget.max_images, 3 * options.keep_screens)
        if self.dialect and self.dialect.max_images:
            usual = self.dialect.max_images
        return Budget(options.context, options.max_images or usual, options.keep_screens)

    @property
    def recorded(self) -> dict[str, JsonValue]:
        recorded = dict(self.client.recorded)
        recorded["history"] = METHOD
        recorded["context"] = self.budget.context
        if self.sees_images:
            recorded["max_images"] = self.budget.max_images
        if self.dialect:
            recorded["dialect"] = self.dialect.name
        elif self.mode == "screenshot":
            recorded["computer"] = "native" if self.native else "functions"
        if self.native:
            recorded["confirmations"] = self.options.confirmations
        if self.choice.adapted:
            recorded[ADAPTED] = " ".join(sorted(self.choice.adapted))
        return recorded

    def parameters(self, briefing: Briefing) -> ModelRequestParameters:
        if self.dialect:
            return ModelRequestParameters()
        tools = [
            ToolDefinition(
                name=one["name"],
                description=one["description"],
                parameters_json_schema=deepcopy(one["parameters"]),
                strict=False,
            )
            for one in briefing.functions
            if one["name"] == "finish" or not self.native
        ]
        if not self.native:
            return ModelRequestParameters(function_tools=tools)
        native = ComputerTool(display_size=self.picture)
        return ModelRequestParameters(function_tools=[*tools, COMPUTER], native_tools=[native])
