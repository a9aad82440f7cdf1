"""The BrowserGym task, played by the real browsergym-core in the environment that `make pytest` gives it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from cua_harness import Env
from cua_harness.agents.scripted import careless, reference
from cua_harness.authoring.desk.hands import DomHands
from cua_harness.browser.finding import find_browser
from cua_harness.browser.host import host
from support.common import ROOT, lines
from support.episode_server import serving

PYTHON = ROOT / ".venvs/browsergym/bin/python"
TASK = "clinical.dispense.oldest_expired"
LONG_SEED = 2**49 + 1


def steps_of(agent, task, seed, pack=None):
    """What a scripted agent does in dom mode, as BrowserGym's actions with a selector for each element's id."""
    steps = []

    def noting(method, name):
        original = getattr(DomHands, method)

        def noted(hands, selector, *arguments):
            steps.append([name, selector, *arguments])
            original(hands, selector, *arguments)

        return noted

    def act(hands, type, **fields):
        if fields.get("keys") == "F5":
            steps.append(["goto", None])
        elif type == "key":
            steps.append(["press", ":focus", fields["keys"]])
        super(DomHands, hands).act(type, **fields)

    with pytest.MonkeyPatch.context() as patch, Env("dom", screenshots=False, pack=pack) as env:
        for method, name in {"click": "click", "fill": "fill", "select": "select_option"}.items():
            patch.setattr(DomHands, method, noting(method, name))
        patch.setattr(DomHands, "act", act)
        env.reset(task, seed)
        agent(env)
        return [*steps, ["send_msg_to_user", None, f"{env.episode.ending.claimed}: that is all."]]


def our_browser():
    host().version()
    own = host()._playwright.chromium.executable_path
    if found := find_browser(own):
        return found
    shells = Path(own).parents[2].glob("chromium_headless_shell-*/*/*headless?shell")
    return str(max(shells, default=own))


def python_of_browsergym(owner, folder, *arguments, given=""):
    """Gets the task's file as the docs say, and gives what Python prints."""
    assert PYTHON.exists(), "Run `make .venvs/browsergym` first."
    (folder / "chartwork_browsergym.py").write_bytes(owner.get("/chartwork_browsergym.py").raise_for_status().content)
    alone = {"PYTHONPATH": str(folder), "HOME": str(folder), "PATH": os.environ["PATH"]}
    done = subprocess.run(
        [PYTHON, *arguments],
        input=given,
        cwd=folder,
        env=alone,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def in_browsergym(owner, folder, plays):
    given = {"server": str(owner.base_url), "token": "secret", "browser": our_browser(), "plays": plays}
    return json.loads(
        python_of_browsergym(owner, folder, ROOT / "tests/support/browsergym_agent.py", given=json.dumps(given))
    )


def test_the_example_in_the_docs_runs(tmp_path):
    example = re.search(r"```py\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.DOTALL)[1]
    with_our_browser = (
        "from playwright.sync_api import BrowserType\nlaunch = BrowserType.launch\n"
        f"BrowserType.launch = lambda self, **options: launch(self, **options, executable_path={our_browser()!r})\n"
    )
    with serving() as owner:
        example = example.replace("http://localhost:8100", str(owner.base_url)).replace('"T"', '"secret"')
        assert python_of_browsergym(owner, tmp_path, "-c", with_our_browser + example).split() == ["0.0", "False"]


def test_browsergym_passes_the_right_work_and_fails_the_wrong_and_the_idle(tmp_path):
    plays = [
        (TASK, LONG_SEED, steps_of(reference, TASK, LONG_SEED)),
        (TASK, 1, steps_of(careless, TASK, 1)),
        (TASK, 2, [["send_msg_to_user", None, "Done with looking, back soon"], ["report_infeasible", None, "No"]]),
        (TASK, 3, [["noop", None, 0]]),
        (TASK, 4, []),
    ]
    with serving(places=1, out=tmp_path / "run") as owner:
        played = in_browsergym(owner, tmp_path, plays)
        assert owner.get("/episodes").json() == []
        assert len(played["ids"]) == len(owner.get("/tasks").json())
    right, wrong, idle, left, unplayed = played["plays"]
    assert right["ended"] and right["verdict"]["passed"] and right["rewards"] == [0] * (len(plays[0][2]) - 1) + [1]
    assert re.search("The work:.*nothing_to_do", right["goal"], re.DOTALL) and "agent_url" not in right["goal"]
    assert wrong["ended"] and not wrong["verdict"]["passed"] and not any(wrong["rewards"])
    assert idle["rewards"] == [0, 0] and idle["verdict"]["claimed"] == "stopped" and "begins with" in idle["chat"][-2]
    assert not left["ended"] and not unplayed["ended"]
    assert [(line["seed"], line["status"], line["ended"]) for line in lines(tmp_path / "run")] == [
        (LONG_SEED, "passed", "finished"),
        (1, "failed", "finished"),
        (2, "failed", "finished"),
        (3, "failed", "abandoned"),
    ]
