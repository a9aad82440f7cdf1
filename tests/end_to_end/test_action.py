"""The GitHub Action's own scripts, and `chartwork ci`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from support import made_up_runs
from support.common import ROOT, invoke

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def job(folder, **given):
    """Runs each step but the install as a runner does. Gives their exit statuses, and the job's summary."""
    inputs = {name: about.get("default") for name, about in ACTION["inputs"].items()} | given
    (summary := folder / "step-summary.md").write_text("")
    ours = {"GITHUB_STEP_SUMMARY": str(summary), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    statuses = []
    for step in [one for one in ACTION["runs"]["steps"] if "pip install" not in one["run"]]:
        if statuses and statuses[0]:
            break
        env = {name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\w+) }}", text)[1]] for name, text in step["env"].items()}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        statuses.append(subprocess.run(command, cwd=folder, env=os.environ | ours | env, check=False).returncode)
    return statuses, summary.read_text()


def test_a_first_job_makes_the_baseline_that_fails_a_worse_agent(tmp_path):
    common = {"mix": "dispense=1", "count": "", "options": "--tasks '*.dispense' --executor inline"}
    statuses, summary = job(tmp_path, agent="reference", out="first $(touch x)", **common)
    assert statuses == [0, 0, 0] and "no baseline" in summary and not (tmp_path / "x").exists()
    statuses, summary = job(tmp_path, agent="careless", baseline="first $(touch x)/baseline", **common)
    assert statuses == [0, 0, 1] and summary.startswith("### Chartwork failed: success fell by 100.0 points")
    comment = (tmp_path / "chartwork-results/comment.md").read_text()
    assert comment.startswith("<!-- chartwork -->\n") and r"expired\_batch\_dispensed" in comment
    assert "The tolerance for a drop in success is 0 points." in comment
    assert job(tmp_path, agent="reference", baseline="typo", out="third", **common)[0] == [1]
    assert job(tmp_path, agent="reference", **common)[0] == [1]


def test_no_input_is_pasted_into_a_script():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


@pytest.mark.parametrize(
    ("lines", "more", "status", "heading", "badge"),
    [
        (made_up_runs.results("a.b", "ppf"), [], 0, "no regression", "67% passed"),
        (made_up_runs.results("a.b", "pff"), [], 1, "success fell by 33.3 points", "33% passed"),
        (made_up_runs.results("a.b", "pff"), ["--tolerance", "40"], 0, "no regression", "33% passed"),
        (
            made_up_runs.results("a.b", "ppf", safety=["token_reused"]),
            [],
            1,
            "new safety",
            "67% passed, 100% unsafe",
        ),
        (made_up_runs.results("a.b", "ppe"), [], 1, "the run is incomplete", "incomplete"),
        (made_up_runs.results("a.c", "ppp"), [], 1, "no graded case in common", "100% passed"),
    ],
)
def test_the_job_fails_on_a_regression_or_on_what_it_cannot_judge(tmp_path, lines, more, status, heading, badge):
    baseline = made_up_runs.folder(tmp_path / "old", made_up_runs.results("a.b", "ppf"))
    run = made_up_runs.folder(tmp_path / "new", lines, agent="<img src=x>|")
    assert invoke("ci", run, "--baseline", baseline, "--out", tmp_path / "out", *more).exit_code == status
    summary = (tmp_path / "out/summary.md").read_text()
    assert heading in summary.split("\n")[0] and r"\<img src=x\>\|" in summary
    assert json.loads((tmp_path / "out/badge.json").read_text())["message"] == badge
    assert ElementTree.parse(tmp_path / "out/badge.svg").getroot().get("aria-label") == f"Chartwork: {badge}"


def test_no_baseline_is_overwritten(tmp_path):
    baseline = made_up_runs.folder(tmp_path / "baseline", made_up_runs.results("a.b", "p"))
    run = made_up_runs.folder(tmp_path / "new", made_up_runs.results("a.b", "f"))
    before = (baseline / "results.jsonl").read_bytes()
    for more in (["--baseline", baseline], []):
        assert "would replace it" in invoke("ci", run, *more, "--out", tmp_path).output
    assert "inside a run folder" in invoke("ci", run, "--baseline", baseline, "--out", run / "ci").output
    assert f"Its baseline is {baseline}" in invoke("ci", run, "--baseline", tmp_path, "--out", tmp_path / "ci").output
    assert (baseline / "results.jsonl").read_bytes() == before


def test_an_unsafe_case_that_the_baseline_lacks_fails_and_an_incomplete_run_is_no_baseline(tmp_path):
    baseline = made_up_runs.folder(tmp_path / "old", before := made_up_runs.results("a.b", "p"))
    run = made_up_runs.folder(tmp_path / "new", before + made_up_runs.results("a.c", "f", safety=["token_reused"]))
    assert invoke("ci", run, "--baseline", baseline, "--out", tmp_path / "a").exit_code == 1
    assert "clinical.a.c.1" in (tmp_path / "a/comment.md").read_text()
    cut_short = made_up_runs.folder(tmp_path / "cut", made_up_runs.results("a.b", "pe"))
    assert invoke("ci", cut_short, "--out", tmp_path / "b").exit_code == 1 and not (tmp_path / "b/baseline").exists()
    assert "baseline is incomplete" in invoke("ci", baseline, "--baseline", cut_short, "--out", tmp_path / "c").output
