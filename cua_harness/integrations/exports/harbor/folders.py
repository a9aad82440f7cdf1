"""Writes Harbor's task folders. Each can be built with nothing else, so each carries Chartwork and its base clinic."""

import json
import os
import re
import shutil
import tarfile
from collections.abc import Iterator
from hashlib import sha256
from importlib import import_module
from importlib.metadata import requires, version
from importlib.resources import files
from io import BytesIO
from pathlib import Path

from chartwork_grader.bases import base_file
from chartwork_grader.case import Case
from chartwork_grader.checks import Check, Created, Seen
from chartwork_grader.events import Attempted
from chartwork_grader.stored import compressed
from chartwork_grader.values import Made
from cua_harness.agents import scripted
from cua_harness.authoring.solvable import SolvableInstance
from cua_harness.basics.errors import UsageError
from cua_harness.env import Env
from cua_harness.episode.instance import TaskInstance
from cua_harness.episode.prompt import write_prompt_for_functions
from cua_harness.integrations.exports.files import fill, require_empty
from cua_harness.integrations.exports.harbor.layout import CASE, PORT, SERVICE, STATE
from cua_harness.integrations.exports.writing import played
from cua_harness.packs.export_lines import CANARY
from cua_harness.packs.selection import Cases
from cua_harness.packs.suites import SUITES
from cua_harness.protocol.modes import Mode

_PACKAGES = ("chartwork_ehr", "chartwork_grader", "cua_harness")
"""Without the workflows, so that no container can generate a task's answers."""
_TEMPLATES = {
    "task.toml": "task.toml",
    "environment/Dockerfile": "agent.Dockerfile",
    "environment/docker-compose.yaml": "compose.yaml",
    f"environment/{SERVICE}/Dockerfile": "chartwork.Dockerfile",
    f"environment/{SERVICE}/serve.sh": "serve.sh",
    "tests/Dockerfile": "chartwork.Dockerfile",
    "tests/test.sh": "test.sh",
    "solution/solve.sh": "solve.sh",
}


def _software() -> bytes:
    """The running code as an archive, since it may have come from no registry."""
    about = f"Metadata-Version: 2.1\nName: chartwork\nVersion: {version('chartwork')}\n"
    contents = {f"chartwork-{version('chartwork')}.dist-info/METADATA": about.encode()}
    for package in _PACKAGES:
        home = Path(import_module(package).__path__[0])
        found = (file for file in sorted(home.rglob("*")) if file.is_file() and file.parent.name != "__pycache__")
        contents |= {file.relative_to(home.parent).as_posix(): file.read_bytes() for file in found}
    with tarfile.open(fileobj=(buffer := BytesIO()), mode="w") as archive:
        for name, content in contents.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, BytesIO(content))
    return compressed(buffer.getvalue())


def _requirements() -> bytes:
    """At the versions that are running."""
    needed = [one for one in requires("chartwork") or [] if ";" not in one or re.search("extra == .mcp.", one)]
    names = [re.split(r"[^\w.-]", one)[0] for one in needed]
    return "".join(f"{name}=={version(name)}\n" for name in names).encode()


def _behind_events(case: Case) -> dict[str, Check]:
    """How to tell the records that an event's trigger names by `made`, without the values that they must hold."""
    triggers = [one for event in case.events for one in event.when]
    named = {
        one.check
        for act in triggers
        if not isinstance(act, Attempted)
        for one in act.matchers()
        if isinstance(one, Made)
    }
    kept: dict[str, Check] = {}
    for name, check in reversed(case.checks.items()):
        if name in named and isinstance(check, Created):
            kept = {name: (bare := Created(kind=check.kind, where=check.where, optional=True))} | kept
            named |= {one.check for one in bare.matchers() if isinstance(one, Made)}
    return kept


def _without_answers(case: Case) -> Case:
    """What the sidecar needs to play it. A Case must have a name and a check, so these are placeholders."""
    kept = case.model_dump(
        include={"version", "area", "role", "tier", "instruction", "account", "base", "team", "seconds_a_write"}
    )
    blank = {"task": "hidden", "workflow": "hidden", "seed": 0, "kind": "nothing_to_do"}
    checks = _behind_events(case) | {"(hidden)": Seen(any_of=["hidden"])}
    return Case(**kept | blank, rows=case.rows, events=case.events, handbook=case.handbook, checks=checks)


def _confirm(env: Env, served: TaskInstance) -> None:
    """The steps just played must leave the same record without the answers."""
    task, steps, logs = env.episode.case.task, env.episode.steps[1:], env.episode.database.logs()
    env.reset(served)
    for step in steps:
        env.step(step.action)
    if env.episode.database.logs() != logs:
        raise UsageError(f"{task} does not play alike without its checks, so a sidecar cannot serve it.")


def name_of(case: Case) -> str:
    """Not the task's id, because a container can read the host's path of each folder mounted in it."""
    return sha256(f"{case.task} {case.seed}".encode()).hexdigest()[:16]


class _Writer:
    def __init__(self, env: Env, out: Path) -> None:
        self._env, self._out = env, out
        self._common = {"chartwork.tar.gz": _software(), "requirements.txt": _requirements()}
        self._bases: dict[str, bytes] = {}
        self._written: dict[bytes, Path] = {}

    def _files(self, start: SolvableInstance) -> dict[str, bytes]:
        env, case = self._env, start.case
        calls = played(env, start, scripted.reference, passes=True)
        _confirm(env, TaskInstance(served := _without_answers(case), start.base_image))
        values = {"case": case, "name": name_of(case), "mode": env.mode, "canary": CANARY}
        values |= {"service": SERVICE, "port": PORT, "state": STATE, "seconds": SUITES[case.tier].limits.seconds}
        made = {path: fill(f"harbor/{name}", path=path, **values) for path, name in _TEMPLATES.items()}
        if case.base not in self._bases:
            self._bases[case.base] = compressed(start.base_image)
        for home, its in {f"environment/{SERVICE}": served, "tests": case}.items():
            made |= {f"{home}/{name}": content for name, content in self._common.items()}
            made[base_file(Path(home), case.base).as_posix()] = self._bases[case.base]
            made[f"{home}/{CASE}"] = compressed(its.model_dump_json().encode())
        script = [{"name": call.name, "arguments": json.loads(call.arguments)} for call in calls]
        prompt = write_prompt_for_functions(env.episode, env.mode)
        return made | {
            "instruction.md": f"Use the tools of the MCP server named {SERVICE}.\n\n{prompt}\n".encode(),
            "solution/calls.json": json.dumps(script, indent=1).encode() + b"\n",
            "solution/solve.py": (files(__package__) / "solve.py").read_bytes(),
        }

    def _put(self, file: Path, content: bytes) -> None:
        """The large files are the same in every folder, so they are hard links where the disk has those."""
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(self._written[content], file)
        except (KeyError, OSError):
            file.write_bytes(content)
            file.chmod(0o755 if file.suffix == ".sh" else 0o644)

    def write(self, start: SolvableInstance) -> None:
        made, folder = self._files(start), self._out / name_of(start.case)
        partial = folder.with_name(f".{folder.name}")
        try:
            for path, content in made.items():
                self._put(partial / path, content)
            partial.replace(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        large = {*self._common.values(), *self._bases.values()}
        self._written |= {content: folder / path for path, content in made.items() if content in large}


def write_folders(cases: Cases, mode: Mode, out: Path) -> Iterator[None]:
    """Yields after each case."""
    require_empty(out)
    with Env(mode, screenshots=False) as env:
        writer = _Writer(env, out)
        for task, _, seed in cases:
            writer.write(task.scenario(seed))
            yield
