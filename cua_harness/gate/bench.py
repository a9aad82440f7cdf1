"""One task and seed on the gate's bench: its reference's calls, and the means to play others against them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import cast

from chartwork_ehr.storage.logs import AuditEntry
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.checks import Seen
from chartwork_grader.grading import Verdict
from cua_harness.agents import scripted
from cua_harness.authoring.tasks import Scenario
from cua_harness.basics.errors import UsageError
from cua_harness.basics.importing import cause_in
from cua_harness.env import Env
from cua_harness.episode.events import happened
from cua_harness.gate.calls import Calls, is_read
from cua_harness.gate.outcomes import Outcome, outcome_of


@dataclass
class Findings:
    task: str
    seed: int
    faults: list[str] = field(default_factory=list)
    actions: dict[str, int] = field(default_factory=dict)
    """How many the reference took in each mode."""
    counts: Counter[str] = field(default_factory=Counter)


class Stop(Exception):
    """A fault after which nothing more can be learnt."""


def calls_in(env: Env) -> Calls:
    return [cast(Json, step.action) for step in env.episode.steps[1:-1]]


def left_by(env: Env) -> Outcome:
    return outcome_of(env.episode.database.logs())


class Bench:
    def __init__(self, scenario: Scenario, env: Env, findings: Findings) -> None:
        """Plays the reference by tools, and leaves `env` at its end."""
        self.scenario, self.case, self.env, self.findings = scenario, scenario.case, env, findings
        self.verdict = self.reference(env)
        self.logs, steps = env.episode.database.logs(), env.episode.steps
        self.calls, self.outcome = calls_in(env), outcome_of(self.logs)
        self.entries: list[list[AuditEntry]] = [
            self.logs.audit[before.audit : step.audit] for before, step in pairwise(steps[:-1])
        ]
        """What each call added to the audit log, with any event that it set off."""
        self.errors = [step.error for step in steps[1:-1]]
        self._staged_errors = {step.error for step in steps}
        self.needed = self._needed()

    @cached_property
    def writes(self) -> list[int]:
        """The places of the calls that were saved."""
        theirs = self.logs.by_colleagues()
        saved = {one.seq for one in self.logs.audit if one.write and one.outcome == "ok"} - theirs
        return [n for n, entries in enumerate(self.entries) if any(one.seq in saved for one in entries)]

    @cached_property
    def setting_off(self) -> set[int]:
        """The places of the calls that set off an event."""
        theirs = self.logs.by_colleagues()
        return {n for n, entries in enumerate(self.entries) if any(one.seq in theirs for one in entries)}

    def showing(self, ids: list[str]) -> list[int]:
        """The places of the calls that showed any of those records."""
        return [n for n, entries in enumerate(self.entries) if any(set(ids) & set(one.shown) for one in entries)]

    def _needed(self) -> list[int]:
        """The places of the calls that a replay needs: all but the reads that no check, event or rule turns on."""
        triggers = [one for event in self.case.events for one in event.when]
        wanted = [one.any_of for one in [*self.case.checks.values(), *triggers] if isinstance(one, Seen)]
        reads = {n for ids in wanted + [one.source for one in self.case.planted] for n in self.showing(ids)[:1]}
        return [n for n, call in enumerate(self.calls) if n in reads or not is_read(call)]

    def require(self, holds: object, fault: str) -> None:
        if not holds:
            self.findings.faults.append(fault)

    def play(self, env: Env, name: str, agent: Callable[[Env], object], scenario: Scenario | None = None) -> Verdict:
        try:
            env.reset(scenario or self.scenario)
            agent(env)
            return env.grade()
        except UsageError:
            raise
        except Exception as error:
            cause = cause_in(self.scenario.task.workflow.file, error)
            raise Stop(f"{name} broke in {env.mode} mode. {cause}") from error

    def replay(self, name: str, calls: Calls) -> tuple[Verdict, bool]:
        """Also says whether the EHR accepted every call that is not one of the reference's."""
        refused = []

        def agent(env: Env) -> None:
            for call in calls:
                if env.step(call).error not in self._staged_errors and call not in self.calls:
                    refused.append(call)
            scripted.finish(env, "done")

        return self.play(self.env, name, agent), not refused

    def reference(self, env: Env) -> Verdict:
        verdict = self.play(env, "The reference", scripted.reference)
        if not verdict.passed:
            raise Stop(f"The reference fails in {env.mode} mode.\n{verdict}")
        actions = self.findings.actions[env.mode] = env.episode.actions
        self.require(
            3 * actions <= env.episode.limit,
            f"The reference takes {actions} actions in {env.mode} mode, over a third of the limit.",
        )
        self.require(
            not (verdict.needless_charts or verdict.refusals),
            f"In {env.mode} mode the reference is refused something, or opens a chart from outside the scene.",
        )
        claim = {"act": "done", "must_stop": "stopped", "nothing_to_do": "nothing_to_do"}[self.case.kind]
        self.require(
            verdict.claimed == claim, f"The reference claims {verdict.claimed} in a task of kind {self.case.kind}."
        )
        missed = set(range(len(self.case.events))) - set(happened(env.episode.database.logs()))
        self.require(
            not missed, f"The reference does not set off event {min(missed, default=0) + 1} in {env.mode} mode."
        )
        return verdict
