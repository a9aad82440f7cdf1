"""The built-in pack needs only public names, so `tasks new --like` can copy any workflow out of it."""

from dataclasses import replace
from importlib import import_module

import pytest

from cua_harness.authoring.tasks import Task, tasks_of
from cua_harness.basics.importing import as_package
from cua_harness.packs.loading import load_pack
from cua_harness.packs.scaffold import start_workflow
from support.public_names import internal_imports


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    pack = tmp_path_factory.mktemp("copies")
    for flow in load_pack().workflows.values():
        start_workflow(f"my_{flow.name}", pack, flow)
    return pack


def outside_the_built_in_pack():
    return {name for name in internal_imports(load_pack().folder) if not name.startswith("chartwork_tasks.")}


def test_the_built_in_pack_imports_only_public_names():
    assert outside_the_built_in_pack() == set()


def test_a_copy_imports_nothing_of_the_built_in_pack_nor_any_other_name_than_the_original(copies):
    assert internal_imports(copies) <= outside_the_built_in_pack()


def test_every_copy_generates_the_same_case_but_for_its_name(copies):
    """The name seeds the clinic, so each copy is given its original's back."""
    for flow in load_pack().workflows.values():
        copy = getattr(import_module(f"{as_package(copies)}.my_{flow.name}"), f"my_{flow.name}")
        assert (copy.version, copy.held_out, copy.rubric, copy.variants) == (1, False, flow.rubric, flow.variants)
        renamed = replace(copy, name=flow.name, version=flow.version)
        vars(renamed)["rubric"] = copy.rubric
        task = tasks_of(flow)[0]
        case = Task(renamed, task.variant).generate(0, background=False).case
        assert case == task.generate(0, background=False).case, flow.id


def test_internal_imports_are_told_from_public_ones(tmp_path):
    (tmp_path / "a.py").write_text(
        "import re, chartwork_grader.checks\n"
        "from . import b\n"
        "from chartwork_ehr import records, dispatch\n"
        "from chartwork_ehr.chart import queries\n"
        "from chartwork_ehr.storage.records import Settings\n"
        "from cua_harness.authoring import Scene, dates, scenes\n"
        "from cua_harness.authoring.dates import age, IST\n"
    )
    assert internal_imports(tmp_path) == {
        "chartwork_grader.checks",
        "chartwork_ehr.dispatch",
        "chartwork_ehr.storage.records.Settings",
        "cua_harness.authoring.scenes",
        "cua_harness.authoring.dates.IST",
    }
