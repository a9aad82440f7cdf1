"""The environment: reset, step, grade."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from chartwork_ehr.web.sitemap import MENUS, address
from chartwork_grader.case import Ended
from chartwork_grader.episodes import Mark, Shown, Step
from chartwork_grader.grading import Reward, Verdict
from cua_harness.basics.errors import ActionError, EnvironmentFault, UsageError
from cua_harness.episode.episode import Episode
from cua_harness.episode.instance import TaskInstance
from cua_harness.episode.prompt import write_prompt
from cua_harness.episode.snapshot import Snapshot
from cua_harness.episode.timing import of_step
from cua_harness.packs.loading import load_tasks
from cua_harness.packs.task_sets import Playable, TaskSet
from cua_harness.protocol import actions
from cua_harness.protocol.coordinates import VIEWPORT, Coordinates, Size, Space
from cua_harness.protocol.modes import MAX_ACTIONS, MODES, parse_mode
from cua_harness.protocol.observation import Observation

if TYPE_CHECKING:
    # Playwright is slow to import, and work by tools has no need of it.
    from cua_harness.browser.window import Window


class Env:
    """Plays one episode at a time, each with its own database and browser context.

    It is synchronous, and works from any thread and inside a running event loop. Give the agent only `prompt`,
    `tools` and the observations: `episode` holds the answers.
    """

    _modes = MODES

    def __init__(
        self,
        mode: str = "screenshot",
        *,
        pack: str | PathLike[str] | None = None,
        viewport: Size = VIEWPORT,
        coordinates: Coordinates = "pixels",
        sign_in: bool = False,
        reward: Reward = "pass",
        max_actions: int | None = None,
        screenshots: bool = True,
        keep_screenshots: bool = False,
        launch: dict[str, Any] | None = None,
    ) -> None:
        """Sets how episodes are played. None begins until `reset`.

        Args:
            mode: How the agent sees and acts: "screenshot", "dom", "api" or "hybrid".
            pack: A folder of workflows or an exported file, in place of the built-in tasks.
            viewport: The browser's width and height in pixels.
            coordinates: "pixels", "0-999", or a width and height to which screenshots are scaled.
            sign_in: Starts each episode at the login page, with a password that the prompt gives.
            reward: "pass", or "progress" for partial credit.
            max_actions: The limit for an episode, in place of the one for its tier and mode.
            screenshots: False steps faster, for an agent that never looks at a picture.
            keep_screenshots: Keeps each step's screenshot with the episode.
            launch: Playwright's launch options, such as `headless` and `slow_mo`.
        """
        self.mode = parse_mode(mode, self._modes)
        if sign_in and self.mode in ("api", "hybrid"):
            raise UsageError("Signing in applies to screenshot and dom mode only, and over HTTP to external mode.")
        if reward not in ("pass", "progress"):
            raise UsageError(f'The reward is "pass" or "progress", not {reward!r}.')
        if max_actions is not None and max_actions < 1:
            raise UsageError("max_actions must be at least 1.")
        self.space = Space(viewport, coordinates)
        self._pack = None if pack is None else load_tasks(pack)
        self._sign_in, self._reward, self._max_actions = sign_in, reward, max_actions
        self._screenshots, self._keep_screenshots, self._launch = screenshots, keep_screenshots, launch or {}
        self._lock = threading.RLock()
        self._episode: Episode | None = None
        self._window: Window | None = None
        self._fault: EnvironmentFault | None = None
        self.observation = Observation(instruction="", steps_left=0)
        """The latest one."""

    @property
    def pack(self) -> TaskSet[Playable]:
        """The built-in one is loaded on first use, since a stored Case needs none."""
        return self._pack or load_tasks()

    @property
    def episode(self) -> Episode:
        """The episode in play. It is internal, and holds the answers."""
        if self._episode is None:
            raise UsageError("There is no episode. Call reset first.")
        return self._episode

    @property
    def window(self) -> "Window":
        """The episode's browser window. It is internal."""
        if self._window is None:
            raise UsageError("There is no browser: the mode is api, or reset has not been called.")
        return self._window

    @property
    def prompt(self) -> str:
        """The evaluation prompt for this episode and mode, which ends with the instruction."""
        return write_prompt(self.episode, self.mode, self.space)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The signed-in role's tools, each with a `name`, a `description` and a JSON Schema of `parameters`."""
        return deepcopy(self.episode.tools()) if self.mode in ("api", "hybrid") else []

    def reset(self, task: str | TaskInstance, seed: int = 0, *, password: str | None = None) -> Observation:
        """Discards any episode in play and starts a new one.

        Args:
            task: A task's id, as `chartwork tasks list` shows it.
            seed: Chooses the patients and the day. The same task and seed always give the same start.
            password: Starts the episode at the login page, as `sign_in` does with a password that it makes up.

        Returns:
            The first observation.

        Example:
            observation = env.reset("front_office.requeue.missed", seed=3)
        """
        with self._starting():
            start = task if isinstance(task, TaskInstance) else self.pack.task(task).scenario(seed)
            limit = self._max_actions or MAX_ACTIONS[start.case.tier][self.mode]
            password = password or (secrets.token_hex(6) if self._sign_in else None)
            return self._begin(Episode(start, limit, password=password, coordinates=self.space.coordinates))

    @contextmanager
    def _starting(self) -> Iterator[None]:
        """The last episode's window closes, and the next one's opens, while the body prepares its record."""
        with self._lock, ExitStack() as afterwards:
            last, self._window = self._window, None
            if last:
                last.start_closing()
                afterwards.callback(last.close)
            self.close()
            try:
                if self.mode not in ("api", "external"):
                    from cua_harness.browser.window import Window

                    wanted = {"with_picture": self._screenshots, "with_tree": self.mode != "screenshot"}
                    self._window = Window(self.space, self._launch, **wanted)
                yield
            except BaseException:
                self.close()
                raise

    def _begin(self, episode: Episode, steps: Sequence[Step] = ()) -> Observation:
        self._episode, self._role = episode, episode.case.role
        if self._window:
            session = None if episode.password else episode.open_session()
            self._window.show(episode.database, session, address(MENUS[episode.case.role][0]))
        episode.shown = Shown(prompt=self.prompt, tools={0: episode.tools()} if self.mode in ("api", "hybrid") else {})
        self._observe(None)
        for step in steps:
            self._step(step.action)
        return self.observation

    def step(self, action: object) -> Observation:
        """Takes one action.

        Args:
            action: A dict or JSON text. A malformed one costs a step and raises nothing.

        Returns:
            The next observation. Its `error` says why an action failed, and `done` whether the episode is over.

        Raises:
            EnvironmentFault: The browser or the EHR broke, which is not the agent's fault. Call `reset` to go on.

        Example:
            observation = env.step({"type": "finish", "outcome": "done"})
        """
        return self._advance(lambda: self._step(action))

    def forfeit(self, why: str) -> Observation:
        """Costs a step and does nothing, for a reply that cannot be turned into an action."""
        return self._advance(lambda: self._conclude(None, None, why))

    def cut_short(self, ended: Ended) -> None:
        """Ends the episode for a reason of the caller's, such as a time limit, unless it is over already."""
        with self._lock:
            self.episode.end(ended=ended)
            self.observation = replace(self.observation, ended=self.episode.ending.ended)

    def _advance(self, step: Callable[[], Observation]) -> Observation:
        with self._lock:
            if self._fault:
                raise self._fault
            if self.episode.ending.ended:
                return replace(self.observation, result=None, error="The episode is over.")
            began = time.time_ns()
            try:
                seen = step()
            except EnvironmentFault as fault:
                self._fault = fault
                raise
            self.episode.timings.append(of_step(self.episode.steps[-1], began))
            return seen

    def _step(self, given: object) -> Observation:
        episode, plain, result, error, mark = self.episode, None, None, None, None
        try:
            plain = actions.as_json(given)
            action = actions.parse(plain, self.mode)
            if isinstance(action, actions.Finish):
                episode.end(ended="finished", claimed=action.outcome, message=action.message)
            elif isinstance(action, actions.Tool):
                result = episode.call(action)
            else:
                mark = self.window.act(action)
        except ActionError as problem:
            error = str(problem)
        return self._conclude(plain, result, error, mark)

    def _conclude(self, action: object, result: object, error: str | None, mark: Mark | None = None) -> Observation:
        if len(self.episode.steps) >= self.episode.limit:
            self.episode.end(ended="action_limit")
        return self._observe(action, result, error, mark)

    def _observe(
        self, action: object, result: object = None, error: str | None = None, mark: Mark | None = None
    ) -> Observation:
        episode = self.episode
        screenshot, page, path = self._window.look() if self._window else (None, None, None)
        left = episode.limit - len(episode.steps)
        seen = Observation(episode.case.instruction, left, screenshot, page, path, result, error, episode.ending.ended)
        if episode.case.team and (role := episode.actor().role) != self._role:
            self._role, seen = role, replace(seen, tools=self.tools or None)
        episode.record(action, seen, mark, keep_screenshot=self._keep_screenshots)
        self.observation = seen
        return seen

    def grade(self) -> Verdict:
        """The verdict on the record as it stands. It does not end the episode, and an unfinished one does not pass."""
        with self._lock:
            if self._fault:
                raise self._fault
            return self.episode.grade(self._reward)

    def snapshot(self) -> Snapshot:
        """Marks this moment of the episode for `restore`. The snapshot holds the answers, so keep it from the agent.

        Example:
            fork = env.snapshot()
            env.step(one_action)
            env.restore(fork)
            env.step(another_action)
        """
        with self._lock:
            if self._fault:
                raise self._fault
            now = self.episode
            start = self.mode, self.space, now.start, now.limit, now.password
            return Snapshot(
                *start, tuple(now.steps), dict(now.screenshots), now.ending, now.database.logs(), self.observation
            )

    def check_snapshot(self, snapshot: object) -> None:
        """Raises `UsageError` unless this Env could restore it."""
        if not isinstance(snapshot, Snapshot) or (snapshot.mode, snapshot.space) != (self.mode, self.space):
            raise UsageError("restore needs a snapshot from an Env with the same mode, viewport and coordinates.")

    def restore(self, snapshot: Snapshot) -> Observation:
        """Returns to a snapshot, any number of times, in this Env or another with the same mode and screen."""
        self.check_snapshot(snapshot)
        with self._starting():
            episode = Episode(
                snapshot.start, snapshot.limit, password=snapshot.password, coordinates=self.space.coordinates
            )
            self._begin(episode, snapshot.steps[1:])
            if episode.database.logs() != snapshot.logs:
                raise EnvironmentFault("The snapshot's steps did not lead to the same record again.")
            episode.steps, episode.screenshots = list(snapshot.steps), dict(snapshot.screenshots)
            episode.ending, self.observation = snapshot.ending, snapshot.observation
            return self.observation

    def close(self) -> None:
        """Discards the episode. The Env can be reset again."""
        with self._lock:
            window, episode = self._window, self._episode
            self._window = self._episode = self._fault = None
            if window:
                window.close()
            if episode:
                episode.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
