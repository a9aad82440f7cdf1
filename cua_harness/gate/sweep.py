"""The gate over many tasks and seeds, with a log that lets a long sweep be stopped and taken up again."""

from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import sha256
from itertools import chain, groupby
from pathlib import Path

from pydantic import BaseModel

from chartwork_ehr.fingerprint import environment_fingerprint
from chartwork_grader import journals
from cua_harness.authoring.workflows import Task, Workflow
from cua_harness.basics.errors import UsageError
from cua_harness.basics.parallel import each
from cua_harness.gate.bench import Findings
from cua_harness.gate.trials import check_task
from cua_harness.packs.loading import load_pack
from cua_harness.protocol.modes import Mode


class _Line(BaseModel):
    stamp: str
    findings: Findings


def _stamp(flow: Workflow) -> str:
    return sha256(environment_fingerprint().encode() + flow.file.read_bytes()).hexdigest()[:16]


def _logged(log: Path) -> list[_Line]:
    if log.exists() and not b'{"stamp":'.startswith(log.read_bytes().lstrip()[:9]):
        raise UsageError(f"{log} is not a log of the gate. Choose another file.")
    return list(journals.entries(_Line, log))


def _check(pack: Path | None, modes: Sequence[Mode], job: tuple[list[str], int]) -> list[Findings]:
    return [check_task(load_pack(pack).task(id), job[1], modes) for id in job[0]]


def sweep(
    pack: Path | None, tasks: list[Task], seeds: range, modes: Sequence[Mode], workers: int = 1, log: Path | None = None
) -> Iterator[Findings]:
    """What the log shows to be sound in those modes is not checked again, unless the EHR or its file has changed."""
    stamps = {task.id: _stamp(task.workflow) for task in tasks}
    known = {
        (line.findings.task, line.findings.seed): line.findings
        for line in (_logged(log) if log else [])
        if stamps.get(line.findings.task) == line.stamp and line.findings.seed in seeds
        if not line.findings.faults and set(modes) <= set(line.findings.actions)
    }
    yield from known.values()
    # Twins go to one worker together, since they share much of the work.
    twins = [[task.id for task in group] for _, group in groupby(tasks, lambda task: task.workflow)]
    jobs = [(left, seed) for seed in seeds for ids in twins if (left := [id for id in ids if (id, seed) not in known])]
    for findings in chain.from_iterable(each(partial(_check, pack, modes), jobs, workers)):
        if log:
            journals.append(log, [_Line(stamp=stamps[findings.task], findings=findings)])
        yield findings
