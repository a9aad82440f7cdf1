"""Options that several commands share."""

import json
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from cua_harness.basics.credentials import holds_a_secret, names_a_secret, redact

F = TypeVar("F", bound=Callable[..., Any])

run_folder = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
pack = click.option(
    "--pack",
    type=click.Path(path_type=Path),
    help="Other tasks: a folder of workflows, or an export.",
)
workers = click.option(
    "--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Processes to work in."
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**53 - 2), default=0, show_default=True, help="Decides the patients."
)
mode = click.option("--mode", default="screenshot", show_default=True, help="screenshot, dom, api or hybrid.")
host = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
sign_in = click.option("--sign-in", is_flag=True, help="Start at the login page, with the credentials in the prompt.")
coordinates = click.option(
    "--coordinates", default="pixels", show_default=True, help="Or 0-999, or a size to scale to, such as 1024x640."
)


class Number(click.FloatRange):
    """Click's own range lets "nan" through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("nan is not a number.", param, ctx)
        return number


ROLES = click.Choice(["reception", "doctor", "lab", "pharmacy", "admin"])


def selection(command: F) -> F:
    for option in (
        pack,
        click.option("--tier", type=click.Choice(["primary", "extended"]), help="Only this tier's tasks."),
        click.option("--role", type=ROLES, help="Only this role's tasks."),
        click.option(
            "--tasks", "globs", metavar="GLOB", multiple=True, help="Task ids, with * for any part. Repeatable."
        ),
    ):
        command = option(command)
    return command


def sampling(command: F) -> F:
    for option in (
        click.option("--temperature", type=Number(0, 2), help="For sampling."),
        click.option(
            "--effort", metavar="LEVEL", help="How hard to think: none, minimal, low, medium, high, xhigh or max."
        ),
        click.option(
            "--base-url", metavar="URL", help="The model's server. With openai:NAME, any OpenAI-compatible one."
        ),
    ):
        command = option(command)
    return command


def settings(given: dict[str, Any], pairs: Sequence[str], flag: str) -> dict[str, Any]:
    chosen = {name: given[name] for name in ("effort", "temperature") if given[name] is not None}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        try:
            value = json.loads(text, parse_constant=str)
            is_secret = holds_a_secret(value)
        except (ValueError, RecursionError):
            value, is_secret = text, False
        if is_secret or names_a_secret(name) or redact(pair) != pair:
            raise click.UsageError("Settings are stored in the run folder, so keys belong in the environment or .env.")
        if not (name.isidentifier() and equals) or name in chosen:
            raise click.UsageError(f"{flag} takes KEY=VALUE, with each key once, not {pair!r}.")
        chosen[name] = value
    return chosen


def _public_url(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", text):
        raise click.BadParameter("give a scheme and a host with no path, such as https://study.example.org.")
    return text and text.removesuffix("/")


def serving(command: F) -> F:
    for option in (
        click.option(
            "--public-url", callback=_public_url, help="The address that people use, if there is a proxy in front."
        ),
        click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True),
        host,
    ):
        command = option(command)
    return command


def keep_outside(out: Path, *runs: Path | None) -> None:
    if any(run and out.resolve().is_relative_to(run.resolve()) for run in runs):
        raise click.UsageError(f"{out} is inside a run folder, which is sealed. Choose another place.")
