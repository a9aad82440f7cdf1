"""Carries out actions in one page, and looks at it once it is idle. Runs on the host's loop."""

import asyncio
import re
from base64 import b64decode
from functools import cache
from importlib.resources import files
from typing import Any, Self

from playwright.async_api import Browser, CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from chartwork_ehr.web.auth import COOKIE
from chartwork_grader.episodes import Mark
from cua_harness.basics.errors import ActionError
from cua_harness.browser.keys import COMMAND, MAX_PRESSES, presses
from cua_harness.protocol import actions as a
from cua_harness.protocol.coordinates import Space

_PROBLEMS = {
    "stale": "is no longer on the page. Use a ref from the latest observation",
    "hidden": "is hidden",
    "disabled": "is disabled",
    "covered": "is covered by something else, such as an open list or form",
    "not_text": "is not a text field",
    "not_list": "is not a drop-down list. For a type-ahead field, fill it and then click a match",
    "no_option": "has no single option with that label. Its options are: {options}",
}


@cache
def _page_script() -> str:
    return "".join((files(__package__) / name).read_text(encoding="utf-8") for name in ("page.js", "tree.js"))


def _pointed_at(found: dict[str, Any]) -> Mark | None:
    """An element that had to be scrolled into view was not on the screen that the agent saw."""
    return None if found.get("scrolled") else Mark(kind="click", x=found["point"][0], y=found["point"][1])


class Tab:
    def __init__(self, page: Page, devtools: CDPSession, space: Space) -> None:
        self.page, self._devtools, self._space = page, devtools, space
        self._refs_issued = 0
        self._origin = self.path = ""

    @classmethod
    async def blank(cls, browser: Browser, space: Space) -> Self:
        """In a context of its own."""
        context = await browser.new_context(
            viewport={"width": space.viewport[0], "height": space.viewport[1]},
            locale="en-IN",
            timezone_id="Asia/Kolkata",
            accept_downloads=False,
        )
        try:
            await context.add_init_script(_page_script())
            page = await context.new_page()
            context.on("page", lambda popup: popup.close())
            return cls(page, await context.new_cdp_session(page), space)
        except BaseException:
            await context.close()
            raise

    async def enter(self, origin: str, session: str | None, path: str) -> None:
        self._origin = origin
        if session:
            await self.page.context.add_cookies([{"name": COOKIE, "value": session, "url": origin, "httpOnly": True}])
        await self._goto(path)
        await self.settle()

    async def settle(self, frames: int = 0) -> None:
        """Waits until the page is idle, following it through any navigation."""
        while True:
            try:
                self.path = await self.page.evaluate("frames => harness.idle(frames)", frames)
                return
            except PlaywrightError as error:
                if "context was destroyed" not in error.message or self.page.is_closed():
                    raise

    async def _screenshot(self) -> bytes:
        return b64decode((await self._devtools.send("Page.captureScreenshot", {"optimizeForSpeed": True}))["data"])

    async def _tree(self) -> str:
        tree, self._refs_issued = await self.page.evaluate("issued => harness.tree(issued)", self._refs_issued)
        return str(tree)

    async def look(self, *, with_picture: bool, with_tree: bool) -> tuple[bytes | None, str | None]:
        if with_picture and with_tree:
            return await asyncio.gather(self._screenshot(), self._tree())
        return await self._screenshot() if with_picture else None, await self._tree() if with_tree else None

    async def act(self, action: a.Action) -> Mark | None:
        mouse, point, mark = self.page.mouse, self._space.point, None
        match action:
            case a.Click():
                found = (
                    await self._on(action.ref, "reach")
                    if action.ref is not None
                    else {"point": point(action.x, action.y)}
                )
                await mouse.click(*found["point"], button=action.button, click_count=action.count)
                mark = _pointed_at(found)
            case a.Drag():
                (x, y), end = point(action.x, action.y), point(action.to_x, action.to_y)
                await mouse.move(x, y)
                await mouse.down()
                await mouse.move(*end, steps=4)
                await mouse.up()
                mark = Mark(kind="drag", x=x, y=y, dx=end[0] - x, dy=end[1] - y)
            case a.Move():
                x, y = point(action.x, action.y)
                await mouse.move(x, y)
                mark = Mark(kind="move", x=x, y=y)
            case a.Scroll():
                (x, y), (dx, dy) = point(action.x, action.y), self._space.to_pixels(action.dx, action.dy)
                await mouse.move(x, y)
                await mouse.wheel(dx, dy)
                mark = Mark(kind="scroll", x=x, y=y, dx=dx, dy=dy)
            case a.Type():
                await self._type(action.text)
            case a.Key():
                for press in presses(action.keys):
                    await self._press(press)
            case a.Fill():
                field = await self._on(action.ref, "prepareToFill")
                text = action.text if field["multiline"] else re.sub(r"[\r\n]+", " ", action.text)
                await (self.page.keyboard.insert_text(text) if text else self.page.keyboard.press("Delete"))
                mark = _pointed_at(field)
            case a.Select():
                if (field := await self._on(action.ref, "choose", action.option))["open"]:
                    await self.page.keyboard.press("Escape")
                mark = _pointed_at(field)
            case a.Goto():
                await self._goto(action.path)
            case a.Back():
                await self._back()
        # Scrolling happens off the main thread, and shows there only a frame or two later.
        await self.settle(frames=2 if isinstance(action, a.Scroll | a.Drag) else 0)
        return mark

    async def _on(self, ref: str, method: str, argument: object = None) -> dict[str, Any]:
        script = f"([ref, argument]) => harness.{method}(harness.element(ref), argument)"
        found: dict[str, Any] = await self.page.evaluate(script, [ref, argument])
        if "problem" in found:
            problem = _PROBLEMS[found["problem"]].format(options="; ".join(found.get("options", [])))
            raise ActionError(f"The element {ref!r} {problem}.")
        return found

    async def _goto(self, path: str) -> None:
        # The page text gives links to the same page by their query alone.
        path = self.path.split("?")[0] + path if path.startswith("?") else path
        is_page = re.fullmatch(r"/(?![/\\])[^\x00-\x1f\x7f#]*", path) and not re.match(
            r"[^?]*(static|\.\.|\.csv|%)", path
        )
        if not is_page:
            raise ActionError("goto takes the path of one of the EHR's pages, such as /patients.")
        await self.page.goto(self._origin + path, wait_until="commit")

    async def _back(self) -> None:
        if not await self.page.evaluate("navigation.canGoBack"):
            raise ActionError("There is no earlier page to go back to.")
        await self.page.go_back(wait_until="commit")

    async def _press(self, press: str) -> None:
        if press in ("F5", f"{COMMAND}+r"):
            await self.page.reload(wait_until="commit")
        elif press == "Alt+ArrowLeft":
            await self._back()
        else:
            await self.page.keyboard.press(press)
        await self.settle(frames=2 if re.search("Page|Home|End|Arrow|Space", press) else 0)

    async def _type(self, text: str) -> None:
        """Inserts each run of text as one edit, which keeps any script intact and takes no longer for a long note."""
        rest = text.replace("\r\n", "\n")
        for _ in range(MAX_PRESSES):
            if not rest:
                return
            focus = await self.page.evaluate("harness.focus()")
            run = re.split("\t" if focus == "textarea" else "[\t\n]", rest, maxsplit=1)[0]
            if not run:
                await self._press("Tab" if rest[0] == "\t" else "Enter")
            elif focus is None:
                raise ActionError("No field has the focus, so the text was not typed. Click a field first.")
            else:
                await (self.page.keyboard.type(run[:60]) if focus == "select" else self.page.keyboard.insert_text(run))
                await self.settle()
            rest = rest[len(run) or 1 :]
        if rest:
            raise ActionError(f"Typing stopped after {MAX_PRESSES} fields and keys.")
