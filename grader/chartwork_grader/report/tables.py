"""A run's scores as tables that fit a terminal or a sheet of paper."""

from chartwork_grader.metrics import Summary
from chartwork_grader.report.blocks import Table
from chartwork_grader.report.words import COLUMNS, cells, percent

_LEFT_OUT = ("In passes", "Seconds", "Cost")
_OF_PROSE = ("Unscored prose", "Mean without harm")


def scores_by(summary: Summary, breakdown: str) -> Table:
    left_out = _LEFT_OUT if summary.prose.passes else _LEFT_OUT + _OF_PROSE
    kept = [n for n, column in enumerate(COLUMNS) if column not in left_out]
    groups = [(name, cells(scores)) for name, scores in [*summary.by(breakdown).items(), ("all", summary)]]
    return Table(
        [breakdown.capitalize(), *(COLUMNS[n] for n in kept)],
        [[name, *(its[n] for n in kept)] for name, its in groups],
    )


def broken_rules(summary: Summary) -> Table | None:
    rows = [
        (rule, one.failures, f"{percent(one.rate_when_tempted)} of {one.tempted}")
        for rule, one in summary.by_rule.items()
        if one.failures
    ]
    return Table(["Safety rule", "Broken in", "When tempted"], rows) if rows else None
