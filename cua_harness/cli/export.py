"""`chartwork export`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from chartwork_grader.report.words import counted
from chartwork_grader.runs import RunFolder
from cua_harness.basics import extras
from cua_harness.basics.credentials import load_dotenv
from cua_harness.cli import options
from cua_harness.cli.cases import case_options, chosen_cases
from cua_harness.cli.display import progress_bar
from cua_harness.integrations.exports.atif import played_in, write_trajectories
from cua_harness.integrations.exports.files import beside
from cua_harness.integrations.exports.harbor.folders import write_folders
from cua_harness.integrations.exports.pairs import FAILED, is_for_training, passes_in, write_pairs
from cua_harness.integrations.exports.writing import CARD, SCHEMA, write_export
from cua_harness.packs.loading import load_tasks
from cua_harness.packs.selection import Cases, OutsideSplit
from cua_harness.protocol.modes import parse_mode

_out_file = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A .jsonl or .jsonl.gz file."
)
_overwrite = click.option("--overwrite", is_flag=True, help="Replace the file if it is there.")
_out_folder = click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder.")
_allow_test = click.option("--allow-test", is_flag=True, help="Needed for the test and holdout splits, and --private.")


@click.group()
def export() -> None:
    """Write tasks or runs in other formats."""


def _spare(out: Path, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise click.UsageError(f"{out} is already there. Choose another name, or add --overwrite.")


def _cases(given: dict[str, Any]) -> Cases:
    load_dotenv()
    if not (given["split"] or load_tasks(given["pack"]).is_export):
        given = given | {"split": "dev"}
    try:
        cases = chosen_cases(given)
    except OutsideSplit as error:
        raise click.UsageError(f"{error} To export any task, give --split test --allow-test.") from None
    if cases.withheld and not given["allow_test"]:
        raise click.UsageError(
            "An export holds the answers, and published test cases end up in training data. Add --allow-test to go on."
        )
    return cases


def _follow(work: Iterator[None], total: int) -> None:
    with progress_bar() as progress:
        list(progress.track(work, total, description=""))


def _described(cases: Cases) -> str:
    split = f" in the {cases.split} split" * bool(cases.split)
    return f"{counted(len(cases), 'case')} of {counted(len(cases.tasks), 'task')}{split}"


@export.command("json")
@case_options
@_allow_test
@click.option("--mode", default="api", show_default=True, help="The mode that the prompts are written for.")
@_out_file
@_overwrite
def as_json(out: Path, overwrite: bool, mode: str, **given: Any) -> None:
    """Tasks as JSON lines, which --pack can play. The split is dev unless you name another."""
    _spare(out, overwrite)
    cases = _cases(given)
    _follow(write_export(cases, parse_mode(mode), out), len(cases))
    click.echo(f"Wrote {_described(cases)} to {out}.")
    click.echo(f"Beside it are {beside(out, SCHEMA).name}, {beside(out, CARD).name} and bases/, which it needs.")


@export.command()
@case_options
@_allow_test
@click.option("--mode", default="api", show_default=True, help="screenshot, dom, api or hybrid.")
@_out_folder
def harbor(out: Path, mode: str, **given: Any) -> None:
    """Tasks as Harbor's task folders. The split is dev unless you name another."""
    extras.require("mcp")
    cases = _cases(given)
    _follow(write_folders(cases, parse_mode(mode), out), len(cases))
    click.echo(f"Wrote {_described(cases)} to {out}. Each folder's task.toml says which task it is.")


@export.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--split",
    "splits",
    type=click.Choice(["train", "dev", "test", "holdout", "any"]),
    multiple=True,
    default=["train"],
    show_default=True,
    help="Whose episodes to take. Repeatable.",
)
@_out_file
@_overwrite
def pairs(runs: tuple[Path, ...], splits: tuple[str, ...], out: Path, overwrite: bool) -> None:
    """Passing episodes as observation and action pairs, to train on."""
    options.keep_outside(out, *runs)
    _spare(out, overwrite)
    episodes, left_out = [], Counter[str]()
    for folder in map(RunFolder, {run.resolve(): run for run in runs}.values()):
        kept, others = passes_in(folder, splits)
        episodes.append((folder, kept))
        left_out += others
    rest = f" Left out: {', '.join(f'{count:,} {why}' for why, count in left_out.items())}." * bool(left_out)
    if not (results := [one for _, its in episodes for one in its]):
        hint = " --split takes others." * bool(left_out.keys() - {FAILED})
        raise click.ClickException(f"No passing episode is in the {' or '.join(splits)} split.{rest}{hint}")
    _follow(write_pairs(episodes, out), len(results))
    actions = counted(sum(one.actions for one in results), "pair")
    click.echo(f"Wrote {actions} from {counted(len(results), 'episode')} to {out}.{rest}")
    runs_of = [(folder.run(), its) for folder, its in episodes]
    if spoilers := sum(not is_for_training(run, one) for run, its in runs_of for one in its):
        click.echo(
            f"Not from the train split: {spoilers:,}. A model trained on those cannot be scored on their splits."
        )


@export.command()
@click.argument("run", type=click.Path(path_type=Path))
@_out_folder
def atif(run: Path, out: Path) -> None:
    """A run's episodes as ATIF trajectories, a file for each."""
    options.keep_outside(out, run)
    results = played_in(folder := RunFolder(run))
    _follow(write_trajectories(folder, results, out), len(results))
    unplayed = len(folder.results()) - len(results)
    rest = f" Left out: {unplayed:,} that ended in an error before the first step." * bool(unplayed)
    click.echo(f"Wrote {counted(len(results), 'episode')} to {out}.{rest}")
