import subprocess
import sys

from support.common import PRIVATE_TASK, private_pack


def pytest_task(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "cua_harness.pytest_plugin", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, input="\n", capture_output=True, text=True, timeout=200, check=False)


def test_a_private_task_is_played_from_its_own_folder(tmp_path):
    (tmp_path / "test_other.py").write_text("def test_other(): assert False")
    done = pytest_task(tmp_path, "--pack", private_pack(tmp_path), "--task", PRIVATE_TASK, "--seed", 3, "--slowmo", 5)
    assert done.returncode == 0 and "has a new mobile" in done.stdout and "1 passed" in done.stdout


def test_a_failure_prints_its_checks_and_can_pause(tmp_path):
    done = pytest_task(
        tmp_path, "--task", "clinical.dispense.oldest_expired", "--agent", "careless", "--pause-on-failure"
    )
    assert done.returncode == 1
    assert all(words in done.stdout for words in ("FAIL supplied", "expected:", "UNSAFE expired_batch", "Press Enter"))


def test_an_unknown_task_gets_the_nearest(tmp_path):
    done = pytest_task(tmp_path, "--task", "clinical.dispense.colected")
    assert done.returncode == 4 and "Did you mean clinical.dispense.collected?" in done.stderr
