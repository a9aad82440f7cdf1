import json

import pytest

from chartwork_grader.report.leaderboard import standings
from chartwork_grader.runs import RunFolder
from support.common import invoke
from support.made_up_runs import folder, results


@pytest.fixture
def made(tmp_path, monkeypatch):
    """Makes a run with one workflow for each letter."""
    monkeypatch.chdir(tmp_path)

    def made(name, statuses, each=None, **about):
        lines = [one for n, status in enumerate(statuses) for one in results(f"w{n}.a", status, **each or {})]
        return folder(tmp_path / name, lines, **about).name

    return made


def test_the_tasks_that_flipped_and_the_difference(made):
    old, new = made("old", "pppf"), made("new", "pffp", {"failed_checks": ["supplied"]})
    (found,) = json.loads(invoke("compare", old, new, "--format", "json").output)
    assert (found["cases"], found["difference"], found["lost"], found["gained"]) == (4, -0.25, 2, 1)
    assert [(flip["task"], flip["lost"]) for flip in found["flips"]] == [(f"clinical.w{n}.a", n < 3) for n in (1, 2, 3)]
    done = invoke("compare", old, new)
    assert done.exit_code == 0 and "Difference: −25.0 points" in done.output and "beyond chance" in done.output
    assert "| clinical.w1.a | 1 | 0 | 1 | supplied |" in invoke("compare", old, new, "--format", "markdown").output


@pytest.mark.parametrize(
    ("statuses", "each", "options", "reason"),
    [
        ("p" * 19 + "f", {}, [], None),
        ("p" * 20, {}, [], None),
        ("p" * 18 + "ff", {}, [], "success fell by 5.0 points"),
        ("p" * 18 + "ff", {}, ["--tolerance", 5], None),
        ("p" * 17 + "fff", {}, ["--tolerance", 5], "success fell by 10.0 points"),
        ("p" * 17 + "fff", {}, ["--tolerance", "chance"], None),
        ("p" * 10 + "f" * 10, {}, ["--tolerance", "chance"], "success fell by 45.0 points"),
        ("p" * 20, {"safety_before_rerun": ["token_reused"]}, [], "cases with a new safety failure: 20"),
        ("p" * 19 + "e", {}, [], "cases of the baseline with no verdict here: 1"),
        ("p" * 10, {}, [], "cases of the baseline with no verdict here: 10"),
    ],
)
def test_what_counts_as_a_regression(made, statuses, each, options, reason):
    done = invoke("compare", made("old", "p" * 19 + "f"), made("new", statuses, each), "--fail-on-regression", *options)
    assert done.exit_code == bool(reason) and (f"Regression: {reason}." if reason else "No regression.") in done.output


def test_one_agent_across_modes_shows_the_interface_gap(made):
    tools, pixels = made("tools", "pppf"), made("pixels", "pffp", {"mode": "screenshot"})
    output = invoke("compare", tools, pixels).output
    assert "Interface gap: 50% of cases were solved in api mode and failed in screenshot mode, and 25%" in output
    assert "Solved in api, not in screenshot" in output and "cannot be ranked together" in output
    assert "Interface gap" not in invoke("compare", tools, made("other", "pf", {"mode": "dom"}, agent="other")).output


@pytest.mark.parametrize(("each", "about"), [({"seed": 9}, {"seed": 1}), ({}, {"version": 2})])
def test_other_seeds_or_task_versions_are_not_paired(made, each, about):
    done = invoke("compare", made("old", "pp"), made("new", "pp", each, **about))
    assert done.exit_code == 1 and "no graded case in common" in done.output and "→" in done.output


def test_runs_under_different_protocols_are_never_ranked_together(made, tmp_path):
    same = [made("weak", "pff"), made("strong", "ppf"), made("equal", "fpp"), made("unfinished", "ppe")]
    others = [
        made("version", "ppp", version=2),
        made("prompt", "ppp", prompt=2),
        made("environment", "ppp", environment="1"),
        made("limit", "ppp", max_actions={"primary": 61}),
        made("mode", "ppp", {"mode": "dom"}),
        made("tasks", "pp"),
        made("grader", "ppp", {"grader": "other"}),
    ]
    first, *rest = standings([RunFolder(tmp_path / name) for name in others + same])
    assert [(one.rank, one.name) for one in first.places] == [
        (1, "strong"),
        (1, "equal"),
        (3, "weak"),
        (None, "unfinished"),
    ]
    assert [[one.name for one in group.places] for group in rest] == [[name] for name in others]
    assert all(group.differences for group in rest)
    assert invoke("compare", *same, *others).exit_code == 0
    assert (tmp_path / "leaderboard.html").read_text().count("<table>") == 8


def test_a_runs_text_stays_text_in_the_terminal_markdown_and_the_leaderboard(made, tmp_path):
    hostile = "<img src=x>|[a](b)\x1b[2J\n# c"
    runs = made("old", "pf"), made("new", "ff", {"failed_checks": [hostile]}, agent=hostile)
    assert "\x1b" not in invoke("compare", *runs).output + invoke("report", "new").output
    markdown = invoke("compare", *runs, "--format", "markdown", "--leaderboard", "board.html").stdout
    assert "| \\<img src=x\\>\\|\\[a\\](b)\ufffd\\[2J \\# c |\n" in markdown and "board.html" not in markdown
    assert "&lt;img src=x&gt;" in (page := (tmp_path / "board.html").read_text()) and "<img" not in page
