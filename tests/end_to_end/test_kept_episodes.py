"""`chartwork episodes --out`: a run folder that grows as episodes end, and whose score cannot be polished."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from chartwork_grader.episodes import EpisodeFolder
from chartwork_grader.runs import RunFolder
from cua_harness.integrations.remote import keeping
from support.common import ROOT, invoke, lines, recorded, run
from support.episode_server import FINISH, grade, serving, serving_apart, start

TASK, OTHER = "clinical.dispense.oldest_expired", "front_office.requeue.missed"
LOOK = {"type": "tool", "name": "list_messages"}


def solve(owner, task, seed, mode="api"):
    episode = start(owner, task, seed, mode)
    for action in recorded(task, mode, seed)[0]:
        owner.post(episode["agent_url"], json=action).raise_for_status()
    return episode


def give_up(owner, task, seed, **options):
    episode = start(owner, task, seed, **options)
    owner.post(episode["agent_url"], json=FINISH).raise_for_status()
    return grade(owner, episode)


def begin(owner, task, seed):
    episode = start(owner, task, seed)
    owner.post(episode["agent_url"], json=LOOK).raise_for_status()
    return episode


def refusal(owner, task=TASK, **wish):
    reply = owner.post("/episodes", json={"task": task, "mode": "api"} | wish)
    assert reply.status_code == 409, reply.text
    return reply.json()["error"]


def outcomes(out):
    return [(line["seed"], line["attempt"], line["status"], line["ended"]) for line in lines(out)]


def test_every_command_reads_the_folder_while_the_server_runs(tmp_path):
    with serving(out=(out := tmp_path / "run")) as owner:
        solve(owner, TASK, 5, "dom")
        give_up(owner, TASK, 3, mode="dom")
        give_up(owner, OTHER, 9, mode="dom")
        summary = RunFolder(out).summary()
        assert (summary.episodes, summary.incomplete, summary.pass_at_1) == (3, False, 0.5)
        assert summary.mean_success == pytest.approx(1 / 3) and summary.profile.efficiency
        assert invoke("verify", out).exit_code == 0
        shown = invoke("report", out).output
        assert "Agent: mine" in shown and "ncomplete" not in shown
        assert "up to 2 attempts" in " ".join((out / "report/index.html").read_text().split())
        assert "3 episodes" in invoke("export", "atif", out, "--out", tmp_path / "atif").output
        assert "from 1 episode" in invoke("export", "pairs", out, "--out", tmp_path / "pairs.jsonl").output
        assert invoke("replay", out).output.count("the same end state and verdict") == 3
    assert (out / f"episodes/{TASK}.1/001.png").is_file()
    assert "0 verdicts changed" in invoke("regrade", out).output


def test_an_episode_that_was_acted_in_counts_however_it_is_left(tmp_path):
    with serving(places=8, out=tmp_path) as owner:
        solve(owner, TASK, 5)
        owner.delete(f"/episodes/{begin(owner, TASK, 1)['id']}").raise_for_status()
        begin(owner, TASK, 2)
        start(owner, TASK, 6)
        owner.leases._drop_unused_since(float("inf"), wait=False)
        grade(owner, start(owner, TASK, 3))
        begin(owner, TASK, 4)
        only_seen = start(owner, TASK, 7)
        owner.get(only_seen["agent_url"])
        owner.delete(f"/episodes/{only_seen['id']}")
        start(owner, TASK, 7)
        summary = RunFolder(tmp_path).summary()
        assert (summary.missing, summary.mean_success) == (1, None)
    left = [(seed, seed + 1, "failed", "abandoned") for seed in (1, 2, 3, 4)]
    assert outcomes(tmp_path) == [(5, 1, "passed", "finished"), *left]
    assert RunFolder(tmp_path).summary().mean_success == 0.2 and invoke("verify", tmp_path).exit_code == 0


def test_a_failure_cannot_be_undone_by_a_snapshot_or_a_second_try(tmp_path):
    with serving(out=tmp_path) as owner:
        episode = begin(owner, TASK, 5)
        assert "is open already" in refusal(owner, seed=5)
        for path in (f"/episodes/{episode['id']}/snapshot", f"/episodes/{episode['id']}/restore", "/episodes"):
            reply = owner.post(path, json={"snapshot": "any"})
            assert reply.status_code == 409 and "no snapshots" in reply.json()["error"]
        grade(owner, episode)
        assert "has a verdict" in refusal(owner, seed=5)
        assert owner.get("/episodes").json() == []
    assert outcomes(tmp_path) == [(5, 1, "failed", "abandoned")]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"mode": "external"}, "mode: api → external"),
        ({"max_actions": 61}, "max_actions: primary 60 → 61"),
        ({"coordinates": "0-999"}, "coordinates None → 0-999"),
    ],
)
def test_other_settings_are_never_mixed_in(tmp_path, other, cause):
    with serving(out=tmp_path) as owner:
        mistake = start(owner, TASK, 1, **other)
        assert "other settings" in refusal(owner, OTHER)
        owner.delete(f"/episodes/{mistake['id']}")
        give_up(owner, TASK, 1)
    with serving(out=tmp_path) as owner:
        assert cause in refusal(owner, OTHER, **other)
        give_up(owner, OTHER, 1, max_actions=60, reward="progress")
    assert len(lines(tmp_path)) == 2


def test_the_run_outlasts_a_kill_and_goes_on_after_a_restart(tmp_path):
    options = "--out", tmp_path, "--name", "mine"
    with serving_apart(*options) as owner:
        solve(owner, TASK, 5)
        begin(owner, TASK, 2)
        assert "Another process is writing" in invoke("episodes", *options).output
        owner.process.kill()
        owner.process.wait(60)
    assert invoke("verify", tmp_path).exit_code == 0
    assert "of 2 episodes, 1 not played" in invoke("report", tmp_path).output
    with serving_apart(*options) as owner:
        assert outcomes(tmp_path) == [(5, 1, "passed", "finished"), (2, 2, "error", None)]
        assert "has a verdict" in refusal(owner, seed=5)
        begin(owner, TASK, 1)
        solve(owner, TASK, 2)
        owner.process.terminate()
        assert "Mean success: 67%" in owner.process.stdout.read() and owner.process.wait(60) == 0
    assert outcomes(tmp_path)[1:] == [(2, 2, "passed", "finished"), (1, 3, "failed", "abandoned")]
    assert lines(tmp_path)[1]["reruns"] == 1 and invoke("verify", tmp_path).exit_code == 0


def test_runs_are_paired_by_task_and_seed_and_ranked_only_on_the_same_cases(tmp_path):
    run(tmp_path / "planned", "reference", "--attempts", 2, tasks=TASK)
    first, second = (line["seed"] for line in lines(tmp_path / "planned"))
    for name, seeds in {"one": [second, first], "same": [first, second], "other": [7, first]}.items():
        with serving(out=tmp_path / name) as owner:
            for seed in seeds:
                (solve if seed == second else give_up)(owner, TASK, seed)

    def compared(*names):
        (found,) = json.loads(invoke("compare", *(tmp_path / name for name in names), "--format", "json").output)
        return found["cases"], found["lost"], found["gained"], bool(found["differences"])

    assert compared("planned", "one") == (2, 1, 0, True)
    assert compared("one", "same") == (2, 0, 0, False)
    assert compared("one", "other") == (1, 0, 0, True)
    invoke("compare", *(tmp_path / name for name in ("one", "same", "other")), "--leaderboard", tmp_path / "all.html")
    assert (tmp_path / "all.html").read_text().count("<section>") == 2


def test_episodes_that_end_together_are_all_kept(tmp_path):
    with serving(places=12, out=tmp_path) as owner, ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda seed: give_up(owner, TASK, seed), range(12)))
        assert invoke("verify", tmp_path).exit_code == 0
    assert sorted(line["seed"] for line in lines(tmp_path)) == list(range(12))
    assert [line["attempt"] for line in lines(tmp_path)] == list(range(1, 13))


def test_an_episode_that_cannot_be_stored_has_no_score_and_still_counts(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    with serving(places=1, out=tmp_path) as owner:
        episode = begin(owner, TASK, 5)
        with monkeypatch.context() as patch:
            patch.setattr(EpisodeFolder, "save", full_disk)
            reply = owner.post(episode["agent_url"], json=FINISH)
        assert reply.status_code == 503 and "could not be stored" in reply.json()["error"]
        assert RunFolder(tmp_path).summary().missing == 1
        solve(owner, TASK, 5)
    assert outcomes(tmp_path) == [(5, 1, "passed", "finished")]


def test_a_full_folder_takes_no_more(tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "MOST_CASES", 1)
    with serving(out=tmp_path) as owner:
        give_up(owner, TASK, 1)
        assert "at most 1 episodes" in refusal(owner, seed=2)


def test_a_folder_that_cannot_be_continued_is_refused_before_serving(tmp_path):
    def said(out, name="mine"):
        done = invoke("episodes", "--port", 0, "--out", out, "--name", name)
        assert done.exit_code != 0
        return " ".join(done.output.split())

    with serving(out=(out := tmp_path / "run")) as owner:
        give_up(owner, TASK, 1)
        give_up(owner, TASK, 2)
    assert "--name: mine → yours" in said(out, "yours")
    assert "--out and --name together" in said(out, " ")
    assert "different run" in run(out, "idle", tasks=TASK).output
    assert "did not begin" in said(shutil.copytree(ROOT / "tests/released/run-1", tmp_path / "planned"))
    assert "not a run folder" in said(tmp_path) and not (tmp_path / ".lock").exists()
    shutil.rmtree(out / f"episodes/{TASK}.2")
    assert "not as it was sealed" in said(out)
