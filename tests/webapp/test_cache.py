import os
import stat

import pytest

from chartwork_ehr.generate import cache
from chartwork_ehr.generate.base import SCENARIO_DATES, check_cache
from support.common import chartwork

DAY = SCENARIO_DATES[0]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARTWORK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CHARTWORK_CACHE_REPORTED", "")
    return tmp_path / "cache"


@pytest.mark.parametrize("umask", [0o022, 0o002, 0o077], ids=oct)
def test_its_files_and_folders_follow_the_umask(folder, umask):
    before = os.umask(umask)
    try:
        with cache.building(DAY):
            cache.write(DAY, b"a base")
            modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in folder.rglob("*")}
    finally:
        os.umask(before)
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}


def test_one_that_works_says_nothing_and_keeps_no_partial_file(folder, capsys):
    check_cache()
    assert cache.read(DAY) is None
    cache.write(DAY, b"a base")
    assert cache.read(DAY) == b"a base" and len(list(folder.glob("bases/*"))) == 1
    assert capsys.readouterr().err == ""


def test_a_file_that_cannot_be_read_or_replaced_is_reported_once(folder, capsys):
    cache.write(DAY, b"a base")
    (file,) = folder.glob("bases/*")
    # Permissions would not stop root.
    file.unlink()
    file.mkdir()
    assert cache.read(DAY) is None
    cache.write(DAY, b"a base")
    (said,) = capsys.readouterr().err.splitlines()
    assert said.startswith(f"Cannot read the cache at {file}: ") and "CHARTWORK_CACHE" in said
    assert list(folder.glob("bases/*")) == [file]


def test_a_run_says_once_that_it_cannot_be_written_however_many_workers_it_has(folder, tmp_path):
    folder.touch()
    command = ["run", "--agent", "idle", "--mode", "api", "--tasks", "*.booked_here", "--attempts", 2]
    done = chartwork(*command, "--workers", 2, "--out", tmp_path / "out")
    assert done.returncode == 0 and done.stderr.count("Cannot write to the cache") == 1
