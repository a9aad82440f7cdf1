"""What a pass of the gate rests on. A solution is code, so this follows code, and errs towards checking again."""

from pathlib import Path

import chartwork_grader
import cua_harness
from chartwork_ehr.fingerprint import code_fingerprint, environment_fingerprint
from chartwork_ehr.normal_forms import normal_digest
from chartwork_ehr.sources import Sources, imported_by, read_sources
from cua_harness.authoring.tasks import Task
from cua_harness.basics.errors import UsageError
from cua_harness.packs import reference_lengths, signatures, versions
from cua_harness.packs.fingerprints import case_digest
from cua_harness.packs.loading import Pack, built_in_folder

_CODE_AND_DATA = (".py", ".toml", ".json", ".yaml", ".yml", ".csv", ".txt", ".md")
_RECORDS = (reference_lengths.FILE, signatures.FILE, versions.FILE)
"""They are about the workflows, and play no part in them."""


def _software() -> str:
    grader, harness = (read_sources(Path(package.__path__[0])) for package in (chartwork_grader, cua_harness))
    return environment_fingerprint() + code_fingerprint("gate", grader | harness)


def _code_by_workflow(pack: Pack, log: Path) -> dict[str, Sources]:
    """All that its file imports, and whatever else in the pack no workflow imports, since any might read that."""
    name = pack.folder.name if pack.built_in else "<pack>"
    own = read_sources(pack.folder, name, _CODE_AND_DATA)
    importable = read_sources(built_in_folder()) | own
    imported = {
        id: imported_by(f"{name}/{home.relative_to(pack.folder).as_posix()}", importable)
        for id, home in pack.homes.items()
    }
    followed = {path for code in imported.values() for path in code}
    rest = {
        path: content
        for path, content in own.items()
        if path not in followed and Path(path).name not in (*_RECORDS, log.name)
    }
    return {id: code | rest for id, code in imported.items()}


class Stamps:
    """A logged pass stands while its task and seed have the stamp that they had."""

    def __init__(self, pack: Pack, log: Path) -> None:
        self._software = _software()
        self._code = _code_by_workflow(pack, log)

    def of(self, task: Task, seed: int) -> str:
        """The Case is in it too, for the sake of helpers and data from outside the pack."""
        try:
            case = case_digest(task.generate(seed, background=False).case)
        except UsageError:
            case = "none"
        return f"{self._software}{normal_digest(self._code[task.workflow.id])}{case}"
