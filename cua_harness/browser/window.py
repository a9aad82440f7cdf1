"""One episode's browser context, for synchronous callers on any thread."""

import asyncio
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from chartwork_ehr.storage.database import Database
from chartwork_ehr.web.server import application_for
from chartwork_grader.episodes import Mark
from cua_harness.basics.errors import EnvironmentFault, UsageError
from cua_harness.browser.host import PATIENCE, host
from cua_harness.browser.tab import Tab
from cua_harness.protocol.actions import Action, Zoom
from cua_harness.protocol.coordinates import Space


class Window:
    """It starts to open at once, so that the browser works while the Case is being generated."""

    def __init__(self, space: Space, launch: dict[str, Any], *, with_picture: bool, with_tree: bool) -> None:
        self._host, self._space = host(), space
        self._wanted = {"with_picture": with_picture, "with_tree": with_tree}
        self._patience = PATIENCE + launch.get("slow_mo", 0) / 10
        self._zoom: tuple[int, int, int, int] | None = None
        self._closing: Future[None] | None = None
        self._opening = self._host.start(self._open(launch))
        self.site = self._host.reserve()

    async def _open(self, launch: dict[str, Any]) -> Tab:
        return await Tab.blank(await self._host.browser(launch), self._space)

    def show(self, database: Database, session: str | None, path: str) -> None:
        self.site.application = application_for(database)
        self.tab = self._host.wait(self._opening, PATIENCE + self._patience)
        self._host.run(self.tab.enter(self.site.origin, session, path), self._patience)

    def act(self, action: Action) -> Mark | None:
        if isinstance(action, Zoom):
            self._zoom = self._space.box(action.region)
            return None
        return self._host.run(self.tab.act(action), self._patience)

    def look(self) -> tuple[bytes | None, str | None, str]:
        """The screenshot, the accessibility tree and the page's path."""
        if self.site.failure:
            raise EnvironmentFault(self.site.failure)
        png, tree = self._host.run(self.tab.look(**self._wanted), self._patience)
        zoom, self._zoom = self._zoom, None
        return png and (self._space.enlarge(png, zoom) if zoom else self._space.fit(png)), tree, self.tab.path

    def inspect(self, script: str, argument: object = None) -> Any:
        """Runs a script in the page, for the reference and for tests. No action leads here."""
        return self._host.run(self.tab.page.evaluate(script, argument))

    async def _close(self) -> None:
        if not self._opening.cancelled():
            await (await asyncio.wrap_future(self._opening)).page.context.close()

    def start_closing(self) -> Future[None]:
        self._host.withdraw(self.site)
        self._closing = self._closing or self._host.start(self._close())
        return self._closing

    def close(self) -> None:
        with suppress(EnvironmentFault, UsageError):
            self._host.wait(self.start_closing(), patience=10)
