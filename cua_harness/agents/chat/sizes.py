"""How large the parts of a request usually are, in tokens as `tokens.py` counts them.

`tests/benchmarks/tokens.py` measures them on the references.
"""

from cua_harness.agents.chat import tokens
from cua_harness.protocol.coordinates import Size
from cua_harness.protocol.modes import Mode

PROMPT_TOKENS = 500
PAGE_TOKENS = 2000
RESULT_TOKENS = 450


def screen_tokens(mode: Mode, picture: Size | None) -> int:
    page = PAGE_TOKENS if mode in ("dom", "hybrid") else 0
    return page + (tokens.of_picture(picture) if picture else 0)
