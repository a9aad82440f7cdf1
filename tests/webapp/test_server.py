"""The server that every site runs on, and the EHR under a path of its own."""

import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
from werkzeug import Request, Response

import chartwork_ehr
from chartwork_ehr.tools import OPERATIONS
from chartwork_ehr.web import threads
from chartwork_ehr.web.forms import COMMANDS
from chartwork_ehr.web.server import Server
from chartwork_ehr.web.sitemap import SCREENS, address, form_address
from support.common import eventually
from support.days.clinic import PARTS
from support.worked_clinic import Visitor

UNFINISHED = {
    "silent": b"",
    "in its headers": b"POST / HTTP/1.1\r\nHost: x\r\nContent-",
    "in its body": b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 10\r\n\r\nabc",
}


@Request.application
def echo(request):
    return Response(request.get_data() or b"nothing")


def slow_client(stack, server, sent):
    client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
    client.sendall(sent)
    return client


def patient(server):
    """So that no slow client is cut off, which would free its thread, however long the test takes."""
    server._server.timeout = 600
    return server


@pytest.mark.parametrize("where", UNFINISHED)
def test_slow_clients_hold_up_nobody(where):
    with Server(echo, threads=4) as server, ExitStack() as stack:
        slow = [slow_client(stack, patient(server), UNFINISHED[where]) for _ in range(200)]
        assert httpx2.post(server.url, content=b"quick", timeout=60, trust_env=False).text == "quick"
        slow[0].sendall((UNFINISHED["in its body"] + b"defghij").removeprefix(UNFINISHED[where]))
        assert slow[0].recv(12) == b"HTTP/1.1 200"


def test_requests_that_wait_in_the_application_hold_up_nobody():
    together = threading.Barrier(30, timeout=60)

    @Request.application
    def meet(request):
        return Response(str(together.wait()))

    with Server(meet, threads=2) as server, httpx2.Client(timeout=90, trust_env=False) as client:
        with ThreadPoolExecutor(30) as pool:
            places = list(pool.map(lambda _: int(client.get(server.url).text), range(30)))
        assert sorted(places) == list(range(30))


def test_past_its_limit_the_server_refuses_and_then_recovers(monkeypatch):
    monkeypatch.setattr(threads, "SPARE_THREADS", 20)
    with Server(echo, threads=2) as server:
        with ExitStack() as stack:
            for _ in range(22):
                slow_client(stack, patient(server), UNFINISHED["in its body"])
            assert slow_client(stack, server, b"").recv(12) == b"HTTP/1.1 503"
        eventually(lambda: server._server.requests._free._value == 22)
        assert httpx2.get(server.url, trust_env=False).text == "nothing"


@pytest.mark.parametrize("part", PARTS)
def test_under_a_path_every_link_stays_under_it(part):
    visitor, links = Visitor(part), set()
    for name, kind in OPERATIONS.items():
        if name in SCREENS or name in COMMANDS:
            client = visitor.client(kind.roles[0])
            for arguments in list(visitor.arguments(kind))[:2]:
                path = (form_address if name in COMMANDS else address)(name, **arguments)
                page = client.get(path, base_url="http://localhost/under").text
                links |= set(re.findall(r'\b(?:href|src|action|hx-get|hx-post)="([^"]*)"', page))
    assert len(links) > 100
    assert {link for link in links if not re.match("/under/(?!under)|data:", link)} == set()


def test_no_template_spells_out_an_address_from_the_root():
    templates = list(Path(chartwork_ehr.__file__).parent.rglob("*.html"))
    spelt_out = re.compile(r'\b(href|src|action|hx-get|hx-post)="(/|{{ *sitemap\.)')
    assert templates and [file.name for file in templates if spelt_out.search(file.read_text())] == []
