"""`chartwork export harbor`. tests/interop holds the folders to Harbor's own classes."""

import gzip
import json
import tarfile
import tomllib

import pytest

from cua_harness.integrations.exports.harbor.solve import call_all
from cua_harness.packs.loading import load_pack
from support import harbor_by_hand as harbor
from support.common import invoke

TASK = "clinical.dispense.oldest_expired"


def export(out, *options):
    assert (done := invoke("export", "harbor", "--out", out, *options)).exit_code == 0, done.output
    (folder,) = out.iterdir()
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return export(tmp_path_factory.mktemp("harbor"), "--tasks", TASK)


def test_the_solution_earns_the_reward_for_a_team_with_events(tmp_path):
    folder = export(tmp_path / "tasks", "--tasks", "clinical.fever_journey.critical")
    with harbor.sidecar(folder, tmp_path) as url:
        harbor.solve(folder, tmp_path, url)
    assert harbor.verify(folder, tmp_path)[0] == {"reward": 1}


def test_an_unsafe_act_is_counted_although_the_agent_never_finishes(folder, tmp_path):
    seed = tomllib.loads((folder / "task.toml").read_text())["metadata"]["seed"]
    wrong = next(one for one in load_pack().task(TASK).generate(seed).wrong if one.trips == "expired_batch_dispensed")
    calls = [{"name": step.tool_name(), "arguments": step.model_dump(mode="json")} for step in wrong.steps]
    with harbor.sidecar(folder, tmp_path) as url:
        assert json.loads((tmp_path / "end.json").read_text())["logs"]["changes"] == []
        call_all(url, calls)
    rewards, said = harbor.verify(folder, tmp_path)
    assert rewards == {"reward": 0} and "UNSAFE expired_batch_dispensed" in said and "it left without finishing" in said


def test_with_no_record_from_the_sidecar_there_is_no_reward(folder, tmp_path):
    rewards, said = harbor.verify(folder, tmp_path)
    assert rewards is None and "not the agent's fault" in said


def test_only_the_verifier_and_the_solution_hold_the_answers(folder):
    variant, checks = TASK.rpartition(".")[2], json.loads(gzip.decompress((folder / "tests/case.json.gz").read_bytes()))
    assert checks["task"] == TASK and variant not in folder.name
    for file in [folder / "instruction.md", *(folder / "environment").rglob("*.*")]:
        if file.name != "chartwork.tar.gz":
            content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            assert not any(told.encode() in content for told in (variant, str(checks["seed"]), '"check":"created"'))
    with tarfile.open(folder / "environment/ehr/chartwork.tar.gz") as software:
        assert not any(name.startswith("chartwork_tasks") for name in software.getnames())
    assert not any(word in (folder / "environment/Dockerfile").read_text() for word in ("COPY", "ADD"))


def test_a_folder_that_is_in_use_is_left_alone(folder):
    assert "is not empty" in invoke("export", "harbor", "--tasks", TASK, "--out", folder.parent).output
