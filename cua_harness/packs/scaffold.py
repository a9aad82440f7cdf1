"""Starts a workflow in a private pack, as a copy of one that already passes the gate."""

import ast
import builtins
import keyword
import re
from pathlib import Path

from cua_harness.authoring.workflows import Workflow
from cua_harness.basics.errors import UsageError
from cua_harness.packs import starter
from cua_harness.packs.copying import standalone_copy


def _check_name(name: str, like: Workflow, source: str) -> None:
    if (
        not re.fullmatch("[a-z][a-z0-9_]{0,59}", name)
        or keyword.iskeyword(name)
        or name.startswith(("test_", "conftest"))
    ):
        raise UsageError(
            f"{name!r} cannot name a workflow. Use up to 60 lower-case letters, digits and underscores, such as "
            "change_address, that are no Python keyword and do not start with test_ or conftest."
        )
    used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    if name != like.name and (name in like.stage.__globals__ or name in used & vars(builtins).keys()):
        raise UsageError(f"The file already uses the name {name} for something else. Choose another.")


def start_workflow(name: str, pack: Path, like: Workflow | None = None) -> list[Path]:
    """Gives the files that it wrote: the workflow's, its rubric's if it has one, and the helpers that it needs."""
    original = like or starter.new_mobile
    source = original.file.read_text(encoding="utf-8")
    _check_name(name, original, source)
    own = Path(f"{name}.py")
    texts = standalone_copy(like, name) if like else {own: source}
    renamed = texts[own].replace(f"\ndef {original.name}(", f"\ndef {name}(")
    texts[own] = re.sub(r"(?m)^    version=\d+,$", "    version=1,", renamed).replace("\n    held_out=True,\n", "\n")
    # A module and a folder of one name would hide each other.
    claimed = {pack / f"{file.parts[0].removesuffix('.py')}{end}" for file in texts for end in ("", ".py")}
    try:
        if taken := sorted(path for path in claimed if path.exists()):
            raise UsageError(f"{taken[0]} already exists.")
        for file, text in texts.items():
            (pack / file).parent.mkdir(parents=True, exist_ok=True)
            (pack / file).write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write in {pack}: {error.strerror}.") from None
    return [pack / file for file in texts]
