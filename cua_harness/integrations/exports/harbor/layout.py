"""What a task folder's sidecar and verifier agree on."""

from pathlib import Path

from chartwork_grader.bases import read_base
from chartwork_grader.case import Case
from chartwork_grader.stored import read
from cua_harness.episode.instance import TaskInstance

SERVICE, PORT = "ehr", 8200
CASE = "case.json.gz"
STATE = "/var/chartwork/end.json"
"""Written in the sidecar, and copied by Harbor to the same path in the verifier. The agent's container is neither."""


def start_in(folder: Path) -> TaskInstance:
    case = read(Case, folder / CASE)
    return TaskInstance(case, read_base(folder, case.base))
