"""Our parsers as fuzz targets. Each yields pairs of a damaged input and the call that takes it.

A call may succeed or raise one of `REFUSALS`, and nothing else.
"""

import gzip
import json
import shutil
from functools import partial
from itertools import count

from chartwork_ehr import records as r
from chartwork_ehr import tools
from chartwork_ehr.errors import Declined, StorageError
from chartwork_ehr.fhir.access import TYPES, rule
from chartwork_ehr.fhir.parameters import parameters_of
from chartwork_ehr.outside.files import read
from chartwork_ehr.outside.importing import import_entries
from chartwork_grader.case import Case
from chartwork_grader.stored import RunError, parse
from cua_harness import Env, UsageError
from cua_harness.agents.scripted import careless, reference
from cua_harness.basics.errors import ActionError
from cua_harness.browser.keys import presses
from cua_harness.episode.instance import TaskInstance
from cua_harness.packs.stored import Export
from cua_harness.protocol import actions
from support import mutating
from support.common import LONG_PACK, LONG_TASK, ROOT, Bench
from support.fhir import bundle, history, person, result, urn

REFUSALS = (ActionError, Declined, RunError, StorageError, UsageError)
_ACTIONS = [
    {"type": "click", "x": 10, "y": 20, "button": "left", "count": 2},
    {"type": "click", "ref": "e12"},
    {"type": "drag", "x": 1, "y": 2, "to_x": 3, "to_y": 4},
    {"type": "scroll", "x": 5, "y": 6, "dy": 300},
    {"type": "key", "keys": ["ctrl", "a"]},
    {"type": "zoom", "region": [0, 0, 100, 100]},
    {"type": "select", "ref": "e3", "option": "Female"},
    {"type": "goto", "path": "/patients?text=a"},
    {"type": "tool", "name": "get_queue", "arguments": {"page": 1}},
    {"type": "finish", "outcome": "done", "message": "Done."},
]


def _reference_calls(env, start):
    env.reset(start)
    reference(env)
    return [step.action for step in env.episode.steps[1:]]


def action(random, folder):
    while True:
        one = random.choice(_ACTIONS)
        given = mutating.structure(random, one) if random.random() < 0.7 else mutating.text(random, json.dumps(one))
        yield given, lambda given=given: actions.parse(actions.as_json(given), "hybrid")


def tool_arguments(random, folder):
    """Each is tried at its place in the reference, so that it gets past the checks of state."""
    with Env("api", max_actions=10_000) as env:
        while True:
            start = random.choice(list(env.pack.tasks.values())).generate(random.randrange(100))
            calls = _reference_calls(env, start)[:-1]
            env.reset(start)
            for call in calls:
                for _ in range(8):
                    given = call | {"arguments": mutating.structure(random, call["arguments"])}
                    yield given, partial(env.step, given)
                env.step(call)
            yield "the verdict", env.grade


def keys(random, folder):
    samples = ["ctrl+a", "Control_L + shift+Tab", "Enter Enter", "+", "page down", ["cmd", "+"], ["alt+Left"]]
    while True:
        given = {"type": "key", "keys": mutating.structure(random, random.choice(samples))}
        yield given, lambda given=given: presses(actions.parse(actions.as_json(given), "dom").keys)


def _call(clinic, role, name, arguments):
    """As an agent's would arrive."""
    call = actions.parse(actions.as_json({"type": "tool", "name": name, "arguments": arguments}), "api")
    return tools.call(clinic.database, clinic.actor(role), name, call.arguments)


def dose_notation(random, folder):
    for n in count():
        if n % 100 == 0:
            clinic = Bench()
            course = {"visit": clinic.open_visit()[1], "medicine": "paracetamol-500", "days": 3, "override": "Meant"}
        dosing = mutating.text(random, random.choice(["1-0-1", "½ - 0 - 1½", "2.5 mL-2.5 mL-0", "1-1-1-1"]))
        yield dosing, partial(_call, clinic, "doctor", "prescribe", course | {"dosing": dosing})


def fhir_search(random, folder):
    clinic = Bench()
    patient = clinic.find(r.Patient)[0].id
    values = {"token": "http://loinc.org|718-7,final", "string": "sha", "date": "ge2026-03-01T10:00:00+05:30"}
    values["reference"] = f"Patient/{patient}"
    while True:
        type = random.choice(sorted(TYPES))
        name, parameter = random.choice(sorted(parameters_of(type).items()))
        more = [{}, {"_sort": f"-{name}", "_count": 5}, {"_include": f"{type}:{name}"}, {name: [values["date"]] * 2}]
        more += [{"_revinclude": "Observation:patient"}, {f"{name}:missing": "true"}, {"_summary": "count"}]
        given = mutating.structure(random, {name: values[parameter.type]} | random.choice(more))
        yield (
            (type, given),
            partial(_call, clinic, rule(type)[0][0], "fhir_search", {"type": type, "parameters": given}),
        )


def fhir_import(random, folder):
    samples, file = [history(), person(), bundle("document", person(), result(urn(0)))], folder / "import.json"
    for n in count():
        if n % 200 == 0:
            database = Bench().database
        content = json.dumps(mutating.structure(random, random.choice(samples))).encode()
        file.write_bytes(mutating.octets(random, content) if random.random() < 0.2 else content)
        yield file.read_bytes(), lambda database=database: import_entries(database, read([file]))


def task_json(random, folder):
    """A Case that is accepted must also play and be graded."""
    with Env("api") as env, Env("api", pack=LONG_PACK) as other:
        starts = [other.pack.task(LONG_TASK).generate(0)]
        starts += [
            env.pack.task(id).generate(0) for id in ("clinical.dispense_h1.h1", "clinical.enter_results.other_units")
        ]
        samples = [(one, one.case.model_dump(mode="json"), _reference_calls(env, one)) for one in starts]

        def play(content, start, calls):
            env.reset(TaskInstance(parse(Case, content, "The task"), start.base_image))
            for call in calls:
                env.step(call)
            return env.prompt, env.grade(), env.episode.story()

        while True:
            start, case, calls = random.choice(samples)
            key = random.choice([*case, *["checks", "rows", "events"] * 10])
            part = {key: mutating.structure(random, case[key])}
            yield part, partial(play, json.dumps(case | part).encode(), start, calls)


def export_line(random, folder):
    """A line of an exported file, damaged also within its JSON texts. One that is accepted must play."""
    shutil.copytree(ROOT / "tests/released/export-1/bases", folder / "bases")
    rows = gzip.decompress((ROOT / "tests/released/export-1/tasks.jsonl.gz").read_bytes()).splitlines()

    def damaged(value):
        if isinstance(value, str) and value.startswith("{"):
            return json.dumps(mutating.structure(random, json.loads(value)))
        if not isinstance(value, dict | list) or random.random() < 0.2:
            return mutating.structure(random, value)
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = damaged(value[key])
        return value

    def play(env):
        (task,) = Export(folder / "tasks.jsonl").tasks.values()
        for agent in (reference, careless):
            env.reset(task.scenario(0))
            agent(env)
            env.grade()

    with Env("api") as env:
        while True:
            row = json.loads(random.choice(rows))
            key = random.choice([*row, *["state", "scene", "checks", "reference", "wrong"] * 6])
            row[key] = damaged(row[key])
            (folder / "tasks.jsonl").write_text(json.dumps(row))
            yield {key: row[key]}, partial(play, env)


TARGETS = {
    one.__name__: one
    for one in (action, tool_arguments, keys, dose_notation, fhir_search, fhir_import, task_json, export_line)
}


def outcome(call):
    """Whether the input was accepted. A refusal must say why, briefly, in text that can be printed."""
    try:
        answer = call()
    except REFUSALS as refusal:
        assert 10 < len(str(refusal).encode()) < 5000, f"The refusal is unclear: {str(refusal)[:300]!r}"
        return False
    return not getattr(answer, "error", None)
