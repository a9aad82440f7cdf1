"""`chartwork episodes` and `chartwork mcp`."""

import re
import secrets
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from chartwork_ehr.web.server import Server, listen, url_of
from cua_harness.agents.base import AgentChoice
from cua_harness.basics import extras
from cua_harness.cli import options, waiting
from cua_harness.cli.scores import print_run
from cua_harness.integrations.remote.http import create_app
from cua_harness.integrations.remote.keeping import keeping
from cua_harness.integrations.remote.leases import Leases
from cua_harness.integrations.remote.recording import recording
from cua_harness.protocol.coordinates import parse_coordinates
from cua_harness.protocol.modes import parse_mode
from cua_harness.runner import Plan

_token = click.option("--token", envvar="CHARTWORK_TOKEN", help="Clients send it as a bearer token.")


def _public_url(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%@:+=-]+)*/?", text, re.ASCII):
        raise click.BadParameter("give a scheme, a host and any path, such as https://lab.example.org/clinic.")
    return text


@click.command()
@options.host
@click.option("--port", type=click.IntRange(0, 65535), default=8100, show_default=True, help="0 picks a free one.")
@_token
@options.pack
@click.option("--max-episodes", type=click.IntRange(1, 1024), default=32, show_default=True, help="Open at once.")
@click.option(
    "--lease", type=options.Number(0.1, 1e6), default=1800, show_default=True, help="Seconds that one may go unused."
)
@click.option(
    "--public-url",
    metavar="URL",
    callback=_public_url,
    help="Where agents reach this server, if not where its owner does.",
)
@click.option("--out", type=click.Path(path_type=Path), help="A run folder to keep the episodes in, or to continue.")
@click.option("--name", help="What to call the agent there.")
def episodes(
    host: str,
    port: int,
    token: str | None,
    pack: Path | None,
    max_episodes: int,
    lease: float,
    public_url: str | None,
    out: Path | None,
    name: str | None,
) -> None:
    """Serve episodes over HTTP."""
    name = name and name.strip()
    if bool(out) != bool(name):
        raise click.UsageError("Give --out and --name together: the run folder, and what to call the agent there.")
    made = token or secrets.token_urlsafe(24)
    with ExitStack() as stack:
        keeper = stack.enter_context(keeping(out, name, pack)) if out and name else None
        leases = Leases(max_episodes, lease)
        stack.callback(leases.close)
        app = create_app(made, leases, pack, public_url, keeper)
        server = stack.enter_context(Server(app, host, port, threads=max_episodes))
        lines = [f"Serving episodes at {server.url}"]
        if not token:
            lines.append(f"Token: {made}")
        if out:
            lines.append(f"Keeping them in {out.resolve()}")
        waiting.wait("\n".join(lines))
    if keeper and keeper.folder.is_free():
        click.echo(f"No episode was acted in, so {out} holds no run.")
    elif keeper:
        print_run(keeper.folder)


@click.command()
@click.option("--task", metavar="ID", required=True, help="The task. The client is never told it.")
@options.seed
@options.mode
@options.pack
@options.sign_in
@options.coordinates
@click.option("--out", type=click.Path(path_type=Path), help="The run folder.  [default: a new one in runs/]")
@click.option("--name", default="mcp", show_default=True, help="What to call the agent there.")
@click.option("--port", type=click.IntRange(0, 65535), help="Serve streamable HTTP on this port, in place of stdio.")
@options.host
@click.option("--allow-host", "names", metavar="NAME", multiple=True, help="A name by which clients reach it.")
@_token
def mcp(
    task: str,
    seed: int,
    mode: str,
    pack: Path | None,
    sign_in: bool,
    coordinates: str,
    out: Path | None,
    name: str,
    port: int | None,
    host: str,
    names: tuple[str, ...],
    token: str | None,
) -> None:
    """Serve one episode as an MCP server. The verdict goes to a run folder."""
    extras.require("mcp")
    from cua_harness.integrations.remote.mcp import create_server, serve_http, serve_stdio

    space = parse_coordinates(coordinates)
    plan = Plan(AgentChoice(name), parse_mode(mode), seed, sign_in=sign_in, pack=pack, coordinates=space)
    listening = None if port is None else listen(host, port)
    out = out or Path("runs", f"mcp-{secrets.token_hex(4)}")
    with plan.env() as env, suppress(KeyboardInterrupt), waiting.handling(signal.SIGTERM, signal.default_int_handler):
        env.reset(task, seed)
        with recording(plan, env, out) as on_step:
            server = create_server(env, on_step)
            click.echo(f"The verdict will be in {out.resolve()}", err=True)
            if listening is None:
                serve_stdio(server)
            else:
                click.echo(f"Serving MCP at {url_of(host, listening.getsockname()[1])}/mcp", err=True)
                serve_http(server, listening, list(names), token)
