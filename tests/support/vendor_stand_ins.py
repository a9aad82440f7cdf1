"""Loopback servers that speak each vendor's wire format, play a script, and enforce the vendor's rules.

A script is a list of turns. A turn is a list of calls, a text with no call, or a `Fault`, or a function that
makes one from the request. A call is one of Chartwork's actions, which is put in the vendor's native form if the
request offers that, a `Raw` call of a function, or a `Native` action in the vendor's own words. The try-out and
requests for notes are answered without using the script.
"""

import itertools
import json
import re
from base64 import urlsafe_b64decode
from dataclasses import dataclass, field
from hashlib import sha256

from werkzeug import Request, Response

from chartwork_ehr.web.server import Server

KEY = "stand-in-key-0123456789"
FINISH = {"type": "finish", "outcome": "done"}
INPUT, CACHED, OUTPUT = 1000, 400, 50
ASKS_FOR_NOTES = "about to be cleared"


@dataclass
class Fault:
    status: int
    error: dict = field(default_factory=lambda: {"message": "Something went wrong."})


@dataclass
class Raw:
    name: str
    arguments: object


@dataclass
class Native:
    name: str
    fields: dict


@dataclass
class Stopped:
    """A reply that the vendor ended early, for its "length" or as a "refusal"."""

    why: str
    calls: list = field(default_factory=list)


class Refuse(Exception):
    """What a server says of a request that is beyond it, though not wrong."""


@dataclass
class Flagged:
    """An action for which the vendor wants a person's approval."""

    action: dict


def _as_function(call):
    if isinstance(call, Raw):
        return call.name, call.arguments
    if call["type"] == "tool":
        return call["name"], call["arguments"]
    return call["type"], {key: value for key, value in call.items() if key != "type"}


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _wheel(action, direction, amount):
    return {direction: "down" if action["dy"] > 0 else "up", amount: round(abs(action["dy"]) / 114)}


def _is_native(call):
    return isinstance(call, Flagged | Native) or (isinstance(call, dict) and call["type"] != "finish")


def unmarked(node):
    """Without the marks for the cache, which move from request to request, and with pictures as their hashes."""
    if isinstance(node, dict):
        return {key: unmarked(value) for key, value in node.items() if key != "cache_control"}
    if isinstance(node, list):
        return list(map(unmarked, node))
    return hash(node) if isinstance(node, str) and len(node) > 10_000 else node


def _signature(*parts):
    return sha256(json.dumps(unmarked(list(parts)), sort_keys=True).encode()).hexdigest()


def strings_in(node):
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from strings_in(child)
    elif isinstance(node, str):
        yield node


class StandIn:
    listing = None
    """What GET /models says of the model."""

    def __init__(self, script, on_request=None, threads=16):
        self.script, self.on_request = list(script), on_request
        self.bodies, self.try_outs, self.problems, self.served = [], [], [], 0
        self.first_reply = self._does_as_asked
        self.notes = lambda body: f"Notes of request {len(self.bodies)}."
        self.rule = lambda body: None
        """May raise Refuse."""
        self.count = lambda body: INPUT
        self._server = Server(Request.application(self._handle), threads=threads)
        self.url = self._server.url + self.prefix

    def _does_as_asked(self, body):
        asked = re.search(r"Call the tool (\w+)", " ".join(strings_in(self.talk(body)[-1])))
        if not asked:
            return "OK"
        return [{"type": "screenshot"} if asked[1] == "screenshot" else Raw(asked[1], {})]

    def talk(self, body):
        return body["messages"]

    def asks_for_notes(self, body):
        return any(ASKS_FOR_NOTES in text for text in strings_in(self.talk(body)[-1]))

    def extensions(self):
        """For each request after the first, whether it begins with all of the one before."""
        pairs = itertools.pairwise((body.get("tools"), unmarked(self.talk(body))) for body in self.bodies)
        return [tools == more_tools and later[: len(talk)] == talk for (tools, talk), (more_tools, later) in pairs]

    def _next_turn(self, body):
        if any("only tests the connection" in text for text in strings_in(self.talk(body)[:2])):
            self.try_outs.append(body)
            return self.first_reply
        self.bodies.append(body)
        if self.on_request:
            self.on_request(self)
        if self.notes and self.asks_for_notes(body):
            return self.notes
        return self.script.pop(0) if self.script else [FINISH]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.close()
        assert self.problems == []

    def _handle(self, request):
        if request.method == "GET":
            listed = json.dumps({"data": [self.listing]})
            return Response(listed, mimetype="application/json") if self.listing else self._fault(Fault(404))
        body = json.loads(request.get_data())
        if self.key_in(request.headers) != KEY:
            error = {"type": "authentication_error", "code": 401, "message": f"Bad: {self.key_in(request.headers)}"}
            return self._fault(Fault(401, error))
        try:
            assert re.fullmatch(self.path, request.path), request.path
            self.check(body, request.headers)
            self.rule(body)
            turn = self._next_turn(body)
            turn = turn(body) if callable(turn) else turn
            if isinstance(turn, Fault):
                return self._fault(turn)
            self.served += 1
            stopped = turn.why if isinstance(turn, Stopped) else None
            turn = turn.calls or "" if stopped else turn
            text, calls = (turn, []) if isinstance(turn, str) else ("I will act.", turn)
            reply = self.reply(body, text, calls, stopped)
            if body.get("stream"):
                events = [f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in self.events(reply)]
                return Response("".join(events), mimetype="text/event-stream")
            return Response(json.dumps(reply), mimetype="application/json")
        except Refuse as refusal:
            return self._fault(Fault(400, {"message": str(refusal)}))
        except Exception as error:
            self.problems.append(repr(error)[:500])
            return self._fault(Fault(400))

    def _fault(self, fault):
        body = json.dumps({"type": "error", "error": {"code": fault.status} | fault.error})
        return Response(body, fault.status, {"Retry-After": "0"}, mimetype="application/json")

    def key_in(self, headers):
        return headers.get("Authorization", "").removeprefix("Bearer ")

    def id(self, n):
        return f"call_{self.served}_{n}"

    @staticmethod
    def pictures(body):
        """Every PNG in a request, in order, but for one-pixel placeholders."""
        texts = (text.removeprefix("data:image/png;base64,") for text in strings_in(body))
        found = [text for text in texts if text.startswith("iVBORw0KGgo") and len(text) > 120]
        return list(map(urlsafe_b64decode, found))


class Anthropic(StandIn):
    prefix, path, variable = "", "/v1/messages", "ANTHROPIC_API_KEY"
    written = 0
    """Tokens of each request that go into the cache."""

    def names(self, body):
        return [tool.get("name", tool.get("type")) for tool in body["tools"]]

    def check(self, body, headers):
        assert headers["anthropic-version"] and body["max_tokens"] > 0
        for tool in body.get("tools", []):
            if tool.get("type") == "computer_20251124":
                assert "computer-use-2025-11-24" in headers["anthropic-beta"] and tool["display_width_px"]
                assert not re.search("[a-z]-(5-[5-9]|[6-9])", body["model"]), "These models take only the toolset."
        assert sum(text == "ephemeral" for text in strings_in(body)) <= 4
        assert sum(text == "image" for text in strings_in(body)) <= 100
        messages = body["messages"]
        assert messages[0]["role"] == messages[-1]["role"] == "user"
        for asked, answered in itertools.pairwise(messages):
            calls = [(b["id"], b.get("toolset_name")) for b in asked["content"] if b["type"] == "tool_use"]
            results = [b for b in answered["content"] if b["type"] == "tool_result"]
            assert calls == [(b["tool_use_id"], b.get("toolset_name")) for b in results]
            assert answered["content"][: len(results)] == results, "Results come first."
            assert asked["role"] != answered["role"]
            for result in results:
                assert not result.get("is_error") or "image" not in [one["type"] for one in result["content"]]
        for place, message in enumerate(messages):
            assert message["content"] and message["content"][-1]["type"] != "thinking"
            for block in message["content"]:
                assert block["type"] != "text" or block["text"].strip()
                if block["type"] == "thinking":
                    expected = self._bound(body, messages[:place], block["thinking"])
                    assert block["signature"] == expected, "The block is bound to a different conversation"
            if self._thinks(body) and "tool_use" in [block["type"] for block in message["content"]]:
                assert message["content"][0]["type"] == "thinking", "A call goes back with its thinking."

    def _thinks(self, body):
        return body.get("thinking", {}).get("type") != "disabled"

    def _bound(self, body, before, thinking):
        return _signature(body.get("system"), body.get("tools"), before, thinking)

    def _native(self, action):
        if isinstance(action, Native):
            return action.name, action.fields
        at = {"coordinate": [action["x"], action["y"]]} if "x" in action else {}
        return {
            "click": lambda: ("left_click", at),
            "type": lambda: ("type", {"text": action["text"]}),
            "key": lambda: ("key", {"text": action["keys"].replace("Enter", "Return")}),
            "scroll": lambda: ("scroll", at | _wheel(action, "scroll_direction", "scroll_amount")),
            "zoom": lambda: ("zoom", {"region": action["region"]}),
            "screenshot": lambda: ("screenshot", {}),
        }[action["type"]]()

    def reply(self, body, text, calls, stopped):
        kinds, blocks = [tool.get("type") for tool in body.get("tools", [])], []
        if self._thinks(body):
            signature = self._bound(body, body["messages"], "Let me see.")
            blocks.append({"type": "thinking", "thinking": "Let me see.", "signature": signature})
        if text:
            blocks.append({"type": "text", "text": text})
        for n, call in enumerate(calls):
            block = {"type": "tool_use", "id": self.id(n)}
            if _is_native(call) and "computer_toolset_20260801" in kinds:
                block |= dict(zip(("name", "input"), self._native(call), strict=True), toolset_name="computer")
            elif _is_native(call) and "computer_20251124" in kinds:
                name, fields = self._native(call)
                block |= {"name": "computer", "input": {"action": name} | fields}
            else:
                block |= dict(zip(("name", "input"), _as_function(call), strict=True))
            blocks.append(block)
        usage = {"input_tokens": self.count(body) - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
        usage["input_tokens"] -= self.written
        usage["cache_creation_input_tokens"] = self.written
        stop = {"length": "max_tokens", "refusal": "refusal", None: "tool_use" if calls else "end_turn"}[stopped]
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": blocks}
        return message | {"stop_reason": stop, "stop_sequence": None, "usage": usage}

    def events(self, message):
        yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
            elif block["type"] == "thinking":
                empty, delta = {"signature": ""}, {"type": "signature_delta", "signature": block["signature"]}
            else:
                empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
        yield {"type": "message_stop"}


class OpenAI(StandIn):
    prefix, path, variable = "/v1", "/v1/responses", "OPENAI_API_KEY"

    def names(self, body):
        return [tool.get("name", tool["type"]) for tool in body["tools"]]

    def talk(self, body):
        return body["input"]

    def check(self, body, headers):
        assert len(body.get("tools", [])) <= 128
        items = body["input"]
        for place, item in enumerate(items):
            turn = item.get("id", "").split("_")[1:2]
            if item.get("type") == "reasoning":
                assert item["encrypted_content"] == _signature(item["id"])
                assert items[place + 1]["id"].split("_")[1:2] == turn, "Reasoning needs the item that followed it."
            elif item.get("type") in ("computer_call", "function_call") and turn:
                assert f"rs_{turn[0]}" in [one.get("id") for one in items[:place]], "A call needs its reasoning."
        for kind in ("computer_call", "function_call"):
            calls, outputs = (
                [item["call_id"] for item in body["input"] if item.get("type") == wanted]
                for wanted in (kind, f"{kind}_output")
            )
            assert calls == outputs
        for item in body["input"]:
            if item.get("type") == "computer_call_output":
                assert item["output"]["type"] == "computer_screenshot"
                assert item["output"]["image_url"].startswith("data:image/png;base64,")

    def _native(self, action):
        if isinstance(action, Native):
            return {"type": action.name} | action.fields
        return {
            "click": lambda: action | {"button": "left"},
            "key": lambda: {"type": "keypress", "keys": action["keys"].upper().split("+")},
            "scroll": lambda: {"type": "scroll", "x": action["x"], "y": action["y"], "scroll_y": action["dy"]},
        }.get(action["type"], lambda: action)()

    def reply(self, body, text, calls, stopped):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        if stopped == "refusal":
            content = [{"type": "refusal", "refusal": "I cannot help with that."}]
        id = f"rs_{self.served}"
        output = [{"type": "reasoning", "id": id, "summary": [], "encrypted_content": _signature(id)}]
        output.append({"type": "message", "id": f"msg_{self.served}", "role": "assistant", "content": content})
        batch = [call for call in calls if _is_native(call) and {"type": "computer"} in body["tools"]]
        if batch:
            checks = [{"id": "check_1", "message": "It sends a message."} for one in batch if isinstance(one, Flagged)]
            actions = [self._native(getattr(one, "action", one)) for one in batch]
            call = {"type": "computer_call", "id": f"cu_{self.served}", "call_id": self.id("c"), "actions": actions}
            output.append(call | {"pending_safety_checks": checks})
        for n, call in enumerate(call for call in calls if call not in batch):
            name, arguments = _as_function(call)
            ids = {"id": f"fc_{self.served}_{n}", "call_id": self.id(n)}
            output.append({"type": "function_call", "name": name, "arguments": _text(arguments)} | ids)
        usage = {"input_tokens": self.count(body), "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
        usage |= {"input_tokens_details": {"cached_tokens": CACHED}, "output_tokens_details": {"reasoning_tokens": 0}}
        response = {"id": f"resp_{self.served}", "object": "response", "created_at": 1_798_000_000}
        output = [item | {"status": "completed"} for item in output]
        response |= {"model": body["model"], "status": "completed", "output": output, "usage": usage}
        if stopped == "length":
            response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        return response


class Compatible(OpenAI):
    """Chat Completions, as vLLM, llama.cpp and others serve it."""

    path = "/v1/chat/completions"
    encode = staticmethod(_text)
    """How a call's arguments go on the wire."""

    def talk(self, body):
        return body["messages"]

    def names(self, body):
        return [tool["function"]["name"] for tool in body["tools"]]

    def check(self, body, headers):
        calls = [call["id"] for message in body["messages"] for call in message.get("tool_calls", [])]
        assert calls == [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]
        assert len(body.get("tools", [])) <= 128
        for earlier, later in itertools.pairwise(body["messages"]):
            assert earlier["role"] != later["role"] or later["role"] == "tool", "Roles must alternate."
            # A chat template parses them.
            assert all(isinstance(json.loads(c["function"]["arguments"]), dict) for c in later.get("tool_calls", []))

    def reply(self, body, text, calls, stopped):
        functions = [
            {"id": self.id(n), "type": "function", "function": {"name": name, "arguments": self.encode(arguments)}}
            for n, (name, arguments) in enumerate(map(_as_function, calls))
        ]
        message = {"role": "assistant", "content": text} | ({"tool_calls": functions} if calls else {})
        usage = {"prompt_tokens": self.count(body), "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
        completion = {"id": "chat_1", "object": "chat.completion", "created": 1_798_000_000, "model": body["model"]}
        ending = {"length": "length", "refusal": "content_filter", None: "tool_calls" if calls else "stop"}[stopped]
        choice = {"index": 0, "message": message, "finish_reason": ending}
        return completion | {"choices": [choice], "usage": usage | {"prompt_tokens_details": {"cached_tokens": CACHED}}}


class Google(StandIn):
    prefix, path, variable = "", r"/v1beta/models/[\w.-]+:generateContent", "GOOGLE_API_KEY"

    def key_in(self, headers):
        return headers.get("x-goog-api-key")

    def names(self, body):
        declared = [one["name"] for tool in body["tools"] for one in tool.get("functionDeclarations", [])]
        return declared + ["computerUse" for tool in body["tools"] if "computerUse" in tool]

    def talk(self, body):
        return body["contents"]

    def check(self, body, headers):
        for asked, answered in itertools.pairwise(body["contents"]):
            calls = [part for part in asked["parts"] if "functionCall" in part]
            assert len(calls) == sum("functionResponse" in part for part in answered["parts"])
            if calls:
                assert calls[0]["thoughtSignature"] == _signature(calls[0]["functionCall"]["id"])
        parts = [part for content in body["contents"] for part in content["parts"]]
        calls, results = ([part[key] for part in parts if key in part] for key in ("functionCall", "functionResponse"))
        assert [call["name"] for call in calls] == [result["name"] for result in results]
        for call, result in zip(calls, results, strict=True):
            assert ("safety_decision" in call["args"]) == ("safety_acknowledgement" in result["response"])

    def _native(self, call):
        if isinstance(call, Native):
            return call.name, call.fields
        if isinstance(call, Flagged):
            name, fields = self._native(call.action)
            return name, fields | {"safety_decision": {"decision": "require_confirmation", "explanation": "It sends."}}
        at = {"x": round(call["x"] * 1000 / 1280), "y": round(call["y"] * 1000 / 800)} if "x" in call else {}
        return {
            "click": lambda: ("click", at),
            "type": lambda: ("type", {"text": call["text"]}),
            "key": lambda: ("hotkey", {"keys": call["keys"].replace("ctrl", "Control_L").split("+")}),
            "scroll": lambda: ("scroll", at | _wheel(call, "direction", "magnitude_in_wheel_clicks")),
            "screenshot": lambda: ("take_screenshot", {}),
        }[call["type"]]()

    def reply(self, body, text, calls, stopped):
        native, parts = any("computerUse" in tool for tool in body.get("tools", [])), [{"text": text}] * bool(text)
        for n, call in enumerate(calls):
            name, arguments = self._native(call) if native and _is_native(call) else _as_function(call)
            parts.append({"functionCall": {"id": self.id(n), "name": name, "args": arguments}})
            if n == 0:
                parts[-1]["thoughtSignature"] = _signature(self.id(n))
        usage = {
            "promptTokenCount": self.count(body),
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT,
        }
        usual = "STOP" if parts else "MALFORMED_FUNCTION_CALL"
        ending = {"length": "MAX_TOKENS", "refusal": "SAFETY", None: usual}[stopped]
        return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": ending}]} | {
            "usageMetadata": usage | {"totalTokenCount": INPUT + OUTPUT}
        }
