"""Serves a task folder's episode by MCP, and keeps its logs in a file for the verifier."""

from pathlib import Path

import click

from chartwork_ehr.web.server import listen, url_of
from chartwork_grader.stored import write_whole
from cua_harness.basics.errors import EnvironmentFault
from cua_harness.env import Env
from cua_harness.integrations.exports.harbor.layout import SERVICE, start_in
from cua_harness.integrations.remote.mcp import create_server, serve_http


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("mode")
@click.argument("state", type=click.Path(path_type=Path))
@click.argument("host")
@click.argument("port", type=int)
def serve(folder: Path, mode: str, state: Path, host: str, port: int) -> None:
    def keep(fault: EnvironmentFault | None) -> None:
        """After a fault of ours there is no file, and so no reward."""
        if fault:
            state.unlink(missing_ok=True)
        else:
            write_whole(state, env.episode.end_state().model_dump_json().encode())

    state.parent.mkdir(parents=True, exist_ok=True)
    with Env(mode) as env:
        env.reset(start_in(folder))
        keep(None)
        server, listening = create_server(env, keep), listen(host, port)
        click.echo(f"Serving MCP at {url_of(host, listening.getsockname()[1])}/mcp")
        serve_http(server, listening, [SERVICE], None)


if __name__ == "__main__":
    serve()
