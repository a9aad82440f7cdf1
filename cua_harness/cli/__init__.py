"""The `chartwork` command. Each subcommand imports what it needs when it runs, which keeps `--help` quick."""

from typing import Any

import click

from cua_harness.basics.gc_tuning import collect_seldom
from cua_harness.cli.act import act
from cua_harness.cli.compare import ci, compare
from cua_harness.cli.export import export
from cua_harness.cli.imports import import_records
from cua_harness.cli.judge import calibrate, judge
from cua_harness.cli.outside import episodes, mcp
from cua_harness.cli.results import regrade, replay, report, verify
from cua_harness.cli.review import review
from cua_harness.cli.run import run
from cua_harness.cli.serve import serve
from cua_harness.cli.study import study
from cua_harness.cli.tasks import tasks


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            from chartwork_ehr.errors import StorageError
            from chartwork_ehr.web.server import PortUnavailable
            from chartwork_grader.stored import RunError
            from cua_harness.basics.errors import EnvironmentFault, UsageError

            if not isinstance(
                error, UsageError | EnvironmentFault | RunError | StorageError | PortUnavailable | OSError
            ):
                raise
            from cua_harness.cli.display import printable

            raise click.ClickException("\n".join(map(printable, str(error).split("\n")))) from None


@click.group(
    cls=_Commands,
    commands=[
        run,
        serve,
        import_records,
        tasks,
        episodes,
        act,
        mcp,
        report,
        compare,
        ci,
        export,
        regrade,
        replay,
        verify,
        judge,
        calibrate,
        study,
        review,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="chartwork")
def main() -> None:
    """Gives an agent a clinic's daily work in a live EHR, and grades the record that it leaves."""
    collect_seldom()


@main.command()
def setup() -> None:
    """Install a browser if there is none, and build the base clinics."""
    from chartwork_ehr.generate.base import SCENARIO_DATES, base_for
    from chartwork_ehr.generate.cache import cache_folder
    from cua_harness.browser.install import ensure_browser

    click.echo(f"Browser: Chromium {ensure_browser(click.echo)}")
    for day in SCENARIO_DATES:
        base_for(day)
    click.echo(f"Base clinics: {len(SCENARIO_DATES)}, cached in {cache_folder()}")
