import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TASK = "clinical.dispense.oldest_expired"
RUN = f"run --mode api --tasks {TASK} --agent"
DEBUG = f"--disable-plugin-autoload -p cua_harness.pytest_plugin --task {TASK}"


def command(line):
    return f"from cua_harness.cli import main; main({line.split()})"


USES = [
    ("models", "pydantic_ai", command(f"{RUN} openai:any")),
    ("mcp", "mcp", command(f"mcp --task {TASK}")),
    ("mcp", "mcp", command(f"export harbor --tasks {TASK} --out harbor")),
    ("ray", "ray", command(f"{RUN} reference --executor ray")),
    ("otel", "opentelemetry", command(f"{RUN} reference --otel")),
    ("judge", "transformers", command("calibrate --judge local")),
    ("gym", "gymnasium", "import cua_harness.gym"),
    ("inspect", "inspect_ai", "import cua_harness.integrations.inspect_eval"),
    ("debug", "pytest_playwright", f"import pytest; sys.exit(pytest.main({DEBUG.split()}))"),
]


@pytest.mark.parametrize(("extra", "module", "script"), USES, ids=[extra for extra, *_ in USES])
def test_a_missing_extra_names_the_install_command_and_leaves_nothing(extra, module, script, tmp_path):
    without = f"import sys; sys.modules[{module!r}] = None; {script}"
    done = subprocess.run([sys.executable, "-c", without], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode and f"{shlex.quote(sys.executable)} -m pip install 'chartwork[{extra}]'" in done.stderr
    assert not list(tmp_path.iterdir())


def test_every_extra_is_tried():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {extra for extra, *_ in USES} == set(extras) - {"dev"}
