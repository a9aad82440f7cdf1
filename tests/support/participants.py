"""Simulated participants who work a study's links over plain HTTP."""

import json
import re
import socket
from contextlib import contextmanager
from http.cookiejar import CookieJar
from itertools import count
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from support.common import started


@contextmanager
def serving(*arguments, port=None):
    """A `chartwork study` or `review` process, and the links that it printed.

    A port that the server picks for itself cannot be bound again at once, so a free one is found here.
    """
    if port is None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
    with started(*arguments, "--port", port) as process:
        printed = ""
        for line in process.stdout:
            printed += line
            if "Ctrl-C" in line:
                break
        assert "Ctrl-C" in printed, printed
        yield process, re.findall(r"http://\S+", printed)


class Visitor:
    def __init__(self, link):
        self.link, self.origin = link, "/".join(link.split("/")[:3])
        self.opener, self.ids = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar())), count()

    def ask(self, address, body=None, headers=None):
        """Gives the status and the text."""
        address = self.origin + address if address.startswith("/") else address
        try:
            with self.opener.open(Request(address, body, headers or {}), timeout=120) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()

    def post(self, address, /, **fields):
        return self.ask(address, urlencode(fields).encode())

    def post_json(self, address, body):
        return self.ask(address, json.dumps(body).encode(), {"Content-Type": "application/json"})

    def consent(self, pseudonym="heron"):
        return self.post(f"{self.link}/consent", pseudonym=pseudonym, profession="nurse", years=3, agree="on")

    def begin(self, position):
        return self.post(f"{self.link}/{position}/begin")

    def finish(self, position, outcome="done"):
        return self.post(f"{self.link}/{position}/finish", outcome=outcome)

    def click(self, position, id=None):
        one = {"id": id or str(next(self.ids)), "type": "click", "x": 1, "y": 1, "seconds": 2, "audit": 0, "path": "/"}
        return self.post_json(f"{self.link}/{position}/inputs", {"inputs": [one]})[0]

    def write(self, text):
        """Sends a message in the EHR."""
        status, form = self.ask("/do/send_message")
        if status != 200:
            return status
        csrf = re.search(r'name="csrf" value="(\w+)"', form)[1]
        return self.post("/do/send_message", csrf=csrf, to="admin", reason="information", text=text)[0]

    def reach_first_task(self, pseudonym="heron"):
        self.consent(pseudonym)
        self.begin(0)
        self.finish(0)
        return self.begin(1)[1]
