"""`chartwork setup`."""

import click

from chartwork_ehr.generate.base import SCENARIO_DATES, base_for
from chartwork_ehr.generate.cache import cache_folder
from cua_harness.browser.install import ensure_browser


@click.command()
def setup() -> None:
    """Install a browser if there is none, and build the base clinics."""
    click.echo(f"Browser: Chromium {ensure_browser(click.echo)}")
    for day in SCENARIO_DATES:
        base_for(day)
    click.echo(f"Base clinics: {len(SCENARIO_DATES)}, cached in {cache_folder()}")
