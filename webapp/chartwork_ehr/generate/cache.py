"""The folder in which base clinics and fingerprints are kept. Its files follow the umask, so that users can share it.

Nothing here fails: a cache that cannot be used only costs time, and that is said once.
"""

import os
import secrets
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from functools import cache
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from chartwork_ehr.generate.names import name_lists
from chartwork_ehr.sources import Sources, ehr_sources, exact_digest

_COMPLAINED_OF = "CHARTWORK_CACHE_REPORTED"
"""In the environment, so that the processes which this one starts do not say it again."""
_VERSIONS_KEPT = 3
_FINGERPRINTS_KEPT = 100
_complaining = threading.Lock()


def cache_folder() -> Path:
    return Path(os.environ.get("CHARTWORK_CACHE") or user_cache_path("chartwork", appauthor=False))


def environment_sources() -> Sources:
    """The EHR's files, and the lists from Faker that names are drawn from."""
    return ehr_sources() | {"name lists": repr(name_lists()).encode()}


@cache
def _built_from() -> str:
    """Any byte counts, so that no base is ever stale."""
    return exact_digest(environment_sources())


def _file(today: date) -> Path:
    return cache_folder() / "bases" / f"{today}-{_built_from()}"


def _complain(verb: str, path: Path, error: OSError) -> None:
    with _complaining:
        if os.environ.get(_COMPLAINED_OF) == str(cache_folder()):
            return
        os.environ[_COMPLAINED_OF] = str(cache_folder())
    print(
        f"Cannot {verb} the cache at {path}: {error.strerror}. Base clinics are built afresh, which is slower. "
        "Set CHARTWORK_CACHE to a folder that you can read and write.",
        file=sys.stderr,
    )


def _stored(file: Path, most_bytes: int = -1) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(most_bytes)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        _complain("read", file, error)
    return b""


@contextmanager
def _partial(file: Path) -> Iterator[Path]:
    """A name to write under first. It is not from `tempfile`, whose files only their owner can read."""
    partial = file.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield partial
    except OSError as error:
        _complain("write to", file.parent, error)
    finally:
        with suppress(OSError):
            partial.unlink()


def _read(file: Path) -> bytes | None:
    stored = _stored(file)
    digest, content = stored[:32], stored[32:]
    return content if sha256(content).digest() == digest else None


def _write(file: Path, content: bytes) -> None:
    with _partial(file) as partial:
        file.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(sha256(content).digest() + content)
        partial.replace(file)


def _keep_newest(count: int, files: Iterable[Path]) -> None:
    # The older ones may be another user's.
    with suppress(OSError):
        for stale in sorted(files, key=lambda file: file.stat().st_mtime)[:-count]:
            stale.unlink()


def read(today: date) -> bytes | None:
    """None if the file is missing, damaged or unreadable."""
    return _read(_file(today))


def write(today: date, content: bytes) -> None:
    file = _file(today)
    _write(file, content)
    _keep_newest(_VERSIONS_KEPT, file.parent.glob(f"{today}-*"))


def remembered(key: str, work_out: Callable[[], str]) -> str:
    """A fingerprint. The key must change with all that it is worked out from."""
    file = cache_folder() / "fingerprints" / key
    if known := _read(file):
        return known.decode()
    fingerprint = work_out()
    _write(file, fingerprint.encode())
    _keep_newest(_FINGERPRINTS_KEPT, file.parent.glob("*-*"))
    return fingerprint


def check(days: Iterable[date]) -> None:
    """For a process that is about to start workers: it says what is wrong, so that they do not each say it."""
    for file in map(_file, days):
        if not _stored(file, most_bytes=1):
            with _partial(file) as partial:
                file.parent.mkdir(parents=True, exist_ok=True)
                partial.touch()


@contextmanager
def building(today: date) -> Iterator[None]:
    """Workers that start together wait for the first, rather than each building the same."""
    from filelock import FileLock

    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(FileLock(cache_folder() / "locks" / f"{today}", timeout=120))
        yield
