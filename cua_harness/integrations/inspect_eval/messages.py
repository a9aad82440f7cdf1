"""A conversation as Inspect's messages, and Inspect's output as a reply."""

from base64 import b64encode
from dataclasses import replace
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageTool,
    ChatMessageUser,
    ContentImage,
    ContentText,
    ModelOutput,
)

from cua_harness.agents.chat.calls import function_call
from cua_harness.agents.chat.history import Briefing
from cua_harness.agents.chat.messages import Call, Content, Message, Reply, Trouble
from cua_harness.env import Env

_TROUBLES: dict[str, Trouble] = {"content_filter": "refusal", "max_tokens": "output_limit"}


def as_parts(content: Content) -> list[Any]:
    parts: list[Any] = []
    for part in content:
        if isinstance(part, str):
            parts.append(ContentText(text=part))
        else:
            parts.append(ContentImage(image=f"data:image/png;base64,{b64encode(part).decode()}"))
    return parts


def reply_in(output: ModelOutput, env: Env, briefing: Briefing) -> Reply:
    calls = []
    for call in output.message.tool_calls or []:
        if call.parse_error:
            calls.append(Call(call.function, [call.parse_error], call.id))
        else:
            calls.append(function_call(env, briefing, call.function, call.arguments, call.id))
    reply = Reply(output.message.text, calls=calls, trouble=_TROUBLES.get(output.stop_reason), original=output.message)
    if not (used := output.usage):
        return reply
    sent = used.input_tokens + (used.input_tokens_cache_read or 0) + (used.input_tokens_cache_write or 0)
    return replace(reply, input_tokens=sent, output_tokens=used.output_tokens)


def _ours(message: Message, names: dict[str, str]) -> list[ChatMessage]:
    if not any(answer.call.id for answer in message.answers):
        return [ChatMessageUser(content=as_parts(message.as_content()))]
    sent: list[ChatMessage] = []
    for answer in message.answers:
        content: Content = [answer.text, *answer.pictures]
        if answer is message.answers[-1]:
            content += message.content
        id = str(answer.call.id)
        sent.append(ChatMessageTool(content=as_parts(content), tool_call_id=id, function=names[id]))
    if message.request:
        sent.append(ChatMessageUser(content=message.request))
    return sent


def as_chat(messages: list[Message | Reply]) -> list[ChatMessage]:
    sent: list[ChatMessage] = []
    names: dict[str, str] = {}
    for message in messages:
        if isinstance(message, Message):
            sent += _ours(message, names)
        elif message.has_real_calls:
            sent.append(message.original)
            names = {call.id: call.function for call in message.original.tool_calls}
        else:
            sent.append(ChatMessageAssistant(content=message.words))
    return sent
