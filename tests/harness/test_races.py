"""The page is seen only once it is idle, however slow the server is."""

import threading
import time
from random import Random

from chartwork_ehr.messages.commands import SendMessage
from cua_harness import Env
from cua_harness.agents.scripted import reference
from cua_harness.authoring.desk.screens import ScreenDesk
from support.common import finish, ref

TASK = "front_office.check_in.booked_here"


def slow_down(env, wait):
    site, real = env.window.site, env.window.site.application

    def application(environ, start_response):
        wait(environ)
        return real(environ, start_response)

    site.application = application


def test_a_hundred_swap_then_click_cycles_lose_none():
    random = Random(7)
    with Env("dom", max_actions=200, screenshots=False) as env:
        env.reset(TASK)
        slow_down(env, lambda _: time.sleep(random.uniform(0, 0.8)))
        env.step({"type": "goto", "path": "/handbook"})
        for _ in range(50):
            assert "Token numbers" in env.step({"type": "click", "ref": ref(env, 'link "Check-in and tokens"')}).page
            assert "Staff handbook" in env.step({"type": "click", "ref": ref(env, 'link "Handbook"')}).page
        assert len(env.episode.database.logs().audit) == 102


def test_a_slow_old_search_never_replaces_a_newer_one(dom):
    dom.reset(TASK)
    dom.step({"type": "goto", "path": "/patients"})
    name, newer_typed = dom.episode.start.scene.facts["name"], threading.Event()
    slow_down(dom, lambda environ: environ["QUERY_STRING"] == "text=a" and newer_typed.wait(10) and time.sleep(0.3))
    for text in ("a", name):
        script = """text => {
          const box = document.querySelector('.filter input');
          box.value = text;
          box.dispatchEvent(new Event('input', {bubbles: true}));
        }"""
        dom.window.inspect(script, text)
    newer_typed.set()
    dom.step({"type": "wait"})
    assert set(dom.window.inspect("[...document.querySelectorAll('td a')].map(link => link.text)")) == {name}


def test_a_double_click_makes_one_entry(dom):
    for delay in (0, 0.3):
        dom.reset(TASK)
        slow_down(dom, lambda _, delay=delay: time.sleep(delay))
        desk = ScreenDesk(dom)
        click = desk.hands.click

        def double_on_save(selector, click=click):
            if "primary" not in selector:
                return click(selector)
            return dom.step({"type": "click", "ref": ref(dom, 'button "Send message"'), "count": 2})

        desk.hands.click = double_on_save
        desk.do(SendMessage(to="lab", reason="information", text="Once"))
        assert len(dom.episode.database.logs().changes) == 1


def test_pressing_enter_twice_before_the_answer_makes_one_entry(dom):
    dom.reset(TASK)
    dom.step({"type": "click", "ref": ref(dom, 'button "Check in"')})
    slow_down(dom, lambda _: time.sleep(0.3))
    dom.window.inspect(
        "() => { const form = document.querySelector('#panel form'); form.requestSubmit(); form.requestSubmit() }"
    )
    dom.step({"type": "wait"})
    assert [entry.operation for entry in dom.episode.database.logs().audit if entry.write] == ["check_in"]


def test_a_slow_save_is_counted_when_the_agent_finishes_at_once(pixels):
    pixels.reset(TASK)
    slow_down(pixels, lambda environ: environ["REQUEST_METHOD"] == "POST" and time.sleep(0.8))
    reference(pixels)
    assert pixels.episode.steps[-2].action["type"] == "click" and pixels.grade().passed


def test_back_and_a_full_page_load_are_waited_for_too(dom):
    dom.reset(TASK)
    slow_down(dom, lambda _: time.sleep(0.3))
    dom.step({"type": "click", "ref": ref(dom, 'link "Queue"')})
    assert "Appointments on" in dom.step({"type": "back"}).page
    dom.step({"type": "goto", "path": "/staff"})
    assert "Appointments on" in dom.step({"type": "back"}).page
    assert "Sign in with your staff account" in dom.step({"type": "click", "ref": ref(dom, "Sign out")}).page
    assert not finish(dom).passed
