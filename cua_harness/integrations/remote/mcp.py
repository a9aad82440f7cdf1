"""One episode as an MCP server. Nothing in it grades, or names the task."""

import hmac
from base64 import b64encode
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
import uvicorn
from mcp import types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from cua_harness.agents.functions import (
    TOOLS_CHANGED,
    as_action,
    functions_for_clients,
    is_browser_action,
    outcome_text,
    page_text,
    status_text,
    tool_listing,
)
from cua_harness.basics.errors import EnvironmentFault
from cua_harness.env import Env
from cua_harness.episode.prompt import write_prompt_for_functions
from cua_harness.protocol.observation import Observation

OBSERVE = {
    "name": "observe",
    "description": "Start here: gives the work to do and, if there is a screen, shows it. Costs no action.",
    "parameters": {"type": "object", "properties": {}},
}
_LOOPBACK = ["127.0.0.1:*", "localhost:*", "[::1]:*"]


class _Server(Server[Any]):
    """Tells clients that its tools can change."""

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))


def _reply(text: str, seen: Observation | None = None, *, failed: bool = False) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=text)]
    if seen and (page := page_text(seen)):
        content.append(types.TextContent(text=page))
    if seen and seen.screenshot:
        content.append(types.ImageContent(data=b64encode(seen.screenshot).decode(), mime_type="image/png"))
    return types.CallToolResult(content=content, is_error=failed)


def create_server(env: Env, on_step: Callable[[EnvironmentFault | None], None]) -> Server[Any]:
    """`on_step` is called before each reply is sent, since a client may kill the server straight after it."""
    prompt = write_prompt_for_functions(env.episode, env.mode)
    env.episode.shown.prompt_for_functions = prompt
    one_at_a_time = anyio.Lock()

    def call(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        if name == OBSERVE["name"]:
            return _reply(f"{prompt}\n\n{status_text(env.observation)}", env.observation)
        if listing := tool_listing(env, name, arguments):
            return _reply(listing)
        try:
            seen = env.step(as_action(env, name, arguments))
        except EnvironmentFault as fault:
            on_step(fault)
            return _reply("The clinic's system has failed, and the episode cannot go on.", failed=True)
        on_step(None)
        text = f"{outcome_text(seen)}\n{TOOLS_CHANGED}" if seen.tools else outcome_text(seen)
        return _reply(text, seen if is_browser_action(env, name) else None, failed=bool(seen.error))

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        async with one_at_a_time:
            functions = [OBSERVE, *functions_for_clients(env)]
        tools = [
            types.Tool(name=one["name"], description=one["description"], input_schema=one["parameters"])
            for one in functions
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Any, parameters: types.CallToolRequestParams) -> types.CallToolResult:
        async with one_at_a_time:
            before = env.observation
            reply = await anyio.to_thread.run_sync(call, parameters.name, parameters.arguments or {})
            changed = env.observation is not before and env.observation.tools
        if changed:
            await context.session.send_tool_list_changed()
        return reply

    return _Server(
        "chartwork", version=version("chartwork"), instructions=prompt, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve_stdio(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)


def _guarded(app: ASGIApp, token: str | None) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("authorization", "") if scope["type"] == "http" else None
        if token and given is not None and not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
            refusal = JSONResponse({"error": "Send the token as Authorization: Bearer TOKEN."}, 401)
            return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guard


def serve_http(server: Server[Any], listening: Any, names: list[str], token: str | None) -> None:
    """On a socket that is already listening. `names` are the host names, beside loopback's, that clients use."""
    hosts = _LOOPBACK + [pattern for name in names for pattern in (name, f"{name}:*")]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts])
    app = server.streamable_http_app(transport_security=security, max_request_body_size=256 * 1024)
    config = uvicorn.Config(_guarded(app, token), log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listening])
