"""Times reset and step beside BrowserGym and bare Playwright, on the same pages and with the same browser.

The contestants take turns, so that a change in the machine's load falls on all of them alike.
"""

import argparse
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import median

from measuring import hardware, timed
from playwright.sync_api import sync_playwright

from chartwork_ehr.web.auth import COOKIE
from chartwork_ehr.web.server import Server, application_for
from cua_harness import Env
from cua_harness.basics.gc_tuning import collect_seldom
from cua_harness.browser.finding import find_browser
from cua_harness.browser.host import FLAGS, host
from support.common import ref

TASK = "front_office.check_in.booked_here"
LINKS = {"Queue": 'header a[href="/queue"]', "Appointments": 'header a[href="/appointments"]'}
RESETS, STEPS = 4, 3
"""In each turn. A step is to each link and back."""
GYMS = {"BrowserGym": "default", "BrowserGym, slow_mo 0": "0"}
"""Both have no delay before observing. By default its tasks also have Playwright pause a second after each action."""
SWAPPED = (
    "window.swapped = new Promise(done => document.addEventListener('htmx:finally:request', done, {once: true})); 0"
)


class Ours:
    def __init__(self, env):
        self.env, self.seeds = env, count(1)

    def reset(self):
        return timed(self.env.reset, TASK, next(self.seeds))

    def return_to_start(self):
        self.env.reset(TASK, 0)

    def step(self, link):
        if self.env.mode == "api":
            action = {"type": "tool", "name": "get_queue" if link == "Queue" else "list_appointments"}
        elif self.env.mode == "dom":
            action = {"type": "click", "ref": ref(self.env, f'link "{link}"')}
        else:
            x, y = self.env.window.inspect("link => harness.middle(document.querySelector(link))", LINKS[link])
            action = {"type": "click", "x": x, "y": y}
        took = timed(self.env.step, action)
        assert not self.env.observation.error
        return took


class BrowserGym:
    """Its reset opens a clinic that has been generated already."""

    def __init__(self, process):
        self.process = process

    def _ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def reset(self):
        return self._ask("reset")

    def step(self, link):
        return self._ask("step")


class Bare:
    def __init__(self, page):
        self.page, self.devtools = page, page.context.new_cdp_session(page)

    def _step(self, point):
        self.page.mouse.click(*point)
        self.page.evaluate("window.swapped")
        self.devtools.send("Page.captureScreenshot", {"optimizeForSpeed": True})

    def step(self, link):
        box = self.page.locator(LINKS[link]).bounding_box()
        self.page.evaluate(SWAPPED)
        return timed(self._step, (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))


def contestants(stack, python):
    found = {mode: Ours(stack.enter_context(Env(mode))) for mode in ("api", "screenshot", "dom")}
    clinic = stack.enter_context(Env("api"))
    clinic.reset(TASK, 0)
    url = stack.enter_context(Server(application_for(clinic.episode.database))).url
    session, chromium = clinic.episode.open_session(), stack.enter_context(sync_playwright()).chromium
    executable = find_browser(chromium.executable_path)
    browser = chromium.launch(executable_path=executable, args=FLAGS, ignore_default_args=["--hide-scrollbars"])
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.context.add_cookies([{"name": COOKIE, "value": session, "url": url}])
    page.goto(url)
    found["bare Playwright"] = Bare(page)
    for name, slow_mo in GYMS.items() if python else ():
        command = [python, Path(__file__).with_name("in_browsergym.py"), slow_mo]
        command += [executable or chromium.executable_path, url, COOKIE, session, SWAPPED, *LINKS.values()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        found[name] = BrowserGym(stack.enter_context(subprocess.Popen(command, **pipes)))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browsergym", metavar="PYTHON", help="A Python that has browsergym-core.")
    parser.add_argument("--rounds", type=int, default=8)
    options = parser.parse_args()
    collect_seldom()
    print(f"{hardware()}, Chromium {host().version()}\n")
    resets, steps = defaultdict(list), defaultdict(list)
    with ExitStack() as stack:
        for name, one in list(contestants(stack, options.browsergym).items()) * options.rounds:
            if hasattr(one, "reset"):
                resets[name] += [one.reset() for _ in range(RESETS + 1)][1:]
            if isinstance(one, Ours):
                one.return_to_start()
            steps[name] += [one.step(link) for _ in range(STEPS) for link in LINKS]
    reset, step = ({name: median(times) for name, times in one.items()} for one in (resets, steps))
    print(f"{'Median ms':<22}{'reset':>8}{'step':>8}")
    for name in step:
        print(f"{name:<22}{f'{reset[name]:.0f}' if name in reset else '':>8}{step[name]:>8.1f}")
    print(f"\nA screenshot step takes {step['screenshot'] / step['bare Playwright']:.2f}× bare Playwright's.")
    for gym in GYMS if options.browsergym else ():
        ratios = [f"dom step {step[gym] / step['dom']:.1f}×"]
        ratios += [f"{mode} reset {reset[gym] / reset[mode]:.1f}×" for mode in ("screenshot", "dom")]
        print(f"Our speed against {gym}: {', '.join(ratios)}")


if __name__ == "__main__":
    main()
