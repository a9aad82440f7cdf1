"""One episode on the server, from its start until it is graded, fails or is dropped."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from chartwork_ehr.storage.shapes import Json
from chartwork_grader.grading import Verdict
from cua_harness.basics.errors import EnvironmentFault
from cua_harness.env import Env
from cua_harness.integrations.remote.errors import Conflict
from cua_harness.integrations.remote.keeping import Attempt
from cua_harness.integrations.remote.replies import Replies

REPLIES_KEPT = 8


class Hosted:
    """Whoever calls its methods holds its `lock`."""

    def __init__(self, make_env: Callable[[], Env]) -> None:
        self.make_env = make_env
        self.env = make_env()
        self.id = secrets.token_hex(8)
        self.secret = secrets.token_urlsafe(32)
        """The last part of `agent_url`."""
        self.ehr_secret = secrets.token_hex(16) if self.env.mode == "external" else None
        """The last part of `ehr_url`. It is in every link that the agent reads, so it is no longer than it must be."""
        self.lock = threading.Lock()
        self.used = time.monotonic()
        self.about: Json = {}
        """Its task, seed and mode, once it has begun."""
        self.attempt: Attempt | None = None
        """Its place in the run folder, if the server keeps one."""
        self.reopen()

    def reopen(self) -> None:
        """Forgets how it ended, before a snapshot is restored into it."""
        self._verdict: Verdict | None = None
        self._fault: EnvironmentFault | None = None
        self.replies = Replies(REPLIES_KEPT)

    @property
    def is_open(self) -> bool:
        """One that is graded or has failed holds no browser and no database, and takes no place."""
        return self._verdict is None and self._fault is None

    def begin(self, start: Callable[[Env], object]) -> None:
        """`start` resets the Env, or restores a snapshot into it."""
        with self.playing() as env:
            start(env)
            self.about = {"task": env.episode.case.task, "seed": env.episode.case.seed, "mode": env.mode}

    @contextmanager
    def playing(self) -> Iterator[Env]:
        """Gives the Env. What the body does in it reaches the run folder before any reply is sent."""
        if self._fault:
            raise EnvironmentFault(str(self._fault))
        if self._verdict:
            raise Conflict("The episode has been ended by its owner.")
        try:
            yield self.env
            if self.attempt:
                self.attempt.follow(self.env.episode)
        except EnvironmentFault as fault:
            self._fault = fault
            self.close()
            raise

    def grade(self) -> Verdict:
        """Ends the episode. Asking again gives the same verdict."""
        if self._verdict is None:
            with self.playing() as env:
                env.cut_short("abandoned")
                verdict = env.grade()
            self._verdict = verdict
            self.close()
        return self._verdict

    def close(self) -> None:
        """An episode that was acted in and is not over is stored: as an error after a fault, or else as abandoned."""
        attempt, self.attempt = self.attempt, None
        try:
            if attempt:
                attempt.leave(self.env.episode, self._fault)
        finally:
            self.replies.keep_last(1)
            self.env.close()
