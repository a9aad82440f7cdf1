"""What `chartwork run` shows during a run."""

import time
from collections import Counter
from contextlib import closing
from datetime import timedelta

import click

from chartwork_grader.report.words import dollars
from chartwork_grader.results import Result
from cua_harness.cli.display import progress_bar
from cua_harness.runner import Execution, Runner

_SECONDS_BETWEEN_LINES = 30


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def status(results: list[Result], seconds_left: float) -> str:
    tally = Counter(result.status for result in results)
    parts = [f"{tally['passed']} passed", f"{sum(one.unsafe for one in results)} unsafe", f"{tally['error']} errors"]
    if costs := [result.cost for result in results if result.cost is not None]:
        parts.append(dollars(sum(costs)))
    return ", ".join([*parts, f"{duration(seconds_left)} left"])


def follow(runner: Runner, execution: Execution) -> None:
    """Plays the run under a progress bar or, in a log, with a line now and then."""
    results = [result for result in runner.folder.results() if result.status != "error"]
    before, total = len(results), len(runner.jobs)
    started = shown = printed = time.monotonic()
    with progress_bar() as progress, closing(runner.play(execution)) as playing:
        bar = progress.add_task("", total=total, completed=before)
        for result in playing:
            results.append(result)
            progress.advance(bar)
            if (now := time.monotonic()) - shown < 0.2:
                continue
            shown, line = now, status(results, (now - started) / (len(results) - before) * (total - len(results)))
            progress.update(bar, description=line)
            if progress.disable and now - printed > _SECONDS_BETWEEN_LINES:
                printed = now
                click.echo(f"{len(results)}/{total}: {line}", err=True)
