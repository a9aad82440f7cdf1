"""Named splits. Each has its own range of seeds, so no two can ever share a case."""

import hmac
from hashlib import scrypt
from typing import Literal, TypeVar, get_args

from cua_harness.basics.errors import UsageError
from cua_harness.packs.task_sets import Playable

Split = Literal["train", "dev", "test", "holdout"]
SPLITS: tuple[Split, ...] = get_args(Split)
SHORTEST_SECRET = 16
T = TypeVar("T", bound=Playable)
_BYTES = 6


def seeds_of(split: Split | None) -> range:
    """Every seed that one would type is in the range of `train`, which a run without a split uses too."""
    if split not in (None, *SPLITS):
        raise UsageError(f"There is no split named {split!r}. The splits are {', '.join(SPLITS)}.")
    n = SPLITS.index(split or "train")
    return range(n * 256**_BYTES, (n + 1) * 256**_BYTES)


def split_of(seed: int, *, held_out: bool) -> Split | None:
    """The split that a case is in, given whether its workflow is held out."""
    split = next((one for one in SPLITS if seed in seeds_of(one)), None)
    return split if split == "test" or held_out == (split == "holdout") else None


def tasks_of(split: Split | None, tasks: list[T]) -> list[T]:
    """`train` and `dev` leave out the held-out workflows, `holdout` has only those, and `test` has all."""
    if split in (None, "test"):
        return tasks
    return [task for task in tasks if task.workflow.held_out == (split == "holdout")]


def attempt_seed(run_seed: int, workflow: str, attempt: int, split: Split | None = None, secret: str = "") -> int:
    """Twins share it, and so their cast."""
    digest = hmac.digest(_bytes(secret), f"{run_seed} {workflow} {attempt}".encode(), "sha256")
    return seeds_of(split)[int.from_bytes(digest[:_BYTES])]


def seed_of(task: Playable, attempt: int, run_seed: int, split: Split | None, secret: str | None) -> int:
    if task.seeds:
        return task.seeds[attempt - 1]
    return attempt_seed(run_seed, task.workflow.id, attempt, split, secret or "")


def secret_hash(secret: str) -> str:
    """Equal for equal secrets, so that runs can be compared, and slow, so that guessing is."""
    if len(secret) < SHORTEST_SECRET:
        raise UsageError(f"A secret seed needs at least {SHORTEST_SECRET} characters.")
    return scrypt(_bytes(secret), salt=b"chartwork secret seed", n=2**14, r=8, p=4, dklen=16).hex()


def _bytes(secret: str) -> bytes:
    return secret.encode(errors="surrogateescape")
