"""The `chartwork` command. A subcommand's module is imported only to run it, which keeps `--help` and `act` quick."""

from pkgutil import resolve_name
from typing import Any

import click

from cua_harness.basics.gc_tuning import collect_seldom


class LazyCommand(click.Command):
    """Stands in the list of commands for the one at `home`, which is `module:function` within this package."""

    def __init__(self, name: str, home: str, summary: str) -> None:
        super().__init__(name, help=summary)
        self._home = home

    def load(self) -> click.Command:
        command: click.Command = resolve_name(f"{__name__}.{self._home}")
        return command

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        return self.load().make_context(info_name, args, parent, **extra)


_COMMANDS = [
    LazyCommand(
        "act",
        "act:act",
        "Take one step in an episode or, with no action, see the prompt, the tools and the screen at no cost.",
    ),
    LazyCommand("calibrate", "judge:calibrate", "Measure a judge on sound notes and on notes with planted faults."),
    LazyCommand("ci", "compare:ci", "Write a CI job's summary, comment, badge and next baseline."),
    LazyCommand("compare", "compare:compare", "Compare runs with the first, case by case."),
    LazyCommand("episodes", "remote:episodes", "Serve episodes over HTTP."),
    LazyCommand("export", "export:export", "Write tasks or runs in other formats."),
    LazyCommand(
        "import",
        "imports:import_records",
        "Import FHIR R4 resources, bundles or NDJSON into a clinic: all of them, or none.",
    ),
    LazyCommand("judge", "judge:judge", "Score a run's notes against their rubrics."),
    LazyCommand("mcp", "remote:mcp", "Serve one episode as an MCP server."),
    LazyCommand("regrade", "results:regrade", "Grade a run again from its stored databases."),
    LazyCommand("replay", "replay:replay", "Play stored episodes again and confirm their end states."),
    LazyCommand("report", "results:report", "Print a run's scores and write its HTML report."),
    LazyCommand(
        "review",
        "review:review",
        "Let clinicians score these runs' notes, blind, and read, try, sign or propose workflows.",
    ),
    LazyCommand("run", "run:run", "Evaluate an agent."),
    LazyCommand("serve", "serve:serve", "Serve the EHR to a browser of your own, and its FHIR API at /fhir."),
    LazyCommand("setup", "setup:setup", "Install a browser if there is none, and build the base clinics."),
    LazyCommand("study", "study:study", "Measure people on the tasks, each by a link."),
    LazyCommand("tasks", "tasks:tasks", "List, read, write and check the tasks."),
    LazyCommand("verify", "results:verify", "Name each file or line of a run that was changed, dropped or added."),
]


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            # It imports the EHR, for its errors.
            from cua_harness.cli import failures

            if isinstance(error, failures.EXPECTED):
                raise failures.as_message(error) from None
            raise


@click.group(cls=_Group, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="chartwork")
def main() -> None:
    """Gives an agent a clinic's daily work in a live EHR, and grades the record that it leaves."""
    collect_seldom()
