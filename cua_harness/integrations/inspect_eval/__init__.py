"""The task `chartwork/clinic` for `inspect eval`. Inspect imports this whenever it starts, so it imports little."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cua_harness.basics import extras

extras.require("inspect")

from inspect_ai import Task, task  # noqa: E402

__all__ = ["clinic"]


def _clinic(
    mode: str = "api",
    tasks: str | Sequence[str] = (),
    role: str | None = None,
    tier: str | None = None,
    split: Any = None,
    mix: str | Sequence[str] | None = None,
    count: int | None = None,
    attempts: int | None = None,
    seed: int = 0,
    private: bool = False,
    pack: str | None = None,
    max_actions: int | None = None,
    context: int | None = None,
    max_images: int | None = None,
) -> Task:
    """A clinic's daily work in a live EHR. The arguments are the options of `chartwork run`."""
    from cua_harness.agents.chat.history import Budget
    from cua_harness.integrations.inspect_eval.parts import task_of
    from cua_harness.packs.selection import choose
    from cua_harness.protocol.modes import parse_mode

    cases = choose(
        [tasks] if isinstance(tasks, str) else tasks,
        role=role,
        tier=tier,
        # Inspect changes the working folder before the samples run.
        pack=Path(pack).absolute() if pack else None,
        split=split,
        # Its command line makes a list of any value with a comma.
        mix=mix if mix is None or isinstance(mix, str) else ",".join(mix),
        count=count,
        seed=seed,
        attempts=attempts,
        private=private,
    )
    budget = Budget(context or Budget.context, max_images or Budget.max_images)
    return task_of(cases, parse_mode(mode), max_actions, budget)


# Inspect puts the package's name before a task's, but only if it was installed from a wheel. With no package to find,
# the name is the same in every install.
_clinic.__module__ = "chartwork"
clinic = task(name="chartwork/clinic")(_clinic)
