"""`Env` for asyncio."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

from chartwork_grader.grading import Verdict
from cua_harness.authoring.tasks import Scenario
from cua_harness.env import Env
from cua_harness.episode.snapshot import Snapshot
from cua_harness.protocol.observation import Observation

T = TypeVar("T")


class AsyncEnv:
    """Takes the same arguments as `Env`. Any number can be stepped at once."""

    def __init__(self, mode: str = "screenshot", **options: Any) -> None:
        self.env = Env(mode, **options)
        # Its own thread: the loop's default pool is small, and would cap how many episodes can be in a step.
        self._thread = ThreadPoolExecutor(1, "chartwork-env")

    async def _call(self, method: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, method, *arguments)

    @property
    def prompt(self) -> str:
        return self.env.prompt

    @property
    def tools(self) -> list[dict[str, Any]]:
        return self.env.tools

    async def reset(self, task: str | Scenario, seed: int = 0) -> Observation:
        return await self._call(self.env.reset, task, seed)

    async def step(self, action: object) -> Observation:
        return await self._call(self.env.step, action)

    async def grade(self) -> Verdict:
        return await self._call(self.env.grade)

    async def snapshot(self) -> Snapshot:
        return await self._call(self.env.snapshot)

    async def restore(self, snapshot: Snapshot) -> Observation:
        return await self._call(self.env.restore, snapshot)

    async def close(self) -> None:
        await self._call(self.env.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
