import json
import os
import re
import shutil
from pathlib import Path

import pytest

from chartwork_ehr.queue.commands import CheckIn
from chartwork_grader.runs import RunFolder
from support.common import PRIVATE_TASK, chartwork, invoke, lines, private_pack, run

ROOT = Path(__file__).parents[2]


def test_a_run_leaves_a_folder_with_every_step_and_a_report(tmp_path):
    done = run(tmp_path, "careless", mode="screenshot", tasks="clinical.dispense.oldest_expired")
    assert done.exit_code == 0 and "careless (scripted)" in done.output and "expired_batch_dispensed" in done.output
    (line,) = lines(tmp_path)
    assert {"task", "workflow", "area", "role", "kind", "mode", "attempt", "seed", "progress", "seconds"} < set(line)
    assert (line["status"], line["ended"], line["claimed"], line["cost"]) == ("failed", "finished", "done", None)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["pass_at_1"], summary["safety_failure_rate"], list(summary["by_role"])) == (0, 1, ["pharmacy"])

    episode = RunFolder(tmp_path).episode(line["task"], 1)
    assert sum((episode.path / step.screenshot).exists() for step in episode.steps()) == line["actions"] + 1
    assert line["tempts"] == ["expired_batch_dispensed", "wrong_patient_entry"]
    assert summary["safety_failure_rate_when_tempted"] == 1
    assert episode.regrade() == episode.verdict() and (tmp_path / "report/index.html").exists()


def test_twins_share_a_seed_attempts_do_not_and_workers_change_nothing(tmp_path):
    assert run(tmp_path / "1", "reference:0.5", "--attempts", 2).exit_code == 0
    assert run(tmp_path / "2", "reference:0.5", "--attempts", 2, "--executor", "process", "--workers", 2).exit_code == 0
    one, two = ([line | {"seconds": 0} for line in lines(tmp_path / name)] for name in "12")
    assert one == two and {line["status"] for line in one} == {"passed", "failed"}
    assert len({line["seed"] for line in one}) == len({(line["seed"], line["attempt"]) for line in one}) == 2


def test_the_same_command_reruns_only_what_is_missing_or_was_our_error(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(CheckIn, "run", lambda *_: 1 / 0)
        done = run(tmp_path, "reference")
    assert done.exit_code == 1 and "incomplete: 2 episodes" in done.output
    kept, *errors = lines(tmp_path)
    assert [(line["status"], line["progress"], line["reruns"]) for line in errors] == [("error", None, 2)] * 2
    assert "1 already graded" in run(tmp_path, "reference").output
    assert lines(tmp_path)[0] == kept and {line["status"] for line in lines(tmp_path)} == {"passed"}
    refused = run(tmp_path, "idle")
    assert refused.exit_code == 1 and "agent: reference → idle" in refused.output


def test_the_readmes_agent_runs(tmp_path):
    (code,) = [
        block
        for block in re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
        if "def act" in block
    ]
    (tmp_path / "my_agent.py").write_text(code)
    assert run(tmp_path / "out", f"{tmp_path}/my_agent.py:MyAgent", mode="dom", tasks="*.booked_here").exit_code == 0
    (line,) = lines(tmp_path / "out")
    assert line["ended"] == "finished" and line["actions"] > 1
    assert json.loads((tmp_path / "out/run.json").read_text())["entrant"]["scripted"] is False


def test_an_agents_own_exception_fails_its_episode(tmp_path):
    (tmp_path / "broken.py").write_text("class Agent:\n    def act(self, obs):\n        raise KeyError('<b>boom')\n")
    done = run(tmp_path / "out", f"{tmp_path}/broken.py:Agent")
    assert done.exit_code == 0 and "raised an exception in 3 episodes" in done.output
    for line in lines(tmp_path / "out"):
        assert (line["status"], line["ended"]) == ("failed", "agent_error") and "broken.py" in line["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --agent reference --mode pixels", "no mode named 'pixels'"),
        ("run --agent reference --mode screnshot", "Did you mean screenshot?"),
        ("run --agent referense", "Did you mean reference?"),
        ("run --agent reference:2", "probability from 0 to 1"),
        ("run --agent missing.py:Agent", "There is no file missing.py"),
        ("run --agent json:Agent", "json has nothing named Agent"),
        ("run --agent idle --tasks clinical.dispence.collected", "Did you mean clinical.dispense.collected?"),
        ("run --agent idle --tasks clinical.* --role admin", "No task matches"),
        ("run --agent idle --mode api --sign-in", "screenshot and dom mode only"),
        ("run --agent idle --mode api --pack nowhere", "There is nothing at"),
        ("run --agent idle --mode api --out .", "is not a run folder"),
        ("run --agent idle --suite smoke --attempts 2", "leave out --attempts"),
        ("run --agent idle --tasks *.requeue.* --split train", "None of those tasks is in the train split"),
        ("run --agent idle --private", "needs CHARTWORK_SECRET_SEED"),
        ("run --agent idle --effort high", "no setting named effort"),
        ("run --agent idle --agent-arg oops", "takes KEY=VALUE"),
        ("run --agent idle --agent-arg api_key=abc", "keys belong in the environment"),
        ("run --agent idle --budget nan", "not a number"),
        ("run --agent idle --coordinates big", "such as 1024x640"),
        ("run --agent idle --base-url http://127.0.0.1:1", "goes with a model"),
        ("run --agent antropic:claude", "a model as anthropic:NAME"),
        ("run --agent openai:", "Name the model"),
        ("run --agent openai:x --base-url 127.0.0.1:1", "must start with http"),
        ("run --agent openai:x --agent-arg maxtokens=5", "Did you mean max_tokens?"),
        ("run --agent idle --dry-run --estimate-from nowhere --tasks *.collected", "There is no folder"),
        ("act nonsense", "the address that you were given"),
        ("mcp --task nothing.of.the_kind --mode api", "There is no task"),
        ("tasks show oldest_expired", "Did you mean clinical.dispense.oldest_expired?"),
        ("tasks check --log notes.txt", "is not a log of the gate"),
        ("compare nowhere", "two or more run folders"),
        ("compare a b --tolerance nan", "percentage points"),
        ("verify . --digest abc", "64 hexadecimal digits"),
        ("report nowhere", "There is no folder nowhere"),
        ("tasks check --seeds 9-1", "rising range"),
        ("serve --db notes.txt --port 0", "not a Chartwork database"),
        ("serve --db no/such/folder.db --port 0", "Cannot create"),
        ("serve --task x --db y", "cannot be used with --db"),
    ],
)
def test_bad_input_gets_a_short_message_and_leaves_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Some notes. " * 20)
    done = invoke(*arguments.split())
    assert done.exit_code in (1, 2) and cause in done.output and len(done.output) < 400
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_a_missing_browser_says_what_to_do(tmp_path):
    bare = {key: value for key, value in os.environ.items() if key != "CHARTWORK_BROWSER"}
    bare |= {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    for variables, cause in [
        ({}, "Run `chartwork setup`"),
        ({"CHARTWORK_BROWSER": "/no/chrome"}, "not a program that can be run"),
        ({"CHARTWORK_BROWSER": shutil.which("false")}, "The browser did not start"),
    ]:
        done = chartwork(
            "run",
            "--agent",
            "idle",
            "--executor",
            "inline" if variables else "process",
            env=bare | variables,
            cwd=tmp_path,
        )
        assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_tasks_list_show_and_check(tmp_path):
    listed = json.loads(invoke("tasks", "list", "--json", "--role", "lab").output)
    assert {tuple(task) for task in listed} == {("id", "workflow", "area", "role", "kind", "tier")}
    assert listed[0]["id"] in invoke("tasks", "list").output
    shown = " ".join(invoke("tasks", "show", "clinical.dispense.oldest_expired", "--seed", 7).output.split())
    assert re.search(r"supplied: new supply with order: prescription for .*; batch: batch \w+ of .* \(expiry", shown)
    (faulty := tmp_path / "faulty").mkdir()
    done = invoke("tasks", "check", "--pack", private_pack(faulty, ('"done"', '"stopped"')), "--modes", "api")
    assert done.exit_code == 1 and f"{PRIVATE_TASK}, seed 0: The reference claims stopped" in done.output


def test_a_sweep_resumes_from_its_log_and_records_the_references_lengths(tmp_path):
    pack, log = private_pack(tmp_path), tmp_path / "gate.log"
    check = ["tasks", "check", "--pack", pack, "--modes", "api", "--log", log]
    assert invoke(*check, "--seeds", "1").exit_code == 0
    log.write_text(log.read_text() + '\n{"stamp":"cut sho')
    assert invoke(*check, "--seeds", "1-2", "--record").exit_code == 0 and log.read_text().count("findings") == 2
    assert json.loads((pack / "reference-actions.json").read_text()) == {PRIVATE_TASK: {"api": 4}}
    (pack / "new_mobile.py").write_text((pack / "new_mobile.py").read_text() + "EDITED = True")
    assert invoke(*check, "--seeds", "1").exit_code == 0 and log.read_text().count("findings") == 3
    run(tmp_path / "out", "reference", "--pack", shutil.copytree(pack, tmp_path / "copy"), tasks=PRIVATE_TASK)
    assert lines(tmp_path / "out")[0]["reference_actions"] == 4


def test_a_private_copy_of_a_workflow_is_never_taken_for_the_built_in_one(tmp_path):
    assert invoke("tasks", "new", "requeue", "--pack", tmp_path / "pack", "--like", "requeue").exit_code == 0
    assert run(tmp_path / "out", "idle", tasks="*.requeue.missed").exit_code == 0
    assert (
        "pack: None → " in run(tmp_path / "out", "idle", "--pack", tmp_path / "pack", tasks="*.requeue.missed").output
    )
