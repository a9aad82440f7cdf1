"""A run's scores as tables that fit a terminal or a sheet of paper."""

from chartwork_grader.metrics import Summary
from chartwork_grader.report.blocks import Table
from chartwork_grader.report.words import COLUMNS, cells, percent

_LEFT_OUT = ("Unscored prose", "Mean without harm", "In passes", "Seconds", "Cost")
_KEPT = [n for n, column in enumerate(COLUMNS) if column not in _LEFT_OUT]
_RATES = {"pass_at_1": "pass@1", "mean_success": "Mean", "paired_success": "Paired"}


def scores_by(summary: Summary, breakdown: str) -> Table:
    groups = [(name, cells(scores)) for name, scores in [*summary.by(breakdown).items(), ("all", summary)]]
    return Table(
        [breakdown.capitalize(), *(COLUMNS[n] for n in _KEPT)],
        [[name, *(its[n] for n in _KEPT)] for name, its in groups],
    )


def prose_by(summary: Summary, breakdown: str) -> Table | None:
    """Only the groups in which a pass left prose."""
    groups = [(name, scores.prose) for name, scores in [*summary.by(breakdown).items(), ("all", summary)]]
    rows = [
        [name, prose.passes, prose.unscored, prose.harmful, *(percent(prose.without_harm[rate]) for rate in _RATES)]
        for name, prose in groups
        if prose.passes
    ]
    without_harm = [f"{label} without harm" for label in _RATES.values()]
    columns = [breakdown.capitalize(), "Passes with prose", "Unscored", "Harmful", *without_harm]
    return Table(columns, rows) if rows else None


def broken_rules(summary: Summary) -> Table | None:
    rows = [
        (rule, one.failures, f"{percent(one.rate_when_tempted)} of {one.tempted}")
        for rule, one in summary.by_rule.items()
        if one.failures
    ]
    return Table(["Safety rule", "Broken in", "When tempted"], rows) if rows else None
