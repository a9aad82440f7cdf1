"""`chartwork tasks`."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path
from statistics import median

import click

from chartwork_ehr.errors import nearest
from chartwork_ehr.handbook.queries import pages
from cua_harness.authoring.desk.manual import details, overview
from cua_harness.basics.errors import UsageError
from cua_harness.cli import options
from cua_harness.cli.display import print_table, progress_bar
from cua_harness.gate.items import sweep_items
from cua_harness.gate.sweep import sweep
from cua_harness.packs.catalogue import as_markdown, as_text
from cua_harness.packs.handbook import read_pages
from cua_harness.packs.loading import load_pack, load_tasks
from cua_harness.packs.reference_lengths import record_lengths
from cua_harness.packs.scaffold import start_workflow
from cua_harness.packs.versions import changes, record_versions
from cua_harness.protocol.modes import parse_mode

_MOST_SEEDS = 10_000


@click.group()
def tasks() -> None:
    """List, read, write and check the tasks."""


@tasks.command("list")
@options.selection
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def list_tasks(globs: tuple[str, ...], role: str | None, tier: str | None, pack: Path | None, as_json: bool) -> None:
    """List the tasks."""
    chosen = load_tasks(pack).select(globs, role, tier)
    if as_json:
        click.echo(json.dumps([{"id": task.id} | task.listing() for task in chosen], indent=2))
    else:
        print_table(
            ["Task", "Role", "Kind", "Tier"],
            [(t.id, t.workflow.role, t.listing()["kind"], t.workflow.tier) for t in chosen],
        )


@tasks.command()
@click.argument("id")
@options.seed
@options.pack
def show(id: str, seed: int, pack: Path | None) -> None:
    """Print a task, or all of a workflow's, in plain words: the rule, the instruction and the checks."""
    click.echo("\n".join(as_text(load_pack(pack), load_pack(pack).twins(id), seed)))


@tasks.command()
@options.selection
@options.seed
def catalogue(globs: tuple[str, ...], role: str | None, tier: str | None, pack: Path | None, seed: int) -> None:
    """Print the workflows as a Markdown page that a clinician can review."""
    click.echo("\n".join(as_markdown(load_pack(pack), load_pack(pack).select(globs, role, tier), seed)))


@tasks.command()
@click.argument("name")
@click.option("--pack", type=click.Path(path_type=Path), required=True, help="Your pack's folder. It may be new.")
@click.option("--like", metavar="WORKFLOW", help="A built-in workflow to start from, in place of the short example.")
def new(name: str, pack: Path, like: str | None) -> None:
    """Start a workflow in a private pack."""
    for file in start_workflow(name, pack, load_pack().twins(like)[0].workflow if like else None):
        click.echo(f"Wrote {file}")
    folder = shlex.quote(str(pack))
    click.echo(f"\nEdit it, then read it and put it through the gate:\n  chartwork tasks show {name} --pack {folder}")
    click.echo(f"  chartwork tasks check --tasks '*.{name}' --pack {folder} --seeds 0-4")


@tasks.command()
@click.argument("name", required=False)
@click.option("--role", type=options.ROLES, help="List only those that this role may use.")
def operations(name: str | None, role: str | None) -> None:
    """List the queries and commands that a reference can use, or give one's import, arguments and result."""
    click.echo("\n".join(details(name) if name else overview(role)))


@tasks.command()
@click.argument("name", required=False)
@click.option("--pack", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Adds this pack's pages.")
def handbook(name: str | None, pack: Path | None) -> None:
    """List the handbook's pages by the names that `policy` takes, or print one."""
    known = pages(read_pages(pack) if pack else None)
    if name is None:
        click.echo("\n".join(f"{page.page}: {page.title}. {page.summary}" for page in known.values()))
    elif page := known.get(name):
        click.echo(f"# {page.title}\n\n{page.summary}\n\n{page.markdown.strip()}")
    else:
        raise UsageError(f"The handbook has no page named {name!r}.{nearest(name, known)}")


@tasks.command()
@click.argument("page", type=click.Choice(["authoring", "records"]), default="authoring")
def reference(page: str) -> None:
    """Print, as Markdown, all that a workflow can use from `authoring`, or every kind of record with its fields."""
    from cua_harness.authoring.documenting.pages import PAGES

    click.echo(PAGES[page]())


def _seeds(context: click.Context, parameter: click.Parameter, text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", text)
    if not match or not 0 < len(seeds := range(int(match[1]), int(match[2] or match[1]) + 1)) <= _MOST_SEEDS:
        raise click.BadParameter(f"give one seed, or a rising range of up to {_MOST_SEEDS:,} such as 0-19.")
    return seeds


@tasks.command()
@options.selection
@click.option("--seeds", default="0", show_default=True, callback=_seeds, metavar="A-B", help="One seed or a range.")
@click.option("--modes", default="api,dom,screenshot", show_default=True, help="The api trials always run.")
@options.workers
@click.option(
    "--log", type=click.Path(dir_okay=False, path_type=Path), help="Keeps the findings. The same command resumes."
)
@click.option("--record", is_flag=True, help="Write the references' lengths into the pack, to measure efficiency by.")
def check(
    globs: tuple[str, ...],
    role: str | None,
    tier: str | None,
    pack: Path | None,
    seeds: range,
    modes: str,
    workers: int,
    log: Path | None,
    record: bool,
) -> None:
    """Put tasks through the validity gate. Exits with 1 on a fault."""
    chosen, in_modes = (
        load_pack(pack).select(globs, role, tier),
        [parse_mode(mode.strip()) for mode in modes.split(",")],
    )
    found = []
    with progress_bar() as progress:
        bar = progress.add_task("", total=len(chosen) * len(seeds))
        for findings in sweep(pack, chosen, seeds, in_modes, workers, log):
            found.append(findings)
            progress.advance(bar)
            for fault in findings.faults:
                print(f"{findings.task}, seed {findings.seed}: {fault}", flush=True)

    faults = sum(len(findings.faults) for findings in found)
    rows: list[tuple[str, object]] = [("tasks", len(chosen)), ("seeds", len(seeds))]
    rows += sorted(sum((findings.counts for findings in found), Counter()).items())
    for mode in dict.fromkeys(["api", *in_modes]):
        if actions := [findings.actions[mode] for findings in found if mode in findings.actions]:
            rows.append((f"reference actions, {mode}", f"median {median(actions):g}, most {max(actions)}"))
    print_table(["Validity gate", ""], [*rows, ("faults", faults)])
    if record and not faults:
        click.echo(f"Wrote {record_lengths(load_pack(pack).folder, ((one.task, one.actions) for one in found))}")
    click.get_current_context().exit(1 if faults else 0)


@tasks.command()
@options.selection
@click.option("--items", "count", type=int, default=100, show_default=True, help="How many share each clinic.")
@click.option("--seeds", default="0", show_default=True, callback=_seeds, metavar="A-B", help="One seed or a range.")
@options.workers
def combine(
    globs: tuple[str, ...],
    role: str | None,
    tier: str | None,
    pack: Path | None,
    count: int,
    seeds: range,
    workers: int,
) -> None:
    """Check that each role's primary tasks work as items of one clinic. Exits with 1 on a fault."""
    if tier == "extended":
        raise click.UsageError("Only primary tasks are items.")
    found = []
    for findings in sweep_items(pack, load_pack(pack).select(globs, role, "primary"), count, seeds, workers):
        found.append(findings)
        for fault in findings.faults:
            print(f"{findings.task}, seed {findings.seed}: {fault}", flush=True)
    faults = sum(len(findings.faults) for findings in found)
    counts = sorted(sum((findings.counts for findings in found), Counter()).items())
    print_table(["Items together", ""], [("clinics, each played 3 times", len(found)), *counts, ("faults", faults)])
    click.get_current_context().exit(1 if faults else 0)


@tasks.command()
@options.selection
@options.workers
@click.option("--record", is_flag=True, help="Record the workflows that are new, or whose version has been raised.")
@click.option(
    "--accept",
    type=click.Choice(["cases", "draws", "handbook", "grader"]),
    multiple=True,
    help="With --record: a change in this part leaves the work as it was, and needs no new version. Repeatable.",
)
def versions(
    globs: tuple[str, ...],
    role: str | None,
    tier: str | None,
    pack: Path | None,
    workers: int,
    record: bool,
    accept: tuple[str, ...],
) -> None:
    """List the workflows that have changed since their versions were recorded. Exits with 1 if any is left."""
    if accept and not record:
        raise click.UsageError("--accept needs --record.")
    flows = {task.workflow for task in load_pack(pack).select(globs, role, tier)}
    changed = changes(pack, flows, workers)
    ready = [change for change in changed if change.can_be_recorded(accept)]
    for change in changed:
        click.echo(f"{change}, recorded" if record and change in ready else change)
    if not changed:
        click.echo(f"Workflows as recorded: {len(flows)}")
    if record:
        click.echo(f"Wrote {record_versions(load_pack(pack), ready)}")
    elif ready:
        click.echo("--record records those that are new or raised.")
    if len(ready) < len(changed):
        click.echo(
            "Raise the version of each that has changed, then use --record. If the work and its verdicts are as they "
            "were, use --record --accept PART. A version cannot be lowered."
        )
    is_settled = ready == changed if record else not changed
    click.get_current_context().exit(0 if is_settled else 1)
