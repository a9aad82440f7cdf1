"""How each vendor's model is reached."""

import json
import logging
import os
import re
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.native_tools import ComputerTool
from pydantic_ai.profiles import ModelProfile

from cua_harness.basics.errors import UsageError

Api = Literal["anthropic", "responses", "chat", "google"]
_KEYS = {"anthropic": ["ANTHROPIC_API_KEY"], "google": ["GOOGLE_API_KEY", "GEMINI_API_KEY"]}
_ADDRESSES = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL")
_NEWER = {
    "anthropic": (r"claude-(?!instant|[1-4]\b|[a-z]+-[34]\b|mythos-preview)", "claude-opus-5-6"),
    "responses": (r"gpt-([6-9]|[1-9]\d)\b", "gpt-6.1-sol"),
}
"""The names that a vendor's coming models may have, and the latest model that pydantic-ai knows."""
_PENDING_CHECKS = re.compile(rb'"pending_safety_checks": ?\[\{')
_NO_KEY = "none"
_TIMEOUT = httpx2.Timeout(600, connect=10)


class _Acknowledging(httpx2.AsyncClient):
    """OpenAI wants its safety checks acknowledged in the reply to the call, which pydantic-ai leaves out."""

    def __init__(self, approve: bool, **options: Any) -> None:
        super().__init__(**options)
        self._approve = approve

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if self._approve and _PENDING_CHECKS.search(await request.aread()):
            body = json.loads(request.content)
            pending = {one["call_id"]: one.get("pending_safety_checks") for one in _items(body, "computer_call")}
            for output in _items(body, "computer_call_output"):
                if checks := pending.get(output["call_id"]):
                    output["acknowledged_safety_checks"] = checks
            headers = {name: value for name, value in request.headers.items() if name != "content-length"}
            request = httpx2.Request("POST", request.url, headers=headers, json=body, extensions=request.extensions)
        return await super().send(request, **options)


def _items(body: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    return [item for item in body.get("input", []) if item.get("type") == kind]


@cache
def _trusted() -> ssl.SSLContext:
    """Reading the certificates takes longer than a short episode."""
    return httpx2.create_ssl_context()


def _is_local(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@dataclass(frozen=True)
class Endpoint:
    api: Api
    model: str
    base_url: str | None

    @property
    def vendor(self) -> str:
        return "openai" if self.api in ("chat", "responses") else self.api

    def key(self) -> str:
        """A server of one's own may need none."""
        names = _KEYS.get(self.api, ["OPENAI_API_KEY"])
        for name in names:
            if key := os.environ.get(name, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise UsageError(f"{name} holds characters that no key has.")
                return key
        if self.base_url is None:
            raise UsageError(f"{names[0]} is not set. Put it in the environment, or in a file named .env.")
        return _NO_KEY

    def setting_names(self) -> set[str]:
        if self.api == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModelSettings

            return set(AnthropicModelSettings.__annotations__)
        if self.api == "google":
            from pydantic_ai.models.google import GoogleModelSettings

            return set(GoogleModelSettings.__annotations__)
        from pydantic_ai.models.openai import OpenAIChatModelSettings, OpenAIResponsesModelSettings

        return set((OpenAIChatModelSettings if self.api == "chat" else OpenAIResponsesModelSettings).__annotations__)

    def _build(self, key: str, client: httpx2.AsyncClient) -> Model:
        # Imported one at a time, because each SDK takes a second or more.
        given: dict[str, Any] = {"api_key": key, "base_url": self.base_url, "http_client": client}
        if self.api == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            profile = AnthropicProvider.model_profile(self._nearest_known(AnthropicProvider.model_profile))
            return AnthropicModel(self.model, provider=AnthropicProvider(**given), profile=profile)
        if self.api == "google":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            # It would warn with every request that it does not call our functions by itself.
            logging.getLogger("google_genai.models").setLevel(logging.ERROR)
            return GoogleModel(self.model, provider=GoogleProvider(**given))
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        from cua_harness.agents.model.lenient import LenientChatModel

        if self.api == "chat":
            return LenientChatModel(self.model, provider=OpenAIProvider(**given))
        profile = OpenAIProvider.model_profile(self._nearest_known(OpenAIProvider.model_profile))
        return OpenAIResponsesModel(self.model, provider=OpenAIProvider(**given), profile=profile)

    def _nearest_known(self, profile_of: Callable[[str], ModelProfile | None]) -> str:
        """A model that is newer than pydantic-ai is taken to work as its vendor's latest does."""
        is_known = ComputerTool in (profile_of(self.model) or {}).get("supported_native_tools", ())
        newer, latest = _NEWER[self.api]
        return latest if not is_known and re.match(newer, self.model) else self.model

    def http_client(self, *, approve: bool = False) -> httpx2.AsyncClient:
        """A proxy from the environment is not used for this machine, since it would be handed the key."""
        addresses = [self.base_url or "", *(os.environ.get(name, "") for name in _ADDRESSES)]
        hosts = [urlsplit(address).hostname or "" for address in addresses]
        direct = {f"all://[{host}]" if ":" in host else f"all://{host}": None for host in hosts if _is_local(host)}
        return _Acknowledging(approve and self.api == "responses", timeout=_TIMEOUT, mounts=direct, verify=_trusted())

    @asynccontextmanager
    async def connect(self, *, approve: bool = False) -> AsyncIterator[Model]:
        async with self.http_client(approve=approve) as client:
            yield self._build(self.key(), client)

    def offline(self, receive: Callable[[httpx2.Request], httpx2.Response] = lambda _: httpx2.Response(400)) -> Model:
        """The model with no key and no network: its requests go to `receive`."""
        return self._build(_NO_KEY, httpx2.AsyncClient(transport=httpx2.MockTransport(receive), timeout=_TIMEOUT))

    def has_computer_tool(self) -> bool:
        return _has_computer_tool(self)


@cache
def _has_computer_tool(endpoint: Endpoint) -> bool:
    return ComputerTool in endpoint.offline().profile.get("supported_native_tools", ())
