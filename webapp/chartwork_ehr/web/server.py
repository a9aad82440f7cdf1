"""Serves a WSGI application from this process with Cheroot."""

import errno
import socket
import threading
from collections.abc import Iterable
from typing import Self
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cheroot import wsgi

from chartwork_ehr.fhir.api import BASE, create_api
from chartwork_ehr.storage.database import Database
from chartwork_ehr.web.app import create_app
from chartwork_ehr.web.auth import DATABASE
from chartwork_ehr.web.threads import GrowingPool

_LARGEST_BODY = 16 << 20


class PortUnavailable(Exception):
    """The server cannot listen where it was asked to."""


def application_for(database: Database, *, fhir: bool = False) -> WSGIApplication:
    """The FHIR API is left out unless asked for, so that an episode's browser cannot reach it."""
    pages = create_app()

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        app = create_api() if fhir and f"{environ.get('PATH_INFO')}/".startswith(f"{BASE}/") else pages
        return app(environ | {DATABASE: database}, start_response)

    return application


def url_of(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortUnavailable(f"Port {port} is already in use. Choose another with --port.") from None
        raise PortUnavailable(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


def check_port(host: str, port: int) -> None:
    """Cheroot folds every failure to bind into one long message, so the cause is found here first."""
    listen(host, port).close()


class Server:
    def __init__(self, application: WSGIApplication, host: str = "127.0.0.1", port: int = 0, threads: int = 16) -> None:
        """It begins with that many `threads`, and starts more while they are all busy."""
        check_port(host, port)
        self._server = wsgi.Server((host, port), application, request_queue_size=512)
        self._server.requests = GrowingPool(self._server, threads)
        self._server.keep_alive_conn_limit = 512
        # Cheroot reads a refused body to its end before it answers, unless it is past this size.
        self._server.max_request_body_size = _LARGEST_BODY
        self._server.max_request_header_size = 64 * 1024
        # Worker threads inherit the daemon flag of the thread that starts them, and must not hold up the exit.
        starter = threading.Thread(target=self._server.prepare, daemon=True)
        starter.start()
        starter.join()
        self.port: int = self._server.bind_addr[1]
        self.url = url_of(host, self.port)
        threading.Thread(target=self._server.serve, name="chartwork-server", daemon=True).start()

    def close(self) -> None:
        self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
