"""Imports users' own files without letting their names shadow anything."""

import sys
import traceback
from hashlib import sha256
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from chartwork_ehr.errors import nearest
from cua_harness.basics.errors import UsageError


def as_package(folder: Path) -> str:
    """Makes a folder importable under a private name, so that its files can import each other relatively."""
    name = f"_chartwork_{sha256(bytes(folder.resolve())).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder.resolve())]
        sys.modules[name] = module_from_spec(spec)
    return name


def cause_in(file: Path, error: BaseException, cause: str | None = None) -> str:
    """An exception in one line, with the line of that file at which it arose."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) == file.resolve()
    ]
    where = f"{file}, line {lines[-1]}" if lines else file
    return f"{where}: {cause or f'{type(error).__name__}: {error}'}"


def load_named(source: str, attribute: str, what: str) -> tuple[Any, str | None]:
    """Something in a user's file or module, and a short hash of that file. `what` is its name in an error."""
    file = Path(source)
    is_file = source.endswith(".py")
    if is_file and not file.is_file():
        raise UsageError(f"There is no file {source}.")
    # Last on the path, so that it finds its neighbours and they shadow nothing.
    sys.path.append(str(file.resolve().parent if is_file else Path.cwd()))
    try:
        module = import_module(f"{as_package(file.parent)}.{file.stem}" if is_file else source)
    except (Exception, SystemExit) as error:
        raise UsageError(f"The {what} cannot be loaded. {cause_in(file, error)}") from error
    if not hasattr(module, attribute):
        raise UsageError(f"{source} has nothing named {attribute}.{nearest(attribute, vars(module))}")
    code = sha256(Path(module.__file__).read_bytes()).hexdigest()[:8] if module.__file__ else None
    return getattr(module, attribute), code
