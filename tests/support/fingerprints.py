"""A fingerprint of each built-in workflow's generator and checks. `make catalogue` records those of new versions.

It is taken from the syntax tree of the generator and of all in the pack that it uses, so layout, comments, the
reference and the words for reviewers can change freely. The clinic that all workflows share has a fingerprint of its
own, the environment version in run.json.
"""

import ast
import json
import sys
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from cua_harness.packs.loading import load_pack

FILE = Path(__file__).parents[1] / "tasks" / "fingerprints.json"


def _names_in(module):
    return _names(Path(import_module(module).__file__))


@cache
def _names(file):
    """Each top-level name's statements, with the file that they are in."""
    found = {}
    for node in ast.parse(file.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("chartwork_tasks"):
            for one in node.names:
                statements = _names_in(node.module).get(one.name)
                if statements:
                    found[one.asname or one.name] = statements
                else:
                    theirs = _names_in(f"{node.module}.{one.name}")
                    found |= {f"{one.asname or one.name}.{name}": its for name, its in theirs.items()}
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = [(file, node)]
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            for name in ast.walk(node):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    found.setdefault(name.id, []).append((file, node))
    return found


def _parts(node):
    """What bears on the Case, in a form that is the same in every version of Python."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("reject", "accept"):
        yield from _parts(node.func.value)
    elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "workflow":
        return
    elif isinstance(node, list):
        for item in node:
            yield from _parts(item)
    elif isinstance(node, ast.AST):
        if not (isinstance(node, ast.Constant) and node.value == ""):
            yield node
            for field, child in ast.iter_fields(node):
                if field not in ("annotation", "returns", "kind", "type_comment"):
                    yield from _parts(child)
    elif node is not None:
        yield node


def fingerprint(flow):
    kinds = {name: variant.kind for name, variant in flow.variants.items()}
    digest = sha256(repr((flow.role, flow.tier, list(flow.instructions), kinds)).encode())
    digest.update(flow.rubric.model_dump_json(include={"criteria"}).encode() if flow.rubric else b"")
    reached = list(_names(flow.file)[flow.name])
    for file, statement in reached:
        for part in _parts(statement):
            digest.update((type(part).__name__ if isinstance(part, ast.AST) else repr(part)).encode() + b"\0")
            if isinstance(part, ast.Name | ast.Attribute):
                reached += [one for one in _names(file).get(ast.unparse(part), []) if one not in reached]
    return digest.hexdigest()[:16]


def workflows():
    return {task.workflow.id: task.workflow for task in load_pack().tasks.values()}


def recorded():
    return json.loads(FILE.read_text())


def record():
    known = recorded()
    for id, flow in workflows().items():
        was = known.get(id)
        if was and was["fingerprint"] != fingerprint(flow) and flow.version <= was["version"]:
            sys.exit(f"{flow.file.name} has changed since version {was['version']}. Raise its version.")
        known[id] = {"version": flow.version, "fingerprint": fingerprint(flow)}
    lines = [f"  {json.dumps(id)}: {json.dumps(known[id])}" for id in sorted(workflows())]
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
