"""The processes that an agent starts end with its run."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from support.common import eventually, lines, run, started
from support.spawning_agent import KINDS, left_running, write_agent


@pytest.fixture
def agent(tmp_path):
    with write_agent(tmp_path) as name:
        yield name


def command(agent, folder, executor, *more, mode="api", tasks="*.booked_here"):
    choice = ["--agent", agent, "--mode", mode, "--tasks", tasks]
    return ["run", *choice, "--out", folder / "out", "--executor", executor, *more]


@pytest.mark.parametrize("executor", ["process", "inline"])
def test_a_run_that_ends_well_asks_them_to_end_and_then_insists(tmp_path, agent, executor):
    (tmp_path / "go").touch()
    with started(*command(agent, tmp_path, executor)) as process:
        assert process.wait(120) == 0
        assert left_running(tmp_path) == []
    assert {file.suffix[1:] for file in tmp_path.glob("pids/*")} == KINDS
    assert (tmp_path / "asked").exists()


def test_those_of_an_agent_that_timed_out_are_gone_before_the_next_episode(tmp_path, agent):
    with started(*command(agent, tmp_path, "process", "--max-seconds", 8, "--attempts", 2)) as process:
        eventually(lambda: list(tmp_path.glob("waiting-*")))
        first = [one for one in left_running(tmp_path) if one.kind != "imported"]
        eventually(lambda: len(list(tmp_path.glob("waiting-*"))) == 2)
        assert first and not set(first) & set(left_running(tmp_path))
        (tmp_path / "go").touch()
        assert process.wait(120) == 0
        assert left_running(tmp_path) == []
    assert [line["ended"] for line in lines(tmp_path / "out")] == ["time_limit", "finished"]


def test_those_of_a_killed_worker_end_too(tmp_path, agent):
    with started(*command(agent, tmp_path, "process")) as process:
        (waiting,) = eventually(lambda: list(tmp_path.glob("waiting-*")))
        os.kill(int(waiting.name.partition("-")[2]), signal.SIGKILL)
        (tmp_path / "go").touch()
        assert process.wait(120) == 0
        assert left_running(tmp_path) == []


@pytest.mark.parametrize(
    ("executor", "number", "whole_group"),
    [
        ("process", signal.SIGINT, True),
        ("process", signal.SIGTERM, False),
        ("process", signal.SIGKILL, False),
        ("process", signal.SIGKILL, True),
        ("inline", signal.SIGINT, True),
        ("inline", signal.SIGKILL, False),
    ],
)
def test_a_run_that_is_stopped_ends_them_and_its_browser_tidies_up(
    tmp_path, tmp_path_factory, agent, executor, number, whole_group
):
    temporary = tmp_path_factory.mktemp("tmp")
    options = {"env": os.environ | {"TMPDIR": str(temporary)}, "start_new_session": True}
    # Killing the group kills Playwright too, which is what removes the browser's files.
    mode = "api" if number == signal.SIGKILL and whole_group else "dom"
    with started(*command(agent, tmp_path, executor, mode=mode), **options) as process:
        eventually(lambda: list(tmp_path.glob("waiting-*")))
        assert {one.kind for one in left_running(tmp_path)} == KINDS
        if whole_group:
            os.killpg(process.pid, number)
        else:
            process.send_signal(number)
        status = process.wait(60)
        if number != signal.SIGKILL:
            assert status == 130 and left_running(tmp_path) == []
        eventually(lambda: not left_running(tmp_path), seconds=30)
        assert "Traceback" not in process.stdout.read()
    eventually(lambda: not list(temporary.iterdir()), seconds=10)


def test_a_child_from_before_the_run_is_spared_and_so_is_what_it_starts_meanwhile(tmp_path, agent):
    """A shell leaves such a child for `chartwork run > >(tee log)`."""
    script = """
import pathlib, subprocess, sys, time
while not list(pathlib.Path().glob("waiting-*")):
    time.sleep(0.05)
with subprocess.Popen(["cat"]) as child:
    print(child.pid, flush=True)
    pathlib.Path("go").touch()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    before = dict(os.environ)
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as other:
        assert run(tmp_path / "out", agent, tasks="*.booked_here").exit_code == 0
        assert left_running(tmp_path) == []
        assert other.poll() is None and psutil.Process(int(other.stdout.readline())).status() != psutil.STATUS_ZOMBIE
    assert dict(os.environ) == before
