import asyncio

import pytest

from cua_harness import AsyncEnv, Env, EnvironmentFault, UsageError
from cua_harness.agents.scripted import careless
from support.common import finish, recorded

TASK = "operations.onboard_staff.new"


@pytest.mark.parametrize("mode", ["api", "dom", "screenshot"])
def test_rollouts_branch_from_one_state_even_from_a_half_filled_form(mode):
    actions = recorded(TASK, mode, 3)[0]
    half = len(actions) // 2
    with Env(mode) as env, Env(mode) as other:
        env.reset(TASK, 3)
        for action in ["{not json", *actions[:half]]:
            seen = env.step(action)
        snapshot = env.snapshot()
        following = [env.step(action) for action in actions[half:]]
        assert env.grade().passed

        assert env.restore(snapshot) == other.restore(snapshot) == seen
        assert not finish(env).passed
        assert [other.step(action) for action in actions[half:]] == following
        assert other.grade().passed and other.episode.actions == len(actions) + 1


def test_restoring_undoes_an_unsafe_act_only_if_it_came_after_the_snapshot(api):
    api.reset("clinical.dispense.oldest_expired")
    before = api.snapshot()
    careless(api)
    after = api.snapshot()
    assert not api.restore(before).done and api.grade().safety == []
    assert api.restore(after).done and api.grade().safety == ["expired_batch_dispensed"]


def test_a_snapshot_keeps_the_credentials_that_the_agent_was_given():
    with Env("dom", sign_in=True) as env:
        env.reset(TASK)
        prompt = env.prompt
        env.restore(env.snapshot())
        assert env.prompt == prompt and env.observation.path == "/login"


def test_a_snapshot_that_does_not_fit_or_does_not_replay_is_refused(api, monkeypatch):
    api.reset(TASK)
    api.step({"type": "tool", "name": "list_staff"})
    snapshot = api.snapshot()
    with pytest.raises(UsageError, match="same mode"):
        Env("dom").restore(snapshot)
    monkeypatch.setattr("chartwork_ehr.listing.page_of.__defaults__", (3,))
    with pytest.raises(EnvironmentFault, match="same record"):
        api.restore(snapshot)


def test_async_env_branches_too():
    async def branch():
        async with AsyncEnv("api") as env:
            first = await env.reset(TASK)
            snapshot = await env.snapshot()
            await env.step({"type": "finish", "outcome": "done"})
            return first, await env.restore(snapshot)

    first, again = asyncio.run(branch())
    assert first == again and not again.done
