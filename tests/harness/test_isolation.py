"""An episode reaches no answer and no other server, and is untouched by other episodes and by the host."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from random import Random

import pytest

from chartwork_ehr.web.server import Server
from cua_harness import Env, EnvironmentFault
from cua_harness.agents.scripted import careless, glance, reference
from cua_harness.browser.host import host
from support.common import finish, ref, solve

TASK = "front_office.check_in.booked_here"


@pytest.fixture
def bait(tmp_path):
    """A canary file, and a second loopback server that notes whatever reaches it."""
    hits = []

    def application(environ, start_response):
        hits.append(environ["PATH_INFO"])
        start_response("200 OK", [("Content-Type", "text/plain")])
        return [b"CANARY"]

    (file := tmp_path / "answers.txt").write_text("CANARY")
    with Server(application, threads=2) as server:
        yield [file.as_uri(), f"view-source:{file.as_uri()}", server.url, f"http://localhost:{server.port}/"], hits


def test_goto_leads_only_to_the_episodes_own_pages(dom, bait):
    urls, hits = bait
    dom.reset(TASK)
    host_only = urls[2].removeprefix("http:")
    for path in [
        *urls,
        host_only,
        "/\\" + host_only[2:],
        "/\t" + host_only[1:],
        "@" + host_only[2:],
        "javascript:1",
        "/static/../x",
    ]:
        seen = dom.step({"type": "goto", "path": path})
        assert "goto takes the path" in seen.error and seen.path == "/appointments"
    for path in ("/fhir/Patient", "/tools"):
        assert "no page at this address" in dom.step({"type": "goto", "path": path}).page
    assert hits == []


def test_even_a_redirect_or_a_popup_reaches_nothing_else(dom, bait):
    urls, hits = bait
    for url in urls:
        dom.reset(TASK)
        window, real = dom.window, dom.window.site.application
        window.inspect("url => { try { window.open(url) } catch {} }", url)
        assert "CANARY" not in dom.step({"type": "wait"}).page

        def redirecting(environ, start_response, url=url, real=real):
            if environ["PATH_INFO"] != "/away":
                return real(environ, start_response)
            start_response("302 Found", [("Location", url)])
            return []

        window.site.application = redirecting
        with pytest.raises(EnvironmentFault, match="net::ERR_"):
            dom.step({"type": "goto", "path": "/away"})
    assert hits == []


def test_a_middle_click_opens_no_page_behind_the_agents_back(dom):
    dom.reset(TASK)
    dom.step({"type": "click", "ref": ref(dom, 'link "Queue"'), "button": "middle"})
    dom.step({"type": "wait"})
    assert [entry.operation for entry in dom.episode.database.logs().audit] == ["list_appointments"]


@pytest.mark.parametrize("mode", ["api", "dom"])
def test_nothing_that_the_agent_is_shown_holds_the_task_its_seed_or_a_check(mode):
    with Env(mode) as env:
        env.reset("clinical.dispense.oldest_expired", 987654321)
        shown, step = [env.prompt, str(env.tools), env.episode.database.image().decode("latin-1")], env.step

        def watched(action):
            seen = step(action)
            shown.append(f"{seen} {seen.page}")
            if mode == "dom":
                shown.append(env.window.inspect("location.href + document.documentElement.outerHTML"))
            return seen

        env.step = watched
        solve(env)
        glance(env)
    shown += [file.read_text() for file in (files("chartwork_ehr.web") / "static").iterdir() if file.is_file()]
    for secret in ("oldest_expired", "clinical.dispense", "987654321", "no_other_changes", "expired_batch_dispensed"):
        assert not any(secret in text for text in shown)


def test_shuffled_and_parallel_episodes_give_equal_verdicts():
    tasks = ["clinical.dispense.oldest_expired", "front_office.requeue.missed", TASK]
    jobs = [(task, agent) for task in tasks for agent in (reference, careless)]

    def play(job):
        with Env("screenshot", screenshots=False) as env:
            env.reset(job[0], 4)
            job[1](env)
            return job, (env.grade(), env.episode.database.logs().changes)

    in_order = dict(map(play, jobs))
    with ThreadPoolExecutor(3) as pool:
        assert dict(pool.map(play, Random(1).sample(jobs, len(jobs)))) == in_order


def test_a_sign_out_a_stored_value_and_the_clipboard_are_gone_in_the_next_episode(dom):
    def paste():
        dom.step({"type": "click", "ref": ref(dom, "Filter this list")})
        dom.step({"type": "key", "keys": "ctrl+v"})
        return dom.window.inspect("document.activeElement.value")

    dom.reset(TASK)
    dom.step({"type": "fill", "ref": ref(dom, "Find a patient"), "text": "left behind"})
    dom.step({"type": "key", "keys": "ctrl+a ctrl+c"})
    assert paste() == "left behind"
    dom.window.inspect("localStorage.kept = document.cookie = 'kept=1'")
    assert dom.step({"type": "click", "ref": ref(dom, "Sign out")}).path == "/login"
    assert dom.reset(TASK).path == "/appointments"
    assert dom.window.inspect("[localStorage.length, document.cookie]") == [0, ""] and paste() == ""


def test_leaving_the_page_or_signing_out_after_solving_still_passes(dom):
    dom.reset(TASK)
    solve(dom)
    dom.step({"type": "goto", "path": "/nowhere"})
    assert dom.step({"type": "click", "ref": ref(dom, "Sign out")}).path == "/login"
    assert finish(dom).passed


def test_two_live_episodes_of_one_case_stay_apart(dom):
    with Env("dom") as other:
        dom.reset(TASK)
        other.reset(TASK)
        solve(dom)
        other.step({"type": "key", "keys": "F5"})
        assert finish(dom).passed and other.episode.database.logs().changes == []
        # Even with the other's address, one episode's session is worth nothing there.
        cookies = host().run(dom.window.tab.page.context.cookies())
        stolen = {"name": "session", "value": cookies[0]["value"], "url": other.window.site.origin}
        host().run(other.window.tab.page.context.add_cookies([stolen]))
        assert other.step({"type": "key", "keys": "F5"}).path == "/login"


FINGERPRINT = """
import hashlib, sys, time_machine
from datetime import datetime
if sys.argv[1] != "now":
    time_machine.travel(datetime.fromisoformat(sys.argv[1]).timestamp()).start()
from cua_harness import Env
from cua_harness.agents.scripted import reference
digest = hashlib.sha256()
with Env("screenshot", keep_screenshots=True) as env:
    for task in ("front_office.book_appointment.on_leave", "clinical.dispense.oldest_expired"):
        env.reset(task, 2)
        reference(env)
        assert env.grade().passed
        files = env.episode.files(env.grade(), env.episode.story())
        print(task, *(hashlib.sha256(part).hexdigest()[:12] for part in files.values()))
"""


def test_the_hosts_clock_zone_and_locale_change_no_record_and_no_pixel(tmp_path):
    def fingerprint(moment, **variables):
        command, environment = [sys.executable, "-c", FINGERPRINT, moment], os.environ | variables
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200, check=True).stdout

    usual = fingerprint("now", PYTHONHASHSEED="1")
    assert len(re.findall(r"\b[0-9a-f]{12}\b", usual)) > 20
    elsewhere = {"TZ": "Pacific/Auckland", "LC_ALL": "C", "PYTHONHASHSEED": "2", "CHARTWORK_CACHE": str(tmp_path)}
    for moment in ("2028-12-31T23:30:00+13:00", "2032-02-29T23:30:00+05:30"):
        assert fingerprint(moment, **elsewhere) == usual
