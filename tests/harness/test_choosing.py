"""Nothing that a user asks for is left out in silence."""

import pytest

from cua_harness import UsageError
from cua_harness.gym import ChartworkEnv
from cua_harness.integrations.inspect_eval import clinic
from cua_harness.packs.loading import load_pack
from support.common import invoke, run

OPEN, HELD_OUT = "front_office.check_in.booked_here", "front_office.requeue"
HELD_OUT_TASK = load_pack().select([HELD_OUT])[0].id
DRY_RUN = ["run", "--agent", "idle", "--mode", "api", "--dry-run"]


def held_out(**choice):
    return sum(task.workflow.held_out for task in load_pack().select(**choice))


@pytest.mark.parametrize("name", [HELD_OUT, HELD_OUT_TASK])
@pytest.mark.parametrize("other", [OPEN, "front_office"])
def test_a_held_out_task_or_workflow_that_is_named_is_refused_everywhere(tmp_path, name, other):
    cause = f"{name} is held out of the dev split. Choose the test or holdout split"
    for command in ([*DRY_RUN, "--split", "dev"], ["export", "json"], ["export", "harbor"]):
        done = invoke(*command, "--tasks", other, "--tasks", name, "--out", tmp_path / "out.jsonl")
        assert done.exit_code != 0 and cause in done.stderr and not list(tmp_path.iterdir())
        assert ("--split test --allow-test" in done.stderr) == (command[0] == "export")
    for make in (ChartworkEnv, clinic):
        with pytest.raises(UsageError, match=cause):
            make(mode="api", tasks=[other, name], split="dev")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--split", "holdout", "--tasks", HELD_OUT, "--tasks", OPEN], f"{OPEN} is outside the holdout split"),
        (["--split", "train", "--mix", "requeue=1,check_in=1"], f"{HELD_OUT} is held out of the train split"),
    ],
)
def test_so_is_one_that_the_holdout_split_lacks_or_a_mix_names(options, cause):
    done = invoke(*DRY_RUN, *options)
    assert done.exit_code == 1 and cause in done.stderr


def test_a_wider_choice_says_how_many_were_left_out(tmp_path, capsys):
    done = invoke(*DRY_RUN, "--split", "dev", "--role", "reception")
    assert done.exit_code == 0 and f"Left out: {held_out(role='reception')} tasks held out" in done.stderr
    said = f"Left out: {held_out(globs=['front_office'])} tasks held out of the dev split"
    done = invoke("export", "json", "--tasks", "front_office.*", "--count", 1, "--out", tmp_path / "out.jsonl")
    assert done.exit_code == 0 and done.stderr.count(said) == 1
    clinic(tasks="front_office", split="dev")
    assert said in capsys.readouterr().err
    with pytest.warns(UserWarning, match=said):
        ChartworkEnv("api", tasks="front_office", split="dev")


@pytest.mark.parametrize("options", [["--split", "test"], [], ["--split", "dev", "--tasks", OPEN]])
def test_nothing_is_said_when_nothing_is_left_out(options):
    done = invoke(*DRY_RUN, *options)
    assert (done.exit_code, done.stderr) == (0, "")


def test_a_pattern_that_selects_nothing_beside_one_that_does_is_named(tmp_path):
    done = invoke(*DRY_RUN, "--split", "dev", "--tasks", OPEN, "--tasks", "*.requeue.*")
    assert done.exit_code == 0 and "'*.requeue.*' selects nothing in the dev split." in done.stderr
    for command in ([*DRY_RUN, "--split", "dev"], ["tasks", "list"]):
        done = invoke(*command, "--role", "reception", "--tasks", OPEN, "--tasks", "*.dispense")
        assert (done.exit_code, done.stderr) == (0, "'*.dispense' selects nothing with the role reception.\n")


def test_so_is_one_that_selects_nothing_of_a_stored_run(tmp_path):
    run(tmp_path / "run", "reference", tasks=OPEN)
    study = ["study", "--like", tmp_path / "run", "--participants", "reception=1", "--dry-run"]
    for command in (["replay", tmp_path / "run"], study):
        done = invoke(*command, "--tasks", OPEN, "--tasks", "typo")
        assert done.exit_code == 0 and done.stderr.count("'typo' selects nothing") == 1, done.output
