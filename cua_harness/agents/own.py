"""The user's own agent: a class with `act(observation)` and, if it wants them, `reset(prompt, tools)` and `cost`."""

import inspect
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from pydantic import JsonValue

from chartwork_grader.protocol import Entrant
from chartwork_grader.spending import Spend
from cua_harness.agents.base import Agent
from cua_harness.agents.meter import Meter
from cua_harness.basics.errors import AgentFailed, UsageError
from cua_harness.basics.importing import load_named
from cua_harness.env import Env


class _Caller:
    """Calls the agent on one thread of its own, which can be left behind if it never returns."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        threading.Thread(target=self._serve, name="chartwork-agent", daemon=True).start()

    def _serve(self) -> None:
        for call, future in iter(self._calls.get, None):
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)

    def __call__(self, call: Callable[[], Any]) -> Any:
        future, started = Future[Any](), time.monotonic()
        self._calls.put((call, future))
        wait([future], self._meter.seconds_left)
        self._meter.seconds += time.monotonic() - started
        if not future.done():
            self._meter.left_running = True
            raise TimeoutError
        if error := future.exception():
            raise AgentFailed from error
        return future.result()

    def close(self) -> None:
        self._calls.put(None)


def _charge(agent: object, meter: Meter) -> None:
    """An agent's `cost` is its total so far in this episode."""
    given = getattr(agent, "cost", None)
    if given is None:
        return
    try:
        cost = float(given)
    except (TypeError, ValueError):
        cost = math.nan
    if not 0 <= cost < math.inf:
        raise UsageError(f"An agent's cost must be a number of dollars, or None, not {repr(given)[:60]}.")
    so_far = meter.spent
    more = cost - ((so_far and so_far.cost) or 0)
    if more > 1e-8 or (so_far is None and more == 0):
        meter.charge(Spend(cost=more))


def _play(make: Callable[[], Any], env: Env, attempt: int, meter: Meter) -> None:
    call, agent = _Caller(meter), None
    try:
        agent = call(make)
        if hasattr(agent, "reset"):
            call(partial(agent.reset, env.prompt, env.tools))
        while not env.observation.done:
            _charge(agent, meter)
            if limit := meter.reached():
                return env.cut_short(limit)
            meter.turns += 1
            env.step(call(lambda: agent.act(env.observation)))
    except TimeoutError:
        env.cut_short("time_limit")
    finally:
        call.close()
        _charge(agent, meter)


def load(source: str, attribute: str, settings: dict[str, JsonValue]) -> Agent:
    make, code = load_named(source, attribute, "agent")
    if not callable(make) or (inspect.isclass(make) and not hasattr(make, "act")):
        raise UsageError(f"{attribute} must be a class with an act(observation) method, or a function that makes one.")
    if inspect.iscoroutinefunction(getattr(make, "act", None)):
        raise UsageError(f"{attribute}.act must be an ordinary method. Drive AsyncEnv yourself for an async agent.")
    try:
        inspect.signature(make).bind(**settings)
    except TypeError as error:
        raise UsageError(f"{attribute} is called with each --agent-arg as a keyword argument: {error}.") from None
    # An edited agent is another entrant, so that resuming never mixes the two.
    recorded = settings | {"code": code} if code else settings
    entrant = Entrant(agent=f"{Path(source).name}:{attribute}", scripted=False, settings=recorded)
    return Agent(entrant, partial(_play, partial(make, **settings)))
