"""The files that exports are made of."""

import gzip
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from chartwork_ehr.unicode import well_formed
from chartwork_grader.report.words import counted
from chartwork_grader.stored import writing_whole
from cua_harness.basics.errors import UsageError


@contextmanager
def writing_lines(file: Path) -> Iterator[Callable[[str], int]]:
    """The file appears whole or not at all, and is compressed if its name ends in .gz. A write gives its bytes."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with (
        writing_whole(file) as raw,
        gzip.GzipFile("", "wb", 6, raw, mtime=0) if file.suffix == ".gz" else nullcontext(raw) as out,
    ):
        yield lambda line: out.write(well_formed(line).encode() + b"\n")


def beside(file: Path, ending: str) -> Path:
    """For dev.jsonl.gz and card.md, dev.card.md."""
    stem = file.name.removesuffix(".gz").removesuffix(".jsonl").removesuffix(".json")
    return file.with_name(f"{stem}.{ending}")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    # TOML and YAML both read JSON's strings.
    templates.filters["quoted"] = lambda text: json.dumps(str(text), ensure_ascii=False)
    templates.filters["counted"] = counted
    return templates


def fill(template: str, **values: object) -> bytes:
    return well_formed(_templates().get_template(template).render(**values)).encode()


def require_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Choose another folder, so that two exports are not mixed.")
