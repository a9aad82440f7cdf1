import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chartwork_ehr.queue.queries import GetQueue
from cua_harness import AsyncEnv, Env, EnvironmentFault, UsageError
from cua_harness.agents.scripted import reference
from cua_harness.protocol.actions import ACTIONS
from support.common import finish, ref, solve, tool

TASK = "front_office.check_in.booked_here"


@pytest.mark.parametrize("mode", ["screenshot", "dom", "api", "hybrid"])
def test_each_mode_gives_just_its_own_observations_and_actions(mode):
    with Env(mode) as env:
        seen = env.reset(TASK)
        assert (seen.screenshot or b"").startswith(b"\x89PNG") == (mode != "api")
        assert ("[ref=" in (seen.page or "")) == (mode in ("dom", "hybrid"))
        assert bool(env.tools) == (mode in ("api", "hybrid"))
        assert seen.instruction in env.prompt
        worked = [
            env.step(action).error is None
            for action in ({"type": "tool", "name": "get_queue"}, {"type": "goto", "path": "/queue"}, {"type": "wait"})
        ]
        assert worked == [mode in ("api", "hybrid"), mode in ("dom", "hybrid"), mode != "api"]
        assert env.observation.steps_left == seen.steps_left - 3


def test_in_hybrid_mode_the_browser_shows_what_a_tool_wrote():
    with Env("hybrid") as env:
        env.reset(TASK)
        tool(env, "send_message", to="reception", reason="information", text="Written by a tool")
        assert "Written by a tool" in env.step({"type": "click", "ref": ref(env, 'link "Messages"')}).page


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (None, 'an object with a "type"'),
        ("{not json", "not valid JSON"),
        ({"type": "clik"}, "Did you mean click"),
        ({"type": "click"}, "either x and y, or a ref"),
        ({"type": "click", "x": "left", "y": 1}, "x: Enter a number"),
        ({"type": "click", "x": float("nan"), "y": 1}, "not valid JSON"),
        ({"type": "click", "ref": "e1"}, "takes x and y"),
        ({"type": "fill", "ref": "e1", "text": ""}, "no action 'fill' in screenshot mode"),
        ({"type": "finish", "outcome": "success"}, "'done', 'nothing_to_do' or 'stopped'"),
        ({"type": "type", "text": "x" * 200_000}, "at most 100,000 bytes"),
        # Were it read to its end, the last part would be refused as no JSON.
        ({"type": "key", "keys": [*["x" * 1000] * 200, object()]}, "at most 100,000 bytes"),
        ({"type": "type", "text": "\ud800"}, "not valid JSON"),
        ({"type": "type", "text": "hello"}, "No field has the focus"),
        ({"type": "zoom", "region": [0, 0, 5000, 10]}, "on the screen"),
        ({"type": "back"}, "no earlier page"),
        ("[" * 50 + "]" * 50, "nested at most"),
        ("[" * 40_000, "not valid JSON"),
    ],
    ids=lambda value: str(value)[:30].encode(errors="replace").decode(),
)
def test_a_malformed_action_costs_a_step_and_says_why(pixels, action, cause):
    before = pixels.reset(TASK)
    seen = pixels.step(action)
    assert cause in seen.error and seen.steps_left == before.steps_left - 1 and not seen.done


def test_no_tool_call_breaks_the_environment():
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)
    values = st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
        max_leaves=4,
    )
    with Env("api", max_actions=10_000) as env:
        env.reset(TASK)

        @settings(derandomize=True, deadline=None, max_examples=400)
        @given(st.sampled_from(env.tools), st.data())
        def attempt(schema, data):
            names = st.sampled_from(sorted(schema["parameters"]["properties"]) or ["unknown"])
            seen = env.step(
                {"type": "tool", "name": schema["name"], "arguments": data.draw(st.dictionaries(names, values))}
            )
            assert (seen.error is None) != (seen.result is None)

        attempt()
        assert json.loads(env.episode.database.logs().model_dump_json())["audit"]


def test_null_for_an_unused_argument_is_as_good_as_leaving_it_out(api):
    api.reset(TASK)
    assert tool(api, "get_queue", status=None, page=None) == tool(api, "get_queue")


def test_nothing_happens_after_the_end(api):
    api.reset(TASK)
    finish(api, "stopped")
    seen = api.step({"type": "tool", "name": "get_queue"})
    assert (seen.done, seen.ended, seen.error, api.episode.actions) == (True, "finished", "The episode is over.", 1)


def test_unknown_names_get_the_nearest():
    with pytest.raises(UsageError, match="Did you mean screenshot"):
        Env("screenshots")
    with pytest.raises(UsageError, match=r"Did you mean clinical\.dispense\.oldest_expired"):
        Env("api").reset("clinical.dispense.oldest_expird")
    with pytest.raises(UsageError, match="Call reset first"):
        Env("api").step({"type": "finish", "outcome": "done"})


def test_the_prompt_describes_every_action(dom):
    dom.reset(TASK)
    assert all(f"- {name}: " in dom.prompt for name in ACTIONS["dom"]) and "None" not in dom.prompt


@pytest.mark.parametrize("mode", ["dom", "screenshot"])
def test_with_sign_in_an_episode_starts_at_the_login_page(mode):
    with Env(mode, sign_in=True) as env:
        assert env.reset(TASK).path == "/login"
        assert f"the password {env.episode.password}" in env.prompt
        reference(env)
        assert env.grade().passed


def passes(seed):
    with Env("dom") as env:
        env.reset(TASK, seed)
        reference(env)
        return env.grade().passed


def test_env_works_inside_a_running_event_loop():
    async def main():
        return passes(0)

    assert asyncio.run(main())


def test_envs_work_from_several_threads_and_one_env_from_different_ones(dom):
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(passes, range(3)))
        pool.submit(dom.reset, TASK).result()
    solve(dom)
    assert finish(dom).passed


def test_async_envs_run_side_by_side():
    async def play(seed):
        async with AsyncEnv("dom") as env:
            first = await env.reset(TASK, seed)
            assert (await env.step({"type": "goto", "path": "/queue"})).path == "/queue"
            await env.step({"type": "finish", "outcome": "done"})
            assert not (await env.grade()).passed
            return first.instruction

    async def main():
        return await asyncio.gather(*map(play, range(3)))

    assert len(set(asyncio.run(main()))) == 3


def test_env_works_after_a_failed_reset(dom, monkeypatch):
    with pytest.raises(UsageError):
        dom.reset("no.such.task")
    with monkeypatch.context() as patch:
        patch.setattr("chartwork_ehr.scheduling.queries.appointment_rows", lambda *_: 1 / 0)
        with pytest.raises(EnvironmentFault, match="The EHR failed on GET /appointments"):
            dom.reset(TASK)
    dom.reset(TASK)
    solve(dom)
    assert finish(dom).passed


@pytest.mark.parametrize("action", [{"type": "goto", "path": "/queue"}, {"type": "tool", "name": "get_queue"}])
def test_a_crash_in_the_ehr_is_our_fault_and_gives_no_verdict(monkeypatch, action):
    monkeypatch.setattr(GetQueue, "run", lambda *_: 1 / 0)
    with Env("hybrid") as env:
        env.reset(TASK)
        for attempt in (lambda: env.step(action), env.grade):
            with pytest.raises(EnvironmentFault):
                attempt()


def test_a_lost_browser_is_our_fault_and_the_next_reset_replaces_it():
    with Env("screenshot", launch={"args": ["--mute-audio"]}) as env:
        env.reset(TASK)
        env.window._host.run(env.window.tab.page.context.browser.close())
        with pytest.raises(EnvironmentFault, match="The browser failed"):
            env.step({"type": "wait"})
        assert env.reset(TASK).screenshot


def descendants():
    """Each with its command line. Some are short-lived and end before they are read."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            yield process, process.cmdline()


def test_a_frozen_browser_is_our_fault_and_the_next_reset_replaces_it(monkeypatch):
    monkeypatch.setattr("cua_harness.browser.host._PROBE_SECONDS", 2)
    with Env("screenshot", launch={"args": [mark := "--to-be-frozen"]}) as env:
        env.reset(TASK)
        (browser,) = [one for one, words in descendants() if mark in words and "/bin/sh" not in words]
        browser.suspend()
        try:
            env.window._patience = 1
            with pytest.raises(EnvironmentFault, match="did not answer"):
                env.step({"type": "wait"})
            monkeypatch.setattr(env.window, "close", lambda: None)
            assert env.reset(TASK).screenshot
        finally:
            browser.kill()
