"""Kills, interruptions, hangs and leaks."""

import json
import os
import shutil
import signal
import threading

import psutil
import pytest

from chartwork_grader.runs import RunFolder
from cua_harness.agents.base import AgentChoice
from cua_harness.packs.loading import load_pack
from cua_harness.runner import Execution, Plan, Runner
from support.common import PRIVATE_TASK, chartwork, eventually, lines, private_pack, run, started

# It charges a cent, and finishes if it can take a ticket from the folder PASSES. If it cannot, it hangs.
AGENT = """
import os, pathlib, threading

class Agent:
    cost = 0.01

    def __init__(self, colour="red"):
        assert colour in ("red", "blue")

    def act(self, obs):
        passes = pathlib.Path(os.environ["PASSES"])
        for ticket in passes.glob("ticket*"):
            try:
                ticket.unlink()
            except FileNotFoundError:
                continue
            return {"type": "finish", "outcome": "done", "message": str(os.getpid())}
        (passes / f"stuck-{os.getpid()}").touch()
        threading.Event().wait()
"""


@pytest.fixture
def agent(tmp_path, monkeypatch):
    (tmp_path / "agent.py").write_text(AGENT)
    monkeypatch.setenv("PASSES", str(tmp_path))
    return f"{tmp_path}/agent.py:Agent"


def tickets(folder, count):
    for stuck in folder.glob("stuck-*"):
        stuck.unlink()
    for n in range(count):
        (folder / f"ticket{n}").touch()


def stuck(folder):
    return [int(file.name.partition("-")[2]) for file in folder.glob("stuck-*")]


def alive(processes):
    def running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if running(process)]


def command(agent, out, mode="api", attempts=2):
    return ["run", "--agent", agent, "--mode", mode, "--tasks", "*.check_in.*", "--attempts", attempts, "--out", out]


def test_killed_twice_a_run_loses_and_doubles_nothing(tmp_path, agent):
    out, kept = tmp_path / "out", []
    for workers in (1, 2):
        tickets(tmp_path, 2)
        with started(*command(agent, out), "--workers", workers) as process:
            eventually(lambda n=workers: len(stuck(tmp_path)) == n and len(RunFolder(out).results()) == 2 * n)
            if workers == 2:
                assert "Another process is writing" in chartwork(*command(agent, out)).stderr
            process.kill()
        assert all(result in RunFolder(out).results() for result in kept)
        kept = RunFolder(out).results()
    tickets(tmp_path, 9)
    moved = shutil.move(out, tmp_path / "moved")
    done = chartwork(*command("agent.py:Agent", moved), cwd=tmp_path)
    assert done.returncode == 0 and "4 already graded" in done.stdout and len(list(tmp_path.glob("ticket*"))) == 7
    assert len({(line["task"], line["attempt"]) for line in lines(moved)}) == len(lines(moved)) == 6
    assert all(result in RunFolder(moved).results() for result in kept)
    # The six that were graded, and what the killed ones had reported by then.
    assert 0.06 <= json.loads((moved / "summary.json").read_text())["spent"]["cost"] <= 0.09


def test_another_agent_setting_or_task_version_is_refused_with_the_difference(tmp_path, agent):
    tickets(tmp_path, 1)
    out, options = tmp_path / "out", ["--pack", private_pack(tmp_path)]
    assert run(out, agent, *options, tasks=PRIVATE_TASK).exit_code == 0
    assert "colour None → blue" in run(out, agent, *options, "--agent-arg", "colour=blue", tasks=PRIVATE_TASK).output
    assert "turns None → 5" in run(out, agent, *options, "--max-turns", 5, tasks=PRIVATE_TASK).output
    assert "unexpected keyword argument 'effort'" in run(out, agent, "--effort", "low").output
    (tmp_path / "v2").mkdir()
    newer = private_pack(tmp_path / "v2", ("version=1", "version=2"))
    assert f"{PRIVATE_TASK} 1 → 2" in run(out, agent, "--pack", newer, tasks=PRIVATE_TASK).output
    (tmp_path / "agent.py").write_text(AGENT + "# edited")
    assert "settings: code " in run(out, agent, *options, tasks=PRIVATE_TASK).output


@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_a_runner_that_is_stopped_leaves_no_browser_and_no_temporary_file(tmp_path, agent, how):
    (temporary := tmp_path / "tmp").mkdir()
    tickets(tmp_path, 1)
    options = {"env": os.environ | {"TMPDIR": str(temporary)}, "start_new_session": True}
    with started(*command(agent, tmp_path / "out", "screenshot"), **options) as process:
        eventually(lambda: stuck(tmp_path))
        family = psutil.Process(process.pid).children(recursive=True)
        assert any("chrom" in member.name() for member in family)
        os.killpg(process.pid, signal.SIGINT) if how == "ctrl-c" else process.kill()
        eventually(lambda: not alive(family), seconds=10)
        status, output = process.wait(10), process.stdout.read()
    eventually(lambda: not list(temporary.iterdir()), seconds=10)
    if how == "ctrl-c":
        assert status == 130 and "5 episodes to go" in output and "Traceback" not in output
        assert [line["status"] for line in lines(tmp_path / "out")] == ["failed"]


def test_the_episodes_of_a_killed_worker_are_played_again(tmp_path, agent):
    with started(*command(agent, tmp_path / "out", attempts=1)) as process:
        (worker,) = eventually(lambda: stuck(tmp_path))
        tickets(tmp_path, 3)
        os.kill(worker, signal.SIGKILL)
        assert process.wait(120) == 0
    assert sorted(line["reruns"] for line in lines(tmp_path / "out")) == [0, 0, 1]
    assert "worker process died" in next((tmp_path / "out/errors").glob("*/result.json")).read_text()


def test_a_frozen_worker_is_replaced(tmp_path, agent):
    def freeze():
        (worker,) = eventually(lambda: stuck(tmp_path))
        os.kill(worker, signal.SIGSTOP)
        tickets(tmp_path, 1)

    threading.Thread(target=freeze, daemon=True).start()
    runner = Runner(Plan(AgentChoice(agent), "api"), load_pack().select(["*.booked_here"]), tmp_path / "out")
    (result,) = runner.play(Execution(silence=5))
    assert (result.ended, result.reruns) == ("finished", 1)
    assert "did not answer for 5 seconds" in next((tmp_path / "out/errors").glob("*/result.json")).read_text()


def test_an_agent_that_hangs_fails_on_time_and_its_worker_is_replaced(tmp_path, agent):
    assert chartwork(*command(agent, tmp_path / "out", attempts=1), "--max-seconds", 0.5).returncode == 0
    assert {(line["status"], line["ended"], line["reruns"]) for line in lines(tmp_path / "out")} == {
        ("failed", "time_limit", 0)
    }
    assert len(stuck(tmp_path)) == 3


def test_an_agents_traceback_is_kept_without_the_keys_in_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-0123456789")
    (tmp_path / "leaky.py").write_text("import os\ndef Agent():\n    raise ValueError(os.environ['MY_API_KEY'])\n")
    assert run(tmp_path / "out", f"{tmp_path}/leaky.py:Agent", tasks="*.booked_here").exit_code == 0
    assert lines(tmp_path / "out")[0]["error"].endswith("ValueError: [MY_API_KEY]\n")


def test_a_worker_and_its_browser_are_recycled(tmp_path, agent):
    tickets(tmp_path, 3)
    runner = Runner(Plan(AgentChoice(agent), "screenshot"), load_pack().select(["*.check_in.*"]), tmp_path / "out")
    before = set(psutil.Process().children(recursive=True))
    results = list(runner.play(Execution(recycle_after=2)))
    workers = [runner.folder.episode(one.task, 1).end().ending.message for one in results]
    assert workers[0] == workers[1] != workers[2]
    left = set(psutil.Process().children(recursive=True)) - before
    assert [one for one in alive(left) if "resource_tracker" not in str(one.cmdline())] == []


def test_handles_and_threads_stay_flat(tmp_path):
    """The long version, with memory and temporary files, is tests/benchmarks/soak.py."""
    runner = Runner(Plan(AgentChoice("idle"), "dom", attempts=5), load_pack().select(["*.check_in.*"]), tmp_path)
    counts = [(psutil.Process().num_fds(), threading.active_count()) for _ in runner.play(Execution("inline"))]
    for measure in zip(*counts, strict=True):
        assert min(measure[-5:]) <= max(measure[:5]) + 2
