"""The replies to requests that came with an Idempotency-Key, so that a retry is answered and not carried out again."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256

from chartwork_ehr.storage.shapes import Json
from cua_harness.integrations.remote.errors import Conflict, KeyReused

MOST_KEYS = 10_000


@dataclass(slots=True)
class _KeptReply:
    request: bytes | None = None
    """Its digest, once it has been carried out."""
    running: threading.Lock = field(default_factory=threading.Lock)
    reply: Json | None = None


class Replies:
    """Knows the last MOST_KEYS keys. Replies can hold screenshots, so it keeps only the last `most_replies`."""

    def __init__(self, most_replies: int) -> None:
        self._most_replies = most_replies
        self._lock = threading.Lock()
        self._entries: OrderedDict[str, _KeptReply] = OrderedDict()
        self._with_reply: deque[_KeptReply] = deque()

    def once(self, key: str | None, request: bytes, work: Callable[[], Json]) -> Json:
        """Does the work, unless it has been done under this key. Work that raised an exception can be tried again.

        A retry that arrives while the work is running waits for it, and gets its reply.
        """
        if key is None:
            return work()
        digest = sha256(request).digest()
        with self._lock:
            entry = self._entries.setdefault(key, _KeptReply())
            if len(self._entries) > MOST_KEYS:
                self._entries.popitem(last=False)
        with entry.running:
            if entry.request is None:
                reply = entry.reply = work()
                entry.request = digest
                with self._lock:
                    self._with_reply.append(entry)
                self.keep_last(self._most_replies)
                return reply
            if entry.request != digest:
                raise KeyReused("That Idempotency-Key was used for another request. Give each request its own.")
            if (kept := entry.reply) is None:
                raise Conflict("That request was carried out, but its reply is no longer kept.")
            return kept

    def keep_last(self, count: int) -> None:
        """Drops the older replies. Their keys are still known."""
        with self._lock:
            while len(self._with_reply) > count:
                self._with_reply.popleft().reply = None
