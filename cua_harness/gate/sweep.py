"""The gate over many tasks and seeds, with a log that lets a long sweep be stopped and taken up again."""

from collections.abc import Container, Iterator, Sequence
from functools import cache, partial
from itertools import chain, groupby
from pathlib import Path

from pydantic import BaseModel

from chartwork_grader import journals
from cua_harness.authoring.tasks import Task
from cua_harness.basics.errors import UsageError
from cua_harness.basics.parallel import each
from cua_harness.gate.bench import Findings
from cua_harness.gate.stamps import Stamps
from cua_harness.gate.trials import check_task
from cua_harness.packs.loading import load_pack
from cua_harness.protocol.modes import Mode

_Trial = tuple[str, int]
"""A task's id and a seed."""


class _Line(BaseModel):
    stamp: str
    findings: Findings


def _logged(log: Path) -> list[_Line]:
    if log.exists() and not b'{"stamp":'.startswith(log.read_bytes().lstrip()[:9]):
        raise UsageError(f"{log} is not a log of the gate. Choose another file.")
    return list(journals.entries(_Line, log))


def _check(pack: Path | None, modes: Sequence[Mode], job: tuple[list[str], int]) -> list[Findings]:
    return [check_task(load_pack(pack).task(id), job[1], modes) for id in job[0]]


def _played(
    pack: Path | None, tasks: list[Task], seeds: range, modes: Sequence[Mode], workers: int, skip: Container[_Trial]
) -> Iterator[Findings]:
    # Twins go to one worker together, since they share much of the work.
    twins = [[task.id for task in group] for _, group in groupby(tasks, lambda task: task.workflow)]
    jobs = [(left, seed) for seed in seeds for ids in twins if (left := [id for id in ids if (id, seed) not in skip])]
    return chain.from_iterable(each(partial(_check, pack, modes), jobs, workers))


def sweep(
    pack: Path | None, tasks: list[Task], seeds: range, modes: Sequence[Mode], workers: int = 1, log: Path | None = None
) -> Iterator[Findings]:
    """What the log shows to be sound in those modes is not checked again, unless what it rests on has changed."""
    if log is None:
        yield from _played(pack, tasks, seeds, modes, workers, skip=())
        return
    lines = _logged(log)
    stamps = Stamps(load_pack(pack), log)
    chosen = {task.id: task for task in tasks}

    @cache
    def stamp(id: str, seed: int) -> str:
        return stamps.of(chosen[id], seed)

    known: dict[_Trial, Findings] = {}
    for line in lines:
        found = line.findings
        is_wanted = found.task in chosen and found.seed in seeds and set(modes) <= set(found.actions)
        if is_wanted and not found.faults and line.stamp == stamp(found.task, found.seed):
            known[found.task, found.seed] = found
    yield from known.values()
    for findings in _played(pack, tasks, seeds, modes, workers, skip=known):
        journals.append(log, [_Line(stamp=stamp(findings.task, findings.seed), findings=findings)])
        yield findings
