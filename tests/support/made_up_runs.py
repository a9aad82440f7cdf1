"""Results and run folders with no episodes behind them."""

from chartwork_grader.chain import chained
from chartwork_grader.metrics.comparison import Entry
from chartwork_grader.protocol import Entrant, Protocol, Run
from chartwork_grader.results import Listing, Result
from chartwork_grader.stored import pretty

_STATUS = {"p": "passed", "f": "failed", "e": "error"}


def results(task, statuses, **more):
    """`task` is workflow.variant, and `statuses` has p, f or e for each attempt."""
    task = f"clinical.{task}"
    common = {"workflow": task.rpartition(".")[0], "area": "clinical", "role": "lab", "kind": "act", "tier": "primary"}
    return [
        Result(**{"mode": "api", "seed": n, "actions": n} | common | more, task=task, attempt=n, status=_STATUS[one])
        for n, one in enumerate(statuses, start=1)
    ]


def entry(lines, agent="agent", version=1, **protocol):
    fixed = {"seed": 0, "mode": lines[0].mode, "viewport": (1280, 800), "sign_in": False, "prompt": 1}
    fixed |= {"max_actions": {"primary": 60}, "environment": "0", "attempts": max(one.attempt for one in lines)}
    run = Run(
        protocol=Protocol(**fixed | protocol, tasks={one.task: version for one in lines}),
        entrant=Entrant(agent=agent, scripted=True),
        listing={one.task: Listing(**dict(one)) for one in lines},
    )
    return Entry(agent, run, lines)


def folder(path, lines, **about):
    path.mkdir()
    (path / "run.json").write_bytes(pretty(entry(lines, **about).run))
    (path / "results.jsonl").write_bytes(chained(lines))
    return path
