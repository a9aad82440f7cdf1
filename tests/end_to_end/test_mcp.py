"""`chartwork mcp` with the official client."""

import asyncio
import os
import sys
from base64 import b64decode

import httpx2
from mcp import Client, StdioServerParameters

from chartwork_grader.runs import RunFolder
from cua_harness import Env
from cua_harness.agents.functions import as_call
from cua_harness.integrations.remote.mcp import create_server
from support.common import LONG_PACK, LONG_TASK, invoke, lines, recorded, started

TASK = "clinical.dispense.oldest_expired"


def command(out, mode):
    return ["mcp", "--task", TASK, "--seed", "5", "--mode", mode, "--out", str(out)]


def over_stdio(out, mode):
    return StdioServerParameters(
        command=sys.executable, args=["-m", "cua_harness", *command(out, mode)], env=dict(os.environ)
    )


def work(server, actions):
    async def session():
        async with Client(server) as client:
            tools, replies = (await client.list_tools()).tools, [await client.call_tool("observe", {})]
            for action in actions:
                fields = {key: value for key, value in action.items() if key != "type"}
                replies.append(
                    await client.call_tool(*([action["type"], fields] if "name" not in action else fields.values()))
                )
            return [tool.name for tool in tools], replies

    return asyncio.run(session())


def test_a_task_is_solved_by_screenshots_over_stdio(tmp_path):
    actions, screens = recorded(TASK, "screenshot", 5)
    tools, replies = work(over_stdio(tmp_path, "screenshot"), actions)
    assert {"observe", "click", "finish"} < set(tools) and not {"dispense", "grade", "fill"} & set(tools)
    assert b64decode(replies[0].content[-1].data) == screens[0] and replies[1].content[-1].mime_type == "image/png"
    assert not any(reply.is_error for reply in replies) and "passed" not in replies[-1].content[0].text.lower()
    assert "oldest_expired" not in str(replies)
    (line,) = lines(tmp_path)
    assert (line["status"], line["seed"]) == ("passed", 5) and (tmp_path / "report/index.html").exists()
    assert RunFolder(tmp_path).episode(TASK, 1).regrade().passed
    assert "already holds this episode's verdict" in invoke(*command(tmp_path, "screenshot")).output


def test_a_task_is_solved_by_tools_over_streamable_http(tmp_path):
    with started(*command(tmp_path, "api"), "--port", 0) as process:
        url = [process.stdout.readline() for _ in range(2)][1].split()[-1]
        with httpx2.Client(trust_env=False, timeout=60) as raw:
            assert raw.post(url, json={}, headers={"Host": "elsewhere.example"}).status_code == 421
            assert raw.post(url, json=" " * 300_000).status_code == 413
        wrong = [{"type": "tool", "name": "dispense", "arguments": {}}, {"type": "invented"}]
        tools, replies = work(url, [*wrong, *recorded(TASK, "api", 5)[0]])
    assert "dispense" in tools and "register_patient" not in tools
    assert [reply.is_error for reply in replies[:4]] == [False, True, True, False]
    assert lines(tmp_path)[0]["status"] == "passed"


def test_a_client_that_leaves_fails_unless_it_never_acted(tmp_path):
    work(over_stdio(tmp_path, "api"), [])
    assert lines(tmp_path) == []
    work(over_stdio(tmp_path, "api"), recorded(TASK, "api", 5)[0][:1])
    assert [(line["status"], line["ended"]) for line in lines(tmp_path)] == [("failed", "abandoned")]


def test_with_a_token_nothing_else_is_answered(tmp_path):
    with started(*command(tmp_path, "api"), "--port", 0, "--token", "secret") as process:
        url = [process.stdout.readline() for _ in range(2)][1].split()[-1]
        with httpx2.Client(trust_env=False, timeout=60) as raw:
            statuses = [raw.post(url, json={}, headers={"Authorization": f"Bearer {one}"}) for one in ("x", "secret")]
    assert [reply.status_code == 401 for reply in statuses] == [True, False]


def test_a_teams_tools_follow_the_role_and_can_be_reached_from_the_first_list():
    notices = []

    async def hear(message):
        notices.append(message.method)

    async def session(env):
        async with Client(create_server(env, lambda fault: None), mode="legacy", message_handler=hear) as client:
            assert client.server_capabilities.tools.list_changed
            first = {tool.name for tool in (await client.list_tools()).tools}
            for action in recorded(LONG_TASK, "api", 5, LONG_PACK)[0]:
                name, arguments = as_call(action)
                if name not in first:
                    assert f'"name":"{name}"' in (await client.call_tool("tool", {})).content[0].text
                    name, arguments = "tool", {"name": name, "arguments": arguments}
                await client.call_tool(name, arguments)
            return first, {tool.name for tool in (await client.list_tools()).tools}

    with Env("api", pack=LONG_PACK) as env:
        env.reset(LONG_TASK, 5)
        first, last = asyncio.run(session(env))
        assert env.grade().passed and env.episode.actions == len(recorded(LONG_TASK, "api", 5, LONG_PACK)[0])
    assert "write_note" in last - first and "register_patient" in first - last
    assert "notifications/tools/list_changed" in notices
