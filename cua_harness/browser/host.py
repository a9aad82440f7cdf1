"""What all of a process's episodes share: one event loop that owns Playwright, one browser and one server."""

import asyncio
import atexit
import json
import secrets
import sys
import threading
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from playwright.async_api import Browser, Playwright, async_playwright
from playwright.async_api import Error as PlaywrightError

from chartwork_ehr.web.server import Server
from cua_harness.basics.errors import EnvironmentFault, UsageError
from cua_harness.browser.finding import OLDEST_VERSION, find_browser

T = TypeVar("T")
DOMAIN = "ehr.localhost"
PATIENCE = 60
"""Seconds after which a browser that has not answered is taken to have hung."""
_PROBE_SECONDS = 5

FLAGS = [
    "--no-proxy-server",
    "--disable-smooth-scrolling",
    "--disable-gpu",
    "--disable-partial-raster",
    "--font-render-hinting=none",
    "--disable-lcd-text",
    "--num-raster-threads=1",
    # One process fewer for each frame to pass through.
    *["--in-process-gpu"] * (sys.platform == "linux"),
]


@dataclass
class VirtualHost:
    """One episode's EHR, under a host name that no other episode can guess."""

    name: str
    application: WSGIApplication | None = None
    failure: str | None = None

    @property
    def origin(self) -> str:
        return f"http://{self.name}"


class Host:
    def __init__(self) -> None:
        self._sites: dict[str, VirtualHost] = {}
        self._server = Server(self._route, threads=32)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="chartwork-browser", daemon=True).start()
        self._launching = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browsers: dict[str, Browser] = {}

    def _route(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        site = self._sites.get(environ.get("HTTP_HOST", ""))
        if site is None or site.application is None:
            start_response("404 Not Found", [("Content-Length", "0")])
            return []

        def watch(status: str, headers: list[tuple[str, str]], *rest: Any) -> Any:
            if status.startswith("500"):
                site.failure = f"The EHR failed on {environ['REQUEST_METHOD']} {environ['PATH_INFO']}."
            return start_response(status, headers, *rest)

        return site.application(environ, watch)

    def reserve(self) -> VirtualHost:
        site = VirtualHost(f"{secrets.token_hex(16)}.{DOMAIN}")
        self._sites[site.name] = site
        return site

    def withdraw(self, site: VirtualHost) -> None:
        self._sites.pop(site.name, None)

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Starts browser work on the loop that owns Playwright."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def run(self, work: Coroutine[Any, Any, T], patience: float = PATIENCE) -> T:
        return self.wait(self.start(work), patience)

    def wait(self, future: Future[T], patience: float = PATIENCE) -> T:
        try:
            return future.result(patience)
        except TimeoutError:
            with suppress(TimeoutError):
                self.start(self._drop_hung_browsers()).result(2 * _PROBE_SECONDS)
            raise EnvironmentFault(f"The browser did not answer within {patience:g} seconds.") from None
        except PlaywrightError as error:
            raise EnvironmentFault(f"The browser failed: {error.message.splitlines()[0]}") from error
        finally:
            future.cancel()

    async def browser(self, options: dict[str, Any]) -> Browser:
        """The browser with those launch options. One that has crashed is replaced."""
        key = json.dumps(options, sort_keys=True, default=str)
        async with self._launching:
            if key not in self._browsers or not self._browsers[key].is_connected():
                self._browsers[key] = await self._launch(options)
            return self._browsers[key]

    async def _drop_hung_browsers(self) -> None:
        """So that the next episode starts another. Playwright kills one that does not close when asked."""
        for key, browser in list(self._browsers.items()):
            try:
                await (await asyncio.wait_for(browser.new_browser_cdp_session(), _PROBE_SECONDS)).detach()
            except (TimeoutError, PlaywrightError):
                if self._browsers.get(key) is browser:
                    self.start(self._browsers.pop(key).close())

    async def _launch(self, options: dict[str, Any]) -> Browser:
        self._playwright = self._playwright or await async_playwright().start()
        chromium, headless = self._playwright.chromium, options.get("headless", True)
        if not {"executable_path", "channel"} & set(options):
            options = options | {"executable_path": find_browser(chromium.executable_path, headless=headless)}
        # Names and addresses other than ours do not resolve, so a page can reach no other server.
        confine = f"--host-resolver-rules=MAP *.{DOMAIN} 127.0.0.1:{self._server.port}, MAP * ~NOTFOUND"
        ours: dict[str, Any] = {
            "args": [*options.get("args", []), confine, *FLAGS],
            "ignore_default_args": ["--hide-scrollbars"],
        }
        try:
            browser = await chromium.launch(**options | ours, handle_sigint=False)
        except PlaywrightError as error:
            no_screen = not headless and ("DISPLAY" in error.message or "XServer" in error.message)
            cause = "A visible browser needs a display; try xvfb-run." if no_screen else error.message.splitlines()[0]
            raise UsageError(f"The browser did not start. {cause}") from error
        if int(browser.version.split(".")[0]) < OLDEST_VERSION:
            await browser.close()
            raise UsageError(f"The browser is Chromium {browser.version}; {OLDEST_VERSION} or later is needed.")
        return browser

    def version(self, options: dict[str, Any] | None = None) -> str:
        return self.run(self.browser(options or {})).version

    async def _close_browsers(self) -> None:
        while self._browsers:
            await self._browsers.popitem()[1].close()
        playwright, self._playwright = self._playwright, None
        if playwright:
            await playwright.stop()

    def recycle(self) -> None:
        """Closes the browser, if no episode is using it. The next episode starts a new one."""
        if not self._sites:
            self.run(self._close_browsers(), patience=10)

    def close(self) -> None:
        with suppress(Exception):
            self.run(self._close_browsers(), patience=10)
        self._loop.call_soon_threadsafe(self._loop.stop)


_host: Host | None = None
_starting = threading.Lock()


def host() -> Host:
    global _host
    with _starting:
        if _host is None:
            _host = Host()
            atexit.register(_host.close)
        return _host
