"""Counts tokens in one way for every model, a little high, so that all lose their old turns at the same point."""

import json
from collections.abc import Sequence
from io import BytesIO
from math import ceil

from PIL import Image

from chartwork_ehr.unicode import well_formed
from cua_harness.agents.chat.messages import Content, Message, Reply
from cua_harness.protocol.coordinates import Size

BYTES_IN_A_TOKEN = 3
PIXELS_IN_A_TOKEN = 750
_FRAME = 10
"""What a provider's format adds to each message, call and answer."""
_CUT = "\n[The rest is cut off, because it does not fit in your context. Ask for less at a time.]"


def of_text(text: str) -> int:
    return ceil(len(well_formed(text).encode()) / BYTES_IN_A_TOKEN)


def of_json(value: object) -> int:
    return of_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def of_picture(size: Size) -> int:
    return ceil(size[0] * size[1] / PIXELS_IN_A_TOKEN)


def of_content(content: Content) -> int:
    return sum(of_text(one) if isinstance(one, str) else of_picture(Image.open(BytesIO(one)).size) for one in content)


def of_reply(reply: Reply) -> int:
    """Calls count as our actions, whatever their vendor's wording. A call that came as text is part of the text."""
    calls = [act for call in reply.calls if call.id for act in call.acts]
    return _FRAME + of_text(reply.text) + sum(_FRAME + of_json(act) for act in calls)


def of_messages(messages: Sequence[Message | Reply]) -> int:
    total = 0
    for message in messages:
        if isinstance(message, Reply):
            # Only the provider's count has the thinking, which goes back with the reply.
            total += max(of_reply(message), message.output_tokens)
        else:
            total += _FRAME * (1 + len(message.answers)) + of_content(message.as_content())
    return total


def clipped(text: str, most: int) -> str:
    if of_text(text) <= most:
        return text
    kept = max(0, most - of_text(_CUT)) * BYTES_IN_A_TOKEN
    return well_formed(text).encode()[:kept].decode(errors="ignore") + _CUT
