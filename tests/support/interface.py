"""What programs outside may rely on, a line for each. Run this to add to the list of what has been released."""

import inspect
import re
import typing
from pathlib import Path

import click
import yaml

import cua_harness
from chartwork_ehr.generate.billing import books
from chartwork_ehr.records import KINDS
from chartwork_ehr.tools import OPERATIONS
from chartwork_grader.checks import Changed, Created
from chartwork_grader.episodes import EpisodeFolder
from chartwork_grader.grading import Verdict
from chartwork_grader.metrics import Summary
from chartwork_grader.protocol import Protocol, Run
from chartwork_grader.results import Result
from chartwork_grader.runs import RunFolder
from chartwork_grader.safety import RULES
from cua_harness import authoring
from cua_harness.agents.scripted import AGENTS
from cua_harness.authoring.documenting.pages import record_kinds
from cua_harness.basics.hints import written
from cua_harness.cli import LazyCommand, main
from cua_harness.gym import ChartworkEnv
from cua_harness.integrations.inspect_eval import clinic
from cua_harness.integrations.remote.http import create_app
from cua_harness.packs.export_lines import Line
from cua_harness.packs.loading import load_pack
from cua_harness.packs.suites import SUITES
from cua_harness.protocol.actions import ACTIONS

RELEASED = Path(__file__).parents[1] / "released/interface.txt"
INTERNAL = re.compile(r"python (Env\.(window|episode|pack|check_snapshot)|\w+\.(holds|words|matchers|fields))")
CLINIC = """
    add batch book change colleague collect consult crowd doctors earlier_visit employee later leave message namesake
    note order_test patient prescribe printout release stranger supply visit
"""
"""The methods of `Clinic` that the guides name."""


def _commands(command, name):
    yield (
        f"command {name}",
        [flag for option in command.params if isinstance(option, click.Option) for flag in option.opts],
    )
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner.load() if isinstance(inner, LazyCommand) else inner, f"{name} {word}")


def _python(name, thing):
    is_code = inspect.isfunction(thing) or (inspect.isclass(thing) and not issubclass(thing, Exception))
    yield f"python {name}", [one for one in inspect.signature(thing).parameters if one != "self"] if is_code else []
    ours = [kind for kind in getattr(thing, "__mro__", ()) if kind.__module__.startswith(("cua_harness", "chartwork"))]
    for member in sorted({member for kind in ours for member in vars(kind) if not member.startswith(("_", "model_"))}):
        found = getattr(thing, member, None)
        yield from _python(f"{name}.{member}", found if inspect.isfunction(found) else None)


def _imports():
    """Where a pack finds the records, the commands and queries with their arguments' models, and `authoring`."""
    models = [*OPERATIONS.values(), *record_kinds()]
    for model in models:
        for field in model.model_fields.values():
            written(field.annotation, models)
    found = {"import chartwork_ehr": ["records"], "import cua_harness.authoring": list(authoring.__all__)}
    for thing in [*models, books]:
        found.setdefault(f"import {thing.__module__}", []).append(thing.__name__)
    return found


def _is_internal(name):
    owner, _, member = name.partition(".")
    return INTERNAL.fullmatch(name) or (owner == "python Clinic" and member and member not in CLINIC.split())


def current():
    """By name, the options, arguments or fields of each part."""
    found = dict(_commands(main, "chartwork"))
    for module in (cua_harness, authoring):
        for name in module.__all__:
            found |= dict(_python(name, None if typing.get_origin(thing := getattr(module, name)) else thing))
    for kind in (Created, Changed):
        found |= dict(_python(kind.__name__, kind))
    found |= dict(_python("RunFolder.episode", RunFolder.episode)) | dict(_python("regrade", EpisodeFolder.regrade))
    found |= {f"python {name}": [] for name in ("Clinic", "Desk", "Created", "Changed")}
    found = {name: parts for name, parts in found.items() if not _is_internal(name)} | _imports()
    found |= {"suites": list(SUITES), "agents": list(AGENTS)}
    found |= {"gymnasium": list(inspect.signature(ChartworkEnv).parameters)}
    found |= {"inspect": list(inspect.signature(clinic).parameters)}
    action = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())
    found |= {f"github {part}": list(action[part]) for part in ("inputs", "outputs")}
    for rule in create_app("token", None).url_map.iter_rules():
        found.setdefault(f"route {rule.rule}", []).extend(sorted(rule.methods - {"HEAD", "OPTIONS"}))
    models = {"action": ACTIONS["hybrid"], "tool": OPERATIONS, "record": KINDS}
    models["stored"] = {kind.__name__: kind for kind in (Verdict, Result, Summary, Run, Protocol, Line)}
    found |= {
        f"{part} {name}": list(kind.model_fields) for part, kinds in models.items() for name, kind in kinds.items()
    }
    found |= {f"workflow {task.workflow.id}": list(task.workflow.variants) for task in load_pack().tasks.values()}
    return found | {"safety": list(RULES)}


def released():
    lines = RELEASED.read_text().splitlines() if RELEASED.exists() else []
    return {name: parts.split() for name, _, parts in (line.partition(":") for line in lines)}


if __name__ == "__main__":
    merged = released()
    for name, parts in current().items():
        merged[name] = list(dict.fromkeys([*merged.get(name, []), *parts]))
    RELEASED.write_text("".join(f"{' '.join([f'{name}:', *merged[name]])}\n" for name in sorted(merged)))
