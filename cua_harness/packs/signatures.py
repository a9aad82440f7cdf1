"""Which versions of a pack's workflows a clinician has signed, as its signatures.toml lists them."""

import json
import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from chartwork_grader.editable import LARGEST_FILE, read_text, read_toml
from chartwork_grader.stored import write_whole
from chartwork_grader.values import Data
from cua_harness.basics.errors import UsageError

FILE = "signatures.toml"


Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\p{Cc}]*$")]


class Signer(Data):
    by: Line
    profession: Line


class Signature(Signer):
    workflow: str
    version: int
    on: date


class _Signatures(Data):
    signed: list[Signature] = []


def read_signatures(folder: Path) -> list[Signature]:
    try:
        return read_toml(folder / FILE, _Signatures).signed if (folder / FILE).exists() else []
    except ValueError as error:
        raise UsageError(str(error)) from error


def add_signature(folder: Path, signature: Signature) -> None:
    """Keeps whatever the file holds, comments too."""
    texts = {name: getattr(signature, name) for name in ("workflow", "by", "profession")}
    lines = [f"{name} = {json.dumps(text, ensure_ascii=False)}" for name, text in texts.items()]
    entry = "\n".join(["[[signed]]", *lines, f"version = {signature.version}", f"on = {signature.on}", ""])
    try:
        content = ((f"{read_text(folder / FILE).rstrip()}\n\n" if (folder / FILE).exists() else "") + entry).encode()
        tomllib.loads(content.decode())
        if len(content) > LARGEST_FILE:
            raise ValueError(f"It would be larger than {LARGEST_FILE:,} bytes.")
        write_whole(folder / FILE, content)
    except (OSError, ValueError) as error:
        raise UsageError(f"The signature could not be added to {FILE}: {error}") from error
