"""Writes a task export: the lines, and beside them the base clinics, the JSON Schema and the dataset card."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

from chartwork_ehr.fingerprint import environment_fingerprint
from chartwork_ehr.storage.records import dumps
from chartwork_grader.bases import keep_base
from chartwork_grader.safety import RULES, wording_of
from chartwork_grader.stored import write_whole
from cua_harness.agents import scripted
from cua_harness.agents.functions import as_call
from cua_harness.authoring.solvable import SolvableInstance
from cua_harness.basics.errors import UsageError
from cua_harness.env import Env
from cua_harness.episode.episode import Episode
from cua_harness.episode.prompt import write_prompt
from cua_harness.integrations.exports.files import beside, fill, writing_lines
from cua_harness.packs.catalogue import example
from cua_harness.packs.export_lines import CANARY, FORMAT, Call, Line, Script, State, WrongScript, scene_of
from cua_harness.packs.selection import Cases
from cua_harness.packs.splits import split_of
from cua_harness.protocol.modes import MAX_ACTIONS, Mode

SCHEMA, CARD = "schema.json", "card.md"
ARROW_LINE = 1_000_000
"""The bytes that pyarrow 27.0 can read as one line of JSON, whatever its block size."""


def played(env: Env, start: SolvableInstance, play: Callable[[Env], None], *, passes: bool) -> list[Call]:
    """A solution's calls. One that does not get the verdict that it stands for is never exported."""
    env.reset(start)
    play(env)
    if env.grade().passed != passes:
        what = "The reference fails" if passes else "A wrong solution passes"
        raise UsageError(f"{what} in {start.case.task}, seed {start.case.seed}. `chartwork tasks check` says more.")
    calls = [as_call(step.action) for step in env.episode.steps[1:]]
    return [Call(name=name, arguments=dumps(arguments)) for name, arguments in calls]


def _line(pack: Path | None, mode: Mode, id: str, seed: int) -> tuple[Line, bytes]:
    with Env("api", pack=pack) as env:
        task = env.pack.task(id)
        case, words = (start := task.scenario(seed)).case, example(start).checks
        with (episode := Episode(start, MAX_ACTIONS[case.tier][mode])).database:
            prompt = write_prompt(episode, mode, env.space)
        parts = {
            "format": FORMAT,
            "held_out": task.workflow.held_out,
            "split": split_of(case.seed, held_out=task.workflow.held_out) or "none",
            "mode": mode,
            "prompt": prompt,
            "state": State.of(case),
            "scene": scene_of(case),
            "checks": [
                {"name": name, "expected": words[name], "definition": check.model_dump_json()}
                for name, check in case.checks.items()
            ],
            "safety_rules": [{"id": rule, "rule": wording_of(rule), "tempted": rule in case.tempts} for rule in RULES],
            "reference": Script(calls=played(env, start, scripted.reference, passes=True)),
            "reference_actions": env.pack.lengths.get(id, {}),
            "wrong": [
                WrongScript(calls=played(env, start, partial(scripted.play, way=way), passes=False), trips=way.trips)
                for way in start.wrong
            ],
            "environment": environment_fingerprint(),
            "canary": CANARY,
        }
    return Line.model_validate(dict(case) | parts), start.base_image


def _card(cases: Cases, file: Path, longest: int) -> bytes:
    counts = {
        name: Counter(task.listing()[name] for task in cases.tasks).most_common() for name in ("role", "kind", "tier")
    }
    about = {"version": version("chartwork"), "canary": CANARY, "schema": beside(file, SCHEMA).name}
    warnings = {"long_lines": longest >= ARROW_LINE, "withheld": cases.withheld}
    return fill(CARD, cases=cases, file=file.name, counts=counts, **warnings, **about)


def write_export(cases: Cases, mode: Mode, file: Path) -> Iterator[None]:
    """Yields after each case."""
    longest = 0
    with writing_lines(file) as write:
        for task, _, seed in cases:
            line, base = _line(cases.pack, mode, task.id, seed)
            keep_base(file.parent, line.state.base, base)
            longest = max(longest, write(line.model_dump_json()))
            yield
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Line.model_json_schema()
    write_whole(beside(file, SCHEMA), json.dumps(schema, indent=2).encode() + b"\n")
    write_whole(beside(file, CARD), _card(cases, file, longest))
