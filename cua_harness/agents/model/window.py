"""How many tokens a model's context holds, where that can be known before a request fails."""

from contextlib import suppress
from typing import Any

import httpx2

from cua_harness.agents.model.vendors import Endpoint

_PATIENCE = 10
_NAMES = ("max_model_len", "context_length", "max_context_length", "context_window", "n_ctx")
"""vLLM and SGLang, OpenRouter, Mistral, Groq and llama.cpp each have their own."""


def _stated_in(listed: list[Any], model: str) -> int | None:
    # A server of one model answers to any name.
    entry: Any = listed[0] if len(listed) == 1 else next((one for one in listed if one["id"] == model), {})
    facts = entry | (entry.get("meta") or {})
    return next((facts[name] for name in _NAMES if type(facts.get(name)) is int and facts[name] > 0), None)


async def window_of(endpoint: Endpoint) -> int | None:
    if endpoint.api != "chat" or not endpoint.base_url:
        return endpoint.offline().profile.get("context_window")
    # The list is a courtesy. A server that cannot work at all is found out by the request that follows.
    with suppress(httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError, AttributeError):
        async with endpoint.http_client() as client:
            headers = {"Authorization": f"Bearer {endpoint.key()}"}
            response = await client.get(f"{endpoint.base_url.rstrip('/')}/models", headers=headers, timeout=_PATIENCE)
        return _stated_in(response.json()["data"], endpoint.model)
    return None
