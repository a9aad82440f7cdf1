"""Chartwork as a Gymnasium environment: `gymnasium.make("cua_harness.gym:Chartwork-v0")`."""

import inspect
import json
import warnings
from collections.abc import Sequence
from io import BytesIO
from typing import Any

from PIL import Image

from chartwork_ehr.errors import nearest
from cua_harness.basics import extras
from cua_harness.basics.errors import UsageError
from cua_harness.env import Env
from cua_harness.packs.selection import in_split
from cua_harness.packs.splits import Split, seeds_of
from cua_harness.packs.task_sets import Playable
from cua_harness.protocol.modes import MAX_ACTIONS
from cua_harness.protocol.observation import Observation

extras.require("gym")

import gymnasium  # noqa: E402
import numpy as np  # noqa: E402
from gymnasium import spaces  # noqa: E402

_TEXTS = ("instruction", "page", "path", "result", "error")
_TOO_MANY_ACTIONS = 10**18
"""A Discrete space counts in 64 bits."""


def _check_options(options: dict[str, Any]) -> None:
    known = inspect.signature(Env).parameters
    if unknown := sorted(options.keys() - known.keys()):
        raise UsageError(f"There is no argument named {unknown[0]}.{nearest(unknown[0], known)}")
    most = options.get("max_actions")
    if most is not None and not (isinstance(most, int | np.integer) and most < _TOO_MANY_ACTIONS):
        raise UsageError(f"max_actions must be a whole number below {_TOO_MANY_ACTIONS:,}, not {most!r}.")


class Unicode(spaces.Space[str]):
    """Any text. Gymnasium's own Text space needs a list of every character."""

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(map(chr, self.np_random.integers(0x20, 0x7F, 8)))

    def contains(self, x: object) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Actions(Unicode):
    """An action as JSON text or as a dict. A malformed one is allowed, and costs a step."""

    def __init__(self, env: Env) -> None:
        super().__init__()
        self._extent = None if env.mode == "api" else env.space.extent

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if self._extent is None:
            text = super().sample()
            return json.dumps({"type": "tool", "name": "search_patients", "arguments": {"text": text}})
        x, y = (int(self.np_random.integers(side)) for side in self._extent)
        return json.dumps({"type": "click", "x": x, "y": y})

    def contains(self, x: object) -> bool:
        return isinstance(x, str | dict)


class ChartworkEnv(gymnasium.Env[dict[str, Any], Any]):
    """Each reset draws a task and a seed from the split, unless its options name them.

    The reward comes with the last step. `terminated` means that the agent finished, and `truncated` that a limit
    ended the episode. Other keyword arguments are those of `cua_harness.Env`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}

    def __init__(
        self,
        mode: str = "screenshot",
        tasks: str | Sequence[str] = (),
        split: Split = "train",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        _check_options(options)
        self.chartwork = Env(mode, **options)
        has_pictures = mode != "api" and options.get("screenshots", True)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise UsageError(f'The render_mode is "rgb_array" or None, not {render_mode!r}.')
        if render_mode and not has_pictures:
            raise UsageError("There is nothing to render in api mode, or with screenshots=False.")
        self.render_mode, self._seeds = render_mode, seeds_of(split)
        globs = [tasks] if isinstance(tasks, str) else tasks
        self._tasks, notes = in_split(split, self.chartwork.pack.select(globs), globs)
        if globs and notes:
            warnings.warn(" ".join(notes), stacklevel=2)
        most = options.get("max_actions") or max(limits[self.chartwork.mode] for limits in MAX_ACTIONS.values())
        parts: dict[str, spaces.Space[Any]] = {name: Unicode() for name in _TEXTS}
        parts["steps_left"] = spaces.Discrete(int(most) + 1)
        if has_pictures:
            width, height = self.chartwork.space.picture
            parts["screenshot"] = spaces.Box(0, 255, (height, width, 3), np.uint8)
        self.observation_space, self.action_space = spaces.Dict(parts), Actions(self.chartwork)

    def _seeds_for(self, task: Playable) -> Sequence[int]:
        return [seed for seed in task.seeds if seed in self._seeds] if task.seeds else self._seeds

    def _pixels(self, png: bytes) -> Any:
        # A zoomed picture can be smaller than the screen, and the space has one shape.
        canvas = Image.new("RGB", self.chartwork.space.picture)
        canvas.paste(Image.open(BytesIO(png)))
        return np.array(canvas)

    def _observation(self, seen: Observation) -> dict[str, Any]:
        shown: dict[str, Any] = {name: getattr(seen, name) or "" for name in _TEXTS}
        shown["result"] = "" if seen.result is None else json.dumps(seen.result, ensure_ascii=False)
        shown["steps_left"] = np.int64(seen.steps_left)
        return shown | ({"screenshot": self._pixels(seen.screenshot)} if seen.screenshot else {})

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        given, drawn = options or {}, self._tasks[self.np_random.integers(len(self._tasks))]
        if unknown := set(given) - {"task", "seed"}:
            raise UsageError(f"The options of reset are task and seed, not {min(unknown)}.")
        task = self.chartwork.pack.task(given.get("task", drawn.id))
        seeds = self._seeds_for(task) or task.seeds
        drawn_seed = seeds[int(self.np_random.integers(len(seeds)))]
        seen = self.chartwork.reset(task.id, given.get("seed", drawn_seed))
        return self._observation(seen), {"prompt": self.chartwork.prompt, "tools": self.chartwork.tools}

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        was_over = self.chartwork.observation.done
        seen, reward, info = self.chartwork.step(action), 0.0, dict[str, Any]()
        if seen.done and not was_over:
            verdict, case = self.chartwork.grade(), self.chartwork.episode.case
            reward, info = verdict.reward, {"task": case.task, "seed": case.seed, "verdict": verdict}
        info |= {"tools": seen.tools} if seen.tools else {}
        finished = seen.ended == "finished"
        return self._observation(seen), reward, finished, seen.done and not finished, info

    def render(self) -> Any:
        png = self.chartwork.observation.screenshot
        return self._pixels(png) if self.render_mode and png else None

    def close(self) -> None:
        self.chartwork.close()


gymnasium.register("Chartwork-v0", f"{__name__}:ChartworkEnv")
