"""Chat Completions as open servers really answer it."""

import json

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel


class LenientChatModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
        completion = response.model_dump(warnings=False)
        for choice in completion.get("choices") or []:
            message = choice.get("message") or {}
            if isinstance(text := message.get("content"), str) and "<think>" in text.rpartition("</think>")[2]:
                # pydantic-ai would take thinking that is left open for the reply itself.
                message["content"] += "</think>"
            for call in message.get("tool_calls") or []:
                call["id"] = str(call.get("id") or "")
                call["type"] = "function"
                function = call["function"] = call.get("function") or {}
                function["name"] = str(function.get("name") or "")
                if not isinstance(arguments := function.get("arguments") or "", str):
                    # Encoded twice, it is read later as a call that needed repair.
                    arguments = json.dumps(json.dumps(arguments))
                function["arguments"] = arguments
        return LenientChatCompletion.model_validate(completion)
