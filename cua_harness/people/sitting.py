"""One person's attempt at one Case. It lives in files, and so outlasts the server."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from chartwork_ehr.staff import signin
from chartwork_ehr.storage.database import Database
from chartwork_grader.case import Claim
from chartwork_grader.stored import write_whole
from cua_harness.episode.episode import Episode
from cua_harness.episode.instance import TaskInstance
from cua_harness.people.inputs import InputLog


class Over(Exception):
    """The attempt was finished or given up while this request waited."""


class _OnDisk(TaskInstance):
    file: Path

    def database(self) -> Database:
        return Database.open(self.file)


class Finished(NamedTuple):
    episode: Episode
    seconds: float


class Sitting:
    def __init__(self, start: TaskInstance, folder: Path) -> None:
        """Takes up the attempt in `folder`, or begins it there."""
        self.folder, self._lock, self._over = folder, threading.RLock(), False
        (kept := _OnDisk(start.case, start.base_image)).file = folder / "clinic.db"
        if not kept.file.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with start.database() as database:
                with database.transaction() as tx:
                    write_whole(folder / "session", signin.open_session(tx, start.case.account).encode())
                write_whole(kept.file, database.image())
        self.session = (folder / "session").read_text(encoding="ascii")
        self.episode, self.log = Episode(kept, limit=0), InputLog(folder / "inputs.jsonl")

    def follow(self, session: str) -> None:
        """Keeps the EHR's new cookie, after a team's member has signed out or in."""
        write_whole(self.folder / "session", session.encode())
        self.session = session

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Requests take turns, so that none is half done when the attempt is graded."""
        with self._lock:
            if self._over:
                raise Over
            yield

    def finish(self, outcome: Claim, message: str, keep: Callable[[Finished], None]) -> None:
        """If `keep` fails, the attempt stays open."""
        with self.in_use():
            episode, before = self.episode, self.episode.ending
            action = {"type": "finish", "outcome": outcome, "message": message}
            episode.steps = self.log.steps(dict(action), episode.database.last_audit())
            episode.end(ended="finished", claimed=outcome, message=message)
            try:
                keep(Finished(episode, self.log.seconds))
            except BaseException:
                episode.ending = before
                raise
            self.close()

    def close(self) -> None:
        with self._lock:
            if not self._over:
                self._over = True
                self.episode.database.close()
