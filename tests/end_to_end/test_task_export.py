"""`chartwork export json`, and `--pack FILE`."""

import gzip
import json
import shutil
import subprocess
import sys

import jsonschema
import pytest

from chartwork_ehr.records import KINDS
from chartwork_ehr.roles import EVERYONE
from cua_harness import Env, UsageError
from cua_harness.agents.scripted import reference
from cua_harness.integrations.exports.writing import ARROW_LINE
from cua_harness.packs import stored
from cua_harness.packs.loading import load_pack, load_tasks
from support.common import LONG_PACK, LONG_TASK, ROOT, invoke, lines, private_pack, run

WORKFLOW, TASK = "clinical.dispense", "clinical.dispense.oldest_expired"
PUBLIC = ROOT / "tasks/export/dev.jsonl.gz"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    file = tmp_path_factory.mktemp("export") / "dev.jsonl"
    assert invoke("export", "json", "--tasks", WORKFLOW, "--attempts", 2, "--out", file).exit_code == 0
    return file


def rows(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def copy_with(exported, folder, content):
    shutil.copytree(exported.parent / "bases", folder / "bases")
    (file := folder / "edited.jsonl").write_bytes(content)
    return file


def test_each_line_fits_the_schema_and_gives_back_its_case(exported, api):
    schema = json.loads(exported.with_name("dev.schema.json").read_text())
    for row in rows(exported):
        jsonschema.validate(row, schema)
        api.reset(row["task"], row["seed"])
        assert load_tasks(exported).task(row["task"]).scenario(row["seed"]).case == api.episode.case
        assert (row["split"], row["prompt"]) == ("dev", api.prompt)
    assert {file.name for file in exported.with_name("bases").iterdir()} == {
        f"{row['state']['base']}.sqlite.gz" for row in rows(exported)
    }


@pytest.mark.parametrize("agent", ["reference", "careless"])
def test_the_file_gives_the_verdicts_that_the_generator_does(exported, tmp_path, agent):
    assert run(tmp_path / "file", agent, "--pack", exported, tasks=WORKFLOW).exit_code == 0
    assert run(tmp_path / "made", agent, "--split", "dev", "--attempts", 2, tasks=WORKFLOW).exit_code == 0
    played, made = ([line | {"seconds": 0} for line in lines(tmp_path / name)] for name in ("file", "made"))
    assert played == made and {line["status"] for line in played} == {"passed" if agent == "reference" else "failed"}


def test_the_file_needs_no_generator_and_no_cache(exported, tmp_path):
    script = f"""
import os, sys
os.environ["CHARTWORK_CACHE"] = {str(tmp_path)!r}
sys.modules["chartwork_tasks"] = None
from cua_harness import Env
from cua_harness.agents.scripted import reference
with Env("api", pack={str(exported)!r}) as env:
    env.reset({TASK!r}, 1)
    reference(env)
    print(env.grade().passed, env.episode.case.seed)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    second = [row["seed"] for row in rows(exported) if row["task"] == TASK][1]
    assert done.stdout.split() == ["True", str(second)] and not any(tmp_path.iterdir()), done.stderr


def test_a_teams_stored_reference_is_played_in_a_browser_with_its_events(tmp_path):
    file = tmp_path / "long.jsonl.gz"
    assert invoke("export", "json", "--pack", LONG_PACK, "--tasks", LONG_TASK, "--out", file).exit_code == 0
    with Env("dom", pack=file, screenshots=False) as env:
        env.reset(LONG_TASK)
        reference(env)
        assert env.grade().passed and env.episode.case.events and env.episode.case.team
    assert "model-written" not in (tmp_path / "long.card.md").read_text()


@pytest.mark.parametrize("split", ["test", "holdout"])
def test_the_test_splits_need_a_flag_also_from_a_file(tmp_path, split):
    command = ["export", "json", "--tier", "primary", "--count", 1, "--out", tmp_path / "a.jsonl", "--split", split]
    assert "--allow-test" in invoke(*command).output and not any(tmp_path.iterdir())
    assert invoke(*command, "--allow-test").exit_code == 0 and rows(tmp_path / "a.jsonl")[0]["split"] == split
    card = (tmp_path / "a.card.md").read_text()
    assert "Do not publish" in card and "Hugging Face Hub" not in card and "1 case of 1 task," in card
    assert "--allow-test" in invoke("export", "json", "--pack", tmp_path / "a.jsonl", "--out", tmp_path / "b").output


def test_a_task_whose_reference_fails_is_not_exported_and_the_old_file_stays(tmp_path):
    pack = private_pack(tmp_path, ("    desk.do(", "    print("))
    (file := tmp_path / "kept.jsonl").write_text("before")
    assert "--overwrite" in invoke("export", "json", "--tasks", TASK, "--out", file).output
    assert "The reference fails" in invoke("export", "json", "--pack", pack, "--out", file, "--overwrite").output
    assert file.read_text() == "before" and not list(tmp_path.glob(".kept*"))


def _edited(**changes):
    return lambda row: json.dumps(row | changes).encode()


def _with_state(**changes):
    return lambda row: json.dumps(row | {"state": row["state"] | changes}).encode()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda row: b"", "holds no task"),
        (lambda row: json.dumps(row).encode()[:5000], "line 1, is damaged"),
        (lambda row: gzip.compress(json.dumps(row).encode())[:5000], "is damaged"),
        (lambda row: b"[" * 100_000, "line 1, is damaged"),
        (lambda row: (json.dumps(row).encode() + b"\n") * 2, "line 2, repeats the case of line 1"),
        (lambda row: json.dumps(row).encode() + b"\n" + _edited(seed=1, version=9)(row), "another version"),
        (_edited(format=2, checks=None), "has format 2; this Chartwork reads up to 1"),
        (_edited(task="../x"), "task: String should match"),
        (_edited(reference={"calls": [{"name": "dispense", "arguments": "{}"}]}), "must be finish"),
        (_edited(account="nobody"), "line 1, is damaged"),
        (_edited(scene="[1]"), "line 1, is damaged"),
        (_with_state(base="0" * 32), "Keep the folder bases beside"),
        (_with_state(fhir='{"entry": [{"resource": {"resourceType": "Patient"}}]}'), "Patient 1 is malformed"),
        (_with_state(rows="{}"), "line 1, is damaged"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(exported, tmp_path, edit, cause):
    file = copy_with(exported, tmp_path, edit(row := rows(exported)[0]))
    with pytest.raises(UsageError, match=cause), Env("api", pack=file) as env:
        env.reset(row["task"])


def test_a_row_that_leaves_out_its_empty_fields_is_the_same_row(exported, tmp_path):
    row = rows(exported)[0]
    full = json.loads(row["state"]["rows"])
    short = {
        name: [
            {
                key: value
                for key, value in one.items()
                if value is not None or KINDS[name].model_fields[key].is_required()
            }
            for one in its
        ]
        for name, its in full.items()
    }
    assert short != full
    file = copy_with(exported, tmp_path, _with_state(rows=json.dumps(short))(row))
    assert (
        load_tasks(file).task(row["task"]).scenario(0).case == load_tasks(exported).task(row["task"]).scenario(0).case
    )


def test_a_file_saved_on_windows_is_the_same_file_and_an_overlong_line_is_refused(exported, tmp_path, monkeypatch):
    file = copy_with(exported, tmp_path, b"\xef\xbb\xbf" + exported.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert stored.Export(file).digest == load_tasks(exported).digest
    monkeypatch.setattr(stored, "LONGEST_LINE", 1000)
    with pytest.raises(UsageError, match="too large"):
        stored.Export(file)


def test_what_a_file_cannot_do_is_refused(exported, tmp_path):
    def said(*more):
        return run(tmp_path / "run", "idle", "--pack", exported, *more, tasks=TASK).output

    assert "only 2 of 3 cases" in said("--attempts", 3)
    assert "fixes its cases" in said("--seed", 4) and "fixes its cases" in said("--split", "train")
    assert "folder of workflows" in invoke("tasks", "check", "--pack", exported).output
    assert TASK in invoke("tasks", "list", "--pack", exported).output
    assert f"give its file: {exported}" in invoke("tasks", "list", "--pack", exported.parent).output
    with pytest.raises(UsageError, match=r"no case of .* with the seed 7"), Env("api", pack=exported) as env:
        env.reset(TASK, 7)


def test_the_public_split_covers_every_role_and_kind_and_is_up_to_date(tmp_path):
    written = gzip.decompress(PUBLIC.read_bytes()).splitlines(keepends=True)
    assert max(map(len, written)) < ARROW_LINE
    public = [json.loads(line) for line in written]
    assert len({row["task"] for row in public}) == 20 and {row["split"] for row in public} == {"dev"}
    assert {row["role"] for row in public} == set(EVERYONE) and len({row["kind"] for row in public}) == 3
    stale = [row["task"] for row in public if row["version"] != load_pack().task(row["task"]).workflow.version]
    assert not stale, "Run `make public-split`."
    assert run(tmp_path, "reference", "--pack", PUBLIC, tasks="*").exit_code == 0
    assert [line["status"] for line in lines(tmp_path)] == ["passed"] * 20
