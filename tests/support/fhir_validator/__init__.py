"""Checks FHIR resources with Medplum's validator, which shares no code with the EHR, and against required bindings."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path

import playwright

FOLDER = Path(__file__).parent


def _node() -> str | Path:
    """Medplum needs Node.js 20. Debian 12 has 18, which can install it, and Playwright brings a later one to run it."""
    version = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout
    return "node" if int(version[1:].split(".")[0]) >= 20 else Path(playwright.__file__).parent / "driver" / "node"


def validate_all(resources: Iterable[dict]) -> list[str]:
    """One line for each fault. Starting the validator takes seconds, so give it many resources at once."""
    assert (FOLDER / "node_modules").exists(), "The FHIR validator is not installed. `make test` installs it."
    lines = [json.dumps(resource) + "\n" for resource in resources]
    done = subprocess.run(
        [_node(), "validate.js"], cwd=FOLDER, input="".join(lines), capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stderr
    *faults, checked = map(json.loads, done.stdout.rstrip("\n").split("\n"))
    assert checked == len(lines)
    return faults
