"""The one test that `pytest --task` runs."""

from contextlib import suppress
from typing import Any

import pytest

from chartwork_grader.protocol import Limits
from cua_harness.agents import load_agent
from cua_harness.agents.base import AgentChoice
from cua_harness.agents.meter import Meter
from cua_harness.authoring.desk import DeskError
from cua_harness.basics.errors import UsageError
from cua_harness.env import Env


def test_task(
    pytestconfig: pytest.Config, browser_type_launch_args: dict[str, Any], capsys: pytest.CaptureFixture[str]
) -> None:
    options, problem = pytestconfig.option, ""
    with Env(options.mode, pack=options.pack, launch=browser_type_launch_args) as env:
        try:
            instruction = env.reset(options.task, options.seed).instruction
        except UsageError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        try:
            load_agent(AgentChoice(options.agent), env).play(env, 1, Meter(Limits(), lambda _: None))
        except DeskError as error:
            problem = f"The script stopped: {error}\n"
        verdict = env.grade()
        with capsys.disabled():
            print(f"\n{instruction}\n{problem}After {env.episode.actions} actions: {verdict}")
        if not verdict.passed and options.pause_on_failure:
            _pause(pytestconfig)
    if not verdict.passed:
        pytest.fail(f"{options.task} failed on {', '.join(verdict.safety + verdict.failed_checks)}", pytrace=False)


def _pause(config: pytest.Config) -> None:
    capture = config.pluginmanager.get_plugin("capturemanager")
    assert capture
    capture.suspend(in_=True)
    with suppress(EOFError):
        input("The browser is as the agent left it. Press Enter to close it. ")
    capture.resume()
