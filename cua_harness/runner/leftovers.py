"""Ends the processes that an agent leaves behind.

A process is ours if it was seen to descend from ours, or if it has inherited our mark, an environment variable. The
mark finds a daemon, which has left its parent, and descent finds a child that was given an environment of its own.

This file is also the guard's program, so it imports nothing else of Chartwork's.
"""

import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil
from psutil import Process

SECONDS_TO_TIDY_UP = 3.0
"""Playwright closes the browser and removes its files when the process that drove it is gone, if it is left to."""
_SECONDS_TO_OBEY = 1.5
_SECONDS_BETWEEN_LOOKS = 0.5
_MOST_ROUNDS_OF_KILLING = 5


def new_mark() -> str:
    """The name differs each time, rather than the value, so that a process can bear its run's and its worker's."""
    return f"CHARTWORK_MARK_{secrets.token_hex(8).upper()}"


def descendants(pid: int) -> set[Process]:
    try:
        return set(Process(pid).children(recursive=True))
    except psutil.Error:
        return set()


def _running(processes: Iterable[Process]) -> set[Process]:
    running = set()
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.add(process)
    return running


def _parent_id(process: Process) -> int | None:
    try:
        return int(process.ppid())
    except psutil.Error:
        return None


def _left(mark: str, known: set[Process]) -> set[Process]:
    found = _running(known)
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if mark in (process := Process(pid)).environ():
                found.add(process)
    for process in _eldest(found):
        found |= descendants(process.pid)
    return _running(process for process in found if not _is_resource_tracker(process))


def _is_resource_tracker(process: Process) -> bool:
    """Python's own helper, which frees a process's semaphores once that has ended, and then ends too."""
    try:
        return any(part.startswith("from multiprocessing.resource_tracker import") for part in process.cmdline())
    except psutil.Error:
        return False


def _eldest(processes: set[Process]) -> set[Process]:
    ids = {process.pid for process in processes}
    return {process for process in processes if _parent_id(process) not in ids}


def _wait(processes: set[Process], seconds: float) -> None:
    # Not psutil's wait_procs, which takes a child's exit status from whoever started it, and waits for zombies.
    deadline = time.monotonic() + seconds
    while _running(processes) and time.monotonic() < deadline:
        time.sleep(0.02)


def _stop(processes: set[Process], *, by_force: bool = False) -> None:
    for process in processes:
        with suppress(psutil.Error):
            if by_force:
                process.kill()
            else:
                process.terminate()


def end_leftovers(mark: str, known: set[Process], *, after_seconds: float = 0) -> None:
    """Ends the known processes, those with the mark, and the descendants of both.

    Parents are asked first, so that each can close its children in its own way. Then all are asked, and then killed.
    """
    if not (left := _left(mark, known)):
        return
    _wait(left, after_seconds)
    _stop(_eldest(_running(left)))
    _wait(left, _SECONDS_TO_OBEY)
    left = _left(mark, left)
    _stop(left)
    _wait(left, _SECONDS_TO_OBEY)
    for _ in range(_MOST_ROUNDS_OF_KILLING):
        if not (left := _left(mark, left)):
            return
        _stop(left, by_force=True)
        _wait(left, _SECONDS_TO_OBEY)


@contextmanager
def guarded() -> Iterator[None]:
    """Whatever this process starts meanwhile is ended afterwards, by a guard that survives if this one is killed."""
    mark = new_mark()
    command = [sys.executable, "-P", __file__, str(os.getpid()), mark]
    with subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as guard:
        assert guard.stdin and guard.stdout
        guard.stdout.readline()
        os.environ[mark] = "1"
        try:
            yield
        finally:
            os.environ.pop(mark, None)
            with suppress(OSError):
                guard.stdin.write(b"\n")
            guard.stdout.read()


def _started_by(owner: Process, earlier: set[Process]) -> set[Process]:
    """Its descendants, but for the earlier ones and theirs."""
    if not owner.is_running():
        return set()
    parents = {process: _parent_id(process) for process in descendants(owner.pid) - earlier}
    found, ids = set[Process](), {owner.pid}
    while children := {process for process, parent in parents.items() if parent in ids} - found:
        found |= children
        ids = {process.pid for process in children}
    return found


def _guard(owner: Process, mark: str) -> None:
    # Ray kills a worker's children along with it, so the guard must not be one.
    if sys.platform != "win32" and os.fork():
        os._exit(0)
    earlier = descendants(owner.pid) | {Process()}
    print("ready", flush=True)
    dismissed, over = threading.Event(), threading.Event()

    def listen() -> None:
        if os.read(sys.stdin.fileno(), 1):
            dismissed.set()
        over.set()

    threading.Thread(target=listen, daemon=True).start()
    known = set[Process]()
    # A fork of the owner holds the pipe open, so its end is not the only sign to look for.
    while not over.wait(_SECONDS_BETWEEN_LOOKS) and _running([owner]):
        known = _running(known) | _started_by(owner, earlier)
    known |= _started_by(owner, earlier)
    end_leftovers(mark, known, after_seconds=0 if dismissed.is_set() else SECONDS_TO_TIDY_UP)


if __name__ == "__main__":
    _guard(Process(int(sys.argv[1])), sys.argv[2])
