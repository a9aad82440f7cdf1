"""External mode: agents that bring a browser of their own."""

import json
import os
import re
from html import unescape
from urllib.parse import urlsplit

import pytest
from werkzeug import Response
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from chartwork_ehr.queue.queries import GetQueue
from cua_harness import Env
from cua_harness.agents.scripted import careless, reference
from cua_harness.browser.finding import find_browser
from cua_harness.browser.host import host
from cua_harness.browser.tab import Tab
from cua_harness.protocol.actions import parse
from support.browsing import in_browser, with_browser
from support.common import LONG_PACK, LONG_TASK, invoke, lines, run
from support.episode_server import FINISH, env_of, grade, serving, serving_apart, start, stranger

TASK = "clinical.dispense.oldest_expired"
HTMX = {"HX-Request": "true"}


@pytest.fixture
def owner():
    with serving() as owner:
        yield owner


def external(owner, task=TASK, seed=5, **more):
    return start(owner, task, seed, "external", **more)


def csrf_in(page):
    return re.search(r'name="csrf" value="(\w+)"', page)[1]


def send_message(agent, episode, text="Hello", csrf=None):
    csrf = csrf or csrf_in(agent.get(episode["ehr_url"]).text)
    form = {"csrf": csrf, "to": "lab", "reason": "information", "text": text}
    return agent.post(f"{episode['ehr_url']}/do/send_message", data=form, headers=HTMX)


def logs_of(owner, episode):
    return env_of(owner, episode).episode.database.logs()


def play_in_a_browser(ehr_url, actions, space):
    """Takes a dom episode's actions in a browser that has been given nothing but the address."""
    address = urlsplit(ehr_url)

    async def play():
        own = await host()._playwright.chromium.launch(
            executable_path=find_browser(host()._playwright.chromium.executable_path),
            args=["--no-proxy-server", f"--host-resolver-rules=MAP {address.hostname} 127.0.0.1"],
        )
        try:
            tab = await Tab.blank(own, space)
            await tab.page.goto(ehr_url)
            await tab.settle()
            for action in actions:
                await tab.look(with_picture=False, with_tree=True)
                await tab.act(parse(action, "dom"))
            assert await tab.page.context.cookies() == []
        finally:
            await own.close()

    host().run(play(), patience=300)


@pytest.mark.parametrize(
    ("task", "agent", "options"),
    [
        (TASK, reference, {}),
        (TASK, careless, {}),
        ("clinical.dispense.collected", reference, {"sign_in": True}),
        (LONG_TASK, reference, {"pack": LONG_PACK}),
    ],
    ids=["right", "wrong", "from the login page", "a team with events"],
)
def test_the_same_clicks_leave_the_same_logs_and_verdict_as_in_dom_mode(task, agent, options):
    pack, sign_in = options.get("pack"), options.get("sign_in", False)
    with serving(pack=pack) as owner, Env("dom", screenshots=False, pack=pack) as dom:
        episode = external(owner, task, sign_in=sign_in)
        prompt = owner.get(episode["agent_url"]).json()["prompt"]
        dom.reset(task, 5, password=re.search(r"and the password (\w+)", prompt)[1] if sign_in else None)
        agent(dom)
        *clicks, finish = [step.action for step in dom.episode.steps[1:]]
        # By a name that is not loopback's, so the page is no secure context, as on another host.
        play_in_a_browser(episode["ehr_url"].replace("127.0.0.1", "clinic.test"), clicks, dom.space)
        assert owner.post(episode["agent_url"], json=finish).json()["ended"] == "finished"
        assert logs_of(owner, episode) == dom.episode.database.logs()
        assert env_of(owner, episode).episode.ending == dom.episode.ending
        assert grade(owner, episode) == dom.grade().model_dump(mode="json")
        assert dom.grade().passed == (agent is reference)
        assert bool(dom.episode.case.team and dom.episode.case.events) == bool(pack)


def test_opening_the_address_is_never_the_agents_read(owner):
    episode = external(owner)
    env = env_of(owner, episode)
    with stranger() as agent:
        first, second = (agent.get(episode["ehr_url"]) for _ in range(2))
        assert first.status_code == 200 and first.text == second.text and "Sign out" in first.text
        assert agent.get(f"{episode['ehr_url']}/static/ehr.css").status_code == 200
        assert env.episode.database.last_audit() == env.episode.ending.set_up_through > 0
        assert env.episode.actions == 0
        assert agent.get(f"{episode['ehr_url']}/prescriptions").text == first.text
        assert env.episode.database.last_audit() == env.episode.ending.set_up_through + 1
        assert send_message(agent, episode).status_code == 200
        audited = env.episode.database.last_audit()
        assert "Sent to" in agent.get(episode["ehr_url"]).text
        assert env.episode.database.last_audit() == audited


def test_two_tabs_of_one_profile_keep_to_their_own_records(owner):
    episodes = [external(owner, seed=seed) for seed in (5, 5)]

    def work(browser):
        profile = browser.new_context()
        tabs = [profile.new_page() for _ in episodes]
        for tab, episode in zip(tabs, episodes, strict=True):
            tab.goto(episode["ehr_url"])
            tab.click("nav >> text=Messages")
            tab.click("button[hx-get*=send_message]")
        for n, tab in enumerate(tabs):
            tab.select_option("#field-to", "lab")
            tab.select_option("#field-reason", "information")
            tab.fill("#field-text", f"From tab {n}")
            tab.click("#panel .primary")
            tab.wait_for_selector(".notice >> text=Sent to")
        tabs[0].click("text=Sign out")
        tabs[0].wait_for_selector("#password")
        tabs[1].reload()
        assert tabs[1].is_visible("text=Sign out")

    with_browser(work)
    for n, episode in enumerate(episodes):
        (change,) = logs_of(owner, episode).changes
        assert f"From tab {n}" in json.dumps(change.after)
    with stranger() as agent:
        others = csrf_in(agent.get(episodes[0]["ehr_url"]).text)
        assert send_message(agent, episodes[1], csrf=others).status_code == 403


def test_it_works_behind_a_proxy_that_adds_a_path():
    def proxy(app):
        return DispatcherMiddleware(
            Response(status=418), {"/lab/clinic": lambda environ, start: app(environ | {"SCRIPT_NAME": ""}, start)}
        )

    with serving(public_url="https://lab.example/lab/clinic/", around=proxy) as owner, stranger() as agent:
        here = str(owner.base_url).rstrip("/")
        owner.base_url = f"{here}/lab/clinic"
        episode = external(owner, sign_in=True)
        assert episode["ehr_url"].startswith("https://lab.example/lab/clinic/ehr/")
        episode = json.loads(json.dumps(episode).replace("https://lab.example", here))
        prompt = agent.get(episode["agent_url"]).json()["prompt"]
        username, password = re.search(r"username (\S+) and the password (\w+)", prompt).groups()
        login = agent.get(episode["ehr_url"])
        form = {"csrf": csrf_in(login.text), "username": username, "password": password}
        home = agent.post(here + re.search('<form action="([^"]+)', login.text)[1], data=form)
        assert str(home.url) == f"{episode['ehr_url']}/prescriptions"
        for link in set(re.findall(r'(?:href|src)="(/[^"]*)', home.text)):
            assert agent.get(here + unescape(link)).status_code == 200, link
        onward = json.loads(send_message(agent, episode).headers["HX-Location"])["path"]
        assert (here + onward).startswith(episode["ehr_url"]) and "Sent to" in agent.get(here + onward).text
        assert password not in json.dumps([step.action for step in env_of(owner, episode).episode.steps])


def test_the_address_reaches_nothing_else(owner):
    episode, other = external(owner), external(owner)
    secret, agents_secret = (episode[name].rpartition("/")[2] for name in ("ehr_url", "agent_url"))
    root = str(owner.base_url).rstrip("/")
    with stranger() as agent:
        for path in ("/fhir/metadata", "/fhir/Patient", "/episodes", "/tasks", f"/agent/{secret}", "/%2e%2e/episodes"):
            assert agent.get(episode["ehr_url"] + path).status_code == 404, path
        assert agent.get(f"{episode['ehr_url']}/static/%2e%2e/app.py").status_code == 404
        for path in (f"/agent/{secret}", f"/ehr/{agents_secret}", f"/ehr/{episode['id']}", "/ehr", "/ehr/", "/stock"):
            assert agent.get(root + path).status_code == 404, path
        assert agent.get(f"{root}/episodes", headers={"Authorization": f"Bearer {secret}"}).status_code == 401
        page = agent.get(episode["ehr_url"])
        assert not re.search(f"{agents_secret}|{episode['id']}|oldest_expired", page.text + str(page.headers))
        assert not agent.cookies
    assert env_of(owner, other).episode.actions == 0
    assert "ehr_url" not in start(owner, TASK)


@pytest.mark.parametrize("ending", ["finish", "grade", "limit"])
def test_once_it_is_over_nothing_is_read_or_written(owner, ending):
    episode = external(owner, max_actions=3)
    with stranger() as agent:
        csrf = csrf_in(agent.get(episode["ehr_url"]).text)
        if ending == "finish":
            agent.post(episode["agent_url"], json=FINISH)
        elif ending == "grade":
            grade(owner, episode)
        else:
            assert [agent.get(f"{episode['ehr_url']}/stock").status_code for _ in range(3)] == [200] * 3
        for reply in (send_message(agent, episode, csrf=csrf), agent.get(f"{episode['ehr_url']}/stock")):
            assert reply.status_code == 409 and "episode is over" in reply.text
    verdict = grade(owner, episode)
    assert verdict["ended"] == {"finish": "finished", "grade": "abandoned", "limit": "action_limit"}[ending]
    assert {check["name"]: check["passed"] for check in verdict["checks"]}["no_other_changes"]


def test_a_fault_of_the_ehr_gives_no_score(monkeypatch, tmp_path):
    monkeypatch.setattr(GetQueue, "run", lambda *_: 1 / 0)
    with serving(places=1, out=tmp_path) as owner, stranger() as agent:
        episode = external(owner, "front_office.requeue.missed")
        assert agent.get(f"{episode['ehr_url']}/queue").status_code == 503
        assert agent.post(episode["agent_url"], json=FINISH).status_code == 503
        assert owner.post(f"/episodes/{episode['id']}/grade").status_code == 503
        assert [(line["status"], line["error"]) for line in lines(tmp_path)] == [
            ("error", "The EHR failed on GET /queue.")
        ]
        external(owner, "front_office.requeue.missed")


def test_odd_requests_are_refused_and_are_no_fault_of_ours(owner):
    episode = external(owner)
    form, url = {"Content-Type": "application/x-www-form-urlencoded"}, episode["ehr_url"]
    with stranger() as agent:
        replies = [
            (405, agent.head(f"{url}/stock")),
            (413, agent.post(f"{url}/do/send_message", content=b"x" * 300_000, headers=form)),
            (413, agent.post(f"{url}/do/send_message", content=iter([b"x" * 100_000] * 3), headers=form)),
            (403, agent.post(f"{url}/do/send_message", content=b"\xff=\xfe&%ff=%00", headers=form)),
            (403, agent.post(f"{url}/login", content=b"--", headers={"Content-Type": "multipart/form-data"})),
            (403, agent.post(url, json={})),
            (404, agent.get(f"{url}/%ff%00?%ff=%ed%a0%80")),
            (200, agent.get(f"{url}//stock")),
            (404, agent.get(f"{url}/{'x' * 30_000}")),
            (200, agent.get(f"{url}/stock", headers={"Cookie": "session=other", "Host": "a b"})),
            (422, send_message(agent, episode, "x" * 200_000)),
        ]
    assert [reply.status_code for _, reply in replies] == [status for status, _ in replies]
    assert max(len(step.model_dump_json()) for step in env_of(owner, episode).episode.steps) < 5000
    assert grade(owner, episode)["ended"] == "abandoned"


def test_a_key_that_is_typed_into_a_form_is_stored_nowhere(owner):
    episode, key = external(owner), "sk-" + "a1" * 20
    with stranger() as agent:
        assert send_message(agent, episode, f"Note:{key}").status_code < 400
    stored = logs_of(owner, episode).model_dump_json() + str(env_of(owner, episode).episode.steps)
    assert "Note:[KEY]" in stored and key not in stored


def test_using_the_ehr_renews_the_lease(owner):
    episode = external(owner)
    (hosted,) = owner.leases.open_episodes()
    before = hosted.used
    with stranger() as agent:
        agent.get(f"{episode['ehr_url']}/stock")
        owner.leases._drop_unused_since(before, wait=True)
        assert agent.get(episode["ehr_url"]).status_code == 200
        owner.leases._drop_unused_since(hosted.used, wait=True)
        assert agent.get(episode["ehr_url"]).status_code == 404


def test_what_does_not_apply_is_refused_in_plain_words(owner, tmp_path):
    episode = external(owner)
    assert "has no snapshots" in owner.post(f"/episodes/{episode['id']}/snapshot").json()["error"]
    assert "Use finish" in owner.post(episode["agent_url"], json={"type": "tool", "name": "get_queue"}).json()["error"]
    wish = {"task": TASK, "mode": "external", "coordinates": "0-999"}
    assert "do not apply" in owner.post("/episodes", json=wish).json()["error"]
    assert "`chartwork episodes` serves it" in run(tmp_path, "reference", mode="external").output


def test_a_server_with_no_browser_keeps_a_run_that_is_read_and_ranked_apart(tmp_path):
    out, no_browser = tmp_path / "external", os.environ | {"CHARTWORK_BROWSER": "/no/such/program"}
    run(tmp_path / "api", "reference", tasks=TASK)
    seed = lines(tmp_path / "api")[0]["seed"]
    with serving_apart("--out", out, "--name", "mine", env=no_browser) as owner, stranger() as agent:
        assert "CHARTWORK_BROWSER" in owner.post("/episodes", json={"task": TASK, "mode": "dom"}).json()["error"]
        episode = external(owner, seed=seed)
        shown = invoke("act", episode["agent_url"]).output
        assert f"EHR: {episode['ehr_url']}" in shown and "The work:" in shown and "Actions left: 2000" in shown
        send_message(agent, episode, "Is the analyser on?")
        assert "The episode is over (finished)" in invoke("act", episode["agent_url"], json.dumps(FINISH)).output
        owner.process.terminate()
        assert owner.process.wait(60) == 0
    (line,) = lines(out)
    assert (line["mode"], line["status"], line["actions"], line["reference_actions"]) == ("external", "failed", 2, None)
    assert invoke("verify", out).exit_code == 0 and "0 verdicts changed" in invoke("regrade", out).output
    assert invoke("export", "atif", out, "--out", tmp_path / "atif").exit_code == 0
    trajectory = next((tmp_path / "atif").glob("*.json")).read_text()
    assert "Is the analyser on?" in trajectory and episode["ehr_url"].rpartition("/")[2] not in trajectory
    assert "own browser" in invoke("replay", out).output
    assert "own browser" in invoke("export", "pairs", out, "--out", tmp_path / "pairs.jsonl").output
    compared = invoke("compare", tmp_path / "api", out, "--leaderboard", page := tmp_path / "board.html").output
    assert "cannot be ranked together" in compared and "2 requests" in compared and "1 shared case" in compared
    assert page.read_text().count("<section>") == 2 and page.read_text().count("Median requests") == 1

    def look(page):
        page.wait_for_selector("#step >> text=Is the analyser on?")
        assert page.is_visible("#record >> text=Step 1")

    in_browser((out / "report/episodes.html").as_uri(), look)
