"""A conversation as pydantic-ai's messages, and its response as a reply. Only where things go differs by vendor."""

import json
from dataclasses import replace

from pydantic_ai.computer_use import ComputerResult, ComputerReturnPart
from pydantic_ai.messages import (
    BinaryImage,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from chartwork_ehr.unicode import well_formed
from cua_harness.agents.chat import packing
from cua_harness.agents.chat.calls import function_call
from cua_harness.agents.chat.history import Briefing
from cua_harness.agents.chat.messages import Answer, Content, Message, Reply, Trouble, pictures_in, text_in
from cua_harness.agents.model.native import NativeCalls
from cua_harness.agents.model.setup import COMPUTER, Setup
from cua_harness.env import Env

_TROUBLES: dict[str, Trouble] = {
    "content_filter": "refusal",
    "length": "output_limit",
    "model_length": "output_limit",
    "abort": "output_limit",
    "error": "bad_format",
}
_BETWEEN = "I will look at the screen."


def _trouble_in(response: ModelResponse) -> Trouble | None:
    """Some servers have reasons of their own, which pydantic-ai passes on only as they came."""
    as_it_came = str((response.provider_details or {}).get("finish_reason"))
    return _TROUBLES.get(response.finish_reason or as_it_came)


class Wire:
    """One for each episode."""

    def __init__(self, setup: Setup, env: Env) -> None:
        self._setup, self._env, self._api = setup, env, setup.client.endpoint.api
        self._native = NativeCalls(*env.space.extent)
        # OpenAI may otherwise shrink a picture. The models that have its computer tool can be told not to.
        is_told = self._api == "responses" and setup.client.endpoint.has_computer_tool()
        self._detail = {"detail": "original"} if is_told else None

    def _image(self, png: bytes) -> BinaryImage:
        return BinaryImage(png, media_type="image/png", vendor_metadata=self._detail)

    def _from_user(self, content: Content) -> UserPromptPart:
        """Text with no picture goes as one string, which every chat template takes."""
        if not pictures_in(content):
            return UserPromptPart(text_in(content))
        parts: list[str | BinaryImage] = []
        for part in content:
            if isinstance(part, bytes):
                parts.append(self._image(part))
            elif parts and isinstance(parts[-1], str):
                parts[-1] += f"\n{part}"
            else:
                parts.append(part)
        return UserPromptPart(parts)

    def reply(self, response: ModelResponse, briefing: Briefing) -> Reply:
        text, calls = well_formed(response.text or ""), []
        for part in response.tool_calls:
            if self._setup.dialect:
                # The server took the call out of the text.
                written = json.dumps({"name": part.tool_name, "arguments": packing.decoded(part.args)})
                text += f"\n<tool_call>\n{written}\n</tool_call>"
            elif native := self._native.read(part):
                calls.append(native)
            else:
                calls.append(function_call(self._env, briefing, part.tool_name, part.args, part.tool_call_id))
        return Reply(
            text=text,
            thinking=response.thinking or "",
            calls=calls,
            trouble=_trouble_in(response),
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            original=self._to_send_back(response),
        )

    def _to_send_back(self, response: ModelResponse) -> ModelResponse:
        """A chat server parses the arguments of earlier calls, and would fail on the model's broken ones for ever."""
        if self._api != "chat":
            return response
        parts: list[ModelResponsePart] = []
        for part in response.parts:
            if isinstance(part, ToolCallPart):
                part = replace(part, args=json.dumps(packing.unpack(part.args, {})[0] or {}))
            elif isinstance(part, TextPart | ThinkingPart):
                part = replace(part, content=well_formed(part.content))
            parts.append(part)
        return replace(response, parts=parts)

    def messages(self, messages: list[Message | Reply], briefing: Briefing) -> list[ModelMessage]:
        opening, *rest = messages
        assert isinstance(opening, Message)
        sent: list[ModelMessage] = [self._opening(opening, briefing.instructions)]
        names: dict[str, str] = {}
        for message in rest:
            if isinstance(message, Message):
                sent += self._message(message, names)
            elif message.has_real_calls:
                sent.append(message.original)
                names = {part.tool_call_id: part.tool_name for part in message.original.tool_calls}
            else:
                sent.append(ModelResponse([TextPart(message.words)]))
        return sent

    def _opening(self, opening: Message, instructions: str | None) -> ModelRequest:
        if instructions is None:
            return ModelRequest([self._from_user(opening.as_content())])
        if self._setup.dialect and self._setup.dialect.as_system:
            return ModelRequest([SystemPromptPart(instructions), self._from_user(opening.as_content())])
        return ModelRequest([self._from_user([f"{instructions}\n", *opening.as_content()])])

    def _message(self, message: Message, names: dict[str, str]) -> list[ModelMessage]:
        if not any(answer.call.id for answer in message.answers):
            return [ModelRequest([self._from_user(message.as_content())])]
        results: list[ModelRequestPart] = []
        after: Content = []
        for answer in message.answers:
            name = names[str(answer.call.id)]
            content: Content = [answer.text, *answer.pictures]
            if answer is message.answers[-1]:
                content += message.content
            if self._is_bare_error(answer, name):
                content, after = content[:1], after + content[1:]
            elif self._api == "chat":
                content, after = [text_in(content)], [*after, *pictures_in(content)]
            results.append(self._result(answer, name, content))
        if message.request:
            after.append(message.request)
        if not after:
            return [ModelRequest(results)]
        if self._setup.options.alternate:
            return [ModelRequest(results), ModelResponse([TextPart(_BETWEEN)]), ModelRequest([self._from_user(after)])]
        return [ModelRequest([*results, self._from_user(after)])]

    def _is_bare_error(self, answer: Answer, name: str) -> bool:
        """Whether the vendor wants an error's text alone as this result."""
        if name != COMPUTER.name or not self._setup.native:
            return False
        if self._api == "anthropic":
            return answer.outcome != "success"
        return self._api == "google" and answer.outcome == "denied"

    def _result(self, answer: Answer, name: str, content: Content) -> ToolReturnPart:
        # One string, because pydantic-ai sends several as a JSON list.
        id, text, images = str(answer.call.id), text_in(content), list(map(self._image, pictures_in(content)))
        if self._is_bare_error(answer, name):
            return ToolReturnPart(name, text, id, outcome=answer.outcome)
        if name != COMPUTER.name or not self._setup.native:
            return ToolReturnPart(name, [text, *images] if images else text, id)
        result = ComputerResult(performed=len(answer.call.acts))
        if answer.call.confirmation is not None and self._setup.options.confirmations == "approve":
            result["confirmed"] = True
        if self._api == "responses":
            # OpenAI's result holds only a picture. This has pydantic-ai send the text after it.
            result["actions_changed"] = True
        return ComputerReturnPart(name, [text, *images], id, metadata=result)
