"""The commands that work on one run folder."""

import re
from pathlib import Path

import click

_folder = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
_LISTED_FAULTS = 200


@click.command()
@_folder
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
    from chartwork_grader.runs import RunFolder
    from cua_harness.cli.scores import print_run

    print_run(RunFolder(folder), by, RunFolder(beside) if beside else None)
    if pdf:
        from chartwork_grader.report.transparency import transparency_page
        from chartwork_grader.runs import PDF
        from chartwork_grader.stored import write_whole
        from cua_harness.browser.printing import as_pdf

        write_whole(file := folder / PDF, as_pdf(transparency_page(RunFolder(folder))))
        click.echo(f"Transparency report: {file.resolve()}")


def _digest(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text is not None and not re.fullmatch("[0-9a-f]{64}", text := text.strip().lower()):
        raise click.BadParameter("a digest is 64 hexadecimal digits.")
    return text


@click.command()
@_folder
@click.option("--digest", callback=_digest, help="The run's published digest, which the folder must still have.")
def verify(folder: Path, digest: str | None) -> None:
    """Name each file or line of a run that was changed, dropped or added. Exits with 1 if there is one."""
    from chartwork_grader.runs import RunFolder
    from chartwork_grader.verifying import faults
    from cua_harness.cli.display import printable

    if found := faults(run := RunFolder(folder), digest):
        more = [f"… and {len(found) - _LISTED_FAULTS:,} more"] * (len(found) > _LISTED_FAULTS)
        click.echo("\n".join(map(printable, found[:_LISTED_FAULTS] + more)))
        raise click.ClickException(f"{folder} is not as it was sealed.")
    click.echo(f"Every file is as it was sealed.\nDigest: {run.digest()}")
    click.echo("That is the digest given." if digest else "Only a digest that was published earlier rules out forgery.")


@click.command()
@_folder
def regrade(folder: Path) -> None:
    """Grade a run again from its stored databases. Earlier verdicts are kept in DIR/earlier."""
    from chartwork_grader import regrading
    from chartwork_grader.report.words import counted
    from chartwork_grader.runs import RunFolder
    from cua_harness.cli.display import print_table, progress_bar
    from cua_harness.cli.scores import print_run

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


@click.command()
@_folder
@click.option("--tasks", "globs", metavar="GLOB", multiple=True, help="Task ids, with * for any part. Repeatable.")
@click.option("--attempt", type=click.IntRange(1), help="Only this attempt.")
@click.option("--headed", is_flag=True, help="In a browser that you can see.")
@click.option(
    "--slowmo", type=click.IntRange(0, 10_000), metavar="MS", help="Between inputs.  [default: 300 if headed]"
)
def replay(folder: Path, globs: tuple[str, ...], attempt: int | None, headed: bool, slowmo: int | None) -> None:
    """Play stored episodes again and confirm their end states. DIR is a run or one episode's folder."""
    from chartwork_ehr.fingerprint import environment_fingerprint
    from chartwork_grader.protocol import EXTERNAL, HUMAN
    from chartwork_grader.runs import RunFolder
    from cua_harness.cli.display import printable
    from cua_harness.packs.task_sets import matches, report_unmatched
    from cua_harness.runner import replaying

    one_episode = folder.resolve().name if folder.resolve().parent.name == "episodes" else None
    run = RunFolder(folder.resolve().parents[1] if one_episode else folder)
    entry = run.entry()
    chosen = [
        run.episode(one.task, one.attempt)
        for one in entry.results
        if one.graded and one_episode in (None, one.name) and attempt in (None, one.attempt)
        if matches(one.task, globs)
    ]
    if not (chosen and run.has_episodes()):
        raise click.ClickException(f"{run.path} holds no graded episode that matches.")
    report_unmatched(globs, [episode.result().task for episode in chosen], "among the episodes to replay")
    if entry.run.protocol.mode == HUMAN:
        raise click.ClickException(
            "A study cannot be replayed: its clicks were made in the participants' own browsers."
        )
    if entry.run.protocol.mode == EXTERNAL:
        raise click.ClickException(
            "A run in external mode cannot be replayed: its clicks were made in the agent's own browser. "
            "`chartwork regrade` checks its verdicts."
        )
    if headed and entry.run.protocol.mode == "api":
        raise click.UsageError("The run is in api mode, which has no browser to show.")
    if entry.run.protocol.environment != environment_fingerprint():
        click.echo("The run was played on another version of the EHR, so its actions may not fit this one.", err=True)
    pause = 300 * headed if slowmo is None else slowmo
    launch, differing = {"headless": not headed, "slow_mo": pause} if headed or pause else None, 0
    for episode in chosen:
        differences = list(replaying.replay(episode, entry.run.protocol, launch))
        differing += bool(differences)
        click.echo(printable(f"{episode.name}: {'; '.join(differences) or 'the same end state and verdict'}"))
    if differing:
        raise click.ClickException(f"{differing} of {len(chosen)} replays differ from what is stored.")
