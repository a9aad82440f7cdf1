"""Does seeded harm to real runs, resumes them, and compares what they store with undisturbed runs. For Linux.

It signals only processes that it started. The disk that it fills is a small one of its own, in a mount namespace.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil
import rehearsed

from support.common import chartwork, eventually, lines, started
from support.vendor_stand_ins import KEY, Fault

DISK = "600M"
TIMEOUT = 5
"""Seconds for which the run waits on the provider."""
_VARYING = ("seconds", "reruns", "safety_before_rerun")


class Run:
    """A `chartwork run` that is started again, as its user would, whenever it has stopped short."""

    def __init__(self, arguments, out, disk):
        self.arguments, self.out, self.disk = [*arguments, "--workers", 2, "--out", out], out, disk
        self.stack, self.process, self.starts, self.troubles = ExitStack(), None, 0, []

    def stored(self):
        return len(list(self.out.glob("episodes/[!.]*/end.json.gz")))

    def is_over(self):
        """Starts it if it is not running and has not ended well."""
        if self.process and self.process.poll() in (None, 0):
            return self.process.poll() == 0
        if self.process:
            output = self.process.stdout.read()
            assert self.process.returncode < 0 or "Traceback" not in output, output
        self.stack.close()
        self.starts += 1
        assert self.starts < 200, "The run never ends."
        self.process = self.stack.enter_context(started(*self.arguments))
        return False

    def signal(self, random, mark, number):
        """Sends it to one of the run's processes that has the mark in its command line."""

        def marked():
            self.is_over()
            with suppress(psutil.Error):
                members = psutil.Process(self.process.pid).children(recursive=True)
                return [one for one in members if one.status() != psutil.STATUS_ZOMBIE and mark(one.cmdline())]

        with suppress(psutil.NoSuchProcess):
            random.choice(eventually(marked)).send_signal(number)


def _is_browser(command):
    return "--remote-debugging-pipe" in command and "/bin/sh" not in command and not _is_page(command)


def _is_page(command):
    return "--type=renderer" in " ".join(command)


def _is_driver(command):
    return "run-driver" in command


def _is_worker(command):
    return "--multiprocessing-fork" in command


def kill_the_runner(run, random):
    run.process.kill()
    run.process.wait()


def fill_the_disk(run, random):
    """To within a few blocks, until the run gives up."""
    ballast, free = run.disk / "ballast", os.statvfs(run.disk)
    with ballast.open("wb") as file, suppress(OSError):
        os.posix_fallocate(file.fileno(), 0, free.f_frsize * (free.f_bavail - random.randint(0, 40)))
    with suppress(subprocess.TimeoutExpired):
        run.process.wait(20)
    ballast.unlink()


def hang_the_agent(run, random):
    """Its time limit would fail it, so the user stops the run before then."""
    (order := Path(os.environ[rehearsed.HANG])).touch()
    eventually(lambda: run.is_over() or not order.exists())
    time.sleep(random.uniform(0, 2))
    run.process.send_signal(random.choice((signal.SIGINT, signal.SIGTERM)))
    run.process.wait(60)


def trouble(run, *replies):
    run.troubles += replies
    eventually(lambda: run.is_over() or not run.troubles)


FAULTS = {
    "kill the browser": lambda run, random: run.signal(random, _is_browser, signal.SIGKILL),
    "kill a page": lambda run, random: run.signal(random, _is_page, signal.SIGKILL),
    "kill Playwright": lambda run, random: run.signal(random, _is_driver, signal.SIGKILL),
    "freeze the browser": lambda run, random: run.signal(random, _is_browser, signal.SIGSTOP),
    "kill a worker": lambda run, random: run.signal(random, _is_worker, signal.SIGKILL),
    "kill the runner": kill_the_runner,
    "fill the disk": fill_the_disk,
    "hang the agent": hang_the_agent,
    "stall the provider": lambda run, random: trouble(run, *[lambda: time.sleep(TIMEOUT + 2)] * random.randint(1, 3)),
    "fail the provider": lambda run, random: trouble(run, *[lambda: Fault(503)] * random.randint(1, 8)),
}
OF_AN_AGENT = {"kill the browser": 7, "kill a page": 3, "kill Playwright": 2, "freeze the browser": 1}
OF_AN_AGENT |= {"kill a worker": 7, "kill the runner": 6, "fill the disk": 7, "hang the agent": 5}
OF_A_MODEL = {"stall the provider": 6, "fail the provider": 2, "kill the runner": 2, "kill a worker": 2}


def contents(out):
    """Each result but for its timing, and every other file of every episode."""
    found = {line["task"]: {key: line[key] for key in line if key not in _VARYING} for line in lines(out)}
    files = [file for file in out.glob("episodes/*/*") if file.name not in ("result.json", "SHA256SUMS")]
    return found | {str(file.relative_to(out)): file.read_bytes() for file in files}


def play(run, faults, random):
    """Each fault comes a moment after one more episode has been stored. Gives how many there was time for."""
    with run.stack:
        for n, name in enumerate(faults):
            before = run.stored()
            eventually(lambda before=before: run.is_over() or run.stored() > before, 300)
            time.sleep(random.uniform(0, 0.5))
            if run.is_over() or run.stored() > run.arguments.count("--tasks") - 4:
                eventually(run.is_over, 900)
                return n
            print(f"{run.stored():>4} stored: {name}", flush=True)
            FAULTS[name](run, random)
        eventually(run.is_over, 900)
    return len(faults)


def campaign(disk, agent, tasks, faults, random, runs):
    """Plays as many runs as it takes to suffer every fault."""
    arguments = ["run", *agent, "--mode", "screenshot", *(part for task in tasks for part in ("--tasks", task))]
    left, expected = random.sample(list(faults.elements()), faults.total()), None
    while left:
        with TemporaryDirectory(dir=disk) as folder:
            runs[:] = [run := Run(arguments, Path(folder, "run"), disk)]
            suffered = play(run, left if expected else [], random)
            assert (verified := chartwork("verify", run.out)).returncode == 0, verified.stdout
            found = contents(run.out)
            expected = expected or found
            assert found == expected, sorted(key for key in found | expected if found.get(key) != expected.get(key))
            reruns = sum(line["reruns"] for line in lines(run.out))
            print(f"{len(tasks)} episodes, {suffered} faults, {run.starts} starts, {reruns} reruns: alike", flush=True)
            left = left[suffered:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=24, help="In each run.")
    parser.add_argument("--disk", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.disk:
        with TemporaryDirectory() as disk:
            inside = ["unshare", "--map-root-user", "--mount", sys.executable, *sys.argv, "--disk", disk]
            sys.exit(subprocess.run(inside, check=False).returncode)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK}", "tmpfs", options.disk], check=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    tasks, scripts = rehearsed.record(options.episodes)
    (options.disk / "scripts.json").write_text(json.dumps(scripts))
    (options.disk / "tmp").mkdir()
    paths = {rehearsed.SCRIPTS: "scripts.json", rehearsed.HANG: "hang", "TMPDIR": "tmp"}
    os.environ.update({name: str(options.disk / path) for name, path in paths.items()}, OPENAI_API_KEY=KEY)
    random, runs = Random(options.seed), []
    campaign(options.disk, ["--agent", f"{rehearsed.__file__}:Agent"], tasks, Counter(OF_AN_AGENT), random, runs)
    with rehearsed.model(scripts, lambda: runs[0].troubles and runs[0].troubles.pop()()) as server:
        agent = ["--agent", "openai:stand-in", "--base-url", server.url]
        agent += ["--agent-arg", f"timeout={TIMEOUT}", "--agent-arg", "retries=3"]
        campaign(options.disk, agent, tasks, Counter(OF_A_MODEL), random, runs)


if __name__ == "__main__":
    main()
