"""A browser of the tests' own, for the pages that people use."""

from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

from playwright.sync_api import sync_playwright

from cua_harness.browser.finding import find_browser

WINDOW = {"width": 1440, "height": 900}


def with_browser(work):
    """On a thread of its own, because Playwright's synchronous API leaves an event loop running in its thread."""

    def visit():
        with sync_playwright() as playwright:
            path = find_browser(playwright.chromium.executable_path)
            work(playwright.chromium.launch(executable_path=path, args=["--no-proxy-server"]))

    with ThreadPoolExecutor(1) as thread:
        thread.submit(visit).result()


def in_browser(address, look):
    """Opens a page that must raise no error, and load nothing from elsewhere."""
    from_disk, problems = address.startswith("file:"), []
    home = "file:" if from_disk else "/".join(address.split("/")[:3])

    def work(browser):
        page = browser.new_page(viewport=WINDOW, offline=from_disk)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith(home) or problems.append(request.url))
        page.goto(address)
        look(page)

    with_browser(work)
    assert problems == []


def assert_accessible(page):
    page.evaluate((files("axe_playwright_python") / "axe.min.js").read_text() + "; 0")
    found = page.evaluate("axe.run({preload: false, iframes: false})")["violations"]
    assert [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
