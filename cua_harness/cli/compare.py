"""`chartwork compare` and `chartwork ci`."""

import json
import re
from pathlib import Path

import click

from chartwork_grader import metrics
from chartwork_grader.metrics.comparison import Tolerance
from chartwork_grader.report.blocks import Block
from chartwork_grader.report.checkup import check_up
from chartwork_grader.report.comparing import blocks
from chartwork_grader.report.leaderboard import leaderboard, standings
from chartwork_grader.runs import RunFolder
from chartwork_grader.stored import write_whole
from cua_harness.cli import options
from cua_harness.cli.display import print_blocks, printable

_RUNS_FOR_A_LEADERBOARD = 3


def _tolerance(context: click.Context, parameter: click.Parameter, text: str) -> Tolerance:
    if text == "chance":
        return "chance"
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,6})?", text) or float(text) > 100:
        raise click.BadParameter("give percentage points from 0 to 100, or the word chance.")
    return float(text) / 100


_tolerated = click.option(
    "--tolerance",
    default="0",
    show_default=True,
    callback=_tolerance,
    metavar="POINTS",
    help="The drop in success to let through, or `chance` for any whose interval reaches zero.",
)


@click.command()
@click.argument("folders", metavar="BASELINE CANDIDATE...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True)
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit with 1 on lower success, a new safety failure, or a case of the baseline's with no verdict.",
)
@_tolerated
@click.option(
    "--leaderboard",
    "page",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The HTML page to write.  [default: leaderboard.html, with three or more runs]",
)
def compare(
    folders: tuple[Path, ...], form: str, fail_on_regression: bool, tolerance: Tolerance, page: Path | None
) -> None:
    """Compare runs with the first, case by case."""
    if len(folders) < 2:
        raise click.UsageError("Give two or more run folders, the baseline first.")
    baseline, *candidates = [RunFolder(folder).entry() for folder in folders]
    page = page or (Path("leaderboard.html") if len(folders) >= _RUNS_FOR_A_LEADERBOARD else None)
    shown: list[Block] = []
    found, failed = [], False
    for candidate in candidates:
        try:
            comparison = metrics.compare(baseline, candidate)
        except ValueError as error:
            if fail_on_regression or not page:
                raise click.ClickException(printable(str(error))) from None
            shown.append(str(error))
            continue
        reasons = comparison.regressions(tolerance)
        found.append(comparison.model_dump() | {"regressions": reasons})
        shown += blocks(comparison)
        if fail_on_regression:
            shown.append(f"Regression: {'; '.join(reasons)}." if reasons else "No regression.")
            failed |= bool(reasons)
    if form == "json":
        click.echo(json.dumps(found, indent=2))
    else:
        print_blocks(shown, markdown=form == "markdown")
    if page:
        page.write_bytes(leaderboard(standings([RunFolder(folder) for folder in folders])))
        click.echo(f"Leaderboard: {page.resolve()}", err=form != "text")
    click.get_current_context().exit(failed)


@click.command()
@click.argument("folder", metavar="RUN", type=click.Path(path_type=Path))
@click.option("--baseline", metavar="RUN", type=click.Path(path_type=Path), help="Without one, RUN is only reported.")
@_tolerated
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder for the files.")
@click.option("--append-to", type=click.Path(dir_okay=False, path_type=Path), help="A file to add the summary to.")
def ci(folder: Path, baseline: Path | None, tolerance: Tolerance, out: Path, append_to: Path | None) -> None:
    """Write a CI job's summary, comment, badge and next baseline. Exits with 1 on a regression."""
    if (kept := out / "baseline").exists():
        raise click.UsageError(f"{kept} is already there, and this would replace it. Give another --out.")
    if baseline and (baseline / "baseline/run.json").is_file():
        raise click.UsageError(f"{baseline} is a job's folder. Its baseline is {baseline / 'baseline'}.")
    options.keep_outside(kept, folder, baseline)
    failures, files = check_up(RunFolder(folder), RunFolder(baseline) if baseline else None, tolerance)
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(out / name, content)
    if append_to:
        with append_to.open("ab") as file:
            file.write(files["summary.md"])
    click.echo(f"Wrote {', '.join(files)} in {out}.")
    if RunFolder(folder).run().protocol.secret_seed:
        click.echo("The baseline holds this private run's seeds, from which its cases can be made. Do not publish it.")
    if failures:
        raise click.ClickException(printable(f"The check failed: {'; '.join(failures)}."))
    click.echo("No regression." if baseline else f"To compare later runs with this one, keep {kept}.")
