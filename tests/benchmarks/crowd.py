"""Many live browser episodes in one worker, behind a stand-in model that takes its time."""

import argparse
import os
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import rehearsed
from measuring import memory

from cua_harness.agents.base import AgentChoice
from cua_harness.packs.loading import load_pack
from cua_harness.runner import Execution, Plan, Runner
from support.vendor_stand_ins import KEY


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=10, help="For each reply.")
    options = parser.parse_args()
    tasks, scripts = rehearsed.record(options.episodes)
    os.environ["OPENAI_API_KEY"] = KEY
    waiting, samples, over = [], [], Event()

    def think():
        waiting.append(None)
        time.sleep(options.seconds)
        waiting.pop()

    def watch():
        while not over.wait(1):
            samples.append((len(waiting), memory()))

    with rehearsed.model(scripts, think) as server, TemporaryDirectory() as folder:
        plan = Plan(AgentChoice("openai:stand-in", base_url=server.url), "screenshot")
        Thread(target=watch, daemon=True).start()
        runner = Runner(plan, load_pack().select(tasks), Path(folder))
        results = list(runner.play(Execution(concurrency=options.episodes, reruns=0)))
        over.set()
    expected = {task: "failed" if n % 3 == 2 else "passed" for n, task in enumerate(tasks)}
    print(
        f"{dict(Counter(one.status for one in results))}; at most {max(samples)[0]} were waiting on the model at once"
    )
    print(f"Peak memory of the runner, the worker and the browser: {max(mb for _, mb in samples):.0f} MB")
    overhead = sum(one.seconds - one.turns * options.seconds for one in results) / sum(one.turns for one in results)
    print(f"Time of our own for each turn, resets included: {overhead:.2f} s")
    assert {one.task: one.status for one in results} == expected


if __name__ == "__main__":
    main()
