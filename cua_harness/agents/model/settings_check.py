"""Finds out, without sending anything, whether every setting would reach the model as it was given."""

import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelAPIError, UserError
from pydantic_ai.messages import ModelRequest, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ThinkingEffort

from cua_harness.agents.model.client import Client
from cua_harness.basics.errors import UsageError

_NOT_IN_THE_BODY = {"timeout", "request_timeout", "first_event_timeout", "cache", "anthropic_betas"}


async def _body(client: Client, parameters: ModelRequestParameters) -> Any:
    """The request as the vendor's SDK would send it."""
    bodies = []

    def receive(request: httpx2.Request) -> httpx2.Response:
        bodies.append(json.loads(request.content))
        return httpx2.Response(400, json={"error": {"message": "Not sent."}})

    messages = [ModelRequest([UserPromptPart("Hello.")])]
    with suppress(ModelAPIError), warnings.catch_warnings(action="ignore"):
        try:
            model = client.endpoint.offline(receive)
            await model_request(model, messages, model_settings=client.settings(), model_request_parameters=parameters)
        except (UserError, TypeError, ValueError) as error:
            raise UsageError(f"{client.endpoint.model} cannot take those settings. {error}") from None
    return {key: value for key, value in bodies[0].items() if key != "tools"}


def _words(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        for child in node.values():
            yield from _words(child)
    elif isinstance(node, str):
        yield node.lower()


async def _dropped(client: Client, parameters: ModelRequestParameters) -> str | None:
    """pydantic-ai silently drops or rounds what a model does not support, so the request itself is examined."""
    full = await _body(client, parameters)
    for name in sorted(set(client.chosen) - _NOT_IN_THE_BODY):
        others = {key: value for key, value in client.chosen.items() if key != name}
        # Where the SDK has a default, the value given may be just that.
        if (
            await _body(replace(client, chosen=others), parameters) == full
            and full.get(name, ...) != client.chosen[name]
        ):
            return f"{name}={client.chosen[name]}"
    if effort := client.options.effort:
        plain = await _body(replace(client, options=client.options.model_copy(update={"effort": None})), parameters)
        levels = (set(_words(full)) - set(_words(plain))) & set(get_args(ThinkingEffort))
        if plain == full or levels - {effort}:
            return f"effort={effort}"
    return None


async def check_settings(client: Client, parameters: ModelRequestParameters) -> None:
    client.endpoint.key()
    if dropped := await _dropped(client, parameters):
        raise UsageError(f"{client.endpoint.model} does not support {dropped}, at least with the other settings.")
