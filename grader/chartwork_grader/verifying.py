"""Finds what was changed in a run folder since it was sealed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chartwork_grader import sums
from chartwork_grader.chain import breaks
from chartwork_grader.results import Result
from chartwork_grader.runs import PDF, RunFolder
from chartwork_grader.stored import RunError, read, read_bytes


def _against(folder: Path, listed: dict[str, str], present: set[str], lines: int | None, prefix: str) -> Iterator[str]:
    """Only files that were found in the folder are opened, whatever the list names."""
    for name in sorted(listed.keys() | present):
        file, shown = folder / name, prefix + name
        if name not in listed:
            yield f"{shown.removesuffix('/' + sums.SUMS)}: added"
        elif name not in present:
            yield f"{shown.removesuffix('/' + sums.SUMS)}: dropped"
        elif not file.is_file():
            yield f"{shown}: dropped"
        elif sums.of_file(file) != listed[name]:
            named = list(breaks(read_bytes(file), lines)) if name in ("steps.jsonl", "results.jsonl") else []
            yield from (f"{shown}: {fault}" for fault in named or ["changed"])


def episode_faults(folder: Path, prefix: str = "") -> list[str]:
    if not (folder / sums.SUMS).is_file():
        return [f"{prefix}{sums.SUMS}: dropped"]
    steps = None
    with suppress(RunError):
        steps = read(Result, folder / "result.json").actions + 1
    return list(_against(folder, sums.listed(folder / sums.SUMS), sums.files_in(folder) - {sums.SUMS}, steps, prefix))


def faults(run: RunFolder, digest: str | None = None) -> list[str]:
    """Names each file or line that was changed, dropped or added. `digest` is the one that was published."""
    if (actual := run.digest()) is None:
        run.run()
        raise RunError(
            f"{run.path} is not sealed: it is being written, its runner crashed, or {sums.SUMS} was dropped. "
            "A run is sealed when its command ends."
        )
    listed, present = sums.listed(run.path / sums.SUMS), run.sealed_files()
    episodes = sum(name.startswith("episodes/") for name in listed)
    found = list(_against(run.path, listed, present, episodes, ""))
    if not any(fault.startswith("run.json") for fault in found):
        run.run()
    for name in sorted(listed.keys() & present):
        if name.startswith(("episodes/", "errors/")):
            found += episode_faults((run.path / name).parent, name.removesuffix(sums.SUMS))
    known = {name.partition("/")[0] for name in listed.keys() | present} | {sums.SUMS, "report", PDF}
    strays = [one for one in sorted(run.path.glob("[!.]*")) if one.name not in known]
    found += [f"{one.name}: added" for one in strays if not one.is_dir() or sums.files_in(one)]
    if digest not in (None, actual):
        found.append(f"{sums.SUMS}: its digest is {actual}, not the one that was given")
    return list(dict.fromkeys(found))


def require_unaltered(run: RunFolder) -> None:
    """Called before a run is added to, since sealing it anew must not hide that it had been altered."""
    sealed = run.path / sums.SUMS
    if sealed.exists() and (found := list(_against(run.path, sums.listed(sealed), run.sealed_files(), None, ""))):
        raise RunError(f"{run.path} is not as it was sealed ({found[0]}). `chartwork verify` lists all of it.")


@contextmanager
def adding_to(run: RunFolder) -> Iterator[None]:
    """Opens a run for scores to be added."""
    stored = run.run()
    require_unaltered(run)
    with run.writing(stored):
        yield
