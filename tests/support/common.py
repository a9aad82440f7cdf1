"""Helpers that several test modules use."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from click.testing import CliRunner
from werkzeug.test import Client

from chartwork_ehr import records as r
from chartwork_ehr import tools
from chartwork_ehr.generate.standalone import generate_clinic
from chartwork_ehr.staff import signin
from chartwork_ehr.staff.directory import actor_for
from chartwork_ehr.storage.database import Database
from chartwork_ehr.web.auth import COOKIE
from chartwork_ehr.web.server import application_for
from cua_harness import Env
from cua_harness.agents.scripted import desk_for, reference
from cua_harness.cli import main
from cua_harness.gate.calls import is_write

ADULT = {
    "name": "Test Person",
    "sex": "female",
    "birth_date": "1990-05-17",
    "phone": "9876543210",
    "address": "1 Test Road",
    "pin": "560001",
}


@cache
def _image():
    with generate_clinic(seed=1) as database:
        return database.image()


class Bench:
    def __init__(self, database=None):
        self.database = database or Database.from_image(_image())
        with self.database.transaction() as tx:
            self.today = tx.today
        self.branch = self.actor("reception").branch

    def find(self, kind, **equal):
        with self.database.transaction() as tx:
            return tx.find(kind, **equal)

    def actor(self, role):
        with self.database.transaction() as tx:
            return actor_for(tx, tx.first(r.Account, username=role))

    def call(self, role, tool, /, **arguments):
        return tools.call(self.database, self.actor(role), tool, arguments)

    def client(self, role=None):
        client = Client(application_for(self.database))
        if role:
            account = self.actor(role).id
            with self.database.transaction() as tx:
                client.set_cookie(COOKIE, signin.open_session(tx, account))
        return client

    def audit(self):
        return self.database.logs().audit

    def changes(self):
        return self.database.logs().changes

    def open_visit(self):
        """A new patient, in consultation with the account named doctor."""
        patient = self.call("reception", "register_patient", **ADULT)["id"]
        self.call("reception", "check_in", patient=patient, doctor=self.actor("doctor").id)
        visit = self.find(r.Encounter, patient=patient)[0].id
        self.call("doctor", "start_consultation", visit=visit)
        return patient, visit


def post(client, path, **fields):
    csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/login").text)[1]
    return client.post(path, data={"csrf": csrf} | fields, headers={"HX-Request": "true"})


def finish(env, outcome="done"):
    env.step({"type": "finish", "outcome": outcome})
    return env.grade()


def solve(env):
    """Does the reference's work without finishing, and gives the desk."""
    desk = desk_for(env)
    env.episode.start.solve(desk)
    return desk


def tool(env, name, /, **arguments):
    seen = env.step({"type": "tool", "name": name, "arguments": arguments})
    assert seen.error is None, seen.error
    return seen.result


def reference_writes(env, task, seed=0):
    """The reference's writes as (name, arguments). Leaves the Env freshly reset."""
    env.reset(task, seed)
    solve(env)
    calls = [step.action for step in env.episode.steps[1:]]
    env.reset(task, seed)
    return [(call["name"], call["arguments"]) for call in calls if is_write(call)]


def ref(env, label):
    """The ref on the first line of the page text that holds the label."""
    line = next(line for line in env.observation.page.splitlines() if label in line and "[ref=" in line)
    return re.search(r"\[ref=(\w+)\]", line)[1]


def chartwork(*arguments, **options):
    command = [sys.executable, "-m", "cua_harness", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def run(out, agent, *more, mode="api", tasks="front_office.check_in"):
    """`chartwork run` in this process."""
    return invoke(
        "run", "--agent", agent, "--mode", mode, "--tasks", tasks, "--out", out, "--executor", "inline", *more
    )


def lines(out):
    """Without the hashes that chain them."""
    parsed = map(json.loads, (out / "results.jsonl").read_text().splitlines())
    return [{key: value for key, value in line.items() if key not in ("prev", "hash")} for line in parsed]


@contextmanager
def started(*arguments, **options):
    """A `chartwork` process that is ended afterwards."""
    command = [sys.executable, "-m", "cua_harness", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def eventually(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := holds()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return value


@cache
def recorded(task, mode, seed, pack=None):
    """The reference's actions, and the screenshot before each. Episodes are deterministic, so they can be replayed."""
    with Env(mode, pack=pack, keep_screenshots=True) as env:
        env.reset(task, seed)
        reference(env)
        return [step.action for step in env.episode.steps[1:]], list(env.episode.screenshots.values())


PRIVATE_WORKFLOW = """
from chartwork_ehr.registration.commands import UpdatePatient
from cua_harness.authoring import Scene, Variant, Wrong, changed, workflow


def solve(desk, name, born, phone):
    desk.do(UpdatePatient(patient=desk.patient(name, born=born).patient.id, phone=phone))
    return "done"


@workflow(
    "{name}, born {born}, has a new mobile: {phone}.",
    area="front_office", role="reception", solution=solve, policy="registration", version=1,
    variants={"plain": Variant("act", "The number is new.")},
)
def new_mobile(clinic, variant):
    patient = clinic.patient()
    namesake, phone = clinic.namesake(patient), clinic.stranger().phone
    scene = Scene(name=patient.name, born=patient.birth_date, phone=phone)
    return scene.expect(saved=changed(patient, phone=phone)).reject(
        Wrong(UpdatePatient(patient=namesake.id, phone=phone), trips="saved"),
        Wrong(UpdatePatient(patient=patient.id, phone=namesake.phone), trips="saved"),
    )
"""
ROOT = Path(__file__).parents[2]
LONG_PACK, LONG_TASK = Path(__file__).parents[1] / "harness/long_pack", "clinical.hand_over.planted"
PRIVATE_TASK = "front_office.new_mobile.plain"


def private_pack(folder, *replacements):
    source = PRIVATE_WORKFLOW
    for old, new in replacements:
        assert old in source
        source = source.replace(old, new)
    (pack := folder / "pack").mkdir(exist_ok=True)
    (pack / "new_mobile.py").write_text(source)
    return pack
