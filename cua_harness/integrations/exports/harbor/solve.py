"""Makes a file's calls to an MCP server. It runs in the agent's container, which has only the standard library."""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

PROTOCOL = "2025-06-18"


def call_all(url: str, calls: list[dict[str, Any]]) -> None:
    address = urlsplit(url)
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    connection = HTTPConnection(address.netloc, timeout=120)

    def send(**message: Any) -> Any:
        connection.request("POST", address.path, json.dumps({"jsonrpc": "2.0", **message}), headers)
        response = connection.getresponse()
        text = response.read().decode()
        if session := response.getheader("Mcp-Session-Id"):
            headers.update({"Mcp-Session-Id": session, "MCP-Protocol-Version": PROTOCOL})
        events = [line[5:] for line in text.split("\n") if line.startswith("data:") and line[5:].strip()]
        if response.status >= 300 or "error" in (reply := json.loads(events[-1] if events else text or "{}")):
            sys.exit(f"{message['method']} was refused: {text[:500]}")
        return reply.get("result")

    hello = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": {"name": "reference", "version": "1"}}
    send(id=0, method="initialize", params=hello)
    send(method="notifications/initialized")
    for number, call in enumerate(calls, start=1):
        result = send(id=number, method="tools/call", params=call)
        print(call["name"], "failed" if result.get("isError") else "done")


if __name__ == "__main__":
    call_all(sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes()))
