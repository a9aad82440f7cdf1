"""Grades the logs that the sidecar left, and writes Harbor's reward."""

import json
from pathlib import Path

import click

from chartwork_grader.episodes import EndState
from chartwork_grader.grading import grade
from chartwork_grader.stored import pretty, read
from cua_harness.integrations.exports.harbor.layout import start_in


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("state", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def verify(folder: Path, state: Path, out: Path) -> None:
    if not state.is_file():
        raise click.ClickException(f"The EHR left no {state}. That is not the agent's fault, so there is no reward.")
    start, end = start_in(folder), read(EndState, state)
    ending = end.ending.model_copy(update={"ended": end.ending.ended or "abandoned"})
    with start.database() as database:
        database.replay(end.logs)
        verdict = grade(start.case, database, ending)
    click.echo(verdict)
    out.mkdir(parents=True, exist_ok=True)
    (out / "verdict.json").write_bytes(pretty(verdict))
    # Harbor works out pass@k only if there is a single reward.
    (out / "reward.json").write_text(json.dumps({"reward": verdict.reward}), encoding="utf-8")


if __name__ == "__main__":
    verify()
