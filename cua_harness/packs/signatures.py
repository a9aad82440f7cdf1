"""Which versions of a pack's workflows a clinician has signed, as its signatures.toml lists them."""

import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated

import tomlkit
from pydantic import StringConstraints

from chartwork_grader.editable import LARGEST_FILE, read_text, read_toml
from chartwork_grader.stored import write_whole
from chartwork_grader.values import Data
from cua_harness.basics.errors import UsageError

FILE = "signatures.toml"

_ShortText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\p{Cc}]*$")
]


class Signer(Data):
    by: _ShortText
    profession: _ShortText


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
    read_signatures(folder)  # It may have been spoilt since the pack was loaded.
    file = folder / FILE
    try:
        # tomlkit would run the new table into a last line that has no newline.
        document = tomlkit.parse(f"{read_text(file).rstrip()}\n\n" if file.exists() else "")
        document.setdefault("signed", tomlkit.aot()).append(signature.model_dump())
        content = document.as_string().encode()
        tomllib.loads(content.decode())
        if len(content) > LARGEST_FILE:
            raise ValueError(f"It would be larger than {LARGEST_FILE:,} bytes.")
        write_whole(file, content)
    except (OSError, ValueError) as error:
        raise UsageError(f"The signature could not be added to {FILE}: {error}") from error
