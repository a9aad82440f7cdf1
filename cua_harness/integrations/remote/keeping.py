"""Keeps a server's episodes as one run folder.

Nobody plans such a run, so its run.json grows: a case is added when its episode is first acted in, before the agent
gets its reply. From then on it counts, whatever becomes of the episode or of the server.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from chartwork_ehr.fingerprint import environment_fingerprint
from chartwork_grader.protocol import MOST_ATTEMPTS, Entrant, Run
from chartwork_grader.results import Result
from chartwork_grader.runs import RunFolder
from chartwork_grader.stored import RunError
from chartwork_grader.verifying import require_unaltered
from cua_harness.basics.errors import EnvironmentFault
from cua_harness.episode.episode import Episode
from cua_harness.episode.prompt import PROMPT_VERSION
from cua_harness.integrations.remote.errors import Conflict
from cua_harness.packs.loading import load_tasks
from cua_harness.runner.plan import Plan, versions
from cua_harness.runner.playing import PlayedEpisode, played_from, unplayed

MOST_CASES = MOST_ATTEMPTS
_LOST = "The server was killed while this episode was open."

CaseKey = tuple[str, int]
"""A task and a seed."""


@contextmanager
def _as_our_fault() -> Iterator[None]:
    """An episode that cannot be written down, as on a full disk, has no score and must not go on."""
    try:
        yield
    except Exception as error:
        logging.getLogger(__name__).exception("An episode could not be stored.")
        raise EnvironmentFault("The episode could not be stored. The server's log says why.") from error


@dataclass
class Attempt:
    """An open episode's standing in the run."""

    keeper: "Keeper"
    run: Run
    """The run that this episode alone would be."""
    blank: Result
    started: float = field(default_factory=time.perf_counter)
    seconds: float = 0
    """Until the last action, so that an episode which is left to expire is not charged its lease."""
    actions: int = 0
    is_stored: bool = False

    @property
    def case(self) -> CaseKey:
        return self.blank.task, self.blank.seed

    def follow(self, episode: Episode) -> None:
        """Called after each use of the episode. Counts it once it is acted in, and stores it once it is over."""
        if episode.actions > self.actions:
            self.actions = episode.actions
            self.seconds = round(time.perf_counter() - self.started, 3)
        with _as_our_fault():
            if episode.ending.ended:
                self._store(episode, None)
            elif episode.actions:
                self.keeper.count(self)

    def leave(self, episode: Episode, fault: EnvironmentFault | None) -> None:
        """Called when the episode is closed. One that nobody acted in has not used up its case."""
        try:
            if fault or episode.actions:
                episode.end(ended="abandoned")
                with _as_our_fault():
                    self._store(episode, fault)
        finally:
            self.keeper.release(self)

    def _store(self, episode: Episode, fault: EnvironmentFault | None) -> None:
        if self.is_stored:
            return
        blank = self.blank.model_copy(update={"seconds": self.seconds, "error": fault and str(fault)})
        try:
            played = played_from(episode, blank, graded=fault is None)
        except Exception:
            self.keeper.count(self)
            raise
        self.keeper.store(self, played)
        self.is_stored = True


class Keeper:
    """Writes to the folder, which is whole and sealed again whenever no episode is waiting to be written."""

    def __init__(self, folder: RunFolder, name: str, stored: Run | None) -> None:
        self.folder = folder
        self.name = name
        self._run = stored
        results = folder.results() if stored else []
        self._numbers = {(one.task, one.seed): one.attempt for one in results}
        self._graded = {(one.task, one.seed) for one in results if one.graded}
        self._open: dict[CaseKey, Attempt] = {}
        self._lock = threading.RLock()
        self._waiting: list[None] = []

    def admit(self, plan: Plan, episode: Episode) -> Attempt:
        """Raises `Conflict` if the episode, which has just begun under that plan, cannot be part of the run."""
        task, seed = load_tasks(plan.pack).task(episode.case.task), episode.case.seed
        run = plan.describe([task], Entrant(agent=self.name, scripted=False))
        run.protocol.cases = {task.id: [seed]}
        run.versions = versions(plan.mode)
        attempt = Attempt(self, run, unplayed(plan, task, 1).model_copy(update={"seed": seed}))
        with self._lock:
            for other in filter(None, [self._run, *(one.run for one in self._open.values())]):
                if different := other.conflicts_with(run):
                    raise Conflict(
                        f"This server's run has other settings ({'; '.join(different)}). "
                        "Episodes with these need a server with another --out."
                    )
            if attempt.case in self._graded or attempt.case in self._open:
                state = "has a verdict in this run" if attempt.case in self._graded else "is open already"
                raise Conflict(f"{task.id} with seed {seed} {state}. A case counts once, so give another seed.")
            if len({*self._numbers, *self._open, attempt.case}) > MOST_CASES:
                raise Conflict(f"A run folder holds at most {MOST_CASES:,} episodes. Serve with another --out.")
            self._open[attempt.case] = attempt
        return attempt

    def release(self, attempt: Attempt) -> None:
        with self._lock:
            del self._open[attempt.case]

    def count(self, attempt: Attempt) -> None:
        if attempt.case not in self._numbers:
            with self._changing():
                self._number(attempt)

    def store(self, attempt: Attempt, played: PlayedEpisode) -> None:
        """An earlier play of the case, which an error of ours cut short, is set aside."""
        with self._changing():
            if attempt.case in self._graded:
                return
            result = played.result.model_copy(update={"attempt": self._number(attempt)})
            for digest, image in played.bases.items():
                self.folder.keep_base(digest, image)
            self.folder.episode(result.task, result.attempt).save(result, played.files)
            if result.graded:
                self._graded.add(attempt.case)

    def _number(self, attempt: Attempt) -> int:
        """Which attempt at its task the case is. A new one is added to run.json."""
        if attempt.case not in self._numbers:
            run = self._run.joined_with(attempt.run) if self._run else attempt.run
            self.folder.write_run(run)
            self._run = run
            self._numbers[attempt.case] = len(run.protocol.cases[attempt.blank.task])
        return self._numbers[attempt.case]

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Sealing reads every result, so when several changes are waiting only the last of them does it."""
        self._waiting.append(None)
        with self._lock:
            try:
                self.folder.unseal()
                yield
            finally:
                self._waiting.pop()
                if self._run and not self._waiting:
                    self.folder.seal()


def _take_up(folder: RunFolder, name: str, pack: Path | None) -> Run:
    """Gives the run to continue. An episode that was open when an earlier server was killed becomes an error."""
    run = folder.run()
    if not run.protocol.cases:
        raise RunError(f"{folder.path} holds a run that `chartwork episodes` did not begin. Choose another folder.")
    now = {
        "--name": (run.entrant.agent, name),
        "--pack": (run.protocol.pack, load_tasks(pack).digest),
        "the EHR's version": (run.protocol.environment, environment_fingerprint()),
        "the prompt's version": (run.protocol.prompt, PROMPT_VERSION),
    }
    if different := [f"{what}: {old} → {new}" for what, (old, new) in now.items() if old != new]:
        raise RunError(f"{folder.path} holds a different run ({'; '.join(different)}). Choose another folder.")
    require_unaltered(folder)
    folder.require_episodes()
    folder.unseal()
    for lost in run.missing(folder.results()):
        folder.episode(lost.task, lost.attempt).save(lost.model_copy(update={"error": _LOST}), {})
    folder.seal()
    return run


@contextmanager
def keeping(out: Path, name: str, pack: Path | None) -> Iterator[Keeper]:
    """Begins or continues the run in `out`, for the agent of that name, and keeps other writers out."""
    folder = RunFolder(out)
    if not folder.is_free():
        # So that no lock file is left in a folder that is not ours.
        folder.run()
    with folder.locked():
        yield Keeper(folder, name, None if folder.is_free() else _take_up(folder, name, pack))
