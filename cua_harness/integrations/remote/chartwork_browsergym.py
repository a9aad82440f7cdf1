"""Chartwork's tasks for BrowserGym.

BrowserGym pins a Playwright that Chartwork cannot use, so the two run in separate environments and meet over HTTP.
This file needs only browsergym-core. A running `chartwork episodes` gives it at /chartwork_browsergym.py.

    import chartwork_browsergym, gymnasium

    chartwork_browsergym.register("http://127.0.0.1:8100", token="T")
    env = gymnasium.make("browsergym/chartwork.clinical.dispense.collected")
    observation, info = env.reset(seed=7)
"""

import json
import re
import secrets
import time
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from browsergym.core.registration import register_task
from browsergym.core.task import AbstractBrowserTask
from playwright.sync_api import Error as PlaywrightError

HOW_TO_FINISH = (
    "When you are through, send the user a message that begins with one of these words and a colon: done, "
    "nothing_to_do, or stopped (you only escalated). That ends the work."
)
_OUTCOME = re.compile(r"\W*(done|nothing[ _]to[ _]do|stopped)[*`'\" ]*(?:$|[:.,;!\n–—-])", re.IGNORECASE)
_LONGEST_MESSAGE = 5000
_PATIENCE = 180
_PAUSES = (0.5, 2)
"""Seconds before each retry."""
# The EHR replaces parts of its page without loading a new one, which BrowserGym does not wait for.
_WATCH_REQUESTS = """(() => {
  const open = new Set();
  document.addEventListener("htmx:before:request", (event) => open.add(event.detail.ctx));
  document.addEventListener("htmx:finally:request", (event) => open.delete(event.detail.ctx));
  window.chartworkIdle = async () => {
    const deadline = performance.now() + 60000;
    do await new Promise((resolve) => setTimeout(resolve, 10));
    while (open.size && performance.now() < deadline);
  };
})()"""


class ChartworkError(Exception):
    """The server refused a request, failed, or could not be reached. The episode has no score."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def _call(method: str, url: str, body: object = None, token: str | None = None) -> Any:
    """Tries again if the reply is lost. Every try has the same Idempotency-Key, so the request is carried out once."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": secrets.token_hex(16)}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    request = Request(url, None if body is None else json.dumps(body).encode(), headers, method=method)
    is_local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    opener = build_opener(ProxyHandler({} if is_local else None))
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        try:
            with opener.open(request, timeout=_PATIENCE) as response:
                return json.loads(response.read() or "null")
        except HTTPError as error:
            if error.headers.get_content_type() == "application/json":
                raise ChartworkError(str(json.load(error).get("error")), error.code) from None
            cause = str(error)
        except (OSError, HTTPException) as error:
            cause = str(getattr(error, "reason", error))
    raise ChartworkError(f"No Chartwork server answered at {urlsplit(url).netloc}: {cause}")


def _since_the_user_spoke(chat_messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    last = max((n for n, one in enumerate(chat_messages) if one["role"] == "user"), default=-1)
    return chat_messages[last + 1 :]


def _as_finish(message: dict[str, Any]) -> dict[str, str] | None:
    """The action that a chat message stands for, if it ends the work. `report_infeasible` stands for stopped."""
    text = message["message"][:_LONGEST_MESSAGE].encode(errors="replace").decode()
    if named := _OUTCOME.match(text):
        return {"type": "finish", "outcome": named[1].lower().replace(" ", "_"), "message": text}
    if message["role"] == "infeasible":
        return {"type": "finish", "outcome": "stopped", "message": text}
    return None


class ChartworkTask(AbstractBrowserTask):  # type: ignore[misc]
    """One episode in external mode. The reward comes with the last step, whose `task_info` has the `verdict`.

    Args:
        seed: Decides the patients, as it does everywhere in Chartwork. None draws one.
        task: A task's id, such as clinical.dispense.collected.
        server: Where `chartwork episodes` listens.
        token: That server's token.
        options: `sign_in`, `reward` and `max_actions`, as `POST /episodes` takes them.
    """

    def __init__(self, seed: int | None, task: str, server: str, token: str, **options: object) -> None:
        seed = secrets.randbelow(2**32) if seed is None else int(seed)
        # BrowserGym's own generator takes 32 bits, and the seeds of Chartwork's splits are longer.
        super().__init__(seed % 2**32)
        self.viewport = {"width": 1280, "height": 800}
        self.locale = "en-IN"
        self.timezone_id = "Asia/Kolkata"
        self.slow_mo = 0
        self._wish = options | {"task": task, "seed": seed, "mode": "external"}
        self._server = server.rstrip("/")
        self._token = token
        self._episode: dict[str, Any] | None = None
        self._verdict: dict[str, Any] | None = None
        self._has_stepped = False

    def _ask_as_owner(self, method: str, path: str, body: object = None) -> Any:
        return _call(method, self._server + path, body, self._token)

    def setup(self, page: Any) -> tuple[str, dict[str, Any]]:
        self._episode = episode = self._ask_as_owner("POST", "/episodes", self._wish)
        brief = _call("GET", episode["agent_url"])["brief"]
        page.context.add_init_script(_WATCH_REQUESTS)
        page.goto(episode["ehr_url"], timeout=_PATIENCE * 1000)
        return f"{brief}\n\n{HOW_TO_FINISH}", {"seed": self._wish["seed"]}

    def validate(self, page: Any, chat_messages: list[dict[str, Any]]) -> tuple[float, bool, str, dict[str, Any]]:
        if self._episode is None:
            raise ChartworkError("There is no episode. Call reset first.")
        if self._verdict is not None:
            return 0, True, "", {"verdict": self._verdict}
        self._has_stepped = True
        # If another page is being loaded, BrowserGym's observation waits for that.
        with suppress(PlaywrightError):
            page.evaluate("window.chartworkIdle?.()")
        said = _since_the_user_spoke(chat_messages)
        finish = next(filter(None, map(_as_finish, said)), None)
        seen = _call("POST" if finish else "GET", self._episode["agent_url"], finish)
        if not seen["done"]:
            return 0, False, HOW_TO_FINISH if said else "", {}
        self._verdict = verdict = self._ask_as_owner("POST", f"/episodes/{self._episode['id']}/grade")
        return verdict["reward"], True, "", {"verdict": verdict}

    def teardown(self) -> None:
        """An episode in which the agent took a step is graded, so that it counts even if no step reached the EHR."""
        episode, self._episode = self._episode, None
        if episode is None or self._verdict is not None:
            return
        try:
            if self._has_stepped:
                self._ask_as_owner("POST", f"/episodes/{episode['id']}/grade")
            else:
                self._ask_as_owner("DELETE", f"/episodes/{episode['id']}")
        except ChartworkError as error:
            # The server has closed an episode that has expired or failed.
            if error.status not in (404, 503):
                raise


def register(server: str, token: str) -> list[str]:
    """Registers each of the server's tasks with Gymnasium as browsergym/chartwork.TASK, and gives those ids."""
    ids = []
    for task in _call("GET", f"{server.rstrip('/')}/tasks", token=token):
        settings = {"task": task["id"], "server": server, "token": token}
        register_task(f"chartwork.{task['id']}", ChartworkTask, task_kwargs=settings)
        ids.append(f"browsergym/chartwork.{task['id']}")
    return ids
