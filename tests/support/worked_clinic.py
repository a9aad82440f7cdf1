"""A clinic in which every command has been used, with marked text in every free-text field, and ways to crawl it."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import get_args

from chartwork_ehr.operations import Command, Ref
from chartwork_ehr.records import KINDS
from chartwork_ehr.roles import EVERYONE
from chartwork_ehr.storage.database import Database
from chartwork_ehr.tools import OPERATIONS
from cua_harness import Env
from support.common import Bench
from support.days.clinic import PARTS, Shift

MARKUP = '<script>alert("x")</script>{{7*7}}'
CANARY = "CANARY"
# An ABHA address has a fixed form. The place that a patient is referred to is shown to reception on purpose.
_UNMARKED, _NOT_CLINICAL = {("link_abha", "address")}, {("refer_patient", "facility")}
_OTHER_ARGUMENTS = {"medicine": ["cefixime-200"], "code": ["2823-3"], "page": ["messages"]}


def _marked(command):
    tool, arguments = command.tool_name(), command.model_dump(exclude_unset=True)
    for name, schema in command.model_json_schema()["properties"].items():
        schema |= schema.get("anyOf", [{}])[0]
        is_free = schema.get("maxLength", 0) >= 200 and name != "password" and (tool, name) not in _UNMARKED
        if is_free and (arguments.get(name) or name == "remark"):
            clinical = (command.clinical or tool == "take_patient_message") and (tool, name) not in _NOT_CLINICAL
            arguments[name] = f"{arguments.get(name) or ''} {MARKUP} {CANARY * clinical}"
    return command.model_validate(arguments)


class _Marking(Shift):
    def as_role(self, role):
        plain = super().as_role(role).do
        self.desk.do = lambda command: plain(_marked(command))
        return self.desk


@dataclass
class Worked:
    image: bytes
    accounts: dict
    calls: list
    changes: list


@cache
def worked(part):
    with Env("api", max_actions=2000) as env:
        shift, accounts = _Marking(env), {}
        part(shift)
        for role in EVERYONE:
            accounts[role] = shift.as_role(role).me
        calls = [step.action for step in env.episode.steps[1:] if issubclass(OPERATIONS[step.action["name"]], Command)]
        return Worked(env.episode.database.image(), accounts, calls, env.episode.database.logs().changes)


def every_call():
    return [call for part in PARTS for call in worked(part).calls]


class Visitor(Bench):
    """Comes to the clinic after one part of the day's work."""

    def __init__(self, part):
        self.worked = worked(part)
        self.database = Database.from_image(self.worked.image)
        self.written = {kind: {one.id: None for one in self.worked.changes if one.kind == kind} for kind in KINDS}

    def actor(self, role):
        return self.worked.accounts[role]

    def _last(self, kind):
        with self.database.transaction() as tx:
            return [one.id for one in tx.newest(kind, 1, 0)]

    def _choices(self, kind, name):
        info = kind.model_fields[name]
        unset = [] if info.is_required() else [None]
        if ref := kind.marker(name, Ref):
            return unset + (list(self.written[ref.kind.kind])[:5] or self._last(ref.kind))
        tabs = [one for one in get_args(info.annotation) if isinstance(one, str)]
        return tabs if tabs else unset or _OTHER_ARGUMENTS[name]

    def arguments(self, kind):
        """Each tab of a query, or each form of a command, for each record that the day's work wrote."""
        names = kind.fixed if issubclass(kind, Command) else list(kind.model_fields)
        names = [name for name in names if name != "at"]
        choices = [[None, "Test"] if name == "text" else self._choices(kind, name) for name in names]
        for values in list(product(*choices))[:40]:
            yield {name: value for name, value in zip(names, values, strict=True) if value is not None}
