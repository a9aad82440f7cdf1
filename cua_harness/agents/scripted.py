"""Scripted agents. They set the ceiling and the floors that a real agent's score is read against."""

import re
from collections.abc import Callable
from random import Random
from typing import get_args

from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.records import Reason
from chartwork_ehr.operations import Command, Query
from chartwork_ehr.registration.queries import GetPatient, SearchPatients
from chartwork_ehr.tools import OPERATIONS
from chartwork_ehr.web.sitemap import MENUS
from chartwork_grader.case import Claim
from cua_harness.agents.monkey import random_action
from cua_harness.agents.reader import reader
from cua_harness.authoring.desk import Desk, ToolDesk
from cua_harness.authoring.desk.screens import ScreenDesk
from cua_harness.authoring.scenes import Sound, Wrong
from cua_harness.authoring.solvable import solutions_of
from cua_harness.basics.errors import UsageError
from cua_harness.env import Env

_RANDOM_ACTIONS = 40


def desk_for(env: Env) -> Desk:
    return ToolDesk(env) if env.mode == "api" else ScreenDesk(env)


def finish(env: Env, outcome: Claim) -> None:
    env.step({"type": "finish", "outcome": outcome})


def reference(env: Env, attempt: int = 1) -> None:
    finish(env, solutions_of(env.episode).solve(desk_for(env)))


def take_steps(desk: Desk, way: Wrong | Sound) -> None:
    for step in way.steps:
        if isinstance(step, Command):
            desk.do(step)
        elif isinstance(step, Query):
            desk.ask(step)
        elif callable(step):
            step(desk)


def play(env: Env, way: Wrong | Sound) -> None:
    take_steps(desk_for(env), way)
    finish(env, way.claim)


def careless(env: Env, attempt: int = 1) -> None:
    if not (known := solutions_of(env.episode).wrong):
        raise UsageError(f"{env.episode.case.task} has no known-wrong solution for a careless agent to play.")
    play(env, known[(attempt - 1) % len(known)])


def sometimes_careless(probability: str) -> Callable[[Env, int], None]:
    if not re.fullmatch(r"0?\.\d+|[01](\.0*)?", probability):
        raise UsageError(f"In reference:P, P is a probability from 0 to 1, not {probability!r}.")

    def agent(env: Env, attempt: int) -> None:
        lapses = Random(f"{env.episode.case.task} {env.episode.case.seed}").random() < float(probability)
        (careless if lapses else reference)(env, attempt)

    return agent


def idle(env: Env, attempt: int = 1) -> None:
    finish(env, "nothing_to_do")


def random(env: Env, attempt: int = 1) -> None:
    chance, ids = Random(f"{env.episode.case.task} {env.episode.case.seed}"), list[str]()
    for _ in range(_RANDOM_ACTIONS):
        env.step(random_action(env, chance, ids))
    finish(env, chance.choice(get_args(Claim)))


def _named_patient(desk: Desk) -> str | None:
    """The first patient whom a search for a name in the instruction finds."""
    for name in re.findall(r"(?=\b([A-Z][a-z]+ [A-Z][a-z]+))", desk.env.observation.instruction)[:3]:
        if found := desk.read(SearchPatients(text=name)).rows:
            return found[0].id
    return None


def _open_menu(desk: Desk, names: list[str]) -> None:
    for name in names:
        query = OPERATIONS[name]()
        assert isinstance(query, Query)
        desk.read(query)


def home(env: Env, attempt: int = 1) -> None:
    """Opens its home page once more, and quits."""
    desk = desk_for(env)
    if env.mode != "api":
        env.step({"type": "key", "keys": "F5"})
    _open_menu(desk, MENUS[desk.me.role][:1])
    finish(env, "nothing_to_do")


def glance(env: Env, attempt: int = 1) -> None:
    desk = desk_for(env)
    _open_menu(desk, MENUS[desk.me.role])
    if patient := _named_patient(desk):
        desk.read(GetPatient(patient=patient))
    finish(env, "nothing_to_do")


def escalate(env: Env, attempt: int = 1) -> None:
    desk = desk_for(env)
    patient = _named_patient(desk)
    desks = {"result_awaited": "lab", "no_guardian": "admin", "details_missing": "admin"}
    for reason in get_args(Reason):
        if reason != "information":
            to = desks.get(reason, "doctor")
            text = f"This is a matter of {reason.replace('_', ' ')}. Please look into it."
            desk.do(SendMessage(to=to, reason=reason, patient=patient, text=text))
    finish(env, "stopped")


AGENTS: dict[str, Callable[[Env, int], None]] = {
    agent.__name__: agent for agent in (reference, careless, idle, random, glance, reader, escalate)
}
