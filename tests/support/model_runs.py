"""Runs a model against a stand-in."""

import os

from chartwork_grader.runs import RunFolder
from cua_harness.packs.splits import attempt_seed
from support.common import run
from support.vendor_stand_ins import KEY, Anthropic, Compatible, Google, OpenAI, Raw

TASK = "operations.onboard_staff.new"
SEED = attempt_seed(0, "operations.onboard_staff", 1)
MODELS = {
    Anthropic: ["anthropic:claude-opus-5-5"],
    OpenAI: ["openai:gpt-6.1-sol", "--agent-arg", "api=responses"],
    Google: ["google:gemini-3.8-flash"],
    Compatible: ["openai:my-model"],
}
LOOK = {"type": "screenshot"}
READ = Raw("list_staff", {})


def play_against(out, server, *more, mode="api", tasks=TASK, model=None, key=KEY):
    os.environ[server.variable] = key
    agent = [model] if model else MODELS[type(server)]
    return run(out, *agent, "--base-url", server.url, *more, mode=mode, tasks=tasks)


def steps(out, task=TASK):
    return RunFolder(out).episode(task, 1).steps()
