"""The options by which `run` and `export` choose their cases."""

from typing import Any

import click

from cua_harness.cli.options import F, seed, selection
from cua_harness.packs.selection import Cases, choose


def case_options(command: F) -> F:
    """What `chosen_cases` reads."""
    for option in (
        click.option("--private", is_flag=True, help="Derive the seeds with the secret in CHARTWORK_SECRET_SEED."),
        seed,
        click.option(
            "--attempts", type=click.IntRange(1, 10_000), help="Each has other patients.  [default: 1, or a file's]"
        ),
        click.option("--count", type=click.IntRange(1), help="How many tasks to draw.  [default: all that fit]"),
        click.option(
            "--mix",
            metavar="WEIGHTS",
            help="By area, role, workflow or kind: doctor=3,lab=1, or role for equal ones.",
        ),
        click.option(
            "--split", type=click.Choice(["train", "dev", "test", "holdout"]), help="Whose tasks and seeds to use."
        ),
    ):
        command = option(command)
    return selection(command)


def chosen_cases(given: dict[str, Any]) -> Cases:
    names = ("role", "tier", "pack", "split", "mix", "count", "seed", "attempts", "private")
    return choose(given["globs"], **{name: given[name] for name in names})
