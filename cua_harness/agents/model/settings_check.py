"""Finds out before the first episode whether the key, the model and every setting will do."""

import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelAPIError, UserError
from pydantic_ai.messages import BinaryImage, ModelRequest, UserContent, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ThinkingEffort

from chartwork_grader.protocol import Limits
from chartwork_grader.spending import Spend
from cua_harness.agents.meter import Meter
from cua_harness.agents.model.asking import LimitReached, ask
from cua_harness.agents.model.setup import Setup
from cua_harness.env import Env
from cua_harness.errors import EnvironmentFault, UsageError
from cua_harness.space import blank_png

_ASK = "This only tests the connection. Reply with the word OK, and call no tool."
_NOT_IN_THE_BODY = {"timeout", "request_timeout", "first_event_timeout", "cache", "anthropic_betas"}


async def _body(setup: Setup, parameters: ModelRequestParameters) -> Any:
    """The request as the vendor's SDK would send it."""
    bodies = []

    def receive(request: httpx2.Request) -> httpx2.Response:
        bodies.append(json.loads(request.content))
        return httpx2.Response(400, json={"error": {"message": "Not sent."}})

    messages = [ModelRequest([UserPromptPart(_ASK)])]
    with suppress(ModelAPIError), warnings.catch_warnings(action="ignore"):
        try:
            model = setup.endpoint.offline(receive)
            await model_request(model, messages, model_settings=setup.settings(), model_request_parameters=parameters)
        except (UserError, TypeError, ValueError) as error:
            raise UsageError(f"{setup.endpoint.model} cannot take those settings. {error}") from None
    return {key: value for key, value in bodies[0].items() if key != "tools"}


def _words(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        for child in node.values():
            yield from _words(child)
    elif isinstance(node, str):
        yield node.lower()


async def _dropped(setup: Setup, parameters: ModelRequestParameters) -> str | None:
    """pydantic-ai silently drops or rounds what a model does not support, so the request itself is examined."""
    full = await _body(setup, parameters)
    for name in sorted(set(setup.chosen) - _NOT_IN_THE_BODY):
        others = {key: value for key, value in setup.chosen.items() if key != name}
        # Where the SDK has a default, the value given may be just that.
        if await _body(replace(setup, chosen=others), parameters) == full and full.get(name, ...) != setup.chosen[name]:
            return f"{name}={setup.chosen[name]}"
    if effort := setup.options.effort:
        plain = await _body(replace(setup, options=setup.options.model_copy(update={"effort": None})), parameters)
        levels = (set(_words(full)) - set(_words(plain))) & set(get_args(ThinkingEffort))
        if plain == full or levels - {effort}:
            return f"effort={effort}"
    return None


async def check_settings(setup: Setup, parameters: ModelRequestParameters) -> None:
    setup.endpoint.key()
    if dropped := await _dropped(setup, parameters):
        raise UsageError(f"{setup.endpoint.model} does not support {dropped}, at least with the other settings.")


async def try_out(setup: Setup, env: Env, parameters: ModelRequestParameters) -> Spend:
    await check_settings(setup, parameters)
    content: list[UserContent] = [_ASK]
    if env.mode != "api" and setup.options.images:
        content.append(BinaryImage(blank_png(env.space.picture), media_type="image/png"))
    brief = replace(setup, options=setup.options.model_copy(update={"retries": min(setup.options.retries, 2)}))
    meter = Meter(Limits(), lambda _: None)
    try:
        async with setup.endpoint.connect() as model:
            await ask(model, brief, [ModelRequest([UserPromptPart(content)])], parameters, meter)
    except LimitReached:
        raise UsageError("The model's context is too small to hold even the tools.") from None
    except EnvironmentFault as fault:
        raise UsageError(f"A first small request did not work. {fault}") from None
    return meter.spent or Spend()
