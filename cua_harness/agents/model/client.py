"""A model with its sampling settings, as agents and judges both use it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeVar, cast
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, JsonValue, ValidationError
from pydantic_ai.settings import ModelSettings

from chartwork_ehr.dispatch import explain
from chartwork_ehr.errors import nearest
from cua_harness.agents.base import AgentChoice
from cua_harness.agents.model.vendors import Api, Endpoint
from cua_harness.basics.errors import UsageError

Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Chosen = TypeVar("Chosen", bound=BaseModel)


class ClientOptions(BaseModel, frozen=True):
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    api: Literal["chat", "responses"] | None = None
    retries: int = Field(8, ge=0, le=100)
    price: Annotated[tuple[Rate, ...], Field(min_length=3, max_length=4)] | None = None
    """Dollars for a million tokens of input, of cached input, of output and, if given, of cache writes."""


def options_in(settings: dict[str, JsonValue], kind: type[Chosen]) -> Chosen:
    try:
        return kind.model_validate({name: value for name, value in settings.items() if name in kind.model_fields})
    except ValidationError as error:
        raise UsageError(f"A setting is malformed. {explain(error)}") from None


def _check_address(base_url: str) -> None:
    try:
        address = urlsplit(base_url)
        is_whole = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_whole = False
    if not is_whole:
        raise UsageError("--base-url must start with http:// or https:// and a host, as in http://localhost:8000/v1.")
    if address.path.rstrip("/").endswith("/chat/completions"):
        raise UsageError("--base-url must end before /chat/completions, as in http://localhost:8000/v1.")


def _endpoint(choice: AgentChoice, options: ClientOptions) -> Endpoint:
    vendor, _, model = choice.name.partition(":")
    if not model:
        raise UsageError(f"Name the model, as in {vendor}:NAME.")
    if choice.base_url:
        _check_address(choice.base_url)
    if options.api and vendor != "openai":
        raise UsageError("The setting api applies to openai models only.")
    api = cast(Api, vendor) if vendor != "openai" else options.api or ("chat" if choice.base_url else "responses")
    return Endpoint(api, model, choice.base_url)


@dataclass(frozen=True)
class Client:
    endpoint: Endpoint
    options: ClientOptions
    chosen: dict[str, Any]
    """The model's settings that the user gave, by pydantic-ai's names."""
    recorded: dict[str, JsonValue]

    @classmethod
    def of(cls, choice: AgentChoice, callers_own: frozenset[str] = frozenset()) -> Self:
        """`callers_own` are the names of settings that the caller reads."""
        options = options_in(choice.settings, ClientOptions)
        endpoint = _endpoint(choice, options)
        ours = callers_own | set(ClientOptions.model_fields)
        chosen = {name: value for name, value in choice.settings.items() if name not in ours}
        known = endpoint.setting_names() - {"max_retries", "thinking"} | ours
        if unknown := sorted(set(chosen) - known):
            raise UsageError(f"{choice.name} has no setting named {unknown[0]}.{nearest(unknown[0], known)}")
        caching = str([value for name, value in chosen.items() if "cache" in name])
        if options.price and len(options.price) == 3 and "1h" in caching:
            raise UsageError("A cache that lasts an hour costs more to write. Give price=[IN,CACHED,OUT,WRITE].")
        # How patiently a provider is retried has no bearing on the score, so a run can be resumed with more.
        recorded = {name: value for name, value in choice.settings.items() if name != "retries"}
        if endpoint.api == "chat":
            recorded["api"] = "chat"
        return cls(endpoint, options, chosen, recorded)

    def _effort(self) -> dict[str, Any]:
        if (effort := self.options.effort) is None:
            return {}
        # pydantic-ai cannot know what a server of one's own supports, so that server is left to judge.
        if self.endpoint.api == "chat" and self.endpoint.base_url:
            return {"openai_reasoning_effort": effort}
        return {"thinking": False if effort == "none" else effort}

    def settings(self) -> ModelSettings:
        return cast(ModelSettings, {"cache": True, "max_retries": 0} | self.chosen | self._effort())
