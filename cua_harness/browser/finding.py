"""Which Chromium to use."""

import os
import shutil
from pathlib import Path

from cua_harness.basics.errors import UsageError

# The first version that draws <select> lists in the page and can hold the caret still.
OLDEST_VERSION = 140
_WINDOWED = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


class BrowserMissing(UsageError):
    pass


def find_browser(playwrights_own: str, *, headless: bool = True) -> str | None:
    """CHARTWORK_BROWSER, else Playwright's own (given as None), else one on PATH."""
    if chosen := os.environ.get("CHARTWORK_BROWSER"):
        if not (found := shutil.which(chosen)):
            raise UsageError(f"CHARTWORK_BROWSER is {chosen!r}, which is not a program that can be run.")
        return found
    if Path(playwrights_own).exists():
        return None
    # The headless shell opens a page in half the time.
    for name in (("chromium-headless-shell",) if headless else ()) + _WINDOWED:
        if found := shutil.which(name):
            return found
    raise BrowserMissing("No Chromium was found. Run `chartwork setup`, or set CHARTWORK_BROWSER to its path.")
