"""Watch a task being solved: `pytest -p cua_harness.pytest_plugin --headed --task ID --seed N`.

With `--task`, pytest runs that one task in place of its usual tests. `--headed` and `--slowmo` are pytest-playwright's.
"""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("chartwork", "Debugging a Chartwork task")
    group.addoption("--task", metavar="ID", help="Play this task and run no other test.")
    group.addoption("--seed", type=int, default=0, help="The task's seed (default: 0).")
    group.addoption("--pack", metavar="PATH", help="The pack that holds the task (default: the built-in one).")
    group.addoption("--mode", default="screenshot", help="The mode to play in (default: screenshot).")
    group.addoption("--agent", default="reference", help="Who plays it (default: reference).")
    group.addoption("--pause-on-failure", action="store_true", help="Keep the browser open until Enter is pressed.")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.task is None:
        return
    from cua_harness.agents import load_agent
    from cua_harness.agents.base import AgentChoice
    from cua_harness.basics import extras
    from cua_harness.basics.errors import UsageError
    from cua_harness.env import Env
    from cua_harness.packs.loading import load_tasks

    try:
        extras.require("debug")
        load_tasks(config.option.pack).task(config.option.task)
        load_agent(AgentChoice(config.option.agent), Env(config.option.mode))
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
    config.args = [str(Path(__file__).parent / "integrations" / "pytest_task.py")]
