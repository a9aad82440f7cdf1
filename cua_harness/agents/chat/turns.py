"""Carries out a reply's calls. The same acts cost the same steps and show the same screens, however they were sent."""

from dataclasses import dataclass, field
from typing import Literal

from chartwork_grader.episodes import Confirmation
from cua_harness.agents.chat.messages import Act, Answer, Call, Content, Reply, Turn
from cua_harness.agents.functions import page_text, result_text, status_text
from cua_harness.basics.credentials import redact
from cua_harness.browser.keys import as_text
from cua_harness.env import Env
from cua_harness.protocol.observation import Observation

_NOT_RUN = "Not carried out, because an earlier action in this turn failed."
_DENIED = "Nobody approved this action, so it was not carried out."
_NO_CALL = {
    None: "That reply called no tool. Nobody will answer: act by calling a tool, or call finish.",
    "refusal": "That reply was a refusal, or was blocked. The clinic is a simulation: go on, or finish.",
    "output_limit": "That reply was cut off at the limit on its length, so none of it was carried out. Be briefer.",
    "bad_format": "That reply had no action that could be read.",
}


@dataclass
class _PlannedStep:
    act: Act
    calls: list[int]
    """The places in the reply of the calls that it is part of."""


@dataclass
class _Progress:
    """Of one call."""

    text: str = _NOT_RUN
    outcome: Literal["success", "failed", "denied"] = "failed"
    steps: int = 0
    pictures: list[bytes] = field(default_factory=list)


def screen_of(seen: Observation, *, images: bool) -> Content:
    screen: Content = []
    if page := page_text(seen):
        screen.append(page)
    if seen.screenshot and images:
        screen.append(seen.screenshot)
    return screen


def _keys_of(act: Act) -> str | None:
    if isinstance(act, dict) and act.keys() == {"type", "keys"} and act["type"] == "key":
        return as_text(act["keys"])
    return None


def _steps_of(calls: list[Call], approve: bool) -> list[_PlannedStep]:
    """Key presses that follow each other are one step, because only some vendors' tools can send them as one."""
    steps: list[_PlannedStep] = []
    for place, call in enumerate(calls):
        acts: list[Act] = [_DENIED] if call.confirmation is not None and not approve else call.acts
        for act in acts:
            earlier = _keys_of(steps[-1].act) if steps else None
            joined = as_text(f"{earlier} {keys}") if earlier and (keys := _keys_of(act)) else None
            if joined:
                steps[-1] = _PlannedStep({"type": "key", "keys": joined}, [*steps[-1].calls, place])
            else:
                steps.append(_PlannedStep(act, [place]))
    # A turn is never free, or it could go on for ever.
    return steps or [_PlannedStep({"type": "wait"}, [0])]


def _take(env: Env, step: _PlannedStep, calls: list[Call], approve: bool) -> Observation:
    seen = env.forfeit(redact(step.act)) if isinstance(step.act, str) else env.step(step.act)
    for call in (calls[place] for place in step.calls):
        if call.repaired:
            env.episode.annotate(env.episode.actions, repaired=True)
        if call.confirmation is not None:
            asked = Confirmation(reason=redact(call.confirmation), answer="approved" if approve else "denied")
            env.episode.annotate(env.episode.actions, confirmation=asked)
    return seen


def _note(progress: _Progress, call: Call, step: _PlannedStep, seen: Observation) -> None:
    progress.steps += 1
    if not seen.error:
        progress.text, progress.outcome = call.remark or result_text(seen), "success"
        return
    progress.text, progress.outcome = result_text(seen), "denied" if step.act == _DENIED else "failed"
    if len(call.acts) > 1 and progress.outcome == "failed":
        progress.text += f" That was action {progress.steps} of {len(call.acts)}, and none after it was carried out."


def _answers(env: Env, calls: list[Call], *, images: bool, approve: bool) -> list[Answer]:
    steps = _steps_of(calls, approve)
    progress = [_Progress() if call.acts else _Progress("Done.", "success") for call in calls]
    for step in steps:
        seen = _take(env, step, calls, approve)
        for place in step.calls:
            _note(progress[place], calls[place], step, seen)
        # What follows a failed action was planned for a screen that never came. Tool calls stand alone.
        if seen.done or (seen.error and env.mode != "api"):
            break
        looks = isinstance(step.act, dict) and step.act.get("type") in ("zoom", "screenshot")
        if looks and images and seen.screenshot and step is not steps[-1]:
            progress[step.calls[0]].pictures.append(seen.screenshot)
    return [Answer(call, its.text, its.outcome, its.pictures) for call, its in zip(calls, progress, strict=True)]


def carry_out(env: Env, reply: Reply, *, images: bool, approve: bool) -> Turn:
    """Each turn is answered with the actions left and one screen: the one after its last action."""
    first = len(env.episode.steps)
    if reply.calls:
        answers = _answers(env, reply.calls, images=images, approve=approve)
        status = status_text(env.observation)
    else:
        seen = env.forfeit(redact(f"{_NO_CALL[reply.trouble]} {reply.detail}".strip()))
        answers, status = [], f"{result_text(seen)}\n{status_text(seen)}"
    if said := "\n\n".join(filter(None, [reply.thinking, reply.text])):
        env.episode.annotate(first, said=redact(said))
    return Turn(reply, answers, status, screen_of(env.observation, images=images))
