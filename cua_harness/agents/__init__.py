"""The agents that `--agent` can name."""

from importlib.util import find_spec
from pathlib import Path

from chartwork_ehr.errors import nearest
from chartwork_grader.protocol import Entrant
from cua_harness.agents import own, scripted
from cua_harness.agents.base import Agent, AgentChoice
from cua_harness.basics import extras
from cua_harness.basics.errors import UsageError
from cua_harness.env import Env
from cua_harness.protocol.coordinates import Coordinates
from cua_harness.protocol.modes import Mode

VENDORS = ("anthropic", "openai", "google")


def _is_code(source: str) -> bool:
    package = source.partition(".")[0]
    if source.endswith(".py") or Path(package).is_dir() or Path(f"{package}.py").is_file():
        return True
    return package.isidentifier() and find_spec(package) is not None


def runs_users_code(choice: AgentChoice) -> bool:
    if choice.name.partition(":")[0] in VENDORS:
        return ":" in str(choice.settings.get("dialect"))
    return choice.name.partition(":")[0] not in scripted.AGENTS


def coordinates_for(choice: AgentChoice, mode: Mode) -> Coordinates:
    """Those that the agent points in unless it is told otherwise."""
    if choice.name.partition(":")[0] not in VENDORS:
        return "pixels"
    extras.require("models")
    from cua_harness.agents.model.setup import own_coordinates

    return own_coordinates(choice, mode)


def load_agent(choice: AgentChoice, env: Env) -> Agent:
    """`env` has the run's mode and coordinates."""
    name = choice.name
    if name.partition(":")[0] in VENDORS:
        extras.require("models")
        from cua_harness.agents import model

        return model.load(choice, env)
    if choice.base_url:
        raise UsageError("--base-url goes with a model, as in --agent openai:NAME.")
    source, _, detail = name.rpartition(":")
    if name in scripted.AGENTS or source == "reference":
        if choice.settings:
            raise UsageError(f"{name} is scripted, and has no setting named {next(iter(choice.settings))}.")
        play = scripted.AGENTS.get(name) or scripted.sometimes_careless(detail)
        return Agent(Entrant(agent=name, scripted=True), lambda env, attempt, _: play(env, attempt))
    if source and detail and _is_code(source):
        return own.load(source, detail, choice.settings)
    raise UsageError(
        f"There is no agent named {name!r}.{nearest(name, scripted.AGENTS)} Give one of {', '.join(scripted.AGENTS)}, "
        f"a model as {':NAME, '.join(VENDORS)}:NAME, or your own as path/to/file.py:ClassName."
    )
