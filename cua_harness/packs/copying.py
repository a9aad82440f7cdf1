"""Copies a built-in workflow's module, and those of its pack that it needs, so that they import each other."""

import ast
import re
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

from cua_harness.authoring.workflows import Workflow


def _imports(module: ModuleType, source: str) -> list[tuple[ast.ImportFrom, str]]:
    """Each import from the module's own pack, with the full name of the module that it imports from."""
    pack, found = module.__name__.partition(".")[0], []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), module.__package__)
            if origin.partition(".")[0] == pack:
                found.append((node, origin))
    return found


def _home_of(origin: str, name: str) -> str:
    """The module that `from origin import name` needs."""
    if hasattr(import_module(origin), "__path__") and find_spec(f"{origin}.{name}"):
        return f"{origin}.{name}"
    return origin


def _relative(importer: Path, target: Path) -> str:
    """How the file `importer` names the module or package at `target`, both within the private pack."""
    up, shared = next((up, folder) for up, folder in enumerate(importer.parents, 1) if target.is_relative_to(folder))
    return "." * up + ".".join(target.relative_to(shared).parts)


def _place(module: str, like: Workflow, name: str) -> Path:
    """Where a module or package goes, without a suffix. The other files of a workflow's folder go at the top."""
    own = like.stage.__module__
    if module == own:
        return Path(name)
    folder, _, stem = own.rpartition(".")
    if stem == "workflow" and f"{module}.".startswith(f"{folder}."):
        return Path(f"_{name}", *module.removeprefix(folder).split("."))
    return Path(f"_{name}", *module.split(".")[1:])


def _rubrics(module: ModuleType) -> list[Path]:
    flows = [value for value in vars(module).values() if isinstance(value, Workflow)]
    return [flow.rubric_file for flow in flows if flow.stage.__module__ == module.__name__ and flow.rubric]


def standalone_copy(like: Workflow, name: str) -> dict[Path, str]:
    """The text of each file by its path within a pack: NAME.py first, then any rubric, then the helpers in _NAME/.

    Each copy has helpers of its own, so that editing one copy's never changes another.
    """
    files: dict[Path, str] = {}
    needed = [like.stage.__module__]
    for module in map(import_module, needed):
        place = _place(module.__name__, like, name)
        file = place / "__init__.py" if hasattr(module, "__path__") else place.with_suffix(".py")
        source = Path(str(module.__file__)).read_text(encoding="utf-8")
        lines = source.split("\n")
        for node, origin in _imports(module, source):
            relative = _relative(file, _place(origin, like, name))
            lines[node.lineno - 1] = re.sub(r"from \S+", f"from {relative}", lines[node.lineno - 1], count=1)
            for alias in node.names:
                if (home := _home_of(origin, alias.name)) not in needed:
                    needed.append(home)
        files[file] = "\n".join(lines)
        for rubric in _rubrics(module):
            its_name = f"{name}.rubric.toml" if rubric == like.rubric_file else rubric.name
            files[file.with_name(its_name)] = rubric.read_text(encoding="utf-8")
    return files
