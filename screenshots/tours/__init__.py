"""Each tour yields the name of a picture while its screen is on show."""

from typing import Any

from cua_harness.authoring.desk.screens import ScreenDesk
from cua_harness.env import Env

SEED = 3


def start(env: Env, task: str) -> tuple[ScreenDesk, dict[str, Any]]:
    env.reset(task, SEED)
    return ScreenDesk(env), env.episode.start.scene.facts


def find(env: Env, kind: Any, **equal: object) -> list[Any]:
    with env.episode.database.transaction() as tx:
        return tx.find(kind, **equal)
