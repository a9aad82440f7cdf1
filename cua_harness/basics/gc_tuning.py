"""When memory is collected."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def collect_seldom() -> None:
    """For processes that are Chartwork's own.

    Importing and generating make many objects and little garbage, and looking for it takes a fifth of a start.

    Each episode frees a database of some megabytes. By default glibc hands that memory back, and faulting it in again
    for the next takes up to a quarter of the time in a virtual machine.
    """
    gc.set_threshold(20_000)
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 128 << 20)


@contextmanager
def collection_paused() -> Iterator[None]:
    """For work that builds much and keeps it all. Each search of it for garbage would cost more than the last."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
