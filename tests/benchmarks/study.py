"""Thirty simulated participants work one study at once, and its server is killed halfway. No write may be lost."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from signal import SIGINT
from statistics import quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psutil

from chartwork_grader.runs import RunFolder
from chartwork_grader.verifying import faults
from support.participants import Visitor, serving

PEOPLE, TASKS, WRITES = 30, 2, 10
THINKING = 2


def main():
    waits, lock = [], threading.Lock()

    def work(visitor, position, writes):
        for n in writes:
            began = time.perf_counter()
            assert visitor.click(position) == 204 and visitor.write(f"Write {n} of {visitor.link[-8:]}") == 200
            with lock:
                waits.append(time.perf_counter() - began)
            time.sleep(THINKING)

    def first_half(visitor):
        visitor.reach_first_task()
        work(visitor, 1, range(WRITES // 2))

    def second_half(visitor):
        work(visitor, 1, range(WRITES // 2, WRITES))
        visitor.finish(1)
        for position in range(2, TASKS + 1):
            visitor.begin(position)
            work(visitor, position, range(WRITES))
            visitor.finish(position)

    with TemporaryDirectory() as temporary, ThreadPoolExecutor(PEOPLE) as pool:
        study = ["study", "--out", out := Path(temporary, "study"), "--participants", PEOPLE, "--tasks-each", TASKS]
        with serving(*study) as (_, links):
            visitors = [Visitor(link) for link in links[:PEOPLE]]
            list(pool.map(first_half, visitors))
        with serving(*study, port=urlsplit(links[0]).port) as (process, _):
            list(pool.map(second_half, visitors))
            memory = psutil.Process(process.pid).memory_info().rss
            process.send_signal(SIGINT)
            process.communicate(timeout=120)
        folder, kept, clicks = RunFolder(out), 0, 0
        for result in folder.results():
            own = visitors[int(result.participant[1:]) - 1].link[-8:]
            changes = str(folder.episode(result.task, result.attempt).end().logs.changes)
            kept += sum(changes.count(f"Write {n} of {own}") == 1 for n in range(WRITES))
            clicks += result.actions - 1
        sent, cuts = PEOPLE * TASKS * WRITES, quantiles(waits, n=20)
        print(f"{PEOPLE} participants sent {sent} writes and as many clicks. Kept: {kept} and {clicks}.")
        print(f"A click, a form, its save and the next page: median {cuts[9]:.2f} s, 95% within {cuts[-1]:.2f} s.")
        print(f"The server's memory at the end: {memory / 1e6:.0f} MB.")
        sys.exit(kept != sent or clicks != sent or bool(faults(folder)))


if __name__ == "__main__":
    main()
