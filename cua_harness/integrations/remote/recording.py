"""Keeps an episode that an outside agent plays as a run folder of its own."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from chartwork_grader.protocol import Entrant
from chartwork_grader.report import write_report
from chartwork_grader.runs import RunFolder
from chartwork_grader.stored import RunError
from cua_harness.basics.errors import EnvironmentFault
from cua_harness.env import Env
from cua_harness.runner.plan import Plan, versions
from cua_harness.runner.playing import played_from, unplayed


@contextmanager
def recording(plan: Plan, env: Env, out: Path) -> Iterator[Callable[[EnvironmentFault | None], None]]:
    """Gives a function to call after each step, which stores the episode once it is over. Leaving stores it too."""
    task, plan = env.pack.task(env.episode.case.task), replace(plan, seed=env.episode.case.seed)
    folder, once, started = RunFolder(out), threading.Lock(), time.perf_counter()
    run = plan.describe([task], Entrant(agent=plan.agent.name, scripted=False))
    run.protocol.exact_seed, run.versions = True, versions(plan.mode)

    def store(fault: EnvironmentFault | None) -> None:
        with once:
            if stored:
                return
            env.cut_short("abandoned")
            blank = unplayed(plan, task, 1, str(fault) if fault else None)
            seconds = round(time.perf_counter() - started, 3)
            blank = blank.model_copy(update={"seed": plan.seed, "seconds": seconds})
            played = played_from(env.episode, blank, graded=fault is None)
            folder.keep_base(env.episode.case.base, env.episode.start.base_image)
            stored.append(folder.episode(task.id, 1).save(played.result, played.files))
            folder.seal()
            write_report(folder)

    with folder.writing(run):
        if stored := [result for result in folder.results() if result.status != "error"]:
            raise RunError(f"{out} already holds this episode's verdict. Choose another folder.")
        try:
            yield lambda fault: store(fault) if fault or env.observation.done else None
        finally:
            # A client that only listed the tools, as many do when they start, has not used up the episode.
            if env.episode.actions:
                store(None)
