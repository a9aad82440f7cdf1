"""`chartwork act`. It uses the standard library alone, since an agent starts it for every step."""

import json
import secrets
import sys
import tempfile
import time
from base64 import b64decode
from hashlib import sha256
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import click

_PATIENCE = 180
_PAUSES = (0.5, 2)
"""Seconds before each retry."""


class _NoAnswer(click.ClickException):
    """The request or its reply was lost, so the server may or may not have carried it out."""


def _send(url: str, body: bytes | None, key: str) -> dict[str, Any]:
    try:
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or "/agent/" not in address.path:
            raise click.UsageError("AGENT_URL is the address that you were given, such as http://HOST:PORT/agent/…")
        is_local = address.hostname in ("127.0.0.1", "localhost", "::1")
        opener = build_opener(ProxyHandler({} if is_local else None))
        headers = {"Content-Type": "application/json", "Idempotency-Key": key}
        with opener.open(Request(url, body, headers), timeout=_PATIENCE) as response:
            seen: dict[str, Any] = json.load(response)
            return seen
    except HTTPError as error:
        if error.headers.get_content_type() == "application/json":
            raise click.ClickException(str(json.load(error).get("error"))) from None
        if error.code in (502, 503, 504):
            raise _NoAnswer(str(error)) from None
        raise click.ClickException(str(error)) from None
    except (OSError, ValueError, HTTPException) as error:
        raise _NoAnswer(f"No episode answered there: {getattr(error, 'reason', error)}") from None


def _call(url: str, action: str | None) -> dict[str, Any]:
    """Every try has the same Idempotency-Key, so the action is taken once."""
    # Bytes that are not UTF-8 go as they came, so that the server refuses them and no "?" reaches the record.
    body = None if action is None else action.encode(errors="surrogateescape")
    key = secrets.token_hex(16)
    for pause in _PAUSES:
        try:
            return _send(url, body, key)
        except _NoAnswer:
            time.sleep(pause)
    return _send(url, body, key)


def _save(url: str, seen: dict[str, Any], folder: Path | None) -> str:
    png = b64decode(seen["screenshot"])
    folder = folder or Path(tempfile.gettempdir(), f"chartwork-{sha256(url.encode()).hexdigest()[:12]}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (file := folder / f"{seen['steps_left']:03}-left.png").write_bytes(png)
    return str(file.resolve())


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@click.command()
@click.argument("agent_url")
@click.argument("action_json", required=False)
@click.option(
    "--screenshots", type=click.Path(path_type=Path), help="Where to save them.  [default: a temporary folder]"
)
@click.option("--json", "as_json", is_flag=True, help="Print the observation as JSON, with the screenshot's path.")
def act(agent_url: str, action_json: str | None, screenshots: Path | None, as_json: bool) -> None:
    """Take one step in an episode or, with no action, see the prompt, the tools and the screen at no cost.

    An ACTION_JSON of - is read from standard input.
    """
    seen = _call(agent_url, sys.stdin.read() if action_json == "-" else action_json)
    seen["screenshot"] = seen["screenshot"] and _save(agent_url, seen, screenshots)
    if as_json:
        return click.echo(_compact(seen))
    lines = [f"{seen['prompt']}\n"] if "prompt" in seen else []
    lines += [f"EHR: {seen['ehr_url']}"] if "ehr_url" in seen else []
    lines += ["Tools:", *map(_compact, seen["tools"]), ""] if seen.get("tools") else []
    lines += [f"Page:\n{seen['page']}"] if seen["page"] else []
    lines += [f"Result: {_compact(seen['result'])}"] if seen["result"] is not None else []
    lines += [f"{name.capitalize()}: {seen[name]}" for name in ("path", "screenshot", "error") if seen[name]]
    lines.append(f"The episode is over ({seen['ended']})." if seen["done"] else f"Actions left: {seen['steps_left']}")
    return click.echo("\n".join(lines))
