"""`chartwork serve`."""

import secrets
import sys
from pathlib import Path

import click

from chartwork_ehr.generate.standalone import create_clinic, set_role_passwords
from chartwork_ehr.roles import EVERYONE
from chartwork_ehr.storage.database import Database
from chartwork_ehr.storage.schema import passwords
from chartwork_ehr.web.server import Server, application_for, check_port
from cua_harness.cli import options, waiting
from cua_harness.episode.episode import Episode
from cua_harness.episode.prompt import briefing
from cua_harness.packs.loading import load_tasks


def _serve_clinic(file: Path, host: str, port: int, password: str | None, seed: int) -> None:
    check_port(host, port)
    if not file.exists():
        create_clinic(file, seed)
        click.echo(f"Generated a clinic in {file}.")
    with Database.open(file) as database:
        with database.transaction() as tx:
            if not tx.connection.execute(passwords.select()).first():
                password = password or secrets.token_hex(6)
        if password:
            set_role_passwords(database, password)
        with Server(application_for(database, fhir=True), host, port) as server:
            click.echo(f"Serving {server.url}")
            click.echo(f"FHIR R4 API: {server.url}/fhir")
            click.echo(
                f"Accounts: {', '.join(EVERYONE)}. Password: {password or 'as before; --password sets a new one'}"
            )
            waiting.wait("Press Ctrl-C to stop.")


def _serve_task(id: str, seed: int, pack: Path | None, host: str, port: int, password: str | None) -> bool:
    episode = Episode(load_tasks(pack).task(id).scenario(seed), limit=0, password=password or secrets.token_hex(6))
    with episode.database, Server(application_for(episode.database, fhir=True), host, port) as server:
        click.echo(f"{briefing(episode)}\n\nThe work: {episode.case.instruction}\n")
        click.echo(f"Open {server.url} and sign in as {episode.actor().username} with the password {episode.password}")
        waiting.wait("When you have finished, press Enter or Ctrl-C here for the verdict.", or_enter=True)
        episode.end(ended="finished")
        click.echo(f"\n{(verdict := episode.grade())}")
    return verdict.passed


@click.command()
@click.option(
    "--db",
    type=click.Path(path_type=Path, dir_okay=False),
    help="A new file gets a generated clinic.  [default: clinic.db]",
)
@click.option("--task", metavar="ID", help="Serve one task for a person to work, then give the verdict.")
@options.seed
@options.pack
@options.host
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
@click.option(
    "--password", envvar="CHARTWORK_PASSWORD", help="For the accounts named after the roles.  [default: random]"
)
def serve(
    db: Path | None, task: str | None, seed: int, pack: Path | None, host: str, port: int, password: str | None
) -> None:
    """Serve the EHR to a browser of your own, and its FHIR API at /fhir."""
    if task is None:
        _serve_clinic(db or Path("clinic.db"), host, port, password, seed)
    elif db:
        raise click.UsageError("A task brings its own database, so --task cannot be used with --db.")
    elif not _serve_task(task, seed, pack, host, port, password):
        sys.exit(1)
