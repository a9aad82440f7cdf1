"""Reads the files that people edit without knowing Python."""

import tomllib
from pathlib import Path
from typing import TypeVar

import webencodings
from pydantic import BaseModel, ValidationError

from chartwork_ehr.dispatch import explain

Model = TypeVar("Model", bound=BaseModel)
LARGEST_FILE = 100_000
_NOT_TEXT = "It is not UTF-8 or UTF-16 text. Save it as UTF-8."


def read_text(file: Path, most_bytes: int = LARGEST_FILE) -> str:
    """UTF-8, or UTF-16 with a byte-order mark. Raises `ValueError`, naming the file and the cause."""
    try:
        with file.open("rb") as opened:
            content = opened.read(most_bytes + 1)
    except OSError as error:
        raise ValueError(f"{file}: {error.strerror}.") from None
    if len(content) > most_bytes:
        raise ValueError(f"{file}: It is larger than {most_bytes:,} bytes.")
    try:
        text: str = webencodings.decode(content, "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        raise ValueError(f"{file}: {_NOT_TEXT}") from None
    if "\0" in text:
        raise ValueError(f"{file}: {_NOT_TEXT}")
    return text


def read_toml(file: Path, model: type[Model]) -> Model:
    """Raises `ValueError`, naming the file and the cause."""
    text = read_text(file)
    try:
        return model.model_validate(tomllib.loads(text))
    except ValidationError as error:
        cause = str(explain(error))
    except RecursionError:
        cause = "It is nested too deeply."
    except ValueError as error:
        cause = str(error)
    raise ValueError(f"{file}: {cause}")
