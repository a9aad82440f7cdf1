"""Which errors end a command with their message, in place of a traceback."""

import click

from chartwork_ehr.errors import StorageError
from chartwork_ehr.web.server import PortUnavailable
from chartwork_grader.stored import RunError
from cua_harness.basics.errors import EnvironmentFault, UsageError
from cua_harness.cli.display import printable

EXPECTED = (UsageError, EnvironmentFault, RunError, StorageError, PortUnavailable, OSError)


def as_message(error: Exception) -> click.ClickException:
    return click.ClickException("\n".join(map(printable, str(error).split("\n"))))
