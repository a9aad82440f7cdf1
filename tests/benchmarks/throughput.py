"""Whole primary episodes by tools with one worker and with two, their size on disk, memory, and the command's start."""

import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from measuring import memory, timed, total

from cua_harness import Env
from cua_harness.agents.base import AgentChoice
from cua_harness.basics.gc_tuning import collect_seldom
from cua_harness.packs.loading import load_pack
from cua_harness.runner import Execution, Plan, Runner

ROUNDS, WARM_UP, LIVE = 3, 40, 16


def processor_seconds():
    return total(lambda member: sum(member.cpu_times()[:2]))


def play(tasks, workers, seed):
    """Episodes a second and a processor's second, once the workers are warm, and each episode's bytes."""
    with TemporaryDirectory() as folder:
        runner, marks = Runner(Plan(AgentChoice("reference"), "api", seed, attempts=2), tasks, Path(folder)), []
        last = len(runner.jobs) - 2 * workers
        for n, result in enumerate(runner.play(Execution(workers=workers, reruns=0)), start=1):
            assert result.passed, result
            if n in (WARM_UP, last):
                marks.append((time.perf_counter(), processor_seconds()))
        sizes = [sum(file.stat().st_size for file in one.iterdir()) for one in Path(folder, "episodes").iterdir()]
    return [(last - WARM_UP) / (end - start) for start, end in zip(*marks, strict=True)], sizes


def episodes():
    tasks, rates = load_pack().select(tier="primary"), defaultdict(list)
    for seed in range(ROUNDS):
        for workers in (1, 2):
            rate, sizes = play(tasks, workers, seed)
            rates[workers].append(rate)
    (one, per_core), (two, _) = (map(median, zip(*rates[workers], strict=True)) for workers in (1, 2))
    print(f"Episodes a second: {one:.1f} with one worker, {two:.1f} with two ({two / one:.2f}×)")
    print(f"Episodes for each second of processor time, the runner's included: {per_core:.1f}")
    print(f"Disk for an episode: {median(sizes) / 1000:.0f} KB at the median, {max(sizes) / 1000:.0f} KB at most")


def live_episodes():
    with ExitStack() as stack:
        marks = []
        for batch in range(2):
            for seed in range(LIVE):
                env = stack.enter_context(Env("dom"))
                env.reset("front_office.check_in.booked_here", batch * LIVE + seed)
                for path in ("/queue", "/patients", "/messages"):
                    env.step({"type": "goto", "path": path})
            marks.append(memory())
    print(f"Memory for each further live dom episode: {(marks[1] - marks[0]) / LIVE:.0f} MB")


def start():
    command = [Path(sys.executable).with_name("chartwork"), "--help"]
    times = [timed(lambda: subprocess.run(command, capture_output=True, check=True)) for _ in range(11)]
    print(f"chartwork --help: {median(times):.0f} ms")


if __name__ == "__main__":
    collect_seldom()
    start()
    episodes()
    if psutil.LINUX:
        live_episodes()
