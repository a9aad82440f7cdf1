"""`chartwork episodes` and `chartwork act`, over real sockets."""

import json
import re
import socket
import time
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from support.common import eventually, invoke, recorded, started
from support.episode_server import client, serving

TASK = "clinical.dispense.oldest_expired"
START = {"task": TASK, "seed": 5, "mode": "api"}


@pytest.fixture
def owner():
    with serving() as owner:
        yield owner


def test_a_plain_http_client_solves_a_task_by_screenshots():
    actions, screens = recorded(TASK, "screenshot", 5)
    with started("episodes", "--port", 0) as process:
        url, token = (process.stdout.readline().split()[-1] for _ in range(2))
        with client(url, token) as owner, httpx2.Client(timeout=120, trust_env=False) as agent:
            assert TASK in [task["id"] for task in owner.get("/tasks").json()]
            episode = owner.post("/episodes", json=START | {"mode": "screenshot"}).json()
            first = agent.get(episode["agent_url"]).json()
            assert b64decode(first["screenshot"]) == screens[0] and first["instruction"] in first["prompt"]
            seen = [agent.post(episode["agent_url"], json=action).json() for action in actions]
            assert seen[-1]["done"] and not any(one["error"] for one in seen)
            assert not re.search(f"oldest_expired|{episode['id']}", json.dumps([first, seen, episode["agent_url"]]))
            assert owner.post(f"/episodes/{episode['id']}/grade").json()["passed"] is True
        process.terminate()
        assert process.wait(30) == 0


def test_act_observes_and_steps_from_a_shell(owner, tmp_path):
    episode = owner.post("/episodes", json=START | {"mode": "hybrid"}).json()
    shown = invoke("act", episode["agent_url"], "--screenshots", tmp_path).output
    assert "The work:" in shown and '"name":"dispense"' in shown and "[ref=" in shown and "Actions left: 120" in shown
    assert Path(re.search("Screenshot: (.*)", shown)[1]).read_bytes().startswith(b"\x89PNG")
    typed_in_latin_1 = b'{"type": "type", "text": "Zo\xeb"}'.decode(errors="surrogateescape")
    assert "not UTF-8" in invoke("act", episode["agent_url"], typed_in_latin_1).output
    assert "not valid JSON" in invoke("act", episode["agent_url"], "{oops").output
    for action in recorded(TASK, "api", 5)[0]:
        shown = invoke("act", episode["agent_url"], json.dumps(action), "--screenshots", tmp_path).output
    assert "The episode is over (finished)" in shown and owner.post(f"/episodes/{episode['id']}/grade").json()["passed"]
    assert owner.delete(f"/episodes/{episode['id']}").status_code == 204
    assert "no such episode" in invoke("act", episode["agent_url"]).output


def test_an_agents_address_gives_none_of_the_owners_powers(owner):
    episode = owner.post("/episodes", json=START).json()
    for token in ("", "wrong", episode["agent_url"].rpartition("/")[2]):
        with client(owner.base_url, token or "x") as stranger:
            for path in ("/episodes", f"/episodes/{episode['id']}/grade", f"/episodes/{episode['id']}/snapshot"):
                assert stranger.post(path, json=START).status_code == 401
            assert stranger.get("/tasks").status_code == 401
            assert stranger.post(f"{episode['agent_url']}/grade").status_code == 404
            assert stranger.get(f"/agent/{episode['id']}").status_code == 404


def test_grading_ends_an_episode_and_can_be_asked_again(owner):
    episode = owner.post("/episodes", json=START).json()
    for action in recorded(TASK, "api", 5)[0][:-1]:
        owner.post(episode["agent_url"], json=action)
    first, second = (owner.post(f"/episodes/{episode['id']}/grade").json() for _ in range(2))
    assert first == second and (first["passed"], first["ended"]) == (False, "abandoned")
    assert [check["name"] for check in first["checks"] if not check["passed"]] == ["finished"]
    assert owner.post(episode["agent_url"], json={"type": "finish", "outcome": "done"}).status_code == 409


def test_the_owner_branches_and_restores(owner):
    *work, last = recorded(TASK, "api", 5)[0]
    episode = owner.post("/episodes", json=START).json()
    for action in work:
        owner.post(episode["agent_url"], json=action)
    snapshot = owner.post(f"/episodes/{episode['id']}/snapshot").json()
    assert not owner.post(f"/episodes/{episode['id']}/grade").json()["passed"]
    for path in ("/episodes", f"/episodes/{episode['id']}/restore"):
        branch = owner.post(path, json=snapshot).json()
        owner.post(branch["agent_url"], json=last)
        assert owner.post(f"/episodes/{branch['id']}/grade").json()["passed"]
    assert owner.delete(f"/snapshots/{snapshot['snapshot']}").status_code == 204
    assert owner.post("/episodes", json=snapshot).status_code == 404


def test_the_cap_answers_429_and_grading_frees_a_place(owner):
    with ThreadPoolExecutor(7) as pool:
        replies = list(pool.map(lambda _: owner.post("/episodes", json=START), range(7)))
    assert sorted(reply.status_code for reply in replies) == [201] * 4 + [429] * 3
    assert all(reply.headers["Retry-After"] for reply in replies if reply.status_code == 429)
    owner.post(f"/episodes/{next(reply for reply in replies if reply.is_success).json()['id']}/grade")
    assert owner.post("/episodes", json=START).status_code == 201


def test_an_abandoned_episode_is_reaped_and_one_in_use_is_not():
    with serving(places=1, lease=2) as owner:
        episode, until = owner.post("/episodes", json=START).json(), time.monotonic() + 3
        eventually(lambda: owner.get(episode["agent_url"]).raise_for_status() and time.monotonic() > until)
        eventually(lambda: owner.post("/episodes", json=START).status_code == 201)
        assert owner.get(episode["agent_url"]).status_code == 404


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b"\xff\xfe", 400, "not UTF-8"),
        (b"[]", 400, "JSON object"),
        (b"[" * 50_000, 400, "not valid JSON"),
        (b" " * 200_000, 413, "at most 100,000 bytes"),
        (START | {"task": "clinical.dispence.collected"}, 400, "Did you mean"),
        (START | {"mode": "pixels"}, 400, "no mode named"),
        (START | {"seed": -1}, 400, "A seed is"),
        (START | {"seed": "1"}, 400, "seed:"),
        (START | {"pack": "/etc"}, 400, "no such field"),
        ({"snapshot": "nothing"}, 404, "no such snapshot"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_body_gets_a_4xx_and_takes_no_place(body, status, cause):
    with serving(places=1) as owner:
        reply = owner.post("/episodes", **{"content" if isinstance(body, bytes) else "json": body})
        assert reply.status_code == status and cause in reply.json()["error"]
        assert owner.post("/episodes", json=START).status_code == 201


def test_a_huge_body_is_refused_from_its_header_alone(owner):
    episode = owner.post("/episodes", json=START).json()
    path = httpx2.URL(episode["agent_url"]).path
    for target in (path, "/episodes"):
        with socket.create_connection((owner.base_url.host, owner.base_url.port), timeout=20) as raw:
            raw.sendall(f"POST {target} HTTP/1.1\r\nHost: x\r\nContent-Length: 9000000000\r\n\r\n".encode())
            assert b" 413 " in raw.recv(200)
    assert owner.post(episode["agent_url"], content=iter([b" " * 60_000] * 3)).status_code == 413
    assert owner.get(episode["agent_url"]).json()["steps_left"] == 60
