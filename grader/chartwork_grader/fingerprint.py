"""One short value that changes whenever the same episode could be graded differently."""

from functools import cache
from pathlib import Path, PurePosixPath

from chartwork_ehr.fingerprint import code_fingerprint
from chartwork_ehr.normal_forms import normal_digest
from chartwork_ehr.sources import Sources, ehr_sources, imported_by, read_sources


def _of_grading(sources: Sources) -> str:
    code = imported_by("chartwork_grader/grading.py", sources)
    folders = {PurePosixPath(path).parent for path in code}
    beside = {path: one for path, one in sources.items() if PurePosixPath(path).parent in folders}
    return normal_digest(code | {path: one for path, one in beside.items() if path.endswith((".csv", ".toml"))})


@cache
def grader_fingerprint() -> str:
    """Of all the code that `grade` imports, the EHR's included, and the tables beside it, such as the formulary."""
    return code_fingerprint("grader", ehr_sources() | read_sources(Path(__file__).parent), _of_grading)
