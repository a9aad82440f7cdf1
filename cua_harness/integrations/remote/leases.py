"""The episodes and snapshots that a server holds. Each is dropped once nobody has used it for a lease."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cua_harness.env import Env
from cua_harness.episode.snapshot import Snapshot
from cua_harness.integrations.remote.errors import Full, Gone
from cua_harness.integrations.remote.hosted import Hosted

SNAPSHOTS_FOR_EACH_PLACE = 16


@dataclass
class Kept:
    snapshot: Snapshot
    make_env: Callable[[], Env]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    used: float = field(default_factory=time.monotonic)


class Leases:
    def __init__(self, places: int, seconds: float) -> None:
        self._places, self.seconds = places, seconds
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._episodes: dict[str, Hosted] = {}
        self._ids: dict[str, str] = {}
        self._ehr_ids: dict[str, str] = {}
        self._snapshots: dict[str, Kept] = {}
        threading.Thread(target=self._reap, name="chartwork-reaper", daemon=True).start()

    def open_episodes(self) -> list[Hosted]:
        """Those that take a place, oldest first."""
        with self._lock:
            return [hosted for hosted in self._episodes.values() if hosted.is_open]

    def take_place(self, hosted: Hosted) -> None:
        with self._lock:
            if sum(one is not hosted for one in self.open_episodes()) >= self._places:
                raise Full(f"All {self._places} places are taken. Grade or delete an episode, or try again later.")
            hosted.reopen()
            self._episodes[hosted.id] = hosted
            self._ids[hosted.secret] = hosted.id
            if hosted.ehr_secret:
                self._ehr_ids[hosted.ehr_secret] = hosted.id

    @contextmanager
    def opening(self, make_env: Callable[[], Env]) -> Iterator[Hosted]:
        """Gives a place to a new episode, which the body begins. If that fails, the place is free again."""
        hosted = Hosted(make_env)
        with hosted.lock:
            self.take_place(hosted)
            try:
                yield hosted
            except BaseException:
                self.drop(hosted)
                raise
            hosted.used = time.monotonic()

    def id_for(self, secret: str) -> str:
        return self._ids.get(secret, "")

    def id_for_ehr(self, secret: str) -> str:
        return self._ehr_ids.get(secret, "")

    @contextmanager
    def using(self, id: str) -> Iterator[Hosted]:
        """One request at a time uses an episode, and renews its lease."""
        if hosted := self._episodes.get(id):
            with hosted.lock:
                if id in self._episodes:
                    try:
                        yield hosted
                    finally:
                        hosted.used = time.monotonic()
                    return
        raise Gone(f"There is no such episode. One that goes unused for {self.seconds:g} seconds is dropped.")

    def drop(self, hosted: Hosted) -> None:
        try:
            hosted.close()
        finally:
            with self._lock:
                self._episodes.pop(hosted.id, None)
                self._ids.pop(hosted.secret, None)
                self._ehr_ids.pop(hosted.ehr_secret or "", None)

    def keep(self, snapshot: Snapshot, make_env: Callable[[], Env]) -> str:
        kept = Kept(snapshot, make_env)
        with self._lock:
            if len(self._snapshots) >= (most := self._places * SNAPSHOTS_FOR_EACH_PLACE):
                raise Full(f"At most {most} snapshots are held. Delete one.")
            self._snapshots[kept.id] = kept
        return kept.id

    def snapshot(self, id: str) -> Kept:
        if (kept := self._snapshots.get(id)) is None:
            raise Gone(f"There is no such snapshot. One that goes unused for {self.seconds:g} seconds is dropped.")
        kept.used = time.monotonic()
        return kept

    def forget(self, id: str) -> None:
        self._snapshots.pop(self.snapshot(id).id, None)

    def _reap(self) -> None:
        while not self._closed.wait(min(self.seconds / 4, 5)):
            self._drop_unused_since(time.monotonic() - self.seconds, wait=False)

    def _drop_unused_since(self, moment: float, *, wait: bool) -> None:
        """Without `wait`, an episode that a request is using is passed over."""
        with self._lock:
            self._snapshots = {id: kept for id, kept in self._snapshots.items() if kept.used > moment}
            episodes = list(self._episodes.values())
        for hosted in episodes:
            if hosted.lock.acquire(blocking=wait):
                try:
                    if hosted.used <= moment:
                        self.drop(hosted)
                except Exception:
                    # The others must still be dropped. In a run folder this one stays counted, with no verdict.
                    logging.getLogger(__name__).exception("The episode %s could not be closed.", hosted.id)
                finally:
                    hosted.lock.release()

    def close(self) -> None:
        self._closed.set()
        self._drop_unused_since(float("inf"), wait=True)
