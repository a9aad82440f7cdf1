"""Runs a Harbor task folder's scripts as plain processes, each with only what its own container would hold."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
from contextlib import contextmanager


def _environment(context, scratch, **variables):
    """With -S no .pth file is read, so the editable install cannot stand in for what the folder lacks."""
    (home := scratch / context.name).mkdir(exist_ok=True)
    (home / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    (home / "python").chmod(0o755)
    path = []
    if (archive := context / "chartwork.tar.gz").exists():
        with tarfile.open(archive) as opened:
            for member in opened:
                (file := home / member.name).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(opened.extractfile(member).read())
        path = [str(home), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    ours = {"PATH": f"{home}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": os.pathsep.join(path)}
    return {"env": os.environ | ours | {"CHARTWORK_STATE": str(scratch / "end.json")} | variables, "cwd": home}


@contextmanager
def sidecar(folder, scratch):
    """Gives its address. It is killed, as a container would be."""
    context = folder / "environment/ehr"
    options = _environment(context, scratch, CHARTWORK_PORT="0")
    with subprocess.Popen([context / "serve.sh"], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def solve(folder, scratch, url):
    script = folder / "solution/solve.sh"
    subprocess.run([script], check=True, timeout=300, **_environment(script.parent, scratch, CHARTWORK_MCP=url))


def verify(folder, scratch):
    """Gives the rewards, if there are any, and what the verifier printed."""
    options = _environment(folder / "tests", scratch, CHARTWORK_REWARDS=str(scratch / "logs"))
    (reward := scratch / "logs/reward.json").unlink(missing_ok=True)
    done = subprocess.run([folder / "tests/test.sh"], capture_output=True, text=True, check=False, **options)
    return json.loads(reward.read_text()) if reward.exists() else None, done.stdout + done.stderr
