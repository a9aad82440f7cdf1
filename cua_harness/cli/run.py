"""`chartwork run`."""

import re
import signal
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from chartwork_grader.protocol import Limits
from chartwork_grader.report.words import counted
from cua_harness.agents import coordinates_for, runs_users_code
from cua_harness.agents.base import AgentChoice
from cua_harness.basics.credentials import load_dotenv
from cua_harness.cli import options, waiting
from cua_harness.cli.cases import case_options, chosen_cases
from cua_harness.cli.display import printable
from cua_harness.cli.dry_run import print_dry_run
from cua_harness.cli.progress import follow
from cua_harness.cli.scores import print_run
from cua_harness.packs.suites import SUITES
from cua_harness.packs.task_sets import Playable
from cua_harness.protocol.coordinates import parse_coordinates
from cua_harness.protocol.modes import parse_mode
from cua_harness.runner import Execution, Plan, Runner
from cua_harness.runner.leftovers import guarded

_FIXED_BY_A_SUITE = ("globs", "role", "tier", "pack", "split", "mix", "count", "seed", "attempts", "sign_in", "max_")
_COUNT = click.IntRange(1, 1_000_000)


def _with_suite(given: dict[str, Any]) -> dict[str, Any]:
    context = click.get_current_context()
    for option in context.command.params:
        name = str(option.name)
        if name.startswith(_FIXED_BY_A_SUITE) and context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(
                f"A suite fixes the tasks, seeds, attempts and limits, so leave out {option.opts[0]}."
            )
    suite = SUITES[given["suite"]]
    fixed = {"globs": suite.tasks, "tier": suite.tier, "split": suite.split, "attempts": suite.attempts}
    return given | fixed | {f"max_{name}": value for name, value in suite.limits}


def _plan(given: dict[str, Any]) -> tuple[Plan, list[Playable]]:
    cases = chosen_cases(given)
    agent = AgentChoice(given["agent"], options.settings(given, given["agent_args"], "--agent-arg"), given["base_url"])
    mode = parse_mode(given["mode"])
    plan = Plan(
        agent=agent,
        mode=mode,
        coordinates=parse_coordinates(given["coordinates"]) if given["coordinates"] else coordinates_for(agent, mode),
        limits=Limits(turns=given["max_turns"], seconds=given["max_seconds"], cost=given["max_cost"]),
        **{name: given[name] for name in ("suite", "sign_in", "max_actions")},
        **{name: getattr(cases, name) for name in ("seed", "attempts", "split", "secret", "pack")},
    )
    return plan, cases.tasks


def _conclude(runner: Runner) -> None:
    results = runner.folder.results()
    print_run(runner.folder)
    if crashed := [result for result in results if result.ended == "agent_error"]:
        example = printable(str(crashed[0].error).splitlines()[-1][:300])
        click.echo(f"The agent raised an exception in {len(crashed)} episodes, such as: {example}")
    if errors := [result for result in results if result.status == "error"]:
        raise click.ClickException(
            f"The run is incomplete: {len(errors)} episodes could not be graded ({errors[0].error}). "
            "The same command runs them again."
        )
    if left := len(runner.remaining()):
        raise click.ClickException(f"The budget is spent, with {left} episodes to go. Raise --budget to go on.")


@click.command()
@click.option(
    "--agent",
    required=True,
    help="anthropic:NAME, openai:NAME, google:NAME, file.py:Class, or a scripted one: reference, careless, "
    "reference:P, idle, random, glance, reader, escalate.",
)
@options.mode
@click.option("--suite", type=click.Choice(["smoke", "primary", "extended"]), help="A standard run.")
@case_options
@options.sign_in
@click.option("--out", type=click.Path(path_type=Path), help="The run folder.  [default: runs/AGENT-MODE]")
@options.sampling
@click.option(
    "--coordinates", help="pixels, 0-999, or a size to scale to, such as 1024x640.  [default: the model's own]"
)
@click.option("--agent-arg", "agent_args", metavar="KEY=VALUE", multiple=True, help="Any other setting. Repeatable.")
@click.option("--max-actions", type=_COUNT, help="In each episode.  [default: by tier and mode]")
@click.option("--max-turns", type=_COUNT, help="Model calls in each episode.")
@click.option(
    "--max-seconds", type=options.Number(0.1, 1e6), default=3600, show_default=True, help="Of the agent's own time."
)
@click.option("--max-cost", type=options.Number(1e-6, 1e9), help="Dollars in each episode.")
@click.option("--budget", type=options.Number(1e-6, 1e9), help="Dollars after which no further episode starts.")
@options.workers
@click.option(
    "--concurrency",
    type=click.IntRange(1, 256),
    help="Episodes in flight in each worker.  [default: 8 for a model, else 1]",
)
@click.option(
    "--executor",
    type=click.Choice(["process", "ray", "inline"]),
    default="process",
    show_default=True,
    help="Where workers run. inline suits a debugger.",
)
@click.option("--reruns", type=click.IntRange(0, 10), default=2, show_default=True, help="After an error of ours.")
@click.option("--otel", is_flag=True, help="Send OpenTelemetry spans to OTEL_EXPORTER_OTLP_ENDPOINT.")
@click.option(
    "--dry-run", is_flag=True, help="Print the episodes, the limits and the likely tokens and cost, and stop."
)
@click.option("--estimate-from", type=click.Path(path_type=Path), help="An earlier run, for --dry-run's estimate.")
def run(**given: Any) -> None:
    """Evaluate an agent. The same command again resumes. Exits with 0 when every episode was graded."""
    load_dotenv()
    plan, tasks = _plan(_with_suite(given) if given["suite"] else given)
    if runs_users_code(plan.agent):
        click.get_current_context().with_resource(guarded())
    label = "-".join(filter(None, [Path(given["agent"]).name, plan.mode, plan.suite]))
    runner = Runner(plan, tasks, given["out"] or Path("runs", re.sub(r"[^\w.]+", "-", label)), say=click.echo)
    execution = Execution(
        **{name: given[name] for name in ("executor", "workers", "concurrency", "reruns", "budget", "otel")}
    )
    done = len(runner.jobs) - len(runner.remaining())
    already = f", {done} already graded" if done else ""
    click.echo(f"{runner.run.entrant} in {plan.mode} mode: {counted(len(runner.jobs), 'episode')}{already}\n")
    if given["dry_run"]:
        return print_dry_run(runner, execution, given["estimate_from"])
    with waiting.handling(signal.SIGTERM, signal.default_int_handler):
        try:
            follow(runner, execution)
        except KeyboardInterrupt:
            click.echo(f"\nStopped with {len(runner.remaining())} episodes to go. The same command resumes.", err=True)
            click.get_current_context().exit(130)
    return _conclude(runner)
