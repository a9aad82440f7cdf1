"""The server's threads. Every request has one at once, so no client ever waits behind a slow one."""

import queue
import threading
from typing import Any

from cheroot.server import HTTPServer
from cheroot.workers.threadpool import ThreadPool

SPARE_THREADS = 400
"""How many more threads than it began with a server may start. With idle connections, it fits in 1,024 open files."""
_STARTED_TOGETHER = 16


class GrowingPool(ThreadPool):
    """Cheroot's own pool has a fixed size, and a thread stays with a client for as long as that takes to send or read.

    This one starts more threads when none is free. Past its limit, Cheroot answers 503.
    """

    def __init__(self, server: HTTPServer, threads: int) -> None:
        super().__init__(server, min=threads, max=threads + SPARE_THREADS)
        self._spare = SPARE_THREADS
        self._free = threading.Semaphore(0)
        self._growing = threading.Lock()
        self._next_connection = self.get
        self.get = self._wait_for_connection

    def _wait_for_connection(self) -> Any:
        self._free.release()
        return self._next_connection()

    def put(self, obj: Any) -> None:
        with self._growing:
            if not self._free.acquire(blocking=False):
                if self._spare == 0:
                    raise queue.Full
                more = min(_STARTED_TOGETHER, self._spare)
                self.grow(more)
                self._spare -= more
                self._free.acquire()
        super().put(obj)
