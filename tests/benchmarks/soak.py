"""Plays many episodes through the runner, and prints its memory, handles and temporary files as it goes.

The agent is the reference, so any verdict but a pass is a fault.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

import psutil
from measuring import family, memory, total

from cua_harness.agents.base import AgentChoice
from cua_harness.packs.loading import load_pack
from cua_harness.runner import Execution, Plan, Runner


def measure(temporary):
    handles = total(psutil.Process.num_fds)
    return f"{memory():>8.0f} {handles:>8} {len(family()):>10} {len(list(temporary.iterdir())):>11}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", default="dom")
    parser.add_argument("--episodes", type=int, default=500)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    tasks = load_pack().select(tier="primary")
    attempts = -(-options.episodes // len(tasks))
    tasks = Random(0).sample(tasks, -(-options.episodes // attempts))
    plan = Plan(AgentChoice("reference"), options.mode, attempts=attempts)
    with tempfile.TemporaryDirectory() as folder:
        (temporary := Path(folder, "tmp")).mkdir()
        os.environ["TMPDIR"] = str(temporary)
        runner, tally, started = Runner(plan, tasks, Path(folder, "run")), Counter(), time.monotonic()
        print("Episodes  PSS, MB  Handles  Processes  Temp files")
        for n, result in enumerate(runner.play(Execution(workers=options.workers, reruns=0)), start=1):
            tally[result.status] += 1
            if n % max(1, options.episodes // 10) == options.episodes // 20:
                print(f"{n:>8} {measure(temporary)}", flush=True)
        print(f"{'after':>8} {measure(temporary)}\n{dict(tally)} in {time.monotonic() - started:.0f} s")
        for one in runner.folder.results():
            assert one.passed, f"{one.name}, seed {one.seed}: {one.error or one.failed_checks or one.safety}"


if __name__ == "__main__":
    main()
