"""A stored episode's steps, as the observations that its agent was given."""

from pathlib import Path

from chartwork_grader.episodes import EpisodeFolder, Shown, Step
from chartwork_grader.stored import RunError, read_bytes, write_whole
from cua_harness.protocol.observation import Observation


def observation_of(step: Step, shown: Shown, limit: int) -> Observation:
    """Without its screenshot, which `copy_screenshot` gives."""
    page, tools = shown.pages.get(step.number), shown.tools.get(step.number)
    return Observation("", limit - step.number, None, page, step.path, step.result, step.error, tools=tools)


def copy_screenshot(episode: EpisodeFolder, step: Step, folder: Path, within: str) -> str | None:
    """Gives the copy's path from `folder`."""
    if step.screenshot is None:
        return None
    if not (picture := read_bytes(file := episode.path / step.screenshot)).startswith(b"\x89PNG"):
        raise RunError(f"{file} is not a PNG.")
    (folder / (name := f"{within}/{episode.name}/{step.screenshot}")).parent.mkdir(parents=True, exist_ok=True)
    write_whole(folder / name, picture)
    return name
