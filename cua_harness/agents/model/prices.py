"""What a model's tokens cost."""

from genai_prices import Usage, calc_price
from pydantic_ai.messages import ModelResponse

from chartwork_grader.spending import Spend, Tokens
from cua_harness.agents.model.client import Client

CACHE_WRITE_RATIO = 1.25
"""To plain input, as the vendors that report cache writes bill them."""


def _at_given_price(tokens: Tokens, price: tuple[float, ...]) -> float:
    plain, cached, output, *written = price
    write = written[0] if written else plain * CACHE_WRITE_RATIO
    uncached = tokens.input - tokens.cache_read - tokens.cache_write
    return (uncached * plain + tokens.cache_read * cached + tokens.cache_write * write + tokens.output * output) / 1e6


def spend_on(response: ModelResponse, client: Client) -> Spend:
    used = response.usage
    tokens = Tokens(
        input=used.input_tokens,
        cache_read=used.cache_read_tokens,
        cache_write=used.cache_write_tokens,
        output=used.output_tokens,
    )
    if used.unmeasured_requests:
        return Spend(tokens=tokens)
    if client.options.price:
        return Spend(tokens=tokens, cost=_at_given_price(tokens, client.options.price))
    try:
        return Spend(tokens=tokens, cost=float(response.cost().total_price if used.cost is None else used.cost))
    except (LookupError, ValueError):
        return Spend(tokens=tokens)


def likely_cost(tokens: Tokens, client: Client) -> float | None:
    """Of one request that has not been made."""
    if client.endpoint.api != "anthropic":
        # The other vendors' caches fill by themselves.
        tokens = tokens.model_copy(update={"cache_write": 0})
    if client.options.price:
        return _at_given_price(tokens, client.options.price)
    usage = Usage(
        input_tokens=tokens.input,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
    )
    try:
        return float(calc_price(usage, client.endpoint.model, provider_id=client.endpoint.vendor).total_price)
    except (LookupError, ValueError):
        return None
