"""`chartwork report`, `chartwork verify` and `chartwork regrade`."""

import re
from pathlib import Path

import click

from chartwork_grader import regrading
from chartwork_grader.report.transparency import transparency_page
from chartwork_grader.report.words import counted
from chartwork_grader.runs import PDF, RunFolder
from chartwork_grader.stored import write_whole
from chartwork_grader.verifying import faults
from cua_harness.cli import options
from cua_harness.cli.display import print_table, printable, progress_bar
from cua_harness.cli.scores import print_run

_LISTED_FAULTS = 200


@click.command()
@options.run_folder
@click.option(
    "--by",
    type=click.Choice(["area", "role", "workflow", "kind", "tier", "mode"]),
    default="role",
    show_default=True,
    help="The rows of the table.",
)
@click.option(
    "--beside", metavar="RUN", type=click.Path(path_type=Path), help="Another run, on the cases that they share."
)
@click.option("--pdf", is_flag=True, help="Also print a transparency report, under Article 13 of the EU AI Act.")
def report(folder: Path, by: str, beside: Path | None, pdf: bool) -> None:
    """Print a run's scores and write its HTML report."""
    print_run(RunFolder(folder), by, RunFolder(beside) if beside else None)
    if pdf:
        # Playwright is slow to import, and only this option needs it.
        from cua_harness.browser.printing import as_pdf

        write_whole(file := folder / PDF, as_pdf(transparency_page(RunFolder(folder))))
        click.echo(f"Transparency report: {file.resolve()}")


def _digest(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text is not None and not re.fullmatch("[0-9a-f]{64}", text := text.strip().lower()):
        raise click.BadParameter("a digest is 64 hexadecimal digits.")
    return text


@click.command()
@options.run_folder
@click.option("--digest", callback=_digest, help="The run's published digest, which the folder must still have.")
def verify(folder: Path, digest: str | None) -> None:
    """Name each file or line of a run that was changed, dropped or added. Exits with 1 if there is one."""
    if found := faults(run := RunFolder(folder), digest):
        more = [f"… and {len(found) - _LISTED_FAULTS:,} more"] * (len(found) > _LISTED_FAULTS)
        click.echo("\n".join(map(printable, found[:_LISTED_FAULTS] + more)))
        raise click.ClickException(f"{folder} is not as it was sealed.")
    click.echo(f"Every file is as it was sealed.\nDigest: {run.digest()}")
    click.echo("That is the digest given." if digest else "Only a digest that was published earlier rules out forgery.")


@click.command()
@options.run_folder
def regrade(folder: Path) -> None:
    """Grade a run again from its stored databases. Earlier verdicts are kept in DIR/earlier."""
    run = RunFolder(folder)
    with progress_bar() as progress:
        pairs = list(progress.track(regrading.regrade(run), total=len(run.entry().results), description=""))
    sides = [[(one.status, one.safety + one.failed_checks) for one in pair] for pair in pairs]
    changed = [
        (before.name, was[0], now[0], ", ".join(was[1]), ", ".join(now[1]))
        for (before, _), (was, now) in zip(pairs, sides, strict=True)
        if was != now
    ]
    click.echo(f"Regraded {counted(len(pairs), 'episode')}; {counted(len(changed), 'verdict')} changed.\n")
    if changed:
        print_table(["Episode", "Was", "Is", "Failed on", "Fails on"], changed)
    print_run(run)
