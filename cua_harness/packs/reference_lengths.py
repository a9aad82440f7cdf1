"""A pack's record of how many actions each task's reference takes. Efficiency is measured against it."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Annotated

from pydantic import Field, RootModel

from chartwork_grader.stored import RunError, read, write_whole
from cua_harness.basics.errors import UsageError

FILE = "reference-actions.json"


class _Lengths(RootModel[dict[str, dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]]]]):
    """By task and then by mode: the median over the seeds that the gate was run on."""


def read_lengths(folder: Path) -> dict[str, dict[str, float]]:
    try:
        return read(_Lengths, folder / FILE).root if (folder / FILE).exists() else {}
    except RunError as error:
        raise UsageError(f"{error} Remove it, and run `chartwork tasks check --record`.") from None


def record_lengths(folder: Path, played: Iterable[tuple[str, dict[str, int]]]) -> Path:
    """Takes each task's actions by mode, once for each seed. Other tasks and modes keep what they had."""
    counts, known = defaultdict(list), read_lengths(folder)
    for task, actions in played:
        for mode, count in actions.items():
            counts[task, mode].append(count)
    for (task, mode), its in counts.items():
        known.setdefault(task, {})[mode] = median(its)
    plain = {
        task: {mode: int(n) if n == int(n) else n for mode, n in sorted(its.items())} for task, its in known.items()
    }
    lines = ",\n".join(f"  {json.dumps(task)}: {json.dumps(plain[task])}" for task in sorted(plain))
    write_whole(folder / FILE, f"{{\n{lines}\n}}\n".encode())
    return folder / FILE
