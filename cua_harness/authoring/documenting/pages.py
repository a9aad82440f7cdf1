"""The two pages of the reference: what `authoring` exports, and the EHR's records."""

import inspect
from collections.abc import Iterable, Iterator
from itertools import groupby
from types import ModuleType
from typing import get_type_hints

from pydantic import BaseModel

from chartwork_ehr import records
from chartwork_ehr.generate import billing
from chartwork_ehr.storage.records import Record
from cua_harness import authoring
from cua_harness.authoring import catalogues, dates, rows, staging, words
from cua_harness.authoring.documenting import docstrings, entries
from cua_harness.authoring.documenting.entries import Entry, Field
from cua_harness.basics.hints import written

_HANDED_OVER = ("Clinic", "Desk")
"""A workflow is given these, and never makes one."""
_BILLING = ("books", "leave_unbilled", "leave_unclosed")

_AUTHORING = """# Authoring reference

Every name that a workflow can import from `cua_harness.authoring`, and the means to stage money.
[Writing a workflow](writing-tasks.md) shows how they fit together, [Records](records.md) has the fields that checks
name, and `chartwork tasks operations` lists the commands and queries. In the examples, `r` is `chartwork_ehr.records`.

`chartwork tasks reference` prints this page from the code, and `make catalogue` rewrites it."""

_RECORDS = """# Records

Every kind of record, with the fields that [checks](reference.md#created) and `clinic.add` name. Each also has an `id`.

- A field that refers to another record, such as `patient`, `visit` or `author`, holds its id. A check takes the record
  itself too.
- `medicine` is a key of `MEDICINES`, `test` of `TESTS` and `branch` of `BRANCHES`, all in
  [`catalogues`](reference.md#cua_harnessauthoringcatalogues). A `Condition`'s `code` is a key of `DIAGNOSES`.
- Money is in paise.
- A type in quotes, such as `'active' | 'stopped'`, lists the allowed values. A field with no default must be given
  when a record is staged.

`chartwork tasks reference records` prints this page from the code, and `make catalogue` rewrites it."""


def exported() -> dict[ModuleType, list[Entry]]:
    """All that the authoring page describes, by the module to import it from."""
    found: dict[ModuleType, list[Entry]] = {}
    for module in (authoring, catalogues, dates, words, rows, staging):
        names = sorted(module.__all__, key=lambda name: (name.casefold(), name.swapcase()))
        found[module] = [entries.of_name(module, name, made_by_authors=name not in _HANDED_OVER) for name in names]
    found[billing] = [entries.of_name(billing, name) for name in _BILLING]
    found[billing].append(entries.of_class(get_type_hints(billing.books)["return"], made_by_authors=False))
    return found


def _table(fields: Iterable[Field], models: list[type[BaseModel]] | None = None) -> str:
    lines = ["| Field | Type | Default | Notes |", "|---|---|---|---|"]
    for one in fields:
        default = f"`{one.default}`" if one.default else ""
        cells = [f"`{one.name}`", f"`{written(one.hint, models)}`", default, " ".join(one.doc.split())]
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines)


def _described(entry: Entry, level: int) -> Iterator[str]:
    yield f"{'#' * level} `{entry.name}`"
    if entry.code:
        yield f"```py\n{entry.code}\n```"
    if entry.doc:
        yield docstrings.as_markdown(entry.doc)
    if entry.fields:
        yield _table(entry.fields)
    for member in entry.members:
        yield from _described(member, level + 1)


def authoring_page() -> str:
    blocks = [_AUTHORING]
    found = exported()
    blocks.append("\n".join(f"- [`{one.__name__}`](#{one.__name__.replace('.', '')})" for one in found))
    for module, its in found.items():
        blocks += [f"## `{module.__name__}`", inspect.getdoc(module) or ""]
        for entry in its:
            blocks += _described(entry, 3)
    return "\n\n".join(blocks)


def record_kinds() -> list[type[Record]]:
    """Those of the clinic's features, by module and then by name. The database's own settings are internal."""
    kinds = [kind for kind in records.KINDS.values() if kind.__module__ != Record.__module__]
    return sorted(kinds, key=lambda kind: (kind.__module__, kind.__name__))


def _record(kind: type[Record]) -> Iterator[str]:
    name = kind.__name__
    yield f"### `{name}`"
    also = f", or `r.{name}` after `from chartwork_ehr import records as r`" if name in records.__all__ else ""
    yield f"`from {kind.__module__} import {name}`{also}"
    yield docstrings.of_class(kind)
    parts: list[type[BaseModel]] = []
    yield _table([one for one in entries.fields_of(kind) if one.name != "id"], parts)
    for part in parts:
        yield f"`{part.__name__}`, from `{part.__module__}`. {docstrings.of_class(part)}".strip()
        yield _table(entries.fields_of(part), parts)


def records_page() -> str:
    blocks = [_RECORDS]
    for module, kinds in groupby(record_kinds(), lambda kind: kind.__module__):
        blocks.append(f"## {module.split('.')[1].capitalize()}")
        for kind in kinds:
            blocks += _record(kind)
    return "\n\n".join(blocks)


PAGES = {"authoring": authoring_page, "records": records_page}
