"""What a pack may import. docs/formats.md gives the same list in words."""

import ast
import re
from importlib import import_module
from importlib.util import find_spec

OURS = ("cua_harness", "chartwork_")
WITH_EXPORTS = re.compile(r"cua_harness(\.authoring(\.(catalogues|dates|words|rows|staging))?)?|chartwork_ehr\.records")
WHOLE = re.compile(
    r"chartwork_ehr\.(?!storage\.|generate\.)[\w.]+\.(records|commands|queries)|chartwork_ehr\.generate\.billing|"
    r"cua_harness\.(gym|pytest_plugin)|chartwork_grader\.runs"
)


def _is_public_module(module):
    return not module.startswith(OURS) or any(pattern.fullmatch(module) for pattern in (WITH_EXPORTS, WHOLE))


def _is_public(module, name):
    if not module.startswith(OURS):
        return True
    if hasattr(import_module(module), "__path__") and find_spec(f"{module}.{name}"):
        return _is_public_module(f"{module}.{name}")
    if WITH_EXPORTS.fullmatch(module):
        return name in import_module(module).__all__
    return _is_public_module(module) and not name.startswith("_")


def internal_imports(folder):
    """The full names of all that the Python files in a folder import and may not. Relative imports are their own."""
    found = set()
    for file in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found |= {one.name for one in node.names if not _is_public_module(one.name)}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found |= {f"{node.module}.{one.name}" for one in node.names if not _is_public(node.module, one.name)}
    return found
