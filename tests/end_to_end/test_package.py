import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from cua_harness.cli import main

ROOT = Path(__file__).parents[2]


def test_the_wheel_alone_runs_beside_a_users_own_tasks_grader_and_webapp(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, capture_output=True, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (home := tmp_path / "home").mkdir()
    for name in ("tasks", "grader", "webapp"):
        (home / f"{name}.py").write_text("raise SystemExit('shadowed')")
    # With -S no .pth file is read, so the editable install cannot stand in for a file that the wheel lacks.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")])
    command = [sys.executable, "-S", "-m", "cua_harness", "run", "--agent", "reference", "--tasks", "*.oldest_expired"]
    done = subprocess.run(
        command, cwd=home, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 and "passed" in done.stdout, done.stderr
    ours = {file.relative_to(tmp_path / "site") for file in (tmp_path / "site").rglob("*.*")}
    assert {file.relative_to(ROOT) for file in ROOT.glob("cua_harness/integrations/exports/templates/**/*.*")} <= ours


@pytest.mark.parametrize("arguments", [["--help"], ["act", "--help"]], ids=" ".join)
def test_help_and_act_load_nothing_heavy(arguments):
    script = (
        f"import sys; from cua_harness.cli import main; main({arguments}, standalone_mode=False); "
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "click" in loaded and not {"flask", "sqlalchemy", "playwright", "pydantic", "fhir"} & set(loaded)


@pytest.mark.parametrize("name", main.commands)
def test_a_command_is_listed_by_its_own_name_and_first_sentence(name):
    listed = main.commands[name]
    command = listed.load()
    assert (command.name, command.get_short_help_str(200)) == (name, listed.help)
