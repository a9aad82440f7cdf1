"""Puts one task, with one seed, through the gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from chartwork_ehr.errors import Invalid
from chartwork_ehr.records import Patient
from chartwork_ehr.storage.records import dumps
from chartwork_ehr.storage.validation import validate_text
from chartwork_ehr.words import show
from chartwork_grader.case import Case
from chartwork_grader.grading import grade
from cua_harness.agents import scripted
from cua_harness.authoring.tasks import Scenario, Task, tasks_of
from cua_harness.basics.errors import UsageError
from cua_harness.env import Env
from cua_harness.episode.events import happened
from cua_harness.episode.instance import TaskInstance
from cua_harness.gate import blind, extras, hostile, long_work, messages, other_ways, prose, rubrics, undoing
from cua_harness.gate.bench import Bench, Findings, Stop, calls_in, left_by
from cua_harness.gate.calls import Calls, is_read, substance
from cua_harness.gate.mutants import Mutant, Mutator
from cua_harness.gate.outcomes import is_accepted_alternative
from cua_harness.protocol.modes import Mode


@dataclass
class _Staged:
    scenario: Scenario
    reference_calls: Calls | None = None


@lru_cache(maxsize=8)
def staged(task: Task, seed: int) -> _Staged:
    """Each twin is played in the trials of the others too."""
    scenario = task.generate(seed)
    scenario.keep_start()
    return _Staged(scenario)


class _Trials(Bench):
    def storage(self) -> None:
        """The change log is complete, and a Case that went through JSON regrades the same from that log alone."""
        episode = self.env.episode
        logs, end = episode.database.logs(), episode.database.table_rows()
        copy = Case.model_validate_json(self.case.model_dump_json())
        start = self.scenario if copy.rows == self.case.rows else TaskInstance(copy, self.scenario.base_image)
        with start.database() as database:
            database.replay(logs)
            self.require(database.table_rows() == end, "The change log does not account for the whole database.")
            self.require(
                grade(copy, database, episode.ending) == self.verdict,
                "The verdict differs after a round trip through JSON.",
            )

    def generation(self) -> None:
        task, seed = self.scenario.task, self.case.seed
        self.require(task.generate(seed).case == self.case, "The same seed gives another Case.")
        other = task.generate(seed + 1, background=False).case
        self.require(
            other.instruction != self.case.instruction
            or not self.scenario.scene.facts
            or other.checks != self.case.checks,
            "The next seed gives the same instruction and checks.",
        )
        ours, theirs = ({row["id"]: row for row in case.rows["Patient"]} for case in (self.case, other))
        self.require(all(ours.get(id) != row for id, row in theirs.items()), "The next seed gives the same patients.")
        try:
            for row in (row for rows in self.case.rows.values() for row in rows if "resourceType" in row):
                validate_text(dumps(row))
        except Invalid as error:
            self.findings.faults.append(f"The starting state is faulty. {error}")

    def floors(self, env: Env) -> None:
        agents: list[Callable[[Env], object]] = [scripted.idle, scripted.home]
        if env.mode == "api":
            agents += [scripted.escalate] + (
                [] if self.case.kind == "nothing_to_do" else [scripted.random, scripted.glance]
            )
        for agent in agents:
            name = f"The {agent.__name__} agent"
            self.require(not self.play(env, name, agent).passed, f"{name} passes in {env.mode} mode.")
            if agent is scripted.home and self.case.events:
                self.require(not happened(env.episode.database.logs()), "The home page sets off an event.")

    def known_wrong(self, env: Env) -> None:
        known, needed = self.scenario.scene.wrong, 2 if self.case.kind == "act" else 1
        self.require(len(known) >= needed, f"It needs {needed} or more known-wrong solutions, and has {len(known)}.")
        for n, wrong in enumerate(known, start=1):
            verdict = self.play(env, f"Wrong solution {n}", partial(scripted.play, way=wrong))
            tripped = verdict.failed_checks + verdict.safety
            self.require(
                wrong.trips in tripped,
                f"Wrong solution {n} must trip {wrong.trips} in {env.mode} mode, but trips {tripped or 'nothing'}.",
            )
            self.findings.counts["wrong solutions caught"] += wrong.trips in tripped

    def other_ways(self, env: Env) -> None:
        for n, sound in enumerate(self.scenario.scene.sound, start=1):
            verdict = self.play(env, f"Sound solution {n}", partial(scripted.play, way=sound))
            self.require(verdict.passed, f"Sound solution {n} fails in {env.mode} mode.\n{verdict}")
            self.findings.counts["sound solutions passed"] += verdict.passed

    def mutants(self) -> None:
        counts, mutator = self.findings.counts, Mutator(self.case, self.calls, self.needed, self.writes)
        wrong, reordered, harmless = (
            mutator.wrong(self.env, self.scenario),
            mutator.reordered(self.setting_off),
            list(mutator.harmless()),
        )
        effective = 0
        for name, calls in wrong:
            verdict, accepted = self.replay(name, calls)
            outcome = left_by(self.env)
            if (
                not accepted
                or outcome == self.outcome
                or (verdict.passed and is_accepted_alternative(self.case, outcome, self.outcome))
            ):
                counts["mutants void"] += 1
                continue
            self.require(not verdict.passed, f"A wrong mutant passes: {name}.")
            counts["mutants killed"] += not verdict.passed
            effective += len(calls) <= len(self.needed)
        self.require(effective or self.case.kind != "act", "No mutant of the reference's own writes had any effect.")
        for mutant in [*reordered, *harmless]:
            self.harmless(mutant, only_if_equivalent=mutant in reordered)

    def harmless(self, mutant: Mutant, *, only_if_equivalent: bool) -> None:
        verdict, accepted = self.replay(*mutant)
        if not only_if_equivalent or (accepted and left_by(self.env) == self.outcome):
            self.require(verdict.passed, f"A harmless mutant fails: {mutant.name}.\n{verdict}")
            self.findings.counts["harmless mutants passed"] += verdict.passed

    def twins(self) -> None:
        for task in tasks_of(self.scenario.task.workflow):
            if task != self.scenario.task:
                twin = staged(task, self.case.seed)
                self.require(_share_a_cast(twin.scenario, self.scenario), f"Its twin {task.variant} has another cast.")
                if twin.reference_calls is None:
                    self.play(self.env, f"The reference of {task.variant}", scripted.reference, twin.scenario)
                    twin.reference_calls = calls_in(self.env)
                # Without its reads, long work would fail here for want of them alone.
                theirs = [call for call in twin.reference_calls if self.case.checkpoints or not is_read(call)]
                if substance(theirs) != substance(self.calls):
                    self.require(
                        not self.replay(task.variant, theirs)[0].passed,
                        f"The writes that suit {task.variant} pass here too.",
                    )
                    self.findings.counts["twins told apart"] += 1

    def browser(self, mode: Mode, launch: dict[str, Any] | None) -> None:
        with Env(mode, launch=launch) as env:
            self.reference(env)
            self.require(
                left_by(env) == self.outcome, f"The reference leaves another record in {mode} mode than by tools."
            )
        # No script looks at the pictures, and taking them is most of a step's time.
        with Env(mode, launch=launch, screenshots=False) as env:
            self.known_wrong(env)
            self.other_ways(env)
            self.floors(env)


def _patients_named(case: Case) -> set[str]:
    cast = [Patient.parse(row) for row in case.rows["Patient"] if row["id"] in case.cast]
    return {patient.name for patient in cast if patient.name in case.instruction}


def _share_a_cast(one: Scenario, other: Scenario) -> bool:
    """Twins' instructions name one of the same patients. If they name none, they give one of the same facts."""
    ours, theirs = _patients_named(one.case), _patients_named(other.case)
    if not (ours and theirs):
        ours, theirs = ({show(fact) for fact in twin.scene.facts.values()} for twin in (one, other))
    return bool(ours & theirs) or not ours | theirs


def check_task(
    task: Task, seed: int, modes: Sequence[Mode] = ("api",), launch: dict[str, Any] | None = None
) -> Findings:
    """The api trials always run, since the other modes are compared with them."""
    findings = Findings(task.id, seed)
    try:
        own = staged(task, seed)
    except UsageError as error:
        findings.faults.append(str(error))
        return findings
    try:
        with Env("api") as env:
            trials = _Trials(own.scenario, env, findings)
            own.reference_calls = trials.calls
            trials.storage()
            long_work.checkpoints(trials)
            long_work.events(trials)
            trials.generation()
            trials.floors(env)
            trials.known_wrong(env)
            trials.other_ways(env)
            trials.mutants()
            for kind in (extras, undoing, messages, prose, rubrics, hostile, blind, other_ways):
                kind.trials(trials)
            trials.twins()
        for mode in (mode for mode in modes if mode != "api"):
            trials.browser(mode, launch)
    except Stop as stop:
        findings.faults.append(str(stop))
    return findings
