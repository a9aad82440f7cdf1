"""Source files without their comments and layout. A file has the same normal form in every version of Python."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import PurePosixPath

from chartwork_ehr.sources import Sources, exact_digest

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_MARKUP_GAP = re.compile(r"(?:<!--.*?-->|\s)+", re.ASCII | re.DOTALL)
_CSS_GAP = r"(?:/\*(?:(?!\*/).)*\*/|\s)"
_CSS_STRING_OR_GAP = re.compile(
    rf"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|{_CSS_GAP}*([{{}};,]){_CSS_GAP}*|{_CSS_GAP}+""", re.DOTALL
)


def words(text: str) -> list[list[str]]:
    """Paragraph by paragraph, so that only the breaking of lines is lost."""
    return [paragraph.split() for paragraph in re.split(r"\n\s*\n", text.strip())]


def _locals(function: _Function) -> dict[str, str]:
    """A number for each variable that is only ever bound by assignment. Any other keeps its name."""
    assigned: list[ast.Name] = []
    kept: set[str | None] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            assigned.append(node)
        elif isinstance(node, ast.ClassDef):
            return {}
        elif isinstance(node, ast.arg):
            kept.add(node.arg)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            kept.update(node.names)
        elif isinstance(node, ast.alias):
            kept.add(node.asname or node.name)
        elif isinstance(node, _Function | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            kept.add(node.name)
    names = dict.fromkeys(node.id for node in assigned if node.id not in kept)
    return {name: f"local {n}" for n, name in enumerate(names)}


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _tree(node: object, renamed: dict[str, str] | None = None) -> object:
    if isinstance(node, list):
        return [_tree(one, renamed) for one in node if not _is_docstring(one)]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.Name):
        return ["Name", (renamed or {}).get(node.id, node.id)]
    if isinstance(node, ast.Constant):
        return ["Constant", node.value]
    if isinstance(node, ast.JoinedStr):
        # Some versions of Python put empty text between the parts.
        parts = [one for one in node.values if not (isinstance(one, ast.Constant) and one.value == "")]
        return ["JoinedStr", _tree(parts, renamed)]
    if isinstance(node, _Function) and renamed is None:
        renamed = _locals(node)
    # Later versions of Python add fields, which are empty in code that earlier ones can read.
    fields = {name: _tree(value, renamed) for name, value in ast.iter_fields(node) if value not in (None, [])}
    return [type(node).__name__, fields]


def _tool_description(node: ast.stmt) -> list[str]:
    """An operation's docstring is what an agent is told of its tool, so its words count."""
    if isinstance(node, ast.ClassDef) and any(isinstance(one, _Function) and one.name == "run" for one in node.body):
        return (ast.get_docstring(node) or "").split()
    return []


def _python(content: bytes) -> object:
    """Imports and undecorated functions may come in any order. Other statements run in the order written."""
    imports: set[str] = set()
    functions: list[_Function] = []
    statements = []
    for node in ast.parse(content).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = (node.level, node.module) if isinstance(node, ast.ImportFrom) else None
            imports.update(ascii((origin, alias.name, alias.asname)) for alias in node.names)
        elif isinstance(node, _Function) and not node.decorator_list:
            functions.append(node)
        elif not _is_docstring(node):
            statements.append([_tree(node), _tool_description(node)])
    return [sorted(imports), _tree(sorted(functions, key=lambda function: function.name)), statements]


def _template(text: str) -> object:
    # Only a fingerprint that is not yet cached needs Jinja, which is slow to import.
    from jinja2 import Environment

    tokens: list[str] = []
    markup = ""
    for _, kind, value in Environment(trim_blocks=True, lstrip_blocks=True).lex(text.lstrip()):
        if kind == "data":
            markup += value
        elif kind != "whitespace" and not kind.startswith("comment"):
            tokens += [_MARKUP_GAP.sub(" ", markup), value.strip()]
            markup = ""
    return [*tokens, _MARKUP_GAP.sub(" ", markup).rstrip()]


def _stylesheet(text: str) -> object:
    return _CSS_STRING_OR_GAP.sub(lambda found: found[1] or found[2] or " ", text).strip()


def _script(text: str) -> object:
    """Line breaks can end statements, so they stay."""
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith("//")]


_OF_TEXT: dict[str, Callable[[str], object]] = {".html": _template, ".css": _stylesheet, ".js": _script, ".md": words}


@cache
def _digest_of_form(suffix: str, content: bytes) -> bytes:
    """Data, and a file that cannot be parsed, count byte for byte."""
    form: object = content
    with suppress(SyntaxError, ValueError):
        if suffix == ".py":
            form = _python(content)
        elif suffix in _OF_TEXT:
            form = _OF_TEXT[suffix](content.decode())
    return sha256(ascii(form).encode()).digest()


def normal_digest(sources: Sources) -> str:
    """Changes with the code, but not with comments, docstrings, layout, locals' names or the order of imports."""
    return exact_digest({path: _digest_of_form(PurePosixPath(path).suffix, one) for path, one in sources.items()})
