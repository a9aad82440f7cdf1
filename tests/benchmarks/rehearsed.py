"""An agent and a stand-in model that repeat recorded actions, so that every run of them should end alike."""

import json
import os
import threading
from pathlib import Path

SCRIPTS, HANG = "REHEARSED_SCRIPTS", "REHEARSED_HANG"
"""The variables that name the file of scripts, and a file which makes the agent that removes it hang."""


def script_for(scripts, text):
    return next(actions for instruction, actions in scripts.items() if instruction in text)


class Agent:
    def reset(self, prompt, tools):
        self.actions = iter(script_for(json.loads(Path(os.environ[SCRIPTS]).read_text()), prompt))

    def act(self, observation):
        try:
            Path(os.environ[HANG]).unlink()
        except FileNotFoundError:
            return next(self.actions)
        return threading.Event().wait()


def record(count, seed=0):
    """The ids of that many tasks, each of another workflow, and their actions by instruction. A third are wrong."""
    from cua_harness import Env
    from cua_harness.agents import scripted
    from cua_harness.agents.base import AgentChoice
    from cua_harness.authoring.tasks import tasks_of
    from cua_harness.runner import Plan

    plan, scripts = Plan(AgentChoice("reference"), "screenshot", seed), {}
    with Env("screenshot", screenshots=False) as env:
        flows = list(dict.fromkeys(task.workflow for task in env.pack.select(tier="primary")))
        tasks = [tasks_of(flows[n * len(flows) // count])[0] for n in range(count)]
        for n, task in enumerate(tasks):
            instruction = env.reset(task.id, plan.seed_of(task, 1)).instruction
            (scripted.careless if n % 3 == 2 else scripted.reference)(env)
            scripts[instruction] = [step.action for step in env.episode.steps[1:]]
    assert len(scripts) == count
    return [task.id for task in tasks], scripts


def model(scripts, before_reply):
    """A loopback server that speaks Chat Completions. `before_reply` may take its time, or give a `Fault`."""
    from support.vendor_stand_ins import Compatible

    def turn(body):
        server.bodies.clear()
        server.script.append(turn)
        opening = "".join(part.get("text", "") for part in body["messages"][0]["content"])
        done = sum(message["role"] == "assistant" for message in body["messages"])
        return before_reply() or [script_for(scripts, opening)[done]]

    server = Compatible([turn] * 256, threads=64)
    return server
