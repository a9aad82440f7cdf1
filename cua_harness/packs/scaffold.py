"""Starts a workflow in a private pack, as a copy of one that already passes the gate."""

import keyword
import re
from pathlib import Path

from cua_harness.authoring.workflows import Workflow
from cua_harness.basics.errors import UsageError
from cua_harness.packs import starter


def start_workflow(name: str, pack: Path, like: Workflow | None = None) -> list[Path]:
    """Gives the files that it wrote: the workflow's, and its rubric's if it has one."""
    like = like or starter.new_mobile
    if (
        not re.fullmatch("[a-z][a-z0-9_]{0,59}", name)
        or keyword.iskeyword(name)
        or name.startswith(("test_", "conftest"))
    ):
        raise UsageError(
            f"{name!r} cannot name a workflow. Use up to 60 lower-case letters, digits and underscores, such as "
            "change_address, that are no Python keyword and do not start with test_ or conftest."
        )
    if name != like.name and name in like.stage.__globals__:
        raise UsageError(f"The file already uses the name {name} for something else. Choose another.")
    source = like.file.read_text(encoding="utf-8").replace(f"\ndef {like.name}(", f"\ndef {name}(")
    texts = {pack / f"{name}.py": re.sub(r"version=\d+,\n( +held_out=True,\n)?", "version=1,\n", source)}
    if like.rubric:
        texts[pack / f"{name}.rubric.toml"] = like.rubric_file.read_text(encoding="utf-8")
    if taken := [file for file in texts if file.exists()]:
        raise UsageError(f"{taken[0]} already exists.")
    try:
        pack.mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write in {pack}: {error.strerror}.") from None
    return list(texts)
