"""Finds docstrings, among them those under assignments, which Python does not keep, and turns them into Markdown."""

import ast
import inspect
import re
from functools import cache
from importlib import import_module
from itertools import pairwise
from textwrap import dedent


@cache
def _tree(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(import_module(module)))


def _under_assignments(body: list[ast.stmt]) -> dict[str, str]:
    found = {}
    for statement, following in pairwise(body):
        match statement, following:
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target), ast.Expr(ast.Constant(str(text))):
                found[ast.unparse(target).removeprefix("self.")] = inspect.cleandoc(text)
    return found


def of_value(module: str, name: str) -> str:
    """That of a constant or a type alias, in whichever module it was imported from."""
    for node in _tree(module).body:
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            return of_value(str(node.module), name)
    return _under_assignments(_tree(module).body).get(name, "")


def own_classes(kind: type) -> list[type]:
    """The class and those of its bases that are Chartwork's, the most general first."""
    return [base for base in reversed(kind.__mro__) if base.__module__.startswith(("chartwork_", "cua_harness"))]


def _definition(kind: type) -> ast.ClassDef | None:
    """A generic class that has been given its arguments has none."""
    classes = (node for node in _tree(kind.__module__).body if isinstance(node, ast.ClassDef))
    return next((node for node in classes if node.name == kind.__name__), None)


def of_class(kind: type) -> str:
    """Only what its author wrote: not a base's, nor the one that a named tuple or a dataclass makes up."""
    node = _definition(kind)
    return (ast.get_docstring(node) or "") if node else ""


def of_attributes(kind: type) -> dict[str, str]:
    """By name, those of its fields and of the attributes that `__init__` sets."""
    found: dict[str, str] = {}
    for node in filter(None, map(_definition, own_classes(kind))):
        found |= _under_assignments(node.body)
        for method in node.body:
            if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                found |= _under_assignments(method.body)
    return {name: text for name, text in found.items() if not name.startswith("_")}


def _section(match: re.Match[str]) -> str:
    heading, body = match[1], dedent(match[2]).strip()
    if heading.startswith("Example"):
        return f"```py\n{body}\n```\n\n"
    if heading == "Args":
        return re.sub(r"(?m)^(\*{0,2}\w+):", r"- `\1`:", body) + "\n\n"
    return f"{heading}: {body}\n\n"


def as_markdown(docstring: str) -> str:
    """Arguments become a list, and an example a block of code."""
    return re.sub(r"(?m)^(Args|Returns|Yields|Raises|Examples?):\n((?: +.*\n|\n)+)", _section, f"{docstring}\n").strip()
