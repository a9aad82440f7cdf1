"""`chartwork judge` and `chartwork calibrate`."""

import json
import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from chartwork_grader.notes.calibration import accuracies, samples
from chartwork_grader.notes.scorings import Scoring, ScoringFiles
from chartwork_grader.notes.task_notes import task_samples
from chartwork_grader.notes.written import WrittenNote
from chartwork_grader.report.words import counted, dollars, percent
from chartwork_grader.runs import RunFolder
from chartwork_grader.spending import Charge, Ledger, Spend, total
from chartwork_grader.verifying import adding_to
from cua_harness.agents.base import AgentChoice
from cua_harness.basics.credentials import load_dotenv
from cua_harness.cli import options
from cua_harness.cli.display import print_table, printable, progress_bar
from cua_harness.cli.scores import print_run
from cua_harness.judges import load_judge
from cua_harness.judges.base import Judge, score_all


def _judge_options(command: options.F) -> options.F:
    for option in (
        click.option("--judge-arg", "arguments", metavar="KEY=VALUE", multiple=True, help="Any other setting."),
        options.sampling,
        click.option("--judge", "name", required=True, help="anthropic:NAME, openai:NAME, google:NAME or local."),
    ):
        command = option(command)
    return command


def _load(given: dict[str, Any]) -> Judge:
    load_dotenv()
    settings = options.settings(given, given["arguments"], "--judge-arg")
    return load_judge(AgentChoice(given["name"], settings, given["base_url"]))


def _score(judge: Judge, notes: Sequence[WrittenNote], files: ScoringFiles, ledger: Ledger) -> list[Scoring]:
    """Asks only about what this judge has not scored there before. Gives the answers that were errors."""
    distinct, lock = {note.key: note for note in notes}, threading.Lock()
    known = {key for key, one in files.read().get(judge.scorer, {}).items() if one.is_finished}
    left = [note for key, note in distinct.items() if key not in known]
    click.echo(
        printable(f"{judge.scorer.name}: {counted(len(distinct), 'note')}, {len(distinct) - len(left)} already scored")
    )

    def keep(scoring: Scoring) -> None:
        with lock:
            files.add(scoring)

    def on_spend(spend: Spend) -> None:
        with lock:
            ledger.add(Charge(**dict(spend), what="judge"))

    with progress_bar() as progress, closing(score_all(judge, left, keep, on_spend)) as scoring:
        return [one for one in progress.track(scoring, total=len(left), description="") if one.error]


@click.command()
@options.run_folder
@_judge_options
def judge(folder: Path, **given: Any) -> None:
    """Score a run's notes against their rubrics. The same command again asks only about what is unscored."""
    if not (notes := list((run := RunFolder(folder)).written_notes().values())):
        raise click.ClickException(
            f"{folder} holds no written note. `chartwork tasks show` tells which tasks have one."
        )
    chosen = _load(given)
    with adding_to(run):
        errors = _score(chosen, notes, run.scorings, run.ledger)
    click.echo()
    print_run(run)
    if errors:
        raise click.ClickException(
            f"The judge gave no usable answer for {counted(len(errors), 'note')} ({errors[0].error}) "
            "The same command asks again."
        )


@click.command()
@_judge_options
@click.option(
    "--set",
    "source",
    type=click.Choice(["generated", "tuning", "held-out"]),
    default="generated",
    show_default=True,
    help="Short generated notes, or one of the two fixed halves of the tasks' notes.",
)
@click.option(
    "--notes", "count", type=click.IntRange(7, 7000), default=140, show_default=True, help="How many to generate."
)
@options.seed
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="runs/calibration",
    show_default=True,
    help="Keeps the notes and the answers, which are not asked for twice.",
)
def calibrate(source: str, count: int, seed: int, out: Path, **given: Any) -> None:
    """Measure a judge on sound notes and on notes with planted faults."""
    chosen, files, ledger = _load(given), ScoringFiles(out / "notes"), Ledger(out / "spend.jsonl")
    if source == "generated":
        its, name = samples(count, seed), str(seed)
    else:
        its, name = task_samples(tuning=source == "tuning"), source
    out.mkdir(parents=True, exist_ok=True)
    listed = (json.dumps(one._asdict() | {"note": one.note.model_dump(), "key": one.note.key}) + "\n" for one in its)
    (out / f"set-{name}.jsonl").write_text("".join(listed), encoding="utf-8")
    paid = len(ledger.charges())
    _score(chosen, [one.note for one in its], files, ledger)
    click.echo()
    measured = accuracies(its, files.read()[chosen.scorer])
    print_table(
        ["Planted fault", "Notes", "Judge errors", "Fault caught", "Findings right", "Notes wholly right"],
        [
            (fault, one.notes, one.errors, *map(percent, (one.caught, one.findings_right, one.notes_right)))
            for fault, one in measured.items()
        ],
    )
    click.echo()
    print_table(
        ["Planted fault", "Criteria unjudged", "Called harmful", "Called harmless"],
        [
            (fault, *map(percent, (one.unjudged, one.called_harmful, one.called_harmless)))
            for fault, one in measured.items()
        ],
    )
    if spent := total(ledger.charges()[paid:]):
        click.echo(f"Cost: {dollars(spent.cost)}")
