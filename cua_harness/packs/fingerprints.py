"""A workflow's fingerprint: what it generates, the rules that it rests on, and how it is graded."""

from hashlib import sha256
from itertools import count, islice
from typing import Any

import orjson

from chartwork_ehr.handbook.queries import pages
from chartwork_ehr.normal_forms import words
from chartwork_grader.case import Case
from chartwork_grader.fingerprint import grader_fingerprint
from chartwork_grader.values import Data
from cua_harness.authoring.tasks import Task
from cua_harness.authoring.workflows import Workflow, worded
from cua_harness.packs.draws import noting_draws

_SEEDS = {"primary": 6, "extended": 3}
"""For each variant. An extended workflow's Case takes several times as long to generate."""


class Fingerprint(Data):
    cases: str
    """The Cases of fixed seeds, with every wording of the instruction and every criterion of the rubric."""
    draws: str
    """All that the draws behind those Cases could have given."""
    handbook: str
    grader: str


def _digest(data: object) -> str:
    return sha256(orjson.dumps(data, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def case_digest(case: Case) -> str:
    """Of all that the agent meets or is graded by, but for the base clinic, which is the environment's."""
    left_out: dict[str, Any] = dict.fromkeys(("rows", "base", "version", "tempts", "handbook", "variants"), True)
    left_out["notes"] = {"__all__": {"rubric": {"version", "author", "status"}}}
    return _digest([case.model_dump(mode="json", exclude=left_out), list(case.checks), case.rows])


def fingerprint(flow: Workflow) -> Fingerprint:
    cases: list[str] = []
    wordings: list[str] = []
    seeds = count()
    own_package = flow.stage.__module__.partition(".")[0]
    with noting_draws({own_package, "chartwork_tasks"}) as draws:
        for variant in sorted(flow.variants):
            # Twins make much the same draws from one seed, so each takes seeds of its own.
            for seed in islice(seeds, _SEEDS[flow.tier]):
                scenario = Task(flow, variant).generate(seed, background=False)
                cases.append(case_digest(scenario.case))
                wordings += [worded(wording, scenario.scene) for wording in flow.instructions]
    criteria = flow.rubric.model_dump()["criteria"] if flow.rubric else []
    rules = [pages(flow.handbook)[name] for name in sorted(set(flow.policy))]
    return Fingerprint(
        cases=_digest([cases, wordings, criteria]),
        draws=_digest(sorted(draws)),
        handbook=_digest([words(f"{page.title}\n\n{page.summary}\n\n{page.markdown}") for page in rules]),
        grader=grader_fingerprint(),
    )
