"""An exported file in place of a pack. Its cases are played as they are, with no generator."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import orjson
from pydantic import BaseModel, ValidationError

from chartwork_ehr.dispatch import explain
from chartwork_ehr.errors import Declined, StorageError
from chartwork_ehr.operations import Command, Query
from chartwork_ehr.roles import Role
from chartwork_ehr.tools import OPERATIONS
from chartwork_grader.bases import base_file, read_base
from chartwork_grader.case import Claim, Tier
from chartwork_grader.results import Listing
from chartwork_grader.stored import RunError, parse
from cua_harness.authoring.desk import Desk
from cua_harness.authoring.scenes import Wrong
from cua_harness.authoring.solvable import SolvableInstance
from cua_harness.basics.errors import UsageError
from cua_harness.episode.episode import Episode
from cua_harness.episode.team import SIGN_IN
from cua_harness.packs.export_lines import FORMAT, Line, Script
from cua_harness.packs.task_sets import TaskSet

LONGEST_LINE = 64 << 20
MOST_BYTES = 16 << 30
"""Of the whole file, unpacked. About a tenth of that is held in memory."""


class _Format(BaseModel):
    """All that a line of any format has."""

    format: int
    task: str
    pairs: list[object] | None = None
    """Only in the other kind of file that is exported as lines."""


def _follow(script: Script, desk: Desk) -> Claim:
    """By tools, the calls are made as they stand. In a browser each is turned into the screen or form behind it."""
    for call in script.calls[:-1]:
        arguments = orjson.loads(call.arguments)
        if call.name == "prescribe":
            arguments.pop("remark", None)  # An export of format 1 may hold one, which the tool does not take.
        if desk.env.mode == "api":
            desk.env.step({"type": "tool", "name": call.name, "arguments": arguments})
        elif call.name == SIGN_IN["name"]:
            member = next(one for one in desk.env.episode.staff if one.username == arguments["username"])
            desk.sign_in(member.role, username=member.username)
        elif isinstance(operation := OPERATIONS[call.name].model_validate(arguments), Command):
            desk.attempt(operation)
        elif isinstance(operation, Query):
            desk.ask(operation)
    return script.claim


@dataclass
class StoredCase(SolvableInstance):
    reference: Script
    known_wrong: list[Wrong]

    def solve(self, desk: Desk) -> Claim:
        return _follow(self.reference, desk)

    @property
    def wrong(self) -> Sequence[Wrong]:
        return self.known_wrong


class _Family(NamedTuple):
    id: str
    version: int
    role: Role
    tier: Tier
    held_out: bool


@dataclass(eq=False)
class StoredTask:
    id: str
    workflow: _Family
    about: Listing
    file: Path
    lines: dict[int, tuple[int, bytes]] = field(default_factory=dict, repr=False)
    """By seed: the line's number, and the line compressed."""

    @property
    def seeds(self) -> list[int]:
        return list(self.lines)

    def listing(self) -> dict[str, str]:
        return self.about.model_dump()

    def scenario(self, seed: int) -> StoredCase:
        """By one of its seeds, or by its place among them from 0. Do not change it."""
        if type(seed) is not int or not (seed in self.lines or 0 <= seed < len(self.lines)):
            raise UsageError(
                f"{self.file} has no case of {self.id} with the seed {seed!r}. "
                f"Give a seed from the file, such as {self.seeds[0]}, or 0 for the first case."
            )
        return _unpacked(self, seed if seed in self.lines else self.seeds[seed])


@lru_cache(maxsize=4)
def _unpacked(task: StoredTask, seed: int) -> StoredCase:
    number, packed = task.lines[seed]
    line = Line.model_validate_json(zlib.decompress(packed))
    try:
        wrong = [Wrong(partial(_follow, one), trips=one.trips, claim=one.claim) for one in line.wrong]
        stored = StoredCase(line.case(), read_base(task.file.parent, line.state.base), line.reference, wrong)
        Episode(stored, limit=0).database.close()
    except (ValueError, TypeError, LookupError, Declined, StorageError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"{task.file}, line {number}, is damaged. {str(cause)[:300]}") from None
    except RunError as error:
        raise UsageError(str(error)) from None
    return stored


def _lines(file: Path) -> Iterator[tuple[int, bytes]]:
    with file.open("rb") as raw:
        opened, size = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw, 0
        try:
            for number, text in enumerate(iter(partial(opened.readline, LONGEST_LINE + 1), b""), start=1):
                if len(text) > LONGEST_LINE or (size := size + len(text)) > MOST_BYTES:
                    raise UsageError(
                        f"{file} is too large: a line may have {LONGEST_LINE >> 20} MB, and all {MOST_BYTES >> 30} GB."
                    )
                if text := text.removeprefix(b"\xef\xbb\xbf").strip():
                    yield number, text
        except (OSError, EOFError, zlib.error) as error:
            raise UsageError(f"{file} is damaged: {error}.") from None


def _parsed(text: bytes, where: str) -> Line:
    try:
        if (stated := parse(_Format, text, where)).pairs is not None:
            raise UsageError(f"{where} holds pairs to train on. Tasks to play come from `chartwork export json`.")
        if stated.format > FORMAT:
            raise UsageError(f"{where} has format {stated.format}; this Chartwork reads up to {FORMAT}. Upgrade it.")
        return parse(Line, text, where)
    except RunError as error:
        raise UsageError(f"{error} An exported file is UTF-8 with one task on each line.") from None


class Export(TaskSet[StoredTask]):
    is_export = True

    def __init__(self, file: Path) -> None:
        self.tasks, self.lengths, digest = {}, {}, sha256()
        for number, text in _lines(file):
            line = _parsed(text, where := f"{file}, line {number},")
            family = _Family(line.workflow, line.version, line.role, line.tier, line.held_out)
            about = Listing.model_validate(line, from_attributes=True)
            task = self.tasks.setdefault(line.task, StoredTask(line.task, family, about, file))
            if (task.workflow, task.about) != (family, about):
                raise UsageError(f"{where} has another version of {line.task} than an earlier line.")
            if line.seed in task.lines:
                raise UsageError(f"{where} repeats the case of line {task.lines[line.seed][0]}.")
            if not (base := base_file(file.parent, line.state.base)).is_file():
                raise UsageError(f"{base} is missing. Keep the folder bases beside {file.name}.")
            task.lines[line.seed] = number, zlib.compress(text, 1)
            self.lengths[line.task] = {mode: count for mode, count in line.reference_actions if count}
            digest.update(text + b"\n")
        if not self.tasks:
            raise UsageError(f"{file} holds no task.")
        self.digest = digest.hexdigest()[:32]
