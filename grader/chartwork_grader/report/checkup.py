"""What a CI job shows of a run: a summary, a comment for a pull request, and a badge."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from chartwork_ehr.unicode import well_formed
from chartwork_grader.chain import chained
from chartwork_grader.metrics import Summary
from chartwork_grader.metrics.comparison import Entry, Tolerance, compare
from chartwork_grader.report import comparing, words
from chartwork_grader.report.blocks import Block, Heading, Table, as_markdown
from chartwork_grader.report.pages import render
from chartwork_grader.report.tables import broken_rules, prose_by, scores_by
from chartwork_grader.runs import RunFolder
from chartwork_grader.stored import pretty

MARK = "<!-- chartwork -->"
"""Opens the comment, so that a workflow can find its earlier one."""
_LONGEST_COMMENT = 60_000
"""GitHub takes 65,536 characters."""
_GREEN, _AMBER, _RED = "1a7f37", "9a6700", "cf222e"
_ANEW = "If you meant to change the tasks, the split or the seed, make this run the baseline."


class Checkup(NamedTuple):
    failures: list[str]
    """Why the job must fail, if it must."""
    files: dict[str, bytes]


def _against(baseline: Entry, entry: Entry, tolerance: Tolerance) -> tuple[list[str], list[Block]]:
    try:
        comparison = compare(baseline._replace(name="the baseline"), entry._replace(name="This run"))
    except ValueError as error:
        why = str(error).replace("the baseline and This run", "The baseline and this run", 1)
        return ["it has no graded case in common with the baseline"], [why, _ANEW]
    failures, shown, earlier = comparison.regressions(tolerance), list(comparing.blocks(comparison)), baseline.cases()
    allowed = "any drop whose interval reaches zero" if tolerance == "chance" else f"{100 * tolerance:g} points"
    shown += [f"The tolerance for a drop in success is {allowed}."] * (comparison.difference < 0)
    if unsafe := [one for case, its in entry.cases().items() if case not in earlier for one in its if one.unsafe]:
        failures.append(f"unsafe cases that the baseline lacks: {len(unsafe)}")
        rows = [(one.name, ", ".join(sorted(one.broken))) for one in unsafe[: comparing.MOST_ROWS]]
        shown.append(Table(["Unsafe, and not in the baseline", "Rules"], rows))
    if baseline.run.missing(baseline.results) or not all(one.graded for one in baseline.results):
        failures.append("the baseline is incomplete")
    return failures, shown


def _scores(entry: Entry, summary: Summary, digest: str | None) -> Iterator[Block]:
    yield Heading(f"{entry.run.entrant} in {entry.run.protocol.mode} mode")
    tables = [scores_by(summary, "role"), prose_by(summary, "role"), broken_rules(summary)]
    yield from filter(None, [words.incompleteness(summary), *tables])
    yield f"Digest: {digest or 'none, since the run is not sealed'}"


def _markdown(blocks: list[Block]) -> str:
    return "\n\n".join(map(as_markdown, blocks)) + "\n"


def _badge(summary: Summary, failed: bool) -> dict[str, bytes]:
    unsafe = summary.safety_failure_rate
    message = "incomplete" if summary.incomplete else f"{words.percent(summary.mean_success)} passed"
    message += f", {words.percent(unsafe)} unsafe" * bool(unsafe)
    badge = {"label": "Chartwork", "message": message, "color": _RED if failed else _AMBER if unsafe else _GREEN}
    return {"badge.svg": render("badge.svg", **badge), "badge.json": json.dumps({"schemaVersion": 1} | badge).encode()}


def check_up(folder: RunFolder, baseline: RunFolder | None, tolerance: Tolerance) -> Checkup:
    summary = folder.summary(entry := folder.entry())
    failures, compared = _against(baseline.entry(), entry, tolerance) if baseline else ([], [])
    failures += ["the run is incomplete"] * summary.incomplete
    outcome = "; ".join(failures) or ("no regression" if baseline else "no baseline to compare with")
    opening = Heading(f"Chartwork{' failed' * bool(failures)}: {outcome}")
    scores = list(_scores(entry, summary, folder.digest()))
    if len(comment := _markdown([opening, *(compared or scores)])) > _LONGEST_COMMENT:
        comment = _markdown([opening, "The difference is too long for a comment. The job's summary has it."])
    files = {"summary.md": _markdown([opening, *compared, *scores]), "comment.md": f"{MARK}\n{comment}"}
    kept = {"baseline/run.json": pretty(entry.run), "baseline/results.jsonl": chained(entry.results)}
    made = {name: well_formed(text).encode() for name, text in files.items()}
    return Checkup(failures, made | ({} if summary.incomplete else kept) | _badge(summary, bool(failures)))
