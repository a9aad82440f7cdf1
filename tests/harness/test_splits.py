import gzip
import json
from itertools import combinations

from cua_harness.authoring.tasks import MAX_SEED
from cua_harness.packs.loading import load_pack
from cua_harness.packs.splits import SPLITS, attempt_seed, seeds_of, tasks_of
from cua_harness.packs.suites import SUITES
from support.common import invoke, lines, run


def test_no_two_splits_can_share_a_seed_and_training_never_sees_a_held_out_workflow():
    for one, other in combinations(map(seeds_of, SPLITS), 2):
        assert one.stop <= other.start and other.stop <= MAX_SEED
    assert all(attempt_seed(n, "a.b", n, split) in seeds_of(split) for split in SPLITS for n in range(50))
    flows = {split: {task.workflow.id for task in tasks_of(split, load_pack().select())} for split in SPLITS}
    assert flows["holdout"] and not flows["holdout"] & (flows["train"] | flows["dev"])
    assert flows["test"] == flows["train"] | flows["holdout"]


def test_a_secret_gives_other_cases_and_only_its_hash_is_stored(tmp_path, monkeypatch):
    secret, options = "a secret of some length", {"tasks": "*.booked_here"}
    run(tmp_path / "public", "idle", "--split", "test", **options)
    monkeypatch.setenv("CHARTWORK_SECRET_SEED", secret)
    for name in ("private", "again"):
        assert run(tmp_path / name, "idle", "--split", "test", "--private", **options).exit_code == 0
    public, private, again = (lines(tmp_path / name)[0]["seed"] for name in ("public", "private", "again"))
    assert public != private == again and private in seeds_of("test")
    for file in (file for file in (tmp_path / "private").rglob("*") if file.is_file()):
        assert secret.encode() not in (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes())
    monkeypatch.setenv("CHARTWORK_SECRET_SEED", "another secret altogether")
    assert "secret_seed: " in run(tmp_path / "private", "idle", "--split", "test", "--private", **options).output
    monkeypatch.setenv("CHARTWORK_SECRET_SEED", "short")
    assert "at least 16 characters" in run(tmp_path / "new", "idle", "--private", **options).output


def test_a_suite_is_one_flag_and_a_dry_run_writes_nothing(tmp_path):
    command = ["run", "--agent", "reference", "--mode", "api", "--executor", "inline", "--out"]
    assert invoke(*command, tmp_path / "smoke", "--suite", "smoke").exit_code == 0
    assert len({line["role"] for line in lines(tmp_path / "smoke")}) == len(SUITES["smoke"].tasks) == 5
    assert json.loads((tmp_path / "smoke/run.json").read_text())["suite"] == "smoke"
    dry = invoke(*command, tmp_path / "all", "--suite", "primary", "--dry-run", "--estimate-from", tmp_path / "smoke")
    assert f"{3 * len(load_pack().select(tier='primary'))} episodes" in dry.output and "actions (primary)" in dry.output
    assert "Estimated cost: unknown" in dry.output and "5 earlier episodes" in dry.output
    assert not (tmp_path / "all").exists()
