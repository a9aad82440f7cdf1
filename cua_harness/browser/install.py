"""Gets a browser: Playwright's download if it can be had, else Debian's package."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable

from cua_harness.basics.errors import UsageError
from cua_harness.browser.finding import BrowserMissing
from cua_harness.browser.host import host

_DOWNLOAD_SECONDS = 900


def _succeeds(command: list[str], say: Callable[[str], None]) -> bool:
    say(f"  $ {' '.join(command)}")
    quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    try:
        done = subprocess.run(
            command, env=quiet, capture_output=True, text=True, timeout=_DOWNLOAD_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        say(f"  That did not work: {error}")
        return False
    if done.returncode:
        lines = [line.strip() for line in (done.stdout + done.stderr).splitlines() if line.strip()]
        errors = [line for line in lines if line.startswith(("Error", "E:"))]
        say(f"  That did not work: {(errors or lines or ['no output'])[-1][:200]}")
    return done.returncode == 0


def _as_root(command: list[str]) -> list[str]:
    return command if hasattr(os, "geteuid") and os.geteuid() == 0 else ["sudo", *command]


def ensure_browser(say: Callable[[str], None]) -> str:
    """Returns the version of a browser that starts."""
    try:
        return host().version()
    except BrowserMissing:
        say("No Chromium was found. Trying Playwright's download.")
    playwright = [sys.executable, "-m", "playwright"]
    if _succeeds([*playwright, "install", "chromium"], say):
        try:
            return host().version()
        except UsageError:
            say("It does not start yet. Installing the system libraries that it needs.")
            _succeeds([*playwright, "install-deps", "chromium"], say)
    elif shutil.which("apt-get"):
        say("Trying Debian's package.")
        _succeeds(_as_root(["apt-get", "update"]), say)
        _succeeds(_as_root(["apt-get", "install", "-y", "chromium", "chromium-headless-shell"]), say)
    try:
        return host().version()
    except BrowserMissing:
        raise UsageError(
            "No browser could be installed. Install Chromium, or set CHARTWORK_BROWSER to Chrome."
        ) from None
