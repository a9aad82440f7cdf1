"""An agent that starts a process of each awkward kind, and then waits for a file named `go`."""

from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

KINDS = {"imported", "child", "grandchild", "daemon", "no_environment", "stubborn"}
AGENT = """
import os, pathlib, subprocess, time

HOME = pathlib.Path({home!r})

def start(kind, script="NOTE; exec sleep 300", **options):
    script = script.replace("NOTE", f": > pids/$$.{{kind}}")
    subprocess.Popen(["/bin/sh", "-c", script], cwd=HOME, start_new_session=True, **options)

start("imported")

class Agent:
    def act(self, obs):
        before = len(list(HOME.glob("pids/*.stubborn")))
        start("child", "trap ': > asked; exit' TERM; NOTE; sleep 300 & wait")
        start("grandchild", "sh -c 'NOTE; exec sleep 300' & wait")
        start("daemon", "sh -c 'NOTE; exec sleep 300' &")
        start("no_environment", env={{}})
        start("stubborn", "trap '' TERM; NOTE; exec sleep 300")
        while len(list(HOME.glob("pids/*.stubborn"))) == before:
            time.sleep(0.05)
        # One with no environment is known only from the guard's looks, which are half a second apart.
        time.sleep(2)
        (HOME / f"waiting-{{os.getpid()}}").touch()
        while not (HOME / "go").exists():
            time.sleep(0.05)
        return {{"type": "finish", "outcome": "done"}}
"""


class Left(NamedTuple):
    kind: str
    process: psutil.Process


def left_running(folder):
    left = []
    for file in folder.glob("pids/*"):
        with suppress(psutil.Error):
            process = psutil.Process(int(file.stem))
            # The folder tells ours from another process that has been given the same id.
            if process.status() != psutil.STATUS_ZOMBIE and process.cwd() == str(folder):
                left.append(Left(file.suffix[1:], process))
    return left


@contextmanager
def write_agent(folder):
    """Gives the value for --agent. Whatever a failing test leaves is ended afterwards."""
    (folder / "pids").mkdir()
    (folder / "agent.py").write_text(AGENT.format(home=str(folder)))
    try:
        yield f"{folder}/agent.py:Agent"
    finally:
        for _, process in left_running(folder):
            with suppress(psutil.Error):
                for member in [*process.children(), process]:
                    member.kill()
