"""Runs jobs in this process or in several."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from chartwork_ehr.generate.base import check_cache
from cua_harness.basics.errors import EnvironmentFault
from cua_harness.basics.gc_tuning import collect_seldom

Item = TypeVar("Item")
Done = TypeVar("Done")


def follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it. Its browser then closes by itself."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_seldom()
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def each(work: Callable[[Item], Done], jobs: Sequence[Item], workers: int) -> Iterator[Done]:
    """Yields results as they come, in any order."""
    if workers == 1 or len(jobs) <= 1:
        yield from map(work, jobs)
        return
    check_cache()
    # Spawned, because Playwright's threads do not survive a fork.
    pool = ProcessPoolExecutor(min(workers, len(jobs)), multiprocessing.get_context("spawn"), follow_parent)
    try:
        for future in as_completed([pool.submit(work, job) for job in jobs]):
            yield future.result()
    except BrokenProcessPool:
        raise EnvironmentFault("A worker process died.") from None
    finally:
        pool.shutdown(cancel_futures=True)
