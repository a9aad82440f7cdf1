"""One request to a model: waiting out the provider's troubles, whose fault a failure is, and the cost."""

import asyncio
import random
import time
from collections.abc import Sequence

from pydantic_ai import exceptions as e
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters

from cua_harness.agents.meter import Meter
from cua_harness.agents.model.client import Client
from cua_harness.agents.model.failures import cause_of, meaning_of
from cua_harness.agents.model.prices import spend_on
from cua_harness.basics.errors import EnvironmentFault, UsageError
from cua_harness.episode.timing import Attributes, Timing

LONGEST_WAIT = 120
_PROVIDERS = {"google": "gcp.gemini"}
"""Where OpenTelemetry's name is not ours."""


class OutOfTime(Exception):
    pass


class Rejected(EnvironmentFault):
    """The provider is there, and will not take this request."""


class Overflow(Rejected):
    """The request does not fit in the model's context."""


async def _request(
    model: Model, client: Client, messages: Sequence[ModelMessage], parameters: ModelRequestParameters, meter: Meter
) -> ModelResponse:
    """Notes the call's timing, by OpenTelemetry's conventions for generative AI."""
    began, response = time.time_ns(), None
    try:
        async with asyncio.timeout(meter.seconds_left) as clock:
            response = await model_request(
                model, messages, model_settings=client.settings(), model_request_parameters=parameters
            )
    except TimeoutError:
        if not clock.expired():
            raise
        raise OutOfTime from None
    finally:
        about: Attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": _PROVIDERS.get(client.endpoint.vendor, client.endpoint.vendor),
            "gen_ai.request.model": model.model_name,
        }
        if response:
            about["gen_ai.usage.input_tokens"] = response.usage.input_tokens
            about["gen_ai.usage.output_tokens"] = response.usage.output_tokens
        meter.calls.append(Timing.since(began, f"chat {model.model_name}", about, failed=response is None))
    meter.charge(spend_on(response, client))
    return response


def _blocked() -> ModelResponse:
    return ModelResponse(parts=[], finish_reason="content_filter")


def _unreadable() -> ModelResponse:
    return ModelResponse(parts=[], finish_reason="error")


async def ask(
    model: Model, client: Client, messages: Sequence[ModelMessage], parameters: ModelRequestParameters, meter: Meter
) -> ModelResponse:
    """An error that is the model's own doing comes back as an empty response, with its `finish_reason`.

    Raises `UsageError` if the whole run must stop, and `EnvironmentFault` if this episode must be run again.
    """
    tries, response = 0, None
    while response is None:
        started = time.monotonic()
        try:
            response = await _request(model, client, messages, parameters, meter)
        except e.ModelAPIError as error:
            match meaning := meaning_of(error):
                case "bad_format":
                    response = _unreadable()
                case "refusal":
                    response = _blocked()
                case "lasting":
                    raise UsageError(cause_of(error)) from None
                case "overflow":
                    raise Overflow(cause_of(error)) from None
                case "passing" | "server_error" if tries < client.options.retries:
                    wait = 2**tries * random.uniform(0.5, 1) if error.retry_after is None else error.retry_after
                    await asyncio.sleep(min(wait, LONGEST_WAIT))
                    tries += 1
                case _:
                    fault = EnvironmentFault if meaning == "passing" else Rejected
                    raise fault(f"The provider failed. {cause_of(error)}") from None
        except e.ContentFilterError:
            response = _blocked()
        except e.UnexpectedModelBehavior:
            response = _unreadable()
    meter.seconds += time.monotonic() - started
    meter.turns += 1
    return response
