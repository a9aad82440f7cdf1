"""A pack is a folder of workflow files. The built-in one is found by entry point, and loaded like any other."""

import json
import sys
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from types import ModuleType

from chartwork_ehr.errors import nearest
from chartwork_ehr.normal_forms import normal_digest
from chartwork_ehr.sources import read_sources
from cua_harness.authoring.tasks import Task, tasks_of
from cua_harness.authoring.workflows import Workflow
from cua_harness.basics.errors import UsageError
from cua_harness.basics.importing import as_package, cause_in
from cua_harness.packs.fingerprints import case_digest
from cua_harness.packs.handbook import check_policy, read_pages
from cua_harness.packs.reference_lengths import read_lengths
from cua_harness.packs.signatures import FILE, Signature, add_signature, read_signatures
from cua_harness.packs.stored import Export
from cua_harness.packs.task_sets import Playable, TaskSet


def _import(name: str, file: Path) -> ModuleType:
    try:
        return import_module(name)
    except Exception as error:
        cause = cause_in(file, error)
        if isinstance(error, ImportError) and (error.name or "").startswith("chartwork_tasks."):
            cause += ". The built-in pack's helpers have moved. CHANGELOG.md says how to upgrade a copy made by --like."
        raise UsageError(cause) from error


def _declared_in(module: ModuleType) -> list[Workflow]:
    """Its workflows, but for those that it has merely imported from the module that declares them."""
    found = []
    for flow in vars(module).values():
        if isinstance(flow, Workflow):
            home = sys.modules.get(flow.stage.__module__, module)
            if home is module or not any(value is flow for value in vars(home).values()):
                found.append(flow)
    return found


class Pack(TaskSet[Task]):
    def __init__(self, package: str, folder: Path, *, built_in: bool = False) -> None:
        """Each task of a private pack is staged once, so that a faulty one is refused before any run starts."""
        self.built_in, self.folder = built_in, folder
        self.lengths = read_lengths(folder)
        handbook = read_pages(folder)
        self.tasks = {}
        self.workflows: dict[str, Workflow] = {}
        self.homes: dict[str, Path] = {}
        """The file in which each workflow was found."""
        declared: dict[str, Workflow] = {}
        for file in sorted(folder.rglob("*.py")):
            parts = file.relative_to(folder).with_suffix("").parts
            if any(part.startswith(("_", ".", "test_", "conftest")) for part in parts):
                continue
            for flow in _declared_in(_import(".".join([package, *parts]), file)):
                home = self.homes.setdefault(flow.id, file)
                if declared.setdefault(flow.id, flow) is not flow:
                    raise UsageError(f"{file}: the workflow {flow.id} is already defined in {home}.")
                in_pack = self.workflows[flow.id] = replace(flow, handbook=handbook) if handbook else flow
                check_policy(in_pack, file)
                self.tasks |= {task.id: task for task in tasks_of(in_pack)}
        if built_in:
            # By workflow, whichever folder holds it, so that a seeded mix does not change when a file moves.
            self.tasks = dict(sorted(self.tasks.items(), key=lambda pair: pair[1].workflow.id))
        if not self.tasks:
            hint = "".join(f" For an export, give its file: {file}" for file in sorted(folder.glob("*.jsonl*"))[:1])
            raise UsageError(f"{folder} holds no workflow.{hint}")
        self.signatures = read_signatures(folder)
        for signature in self.signatures:
            if signature.workflow not in self.workflows:
                hint = nearest(signature.workflow, self.workflows)
                raise UsageError(f"{folder / FILE}: there is no workflow {signature.workflow}.{hint}")
        if not built_in:
            # The Cases bring in what the pack takes from elsewhere, such as the built-in workflows' helpers.
            cases = {id: case_digest(task.generate(0, background=False).case) for id, task in self.tasks.items()}
            code = read_sources(folder, "<pack>", [".py"])
            rubrics = {id: flow.rubric.model_dump_json() for id, flow in self.workflows.items() if flow.rubric}
            self.digest = normal_digest(
                code | {"cases": json.dumps([cases, rubrics, handbook], sort_keys=True).encode()}
            )

    def sign(self, signature: Signature) -> None:
        if signature not in self.signatures:
            add_signature(self.folder, signature)
            self.signatures.append(signature)

    def twins(self, id: str) -> list[Task]:
        """One task by its id, or all of a workflow's by the workflow's id or name."""
        found = [task for task in self.tasks.values() if id in (task.workflow.id, task.workflow.name)]
        return tasks_of(found[0].workflow) if found else [self.task(id)]


def built_in_folder() -> Path:
    (entry,) = {point.value for point in entry_points(group="chartwork.packs", name="builtin")}
    return Path(import_module(entry).__path__[0])


@cache
def _load(folder: Path | None) -> Pack:
    if folder is None:
        folder = built_in_folder()
        return Pack(folder.name, folder, built_in=True)
    if folder.is_file():
        raise UsageError(f"{folder} is a file. This needs a folder of workflows, which an exported file does not hold.")
    if not folder.is_dir():
        raise UsageError(f"There is nothing at {folder}. A pack is a folder of workflows or an exported file.")
    return Pack(as_package(folder), folder)


def load_pack(folder: str | PathLike[str] | None = None) -> Pack:
    return _load(None if folder is None else Path(folder).resolve())


@lru_cache(maxsize=4)
def _read(file: Path, modified: int, size: int) -> TaskSet[Playable]:
    return Export(file)


def load_tasks(path: str | PathLike[str] | None = None) -> TaskSet[Playable]:
    """A pack, or an exported file in its place."""
    if path is None or not (file := Path(path).absolute()).is_file():
        return load_pack(path)
    return _read(file, file.stat().st_mtime_ns, file.stat().st_size)
