"""What `chartwork run --dry-run` shows."""

from pathlib import Path

import click

from chartwork_grader.report.words import counted, dollars
from chartwork_grader.results import Result
from chartwork_grader.runs import RunFolder
from chartwork_grader.spending import total
from cua_harness.cli.display import print_table, printable
from cua_harness.cli.progress import duration
from cua_harness.runner import Execution, Runner
from cua_harness.runner.estimate import HANDBOOK_TURNS, TURNS_FOR_EACH_ACTION, Estimate, estimate
from cua_harness.runner.forecast import OUTPUT_TOKENS


def _print_episodes_and_limits(runner: Runner, execution: Execution) -> None:
    jobs, protocol = runner.remaining(), runner.run.protocol
    seeds = ["secret" if runner.plan.secret else runner.plan.seed_of(runner.tasks[id], n) for id, n in jobs]
    print_table(["Task", "Attempt", "Seed"], [(*job, seed) for job, seed in zip(jobs, seeds, strict=True)])
    limits = protocol.limits
    rows = [(f"actions ({tier})", most) for tier, most in protocol.max_actions.items()]
    print_table(
        ["Limit", ""],
        [
            *rows,
            ("turns", limits.turns or "as actions"),
            ("the agent's time", duration(limits.seconds) if limits.seconds else "none"),
            ("cost of an episode", dollars(limits.cost) if limits.cost else "none"),
            ("cost of the run", dollars(execution.budget) if execution.budget else "none"),
        ],
    )


def _earlier_results(runner: Runner, earlier: Path | None) -> list[Result]:
    if not earlier:
        return runner.folder.results()
    theirs = RunFolder(earlier).run().entrant
    if theirs.agent != runner.run.entrant.agent:
        click.echo(printable(f"{earlier} is a run of {theirs.agent}, so it says nothing of this agent.\n"))
        return []
    return RunFolder(earlier).results()


def _row(one: Estimate, mode: str) -> list[object]:
    if one.likely is None:
        return [one.tier, mode, one.episodes, "", "", "", "unknown", "", "nothing"]
    used = one.likely.tokens
    counts = [f"{count:,}" if used.input else "" for count in (used.input, used.cache_read, used.output)]
    at_limit = dollars(one.at_limit.cost) if one.at_limit else ""
    basis = counted(one.earlier, "earlier episode") if one.earlier else "a forecast"
    return [one.tier, mode, one.episodes, *counts, dollars(one.likely.cost), at_limit, basis]


def print_dry_run(runner: Runner, execution: Execution, earlier: Path | None) -> None:
    estimates = estimate(runner, _earlier_results(runner, earlier))
    _print_episodes_and_limits(runner, execution)
    if not estimates:
        return
    columns = ["Tier", "Mode", "Episodes", "Tokens in", "Cached", "Tokens out", "Cost", "At the action limit", "From"]
    print_table(columns, [_row(one, runner.plan.mode) for one in estimates])
    if any(one.likely is None for one in estimates):
        click.echo("There is no estimate. Run a few tasks of the same tier and mode, and give --estimate-from.")
        return
    whole = total([one.likely for one in estimates if one.likely])
    assert whole
    line = f"Estimated cost: {dollars(whole.cost)}."
    if whole.cost is None and runner.agent.appetite:
        line += " Give the price as --agent-arg price=[IN,CACHED,OUT]."
    if all(one.seconds is not None for one in estimates):
        at_once = min(execution.workers * (execution.concurrency or runner.agent.concurrency), len(runner.remaining()))
        line += f" Estimated time: {duration(sum(one.seconds or 0 for one in estimates) / at_once)}."
    click.echo(line)
    if not all(one.earlier for one in estimates):
        click.echo(
            f"A forecast assumes {TURNS_FOR_EACH_ACTION} turns for each action of the reference and {HANDBOOK_TURNS} "
            f"more, with {OUTPUT_TOKENS} tokens of output in each. A model that thinks at length costs more."
        )
