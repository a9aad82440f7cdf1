"""What the episode server does when a reply is lost or a browser crashes."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cua_harness import Env
from cua_harness.integrations.remote import replies
from cua_harness.integrations.remote.hosted import REPLIES_KEPT
from support.common import invoke
from support.episode_server import FINISH, env_of, grade, serving, start

TASK = "clinical.dispense.oldest_expired"
WRITE = {"type": "tool", "name": "send_message", "arguments": {"to": "lab", "reason": "information", "text": "Hi"}}


@pytest.fixture
def owner():
    with serving() as owner:
        yield owner


def post(owner, url, body, key):
    return owner.post(url, json=body, headers={"Idempotency-Key": key})


def writes(owner, episode):
    return len(env_of(owner, episode).episode.database.logs().changes)


def test_a_step_under_one_key_is_taken_once(owner):
    episode, other = start(owner, TASK), start(owner, TASK)
    url = episode["agent_url"]
    first, again = (post(owner, url, WRITE, "a").json() for _ in range(2))
    assert first == again and first["steps_left"] == 59 and writes(owner, episode) == 1
    reused = post(owner, url, FINISH, "a")
    assert reused.status_code == 422 and "another request" in reused.json()["error"]
    assert post(owner, url, WRITE, "b").json()["steps_left"] == 58
    assert post(owner, url, WRITE, "a").json() == first and writes(owner, episode) == 2
    assert post(owner, other["agent_url"], WRITE, "a").is_success and writes(owner, other) == 1
    assert post(owner, url, WRITE, "k" * 256).status_code == 400
    last = post(owner, url, FINISH, "c").json()
    grade(owner, episode)
    assert post(owner, url, FINISH, "c").json() == last


def test_a_retry_whose_reply_is_no_longer_kept_is_refused_and_not_carried_out(owner):
    episode = start(owner, TASK)
    for key in range(REPLIES_KEPT + 1):
        post(owner, episode["agent_url"], WRITE, str(key))
    assert [post(owner, episode["agent_url"], WRITE, key).status_code for key in "01"] == [409, 200]
    assert writes(owner, episode) == REPLIES_KEPT + 1


def test_keys_and_replies_take_bounded_memory(monkeypatch):
    monkeypatch.setattr(replies, "MOST_KEYS", 50)
    kept = replies.Replies(most_replies=3)
    for n in range(200):
        assert kept.once(str(n), b"", lambda n=n: {"n": n}) == {"n": n}
    assert len(kept._entries) == 50 and sum(one.reply is not None for one in kept._entries.values()) == 3


@pytest.mark.parametrize("method", ["step", "reset"])
def test_a_retry_that_arrives_while_the_first_runs_gets_its_reply(monkeypatch, method):
    all_arrived, calls, original = threading.Event(), [], getattr(Env, method)
    arrivals = threading.Barrier(4, action=all_arrived.set, timeout=60)

    def held_up(*arguments):
        calls.append(all_arrived.wait(60))
        return original(*arguments)

    def counting(app):
        def counted(environ, start_response):
            if "HTTP_IDEMPOTENCY_KEY" in environ:
                arrivals.wait()
            return app(environ, start_response)

        return counted

    with serving(around=counting) as owner, ThreadPoolExecutor(4) as pool:
        url, body = "/episodes", {"task": TASK, "mode": "api"}
        if method == "step":
            url, body = start(owner, TASK)["agent_url"], WRITE
        monkeypatch.setattr(Env, method, held_up)
        answers = list(pool.map(lambda _: post(owner, url, body, "a").raise_for_status().text, range(4)))
    assert calls == [True] and len(set(answers)) == 1


def test_the_owners_requests_can_be_retried_too():
    with serving(places=1) as owner:
        wish = {"task": TASK, "mode": "api"}
        episode, again = (post(owner, "/episodes", wish, "a").json() for _ in range(2))
        assert episode == again and post(owner, "/episodes", wish | {"seed": 1}, "a").status_code == 422
        path = f"/episodes/{episode['id']}"
        snapshot, again = (post(owner, f"{path}/snapshot", None, "b").json() for _ in range(2))
        assert snapshot == again
        post(owner, f"{path}/restore", snapshot, "c").raise_for_status()
        owner.post(episode["agent_url"], json=WRITE)
        assert post(owner, f"{path}/restore", snapshot, "c").is_success and writes(owner, episode) == 1
        assert post(owner, "/episodes", wish, "d").status_code == 429
        grade(owner, episode)
        assert post(owner, "/episodes", wish, "d").status_code == 201


@pytest.mark.parametrize("loss", ["cut off", "a proxy's error"])
def test_act_asks_again_for_a_lost_reply(loss):
    lost = []

    def losing(app):
        def lose_one(environ, start_response):
            if lost or not environ["PATH_INFO"].startswith("/agent/"):
                return app(environ, start_response)
            lost.extend(app(environ, lambda *_: None))
            if loss == "cut off":
                start_response("200 OK", [("Content-Length", "500"), ("Connection", "close")])
            else:
                start_response("502 Bad Gateway", [])
            return [b"{"]

        return lose_one

    with serving(around=losing) as owner:
        episode = start(owner, TASK)
        assert "Actions left: 59" in invoke("act", episode["agent_url"], json.dumps(WRITE)).output
        assert lost and writes(owner, episode) == 1


def test_the_open_episodes_are_listed(owner):
    acted, ended, graded = start(owner, TASK, 1), start(owner, TASK, 2, "external"), start(owner, TASK, 3)
    owner.post(acted["agent_url"], json=WRITE)
    owner.post(ended["agent_url"], json=FINISH)
    grade(owner, graded)
    with owner.leases.using(acted["id"]):
        listed = owner.get("/episodes").json()
    assert all(one.pop("idle_seconds") >= 0 for one in listed)
    del acted["observation"], ended["observation"]
    assert listed == [
        acted | {"task": TASK, "seed": 1, "mode": "api", "steps_left": 59, "ended": None},
        ended | {"task": TASK, "seed": 2, "mode": "external", "steps_left": 1999, "ended": "finished"},
    ]


def test_after_a_browser_crash_every_place_comes_free():
    with serving(places=2) as owner:
        stepped, untouched = start(owner, TASK, 1, "dom"), start(owner, TASK, 2, "dom")
        snapshot = owner.post(f"/episodes/{stepped['id']}/snapshot").json()
        window = env_of(owner, stepped).window
        window._host.run(window.tab.page.context.browser.close())
        assert owner.post(stepped["agent_url"], json={"type": "wait"}).status_code == 503
        assert [owner.post(f"/episodes/{stepped['id']}/grade").status_code for _ in range(2)] == [503, 503]
        assert grade(owner, untouched)["ended"] == "abandoned"
        assert owner.get("/episodes").json() == []
        assert start(owner, TASK, 3, "dom")["observation"]["page"]
        owner.post(f"/episodes/{stepped['id']}/restore", json=snapshot).raise_for_status()
        assert owner.post(stepped["agent_url"], json={"type": "wait"}).json()["error"] is None
