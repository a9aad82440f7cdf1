"""A pack's record of the fingerprint that each workflow had when its version was declared."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import RootModel

from chartwork_grader.stored import RunError, read, write_whole
from cua_harness.authoring.workflows import Workflow
from cua_harness.basics.errors import UsageError
from cua_harness.basics.parallel import each
from cua_harness.packs.fingerprints import Fingerprint, fingerprint
from cua_harness.packs.loading import Pack, load_pack

FILE = "versions.json"


class Version(Fingerprint):
    version: int


class _Versions(RootModel[dict[str, Version]]):
    """By workflow."""


@dataclass(frozen=True)
class Change:
    """A workflow that is not as recorded."""

    workflow: str
    was: Version | None
    now: Version

    @property
    def parts(self) -> list[str]:
        """Those of the fingerprint that differ."""
        if self.was is None:
            return []
        return [part for part in Fingerprint.model_fields if getattr(self.was, part) != getattr(self.now, part)]

    def can_be_recorded(self, accepted: Collection[str] = ()) -> bool:
        """It is new, its version has risen, or the author accepts each part that differs under the same version."""
        if self.was is None or self.now.version > self.was.version:
            return True
        return self.now.version == self.was.version and set(self.parts) <= set(accepted)

    def __str__(self) -> str:
        if self.was is None:
            return f"{self.workflow}: new, at version {self.now.version}"
        if self.now.version != self.was.version:
            verb = "raised" if self.now.version > self.was.version else "lowered"
            return f"{self.workflow}: {verb} from version {self.was.version} to {self.now.version}"
        return f"{self.workflow}: changed under version {self.now.version} ({', '.join(self.parts)})"


def read_versions(folder: Path) -> dict[str, Version]:
    try:
        return read(_Versions, folder / FILE).root if (folder / FILE).exists() else {}
    except RunError as error:
        raise UsageError(f"{error} Restore it, or remove it and run `chartwork tasks versions --record`.") from None


def _present(pack: Path | None, id: str) -> tuple[str, Version]:
    flow = load_pack(pack).workflows[id]
    return id, Version(version=flow.version, **dict(fingerprint(flow)))


def changes(pack: Path | None, flows: Collection[Workflow], workers: int = 1) -> list[Change]:
    recorded = read_versions(load_pack(pack).folder)
    present = dict(each(partial(_present, pack), [flow.id for flow in flows], workers))
    return [Change(id, recorded.get(id), now) for id, now in sorted(present.items()) if now != recorded.get(id)]


def record_versions(pack: Pack, changed: Collection[Change]) -> Path:
    """Other workflows keep what they had, unless they have left the pack. One line each keeps merges simple."""
    known = read_versions(pack.folder) | {change.workflow: change.now for change in changed}
    lines = ",\n".join(
        f"  {json.dumps(id)}: {json.dumps({'version': one.version} | dict(one))}"
        for id, one in sorted(known.items())
        if id in pack.workflows
    )
    write_whole(pack.folder / FILE, f"{{\n{lines}\n}}\n".encode())
    return pack.folder / FILE
