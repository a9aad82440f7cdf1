"""`chartwork export pairs` and `export atif`."""

import json

import pytest

from cua_harness import Env
from cua_harness.packs.export_lines import CANARY
from cua_harness.packs.loading import load_pack
from support.common import LONG_PACK, LONG_TASK, invoke, lines, run

TASK = "front_office.check_in"
CLUMSY = """
class Agent:
    def __init__(self):
        self.actions = iter(["{", [1], {"type": "tool", "name": 5}, {"type": "finish", "outcome": "done"}])

    def act(self, obs):
        return next(self.actions)
"""


def pairs(tmp_path, *arguments):
    done = invoke("export", "pairs", *arguments, "--out", file := tmp_path / "out/pairs.jsonl")
    return done.output, [json.loads(line) for line in file.read_bytes().splitlines()] if file.exists() else None


def trajectories(tmp_path, folder):
    assert invoke("export", "atif", folder, "--out", tmp_path / "atif").exit_code == 0
    return [json.loads(file.read_text()) for file in sorted((tmp_path / "atif").glob("*.json"))]


def test_each_pair_is_what_was_seen_before_its_action(tmp_path):
    task = load_pack().twins(TASK)[0].id
    assert run(tmp_path / "run", "reference", mode="dom", tasks=task).exit_code == 0
    _, (episode,) = pairs(tmp_path, tmp_path / "run")
    with Env("dom") as env:
        seen = env.reset(task, episode["seed"])
        assert episode["prompt"] == env.prompt and episode["scripted"]
        for pair in episode["pairs"]:
            stored = pair["observation"]
            assert (stored["page"], stored["path"], stored["steps_left"]) == (seen.page, seen.path, seen.steps_left)
            assert (tmp_path / "out" / stored["screenshot"]).read_bytes() == seen.screenshot
            seen = env.step(pair["action"])
        assert env.grade().passed
    (trajectory,) = trajectories(tmp_path, tmp_path / "run")
    text, picture = trajectory["steps"][1]["observation"]["results"][0]["content"]
    after = episode["pairs"][1]["observation"]
    assert text["text"].endswith(after["page"])
    assert (tmp_path / "atif" / picture["source"]["path"]).read_bytes() == (
        tmp_path / "out" / after["screenshot"]
    ).read_bytes()


def test_the_tools_are_given_at_first_and_whenever_the_role_changes(tmp_path):
    assert run(tmp_path / "run", "reference", "--pack", LONG_PACK, tasks=LONG_TASK).exit_code == 0
    _, (episode,) = pairs(tmp_path, tmp_path / "run")
    offered, changes = set(), 0
    for pair in episode["pairs"][:-1]:
        if tools := pair["observation"]["tools"]:
            offered, changes = {tool["name"] for tool in json.loads(tools)}, changes + 1
        assert json.loads(pair["action"])["name"] in offered
    assert changes > 1


def test_only_passes_of_the_train_split_are_taken_unless_told_otherwise(tmp_path):
    held_out = next(task.id for task in load_pack().select(tier="primary") if task.workflow.held_out)
    run(tmp_path / "any", "reference:0.5", "--attempts", 2)
    run(tmp_path / "dev", "reference", "--split", "dev", "--count", 1)
    run(tmp_path / "held", "reference", tasks=held_out)
    runs = [tmp_path / name for name in ("any", "dev", "held")]
    said, nothing = pairs(tmp_path, *runs[1:])
    assert nothing is None and "1 in the dev split, 1 of held-out workflows. --split takes others" in said
    passes = [(line["task"], line["seed"]) for line in lines(runs[0]) if line["status"] == "passed"]
    said, kept = pairs(tmp_path, *runs, runs[0])
    assert passes and [(one["task"], one["seed"]) for one in kept] == passes and "did not pass" in said
    assert "Not from the train split" not in said and not any(one["canary"] for one in kept)
    said, unchanged = pairs(tmp_path, *runs, "--split", "dev")
    assert "--overwrite" in said and unchanged == kept
    assert [one["split"] for one in pairs(tmp_path, *runs, "--split", "dev", "--overwrite")[1]] == ["dev"]
    said, kept = pairs(tmp_path, *runs, "--split", "any", "--overwrite")
    assert [one["canary"] for one in kept] == [""] * len(passes) + [CANARY] * 2
    assert "Not from the train split: 2." in said
    assert "holds pairs" in invoke("tasks", "list", "--pack", next(tmp_path.rglob("pairs.jsonl*"))).output


def test_a_failed_episode_with_malformed_actions_is_a_trajectory_too(tmp_path):
    (tmp_path / "clumsy.py").write_text(CLUMSY)
    run(tmp_path / "run", f"{tmp_path}/clumsy.py:Agent", "--count", 1)
    (trajectory,) = trajectories(tmp_path, tmp_path / "run")
    first, *turns = trajectory["steps"]
    assert first["source"] == "user" and "The work:" in first["message"]
    assert [turn["step_id"] for turn in turns] == [2, 3, 4, 5]
    results = [turn["observation"]["results"][0]["content"] for turn in turns]
    assert all(text.startswith("Error: ") for text in results[:3]) and results[3].endswith("The episode is over.")
    assert turns[-1]["tool_calls"][0]["function_name"] == "finish"
    assert trajectory["extra"]["chartwork"]["status"] == "failed" and trajectory["agent"]["tool_definitions"]


@pytest.mark.parametrize("form", ["pairs", "atif"])
def test_an_export_never_goes_into_the_run(tmp_path, form):
    run(tmp_path, "reference", "--count", 1)
    assert "inside a run folder" in invoke("export", form, tmp_path, "--out", tmp_path / "results.jsonl.x").output
    assert invoke("verify", tmp_path).exit_code == 0
