"""What an edit to a copy of Chartwork, or to a pack, does to versions, a resumed gate and a resumed run."""

import json
import os
import shutil
import textwrap
from pathlib import Path

import pytest

import chartwork_ehr
import chartwork_grader
from chartwork_ehr.generate.cache import cache_folder
from cua_harness.packs.loading import load_pack
from support.common import PRIVATE_TASK, chartwork, invoke, private_pack

CHECK = ["tasks", "check", "--pack", "pack", "--modes", "api", "--log", "gate.log"]
VERSIONS = ["tasks", "versions", "--pack", "pack"]
RUN = ["run", "--pack", "pack", "--agent", "reference", "--mode", "api", "--executor", "inline", "--out", "run"]
PAGE = "chartwork_ehr/handbook/pages/registration.md"


def within(folder, *command):
    variables = {"PYTHONPATH": f"{folder}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}
    return chartwork(*command, cwd=folder, env=os.environ | variables | {"CHARTWORK_CACHE": str(folder / "cache")})


def times_checked(folder):
    return len((folder / "gate.log").read_text().split('"findings"')) - 1


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    """The EHR and the grader, and a pack that has been recorded, checked and run with them."""
    folder = tmp_path_factory.mktemp("settled")
    for package in (chartwork_ehr, chartwork_grader):
        shutil.copytree(Path(package.__file__).parent, folder / package.__name__)
    if (bases := cache_folder() / "bases").is_dir():
        shutil.copytree(bases, folder / "cache/bases", ignore=shutil.ignore_patterns(".*"))
    private_pack(folder)
    for command in ([*VERSIONS, "--record"], CHECK, RUN):
        assert within(folder, *command).returncode == 0
    return folder


@pytest.fixture
def copy(settled, tmp_path):
    return shutil.copytree(settled, tmp_path / "copy")


def test_comments_docstrings_and_layout_change_nothing_but_rebuild_the_bases(copy):
    for name in ("chartwork_ehr/dispatch.py", "chartwork_grader/judging.py", "pack/new_mobile.py"):
        edit(copy / name, "\n\n\n", "\n\n# A comment.\n")
    for name in ("chartwork_ehr/dispatch.py", "chartwork_grader/judging.py"):
        edit(copy / name, '"""', '"""Reworded. ')
    edit(copy / "chartwork_ehr/web/templates/document.html", "<head>", "<head>{# A comment. #}")
    paragraphs = (copy / PAGE).read_text().split("\n\n")
    edit(copy / PAGE, paragraphs[2], textwrap.fill(paragraphs[2], 40, break_on_hyphens=False))
    bases = set(copy.glob("cache/bases/*"))
    assert [within(copy, *command).returncode for command in (VERSIONS, CHECK, RUN)] == [0, 0, 0]
    assert times_checked(copy) == 1 and set(copy.glob("cache/bases/*")) - bases


def test_a_changed_handbook_rule_needs_a_version_and_stops_a_gate_or_run_from_resuming(copy):
    edit(copy / PAGE, " not ", " ")
    assert "changed under version 1 (handbook)" in within(copy, *VERSIONS).stdout
    assert within(copy, *CHECK).returncode == 0 and times_checked(copy) == 2
    assert "environment: " in within(copy, *RUN).stderr


def test_a_grader_that_grades_differently_needs_a_version_and_is_caught_by_a_resumed_gate(copy):
    edit(copy / "chartwork_grader/grading.py", "passed = not failed and not broken", "passed = not broken")
    assert "changed under version 1 (grader)" in within(copy, *VERSIONS).stdout
    assert "The idle agent passes" in within(copy, *CHECK).stdout


def test_a_changed_formulary_is_a_changed_grader(copy):
    def grader():
        return json.loads((copy / "run/results.jsonl").read_text().splitlines()[-1])["grader"]

    before = grader()
    edit(copy / "chartwork_ehr/pharmacy/formulary.csv", "Amoxicillin", "Amoxycillin")
    assert within(copy, "regrade", "run").returncode == 0 and grader() != before


USES_HELPER = ('    return "done"', "    from ._claims import claim\n\n    return claim()")


@pytest.mark.parametrize(
    ("name", "old", "new", "fault"),
    [
        ("_claims.py", '"done"', '"stopped"', "The reference claims stopped"),
        ("new_mobile.py", "return claim()", 'return "stopped"', "The reference claims stopped"),
        ("new_mobile.py", 'trips="', 'trips="not_', "Wrong solution 1 must trip"),
    ],
)
def test_a_resumed_gate_finds_the_fault_in_an_edited_helper_or_solution(tmp_path, name, old, new, fault):
    def check(pack):
        return invoke("tasks", "check", "--pack", pack, "--modes", "api", "--log", tmp_path / "gate.log")

    pack = private_pack(tmp_path, USES_HELPER)
    (pack / "_claims.py").write_text('def claim():\n    return "done"\n')
    assert check(pack).exit_code == 0
    # Copies, since a process imports a pack once.
    same, edited = (shutil.copytree(pack, tmp_path / folder) for folder in ("same", "edited"))
    assert check(same).exit_code == 0 and times_checked(tmp_path) == 1
    edit(edited / name, old, new)
    assert f"{PRIVATE_TASK}, seed 0: {fault}" in check(edited).output
    assert load_pack(pack).digest == load_pack(same).digest != load_pack(edited).digest
