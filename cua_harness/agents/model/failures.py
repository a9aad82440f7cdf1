"""What a provider's error means. Servers agree on neither its status nor its code, so its words are read too."""

import re
from typing import Literal

from pydantic_ai import exceptions as e

from cua_harness.basics.credentials import redact

Meaning = Literal["overflow", "bad_format", "refusal", "lasting", "passing", "server_error", "rejected"]

_OVERFLOW = re.compile(
    r"""
    exceed_context_size | context_length_exceeded | maximum\ (context|model|prompt)\ length
    | (exceed|longer\ than|greater\ than|not\ fit|too\ (long|large)\ for) .{0,60} context
    | context .{0,30} (exceeded|overflow|is\ full)
    | (prompt|input) .{0,30} is\ too\ long
    | input\ token\ count .{0,20} exceeds
    | `inputs` .{0,40} (must\ be\ <=|must\ have\ less\ than)
    | request_too_large | (payload|entity)\ too\ large
    """,
    re.I | re.X,
)
"""As llama.cpp, vLLM, SGLang, Ollama, LM Studio, TGI and the vendors put it."""
_BAD_CALL = re.compile(
    r"""
    pars(e|ing) .{0,30} (tool|function)[\ _]?call | (tool|function)[\ _]?call .{0,30} (pars|validation\ failed)
    | tool_use_failed | failed\ to\ parse\ input\ at\ pos | output\ that\ does\ not\ match\ the\ expected
    """,
    re.I | re.X,
)
_REFUSAL = re.compile(r"content_filter|content_policy_violation|violating our usage polic", re.I)
_LASTING = {
    e.ModelAuthenticationError: "The provider refused the key.",
    e.ModelNotFoundError: "The provider does not know that model, or has nothing at that address.",
    e.ModelQuotaExceededError: "The account has run out of credit.",
}
_PASSING = (
    e.ModelRateLimitError,
    e.ModelUnavailableError,
    e.ModelConnectionError,
    e.ModelRequestTimeout,
    e.ModelEmptyResponseError,
    e.ModelInvalidResponseError,
)


def meaning_of(error: e.ModelAPIError) -> Meaning:
    if isinstance(error, tuple(_LASTING)):
        return "lasting"
    if isinstance(error, _PASSING):
        return "passing"
    words = str(error.body)[:2000]
    # Before the overflow, since a server may quote the model's own words here.
    if _BAD_CALL.search(words):
        return "bad_format"
    too_large = getattr(error, "status_code", None) == 413
    if isinstance(error, e.ModelContextWindowExceededError) or too_large or _OVERFLOW.search(words):
        return "overflow"
    if _REFUSAL.search(words):
        return "refusal"
    return "server_error" if isinstance(error, e.ModelServerError) else "rejected"


def cause_of(error: e.ModelAPIError) -> str:
    ours = [words for kind, words in _LASTING.items() if isinstance(error, kind)]
    return " ".join([*ours, redact(" ".join(str(error).split()))[:500]])
