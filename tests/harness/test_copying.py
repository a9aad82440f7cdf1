"""`tasks new --like`, and which workflows of a pack's files are its tasks."""

import sys
from importlib import import_module

import pytest

from cua_harness import UsageError
from cua_harness.packs.loading import load_pack
from cua_harness.packs.scaffold import start_workflow
from support.common import PRIVATE_WORKFLOW, invoke, private_pack


def contents(folder):
    files = [file for file in folder.rglob("*.*") if "__pycache__" not in file.parts]
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def names(pack):
    return {task.workflow.name for task in load_pack(pack).tasks.values()}


def test_a_second_copy_neither_changes_nor_uses_the_helpers_of_the_first(tmp_path):
    assert invoke("tasks", "new", "first", "--pack", tmp_path, "--like", "dispense").exit_code == 0
    helpers = list((tmp_path / "_first").rglob("*.py"))
    for helper in helpers:
        helper.write_text("raise RuntimeError('edited')")
    before = contents(tmp_path)
    assert helpers and invoke("tasks", "new", "second", "--pack", tmp_path, "--like", "dispense").exit_code == 0
    assert before.items() < contents(tmp_path).items()
    (tmp_path / "first.py").unlink()
    assert names(tmp_path) == {"second"}


@pytest.mark.parametrize("taken", ["_mine/kit/stock.py", "_mine.py", "mine/other.py"])
def test_a_copy_that_would_overwrite_or_hide_a_file_writes_nothing(tmp_path, taken):
    (tmp_path / taken).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / taken).write_text("edited")
    done = invoke("tasks", "new", "mine", "--pack", tmp_path, "--like", "dispense")
    assert done.exit_code == 1 and f"{taken.partition('/')[0]} already exists" in done.output
    assert contents(tmp_path) == {taken: "edited"}


def test_a_shift_brings_just_what_it_needs_and_the_workflows_that_it_imports_are_no_tasks(tmp_path, monkeypatch):
    shift = (
        "from made_up_pack.reception.new_mobile import new_mobile\n"
        "from made_up_pack.shifts.evening import texts\n" + PRIVATE_WORKFLOW.replace("def new_mobile", "def evening")
    )
    original = {
        "reception/new_mobile.py": "from made_up_pack.kit import (\n    GRACE,\n    people,\n)\n" + PRIVATE_WORKFLOW,
        "shifts/evening/workflow.py": shift,
        "shifts/evening/texts.py": "from ...kit.people import AGE\n",
        "shifts/evening/unused.py": "",
        "kit/__init__.py": "GRACE = 30\n",
        "kit/people.py": "AGE = 18\n",
        "kit/stock.py": "",
    }
    for name, text in original.items():
        (file := tmp_path / "made_up_pack" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    start_workflow("late", pack := tmp_path / "pack", import_module("made_up_pack.shifts.evening.workflow").evening)
    for name in [name for name in sys.modules if name.startswith("made_up_pack")]:
        del sys.modules[name]
    helpers = {"reception/new_mobile.py", "texts.py", "kit/__init__.py", "kit/people.py"}
    assert contents(pack).keys() == {"late.py", *(f"_late/{name}" for name in helpers)}
    assert "made_up_pack" not in "".join(contents(pack).values()) and names(pack) == {"late"}


def test_a_workflow_that_a_helpers_factory_makes_is_a_task(tmp_path):
    declaration = PRIVATE_WORKFLOW.index("@workflow")
    factory = "".join(f"    {line}\n" for line in PRIVATE_WORKFLOW[declaration:].splitlines())
    (tmp_path / "_factory.py").write_text(
        f"{PRIVATE_WORKFLOW[:declaration]}def make():\n{factory}    return new_mobile\n"
    )
    (tmp_path / "made.py").write_text("from ._factory import make\n\nflow = make()\n")
    assert names(tmp_path) == {"new_mobile"}


def test_a_copy_by_an_earlier_release_is_told_how_to_upgrade(tmp_path):
    old_import = ("\nfrom chartwork_ehr", "\nfrom chartwork_tasks._escalation import to_desk\nfrom chartwork_ehr")
    with pytest.raises(UsageError, match=r"new_mobile\.py, line 2: .*CHANGELOG\.md says how to upgrade"):
        load_pack(private_pack(tmp_path, old_import))


def test_a_name_that_would_hide_a_built_in_function_of_python_is_refused(tmp_path):
    done = invoke("tasks", "new", "next", "--pack", tmp_path, "--like", "check_in")
    assert done.exit_code == 1 and "already uses the name next" in done.output
