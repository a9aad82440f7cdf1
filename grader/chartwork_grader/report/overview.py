"""The report's first page."""

from collections import Counter
from math import cos, sin, tau
from statistics import fmean
from typing import NamedTuple

from chartwork_grader.case import FINISHED, NO_OTHER_CHANGES
from chartwork_grader.metrics import BREAKDOWNS, Summary
from chartwork_grader.metrics.comparison import Entry
from chartwork_grader.metrics.profile import MEANINGS
from chartwork_grader.report import notes
from chartwork_grader.report.blocks import Block
from chartwork_grader.report.pages import render
from chartwork_grader.report.tables import prose_by
from chartwork_grader.report.words import incompleteness
from chartwork_grader.results import Result, grouped

_MOST_FAILED = 12
_SHADES = 5


class Cell(NamedTuple):
    """One task in the heat map."""

    task: str
    passes: int
    graded: int
    unsafe: bool

    @property
    def shade(self) -> str:
        """The ends of the scale are kept for no pass and for no failure."""
        if self.passes in (0, self.graded):
            return "open" if not self.graded else "s0" if not self.passes else f"s{_SHADES - 1}"
        return f"s{1 + self.passes * (_SHADES - 2) // self.graded}"


class FailedCheck(NamedTuple):
    workflow: str
    """Empty for a check that every task has."""
    check: str
    failures: int
    episodes: int


class Axis(NamedTuple):
    name: str
    meaning: str
    value: float | None
    x: float
    y: float


def _heat_map(entry: Entry) -> dict[str, dict[str, list[Cell]]]:
    by_task, areas = grouped(entry.results, lambda one: one.task), dict[str, dict[str, list[Cell]]]()
    for task, about in entry.run.listing.items():
        its = by_task.get(task, [])
        cell = Cell(
            task, sum(one.passed for one in its), sum(one.graded for one in its), any(one.unsafe for one in its)
        )
        areas.setdefault(about.area, {}).setdefault(about.workflow, []).append(cell)

    def weakest_first(row: tuple[str, list[Cell]]) -> float:
        return fmean(cell.passes / cell.graded if cell.graded else 1 for cell in row[1])

    return {area: dict(sorted(rows.items(), key=weakest_first)) for area, rows in sorted(areas.items())}


def _most_failed(results: list[Result]) -> list[FailedCheck]:
    graded = [one for one in results if one.graded]
    sizes = Counter(one.workflow for one in graded) + Counter({"": len(graded)})
    failures = Counter(
        ("" if check in (FINISHED, NO_OTHER_CHANGES) else one.workflow, check)
        for one in graded
        for check in one.failed_checks
    )
    return [FailedCheck(*key, count, sizes[key[0]]) for key, count in failures.most_common(_MOST_FAILED)]


def _axes(summary: Summary) -> list[Axis]:
    return [
        Axis(name.replace("_", " "), MEANINGS[name], value, sin(tau * n / len(MEANINGS)), -cos(tau * n / len(MEANINGS)))
        for n, (name, value) in enumerate(summary.profile)
    ]


def overview(entry: Entry, summary: Summary, digest: str | None, beside: list[Block]) -> bytes:
    note_blocks = [*filter(None, [prose_by(summary, "role")]), *(notes.blocks(summary.notes) if summary.notes else [])]
    return render(
        "index.html",
        run=entry.run,
        summary=summary,
        digest=digest,
        incomplete=incompleteness(summary),
        breakdowns=BREAKDOWNS,
        heat_map=_heat_map(entry),
        most_failed=_most_failed(entry.results),
        axes=_axes(summary),
        notes=note_blocks,
        beside=beside,
    )
