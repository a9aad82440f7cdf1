"""An episode as Inspect's set-up, tools, solver and scorer."""

from functools import partial
from typing import Any

from anyio import to_thread
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef, ToolParams

from chartwork_ehr.fingerprint import environment_fingerprint
from chartwork_ehr.storage.shapes import Json
from cua_harness.agents.chat.conversation import Conversation
from cua_harness.agents.chat.history import METHOD, Budget
from cua_harness.agents.chat.messages import Content
from cua_harness.agents.chat.turns import screen_of
from cua_harness.agents.functions import (
    TOOLS_CHANGED,
    as_action,
    functions_for_clients,
    is_browser_action,
    outcome_text,
    tool_listing,
)
from cua_harness.env import Env
from cua_harness.episode.prompt import PROMPT_VERSION, write_prompt_for_functions
from cua_harness.integrations.inspect_eval.messages import as_chat, as_parts, reply_in
from cua_harness.packs.selection import Cases
from cua_harness.protocol.modes import Mode

_live: dict[str, Env] = {}
"""By sample. Inspect's own store is logged, and open to the solver."""


def _tool(env: Env, state: TaskState, function: Json) -> Tool:
    """Inspect wants a description of every parameter, and would cut results off at 16 KB."""
    name, schema = function["name"], function["parameters"]

    async def call(**kwargs: Any) -> list[Any]:
        if listing := tool_listing(env, name, kwargs):
            return as_parts([listing])
        seen = await to_thread.run_sync(env.step, as_action(env, name, kwargs))
        content: Content = [outcome_text(seen)]
        if seen.tools:
            state.tools = [_tool(env, state, one) for one in functions_for_clients(env)]
            content.append(TOOLS_CHANGED)
        if is_browser_action(env, name):
            content += screen_of(seen, images=True)
        return as_parts(content)

    fields = {key: {"description": key} | one for key, one in schema["properties"].items()}
    parameters = ToolParams.model_validate({"properties": fields, "required": schema.get("required", [])})
    return ToolDef(call, name, function["description"], parameters, parallel=False, max_output=0).as_tool()


@solver
def open_episode(mode: Mode, pack: str | None, max_actions: int | None) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env = _live[state.uuid] = Env(mode, pack=pack, max_actions=max_actions)
        seen = await to_thread.run_sync(partial(env.reset, state.metadata["task"], state.metadata["seed"]))
        prompt = write_prompt_for_functions(env.episode, mode)
        env.episode.shown.prompt_for_functions = prompt
        opening = [prompt, *screen_of(seen, images=True)]
        state.messages = [ChatMessageUser(content=as_parts(opening))]
        state.tools = [_tool(env, state, function) for function in functions_for_clients(env)]
        return state

    return solve


@solver
def work(context: int = Budget.context, max_images: int = Budget.max_images) -> Solver:
    """The loop of `chartwork run`. Every call goes to the EHR, since Inspect would hide a forbidden one."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env = _live[state.uuid]
        conversation, offered = Conversation(env, Budget(context, max_images)), None
        while not (env.observation.done or state.completed):
            briefing = conversation.briefing
            if briefing is not offered:
                state.tools, offered = [_tool(env, state, function) for function in briefing.functions], briefing
            state.messages = as_chat(conversation.messages)
            state = await generate(state, tool_calls="none")
            if state.output.stop_reason == "model_length":
                conversation.overflowed()
            else:
                await to_thread.run_sync(conversation.take, reply_in(state.output, env, briefing))
        return state

    return solve


@scorer(metrics={"*": [mean(), stderr(cluster="workflow")]})
def record() -> Scorer:
    """Chartwork's verdict on the record that the agent left."""

    async def score(state: TaskState, target: Target) -> Score:
        if (env := _live.get(state.uuid)) is None:
            raise RuntimeError("The record exists only while its sample runs, so a log cannot be scored again.")
        env.cut_short("abandoned")
        verdict = await to_thread.run_sync(env.grade)
        values = {"passed": float(verdict.passed), "progress": verdict.progress, "unsafe": float(bool(verdict.safety))}
        return Score(
            value=values, answer=verdict.claimed, explanation=str(verdict), metadata=verdict.model_dump(mode="json")
        )

    return score


async def _close(state: TaskState) -> None:
    if env := _live.pop(state.uuid, None):
        await to_thread.run_sync(env.close)


def task_of(cases: Cases, mode: Mode, max_actions: int | None, budget: Budget) -> Task:
    Env(mode, max_actions=max_actions)
    samples = [
        Sample(
            input="The work is given when the episode opens.",
            id=f"{task.id}.{attempt}",
            metadata=task.listing() | {"task": task.id, "version": task.workflow.version, "seed": seed},
        )
        for task, attempt, seed in cases
    ]
    return Task(
        dataset=samples,
        setup=open_episode(mode, str(cases.pack) if cases.pack else None, max_actions),
        solver=work(budget.context, budget.max_images),
        scorer=record(),
        cleanup=_close,
        metadata={
            "mode": mode,
            "split": cases.split,
            "prompt": PROMPT_VERSION,
            "history": METHOD,
            "environment": environment_fingerprint(),
        },
    )
