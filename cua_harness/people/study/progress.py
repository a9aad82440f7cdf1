"""A study under way. All of its state is in files, and which attempts are done follows from the run's episodes."""

import shutil
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, RootModel, StringConstraints

from chartwork_grader.case import Case, Claim
from chartwork_grader.chain import chained
from chartwork_grader.episodes import EpisodeFolder
from chartwork_grader.protocol import HUMAN
from chartwork_grader.report import write_report
from chartwork_grader.results import Result
from chartwork_grader.runs import RunFolder
from chartwork_grader.stored import RunError, pretty, read, read_lines, write_whole
from cua_harness.episode.instance import TaskInstance
from cua_harness.people.sitting import Finished, Sitting
from cua_harness.people.study.plan import FORMAT, PRIVATE, Participant, Slot, StudyPlan
from cua_harness.runner.playing import played_from

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]


class Details(BaseModel):
    pseudonym: Name
    profession: Name
    years: int = Field(ge=0, le=70)


class Person(Details):
    """One entry of participants.json."""

    role: str
    consented: datetime


class _People(RootModel[dict[str, Person]]):
    pass


class _Format(BaseModel):
    format: int


class Status(NamedTuple):
    participant: Participant
    person: Person | None
    state: str
    done: int
    minutes: float
    quiet_minutes: float | None
    """Since their page was last heard from, if it has been since the server started."""


def _remove(folder: Path) -> None:
    """It is hidden first, so that no reader finds it half gone."""
    shutil.rmtree(hidden := folder.with_name(f".{folder.name}"), ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(hidden))


def stored_plan(folder: RunFolder) -> StudyPlan | None:
    if not (file := folder.path / PRIVATE / "plan.json").exists():
        return None
    if (stated := read(_Format, file).format) > FORMAT:
        raise RunError(f"{folder.path} has study format {stated}; this Chartwork reads up to {FORMAT}. Upgrade it.")
    return read(StudyPlan, file)


class Study:
    """The caller holds the run folder open for writing."""

    def __init__(self, folder: RunFolder, plan: StudyPlan) -> None:
        self.folder, self.plan, self.run = folder, plan, folder.run()
        self._file = folder.path / "participants.json"
        self._people = read(_People, self._file).root if self._file.exists() else {}
        self._sittings: dict[str, Sitting] = {}
        self._heard: dict[str, float] = {}
        self._storing, self._turns = threading.RLock(), {one.id: threading.RLock() for one in plan.participants}
        for participant in filter(self.has_withdrawn, plan.participants):
            if not self._flag(participant, "erased").exists():
                self._erase(participant)

    def _flag(self, participant: Participant, name: str) -> Path:
        return self.folder.path / PRIVATE / f"{participant.id}.{name}"

    def _episode(self, slot: Slot) -> EpisodeFolder:
        return self.folder.episode(slot.task, slot.attempt)

    def person(self, participant: Participant) -> Person | None:
        return self._people.get(participant.id)

    def has_withdrawn(self, participant: Participant) -> bool:
        return self._flag(participant, "withdrawn").exists()

    def is_paused(self, participant: Participant) -> bool:
        return self._flag(participant, "paused").exists()

    def position(self, participant: Participant) -> int:
        """The number of the slot that is next, which is past the last when all are done."""
        done = [self._flag(participant, "practised"), *(self._episode(slot).path for slot in participant.slots[1:])]
        return next((n for n, path in enumerate(done) if not path.exists()), len(done))

    def results(self, participant: Participant) -> list[Result]:
        return [episode.result() for episode in map(self._episode, participant.slots[1:]) if episode.path.exists()]

    def enrol(self, participant: Participant, details: Details) -> None:
        with self._turns[participant.id], self._storing:
            if not (self.person(participant) or self.has_withdrawn(participant)):
                self._people[participant.id] = Person(
                    **dict(details), role=participant.role, consented=datetime.now(UTC)
                )
                write_whole(self._file, pretty(_People(self._people)))
                self.pause(participant, True)

    def pause(self, participant: Participant, paused: bool) -> None:
        flag = self._flag(participant, "paused")
        flag.touch() if paused else flag.unlink(missing_ok=True)

    def sitting(self, participant: Participant, position: int | None = None) -> Sitting | None:
        """The attempt that is due, if it is the one at `position`. It is begun if it has not been."""
        with self._turns[participant.id]:
            due = self.position(participant)
            if not self.person(participant) or due == len(participant.slots) or position not in (None, due):
                return None
            self._heard[participant.id] = time.monotonic()
            if participant.id not in self._sittings:
                case = read(Case, self.folder.path / (slot := participant.slots[due]).case_file)
                start = TaskInstance(case, self._episode(slot).base(case))
                self._sittings[participant.id] = Sitting(start, self._flag(participant, "attempts") / str(due))
            return self._sittings[participant.id]

    def sitting_unless_paused(self, participant: Participant) -> Sitting | None:
        """Under one lock, so that a request which waits while an attempt is finished does not begin the next."""
        with self._turns[participant.id]:
            return None if self.is_paused(participant) else self.sitting(participant)

    def _keep(self, participant: Participant, slot: Slot, finished: Finished) -> None:
        if not slot.attempt:
            return self._flag(participant, "practised").touch()
        about = dict(self.run.listing[slot.task]) | dict(slot) | {"participant": participant.id, "mode": HUMAN}
        played = played_from(
            finished.episode, Result.model_validate(about | {"status": "error", "seconds": finished.seconds})
        )
        with self._storing:
            self._episode(slot).save(played.result, played.files)
        return None

    def finish(self, participant: Participant, position: int, outcome: Claim, message: str) -> None:
        """Finishing the same attempt twice does nothing. The next waits until they choose to begin it."""
        with self._turns[participant.id]:
            if sitting := self.sitting(participant, position):
                sitting.finish(
                    outcome, message, lambda finished: self._keep(participant, participant.slots[position], finished)
                )
                del self._sittings[participant.id]
                self.pause(participant, True)
                shutil.rmtree(sitting.folder.parent)

    def has_begun(self, participant: Participant) -> bool:
        return (self._flag(participant, "attempts") / str(self.position(participant))).exists()

    def withdraw(self, participant: Participant) -> None:
        """The mark comes first, so that an erasure which is cut short is completed at the next start."""
        with self._turns[participant.id]:
            self._flag(participant, "withdrawn").touch()
            if sitting := self._sittings.pop(participant.id, None):
                sitting.close()
            self._erase(participant)

    def _erase(self, participant: Participant) -> None:
        with self._storing:
            root, names = self.folder.path, {self._episode(slot).name for slot in participant.slots[1:]}
            others = {key for one in self.folder.results() if one.participant != participant.id for key in one.prose}
            self.folder.scorings.forget({key for its in self.folder.scorings.read().values() for key in its} - others)
            self._people.pop(participant.id, None)
            write_whole(self._file, pretty(_People(self._people)))
            for holder in (root, *root.glob("earlier/*")):
                for name in names:
                    _remove(holder / "episodes" / name)
            for file in root.glob("earlier/*/results.jsonl"):
                write_whole(file, chained(one for one in read_lines(Result, file) if one.name not in names))
                file.with_name("summary.json").unlink(missing_ok=True)
            _remove(self._flag(participant, "attempts"))
            self.folder.summarise()
            write_report(self.folder)
            self._flag(participant, "erased").touch()

    def status(self, participant: Participant) -> Status:
        with self._storing:
            person, position, results = self.person(participant), self.position(participant), self.results(participant)
        states = {
            "withdrawn": self.has_withdrawn(participant),
            "not begun": person is None,
            "finished": position == len(participant.slots),
            "paused": self.is_paused(participant),
            "practising": position == 0,
            "working": True,
        }
        heard = self._heard.get(participant.id)
        return Status(
            participant,
            person,
            next(state for state, holds in states.items() if holds),
            len(results),
            sum(one.seconds for one in results) / 60,
            None if heard is None or not person else (time.monotonic() - heard) / 60,
        )

    def close(self) -> None:
        for sitting in self._sittings.values():
            sitting.close()
