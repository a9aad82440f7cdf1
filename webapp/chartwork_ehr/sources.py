"""A package's files as data: their bytes, and which of them import which."""

import ast
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path, PurePosixPath

Sources = dict[str, bytes]
"""By a path that starts with the package's name, so that it is the same wherever the package is installed."""
_SUFFIXES = (".py", ".html", ".css", ".js", ".md", ".csv", ".toml")


def read_sources(folder: Path, name: str | None = None, suffixes: Collection[str] = _SUFFIXES) -> Sources:
    """Hidden files are left out. `name` stands for the folder's own."""
    found = {}
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [one for one in folders if not one.startswith((".", "__pycache__"))]
        place = PurePosixPath(name or folder.name, *Path(parent).relative_to(folder).parts)
        for file in files:
            if file.endswith(tuple(suffixes)) and not file.startswith(".") and Path(parent, file).is_file():
                found[f"{place}/{file}"] = Path(parent, file).read_bytes().replace(b"\r\n", b"\n")
    return found


@cache
def ehr_sources() -> Sources:
    return read_sources(Path(__file__).parent)


def exact_digest(sources: Sources) -> str:
    """Changes with any byte."""
    digest = sha256()
    for path, content in sorted(sources.items()):
        digest.update(f"{path!a} {len(content)}\n".encode() + content)
    return digest.hexdigest()[:16]


def _named_in(path: str, content: bytes) -> Iterator[tuple[str, ...]]:
    """The parts of each dotted name that the file imports, whether it is a module or something in one."""
    for node in ast.walk(ast.parse(content)):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = PurePosixPath(path).parts[: -node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ((*package, *module, alias.name) for alias in node.names)


@cache
def _may_import(path: str, content: bytes) -> set[str]:
    """Importing a module runs the `__init__.py` of each package above it."""
    names = [PurePosixPath(path).parent.parts]
    with suppress(SyntaxError, ValueError):
        names += _named_in(path, content)
    stems = {"/".join(name[: end + 1]) for name in names for end in range(len(name))}
    return {stem + ending for stem in stems for ending in (".py", "/__init__.py")}


def imported_by(start: str, sources: Sources) -> Sources:
    """That file, and those of the others that it imports, however indirectly."""
    found: Sources = {}
    waiting = [start]
    while waiting:
        path = waiting.pop()
        if path in sources and path not in found:
            found[path] = sources[path]
            waiting += _may_import(path, sources[path])
    return found
