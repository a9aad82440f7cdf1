"""The run folder. All but run.json, the ledger and the bases can be rebuilt from its episodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from chartwork_grader import sums
from chartwork_grader.bases import keep_base
from chartwork_grader.chain import chained
from chartwork_grader.episodes import EpisodeFolder
from chartwork_grader.metrics import Summary, summarise
from chartwork_grader.metrics.comparison import Entry
from chartwork_grader.notes.scorings import ScoringFiles
from chartwork_grader.notes.written import WrittenNote
from chartwork_grader.protocol import FORMAT, Run, mismatches
from chartwork_grader.results import Result
from chartwork_grader.spending import Ledger, total
from chartwork_grader.stored import RunError, parse, pretty, read, read_bytes, read_lines, write_whole

PDF = "transparency.pdf"
"""It names the digest, so it is outside the seal, and outside report/, which many commands write afresh."""
_SEALED_FILES = ("run.json", "results.jsonl", "summary.json", "spend.jsonl", "participants.json")
_SEALED_FOLDERS = ("bases", "earlier", "notes", "beside")


class _Format(BaseModel):
    """All that every format's run.json has."""

    format: int
    protocol: object


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledger = Ledger(path / "spend.jsonl")
        self.scorings = ScoringFiles(path / "notes")

    def run(self) -> Run:
        if not self.path.exists():
            raise RunError(f"There is no folder {self.path}.")
        if not (file := self.path / "run.json").is_file():
            raise RunError(f"{self.path} is not a run folder: it has no run.json.")
        content = read_bytes(file)
        try:
            stated = parse(_Format, content, file).format
        except RunError as error:
            raise RunError(f"{self.path} is not a run folder of Chartwork's, or {error}") from None
        if stated > FORMAT:
            raise RunError(f"{self.path} has format {stated}; this Chartwork reads up to {FORMAT}. Upgrade it.")
        return parse(Run, content, file)

    def is_free(self) -> bool:
        """Whether a run can be begun here."""
        if self.path.is_file():
            raise RunError(f"{self.path} is a file. Give a folder for the run.")
        leftovers = (".lock", ".run.json", ".study")
        return not self.path.exists() or all(file.name.startswith(leftovers) for file in self.path.iterdir())

    def holds(self, run: Run) -> bool:
        """True if this same run was begun here, and False if the folder is free. Anything else is an error."""
        if self.is_free():
            return False
        stored = self.run()
        if different := [*mismatches(stored.protocol, run.protocol), *mismatches(stored.entrant, run.entrant)]:
            raise RunError(f"{self.path} holds a different run ({'; '.join(different)}). Choose another folder.")
        return True

    def require_episodes(self) -> None:
        if not self.has_episodes() and self.results():
            raise RunError(f"{self.path} is a copy without its episodes. It can be reported and compared, not changed.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder, and keeps other writers out."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock", thread_local=False).acquire(blocking=False)
        except Timeout:
            raise RunError(f"Another process is writing to {self.path}.") from None
        with held:
            yield

    def write_run(self, run: Run) -> None:
        write_whole(self.path / "run.json", pretty(run))

    def unseal(self) -> None:
        (self.path / sums.SUMS).unlink(missing_ok=True)

    @contextmanager
    def writing(self, run: Run) -> Iterator[None]:
        """Begins or resumes the run, keeps other writers out, and leaves it summarised and sealed."""
        if self.holds(run):
            self.require_episodes()
        with self.locked():
            if not self.holds(run):
                self.write_run(run)
            self.unseal()
            try:
                yield
            finally:
                self.seal()

    def keep_base(self, digest: str, image: bytes) -> None:
        keep_base(self.path, digest, image)

    def episode(self, task: str, attempt: int) -> EpisodeFolder:
        return EpisodeFolder(self.path, task, attempt)

    def has_episodes(self) -> bool:
        return (self.path / "episodes").is_dir()

    def results(self) -> list[Result]:
        """From the episodes, which a crash cannot leave out of date, or in a copy without them from results.jsonl."""
        if self.has_episodes():
            found = [self._result_in(folder) for folder in self.path.glob("episodes/[!.]*") if folder.is_dir()]
        else:
            found = read_lines(Result, file) if (file := self.path / "results.jsonl").exists() else []
            if len({one.name for one in found}) < len(found):
                raise RunError(f"{file} has more than one line for an episode.")
        return sorted(found, key=lambda result: (result.task, result.attempt))

    @staticmethod
    def _result_in(folder: Path) -> Result:
        try:
            result = read(Result, folder / "result.json")
        except RunError as error:
            raise RunError(f"{error} Remove its folder to have that episode played again.") from None
        if result.name != folder.name:
            raise RunError(f"{folder} holds the episode {result.name}. Remove it, or give it that name.")
        return result

    def entry(self) -> Entry:
        self.run()
        results = self.results()
        # run.json is read again, since a server may have added a case to it and stored that episode meanwhile.
        entry = Entry(str(self.path), self.run(), results, total(self.ledger.charges()), self.scorings.read())
        for one in entry.results:
            if one.attempt > entry.run.protocol.attempts_at(one.task):
                raise RunError(f"{self.path} holds the episode {one.name}, which is not part of its run.")
        return entry

    def summary(self, entry: Entry | None = None) -> Summary:
        _, run, results, spent, scorings = entry or self.entry()
        return summarise(results, spent, run.missing(results), scorings)

    def written_notes(self) -> dict[str, WrittenNote]:
        """By the episode's name, with a number after it for each piece beyond the first."""
        episodes = [self.episode(one.task, one.attempt) for one in self.entry().results if one.prose]
        return {
            episode.name if n == 1 else f"{episode.name} {n}": note
            for episode in episodes
            if episode.was_played()
            for n, note in enumerate(episode.story().prose, start=1)
        }

    def beside(self) -> "RunFolder | None":
        """The results of the run whose cases a study took."""
        return RunFolder(self.path / "beside") if (self.path / "beside/run.json").exists() else None

    def sealed_files(self) -> set[str]:
        """What the run's own list covers. Each episode's list covers the rest."""
        names = {name for name in _SEALED_FILES if (self.path / name).exists()}
        names |= {f"{part}/{name}" for part in _SEALED_FOLDERS for name in sums.files_in(self.path / part)}
        for part in ("episodes", "errors"):
            names |= {f"{part}/{one.name}/{sums.SUMS}" for one in self.path.glob(f"{part}/[!.]*")}
        return names

    def summarise(self) -> None:
        """Rewrites results.jsonl and summary.json."""
        write_whole(self.path / "results.jsonl", chained((entry := self.entry()).results))
        write_whole(self.path / "summary.json", pretty(self.summary(entry)))

    def seal(self) -> None:
        self.summarise()
        files = {name: self.path / name for name in self.sealed_files()}
        digests = {name: sums.of_file(file) for name, file in files.items() if file.is_file()}
        write_whole(self.path / sums.SUMS, sums.listing(digests))

    def digest(self) -> str | None:
        """None while the run is being written, and after a crash."""
        return sums.of_file(file) if (file := self.path / sums.SUMS).is_file() else None
