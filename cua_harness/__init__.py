"""Chartwork's environment for agents. To write tasks, see `cua_harness.authoring`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cua_harness.async_env import AsyncEnv
    from cua_harness.basics.errors import EnvironmentFault, UsageError
    from cua_harness.env import Env
    from cua_harness.protocol.observation import Observation

__all__ = ["AsyncEnv", "Env", "EnvironmentFault", "Observation", "UsageError"]

# Imported on first use, so that `chartwork --help` does not wait for Flask, SQLAlchemy and Playwright.
_HOMES = {
    "AsyncEnv": "async_env",
    "Env": "env",
    "EnvironmentFault": "basics.errors",
    "Observation": "protocol.observation",
    "UsageError": "basics.errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
