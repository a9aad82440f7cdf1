"""`chartwork replay`."""

from pathlib import Path

import click

from chartwork_ehr.fingerprint import environment_fingerprint
from chartwork_grader.protocol import EXTERNAL, HUMAN
from chartwork_grader.runs import RunFolder
from cua_harness.cli import options
from cua_harness.cli.display import printable
from cua_harness.packs.task_sets import matches, report_unmatched
from cua_harness.runner import replaying


@click.command()
@options.run_folder
@click.option("--tasks", "globs", metavar="GLOB", multiple=True, help="Task ids, with * for any part. Repeatable.")
@click.option("--attempt", type=click.IntRange(1), help="Only this attempt.")
@click.option("--headed", is_flag=True, help="In a browser that you can see.")
@click.option(
    "--slowmo", type=click.IntRange(0, 10_000), metavar="MS", help="Between inputs.  [default: 300 if headed]"
)
def replay(folder: Path, globs: tuple[str, ...], attempt: int | None, headed: bool, slowmo: int | None) -> None:
    """Play stored episodes again and confirm their end states. DIR is a run or one episode's folder."""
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
