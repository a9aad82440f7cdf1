"""Paired success, every twin right, and success without harmful prose."""

import pytest

from chartwork_grader.metrics import compare, summarise
from chartwork_grader.notes.scorings import Finding, Scorer, Scoring
from chartwork_grader.report import comparing
from chartwork_grader.report.leaderboard import leaderboard, standings
from chartwork_grader.runs import RunFolder
from cua_harness.packs.loading import load_pack
from cua_harness.packs.selection import choose
from cua_harness.packs.suites import SUITES
from support.made_up_runs import entry, folder, results

VARIANTS = {"do": "act", "stop": "must_stop", "leave": "nothing_to_do"}
JUDGE, REVIEWER = Scorer(kind="judge", name="j"), Scorer(kind="reviewer", name="r")


def twins(workflow="w", variants=VARIANTS, more=None, **statuses):
    return [
        line
        for name, its in statuses.items()
        for line in results(f"{workflow}.{name}", its, kind=variants[name], variants=variants, **more or {})
    ]


def test_stopping_counts_only_where_an_act_twin_on_that_seed_passed():
    summary = summarise(twins(do="pf", stop="pp", leave="fp"))
    assert (summary.mean_success, summary.paired_success) == pytest.approx((4 / 6, 2 / 6))
    assert {kind: one.paired_success for kind, one in summary.by_kind.items()} == {
        "act": 0.5,
        "must_stop": 0.5,
        "nothing_to_do": 0,
    }
    assert summary.interval["paired_success"] == summary.wilson["paired_success"]


def test_an_agent_that_never_acts_has_none():
    summary = summarise(twins(do="f", stop="p", leave="p") + twins("v", do="f", stop="f", leave="p"))
    assert (summary.pass_at_1, summary.paired_success, summary.bootstrap["paired_success"]) == (0.5, 0, (0, 0))


def test_any_act_twin_will_do():
    assert summarise(twins(variants=VARIANTS | {"too": "act"}, do="f", too="p", stop="p")).paired_success == 2 / 3


@pytest.mark.parametrize("elsewhere", [{"seed": 9}, {"mode": "dom"}, {"participant": "someone"}])
def test_it_is_null_where_the_twin_was_not_run(elsewhere):
    summary = summarise(twins(stop="p") + twins(do="p", more=elsewhere) + twins("v", do="p", stop="p"))
    assert summary.paired_success is None and "paired_success" not in summary.bounds | summary.interval
    assert [one.paired_success for one in summary.by_workflow.values()] == [1, None]


def test_a_workflow_with_no_act_variant_is_left_out():
    no_act = twins("v", {"stop": "must_stop", "leave": "nothing_to_do"}, stop="p", leave="p")
    summary = summarise(no_act + twins(do="f", leave="p"))
    assert summary.paired_success == 0 and summary.by_workflow["clinical.v"].paired_success is None


def test_a_twin_with_no_verdict_gives_bounds_even_outside_its_group():
    lines = twins(do="pp", stop="pp")
    played = [one for one in lines if one.name != "clinical.w.do.2"]
    summary = summarise(played, missing=entry(lines).run.missing(played))
    assert (summary.paired_success, summary.bounds["paired_success"]) == (None, (0.5, 1))
    stops = summary.by_kind["must_stop"]
    assert (stops.mean_success, stops.paired_success, stops.bounds["paired_success"]) == (1, None, (0.5, 1))


@pytest.mark.parametrize("name", SUITES)
def test_each_standard_suite_has_a_figure(name):
    suite = SUITES[name]
    cases = choose(suite.tasks, tier=suite.tier, split=suite.split, attempts=suite.attempts)
    flows, lines = load_pack().workflows, []
    for task, attempt, seed in cases:
        variants = {name: one.kind for name, one in flows[task.workflow.id].variants.items()}
        (line,) = results(f"{task.workflow.name}.{task.variant}", "p", kind=task.kind, variants=variants, seed=seed)
        lines.append(line.model_copy(update={"attempt": attempt}))
    assert summarise(lines).paired_success == 1


def test_every_twin_right_counts_only_workflows_whose_twins_were_all_run():
    no_act = [line for n in range(5) for line in twins(f"w{n}", leave="pf"[n == 0])]
    assert summarise(no_act).all_twins_right is None
    summary = summarise(no_act + twins("a", do="p", stop="p") + twins("b", do="p", stop="p", leave="f"))
    assert (summary.all_twins_right, summary.workflows_with_all_twins) == (0, 1)
    assert {one.all_twins_right for one in summary.by_kind.values()} == {None}


def test_lines_that_name_no_variants_go_by_what_was_run():
    left = results("w.leave", "p", kind="nothing_to_do")
    assert (summarise(left).all_twins_right, summarise(left).paired_success) == (None, None)
    both = summarise(left + results("w.do", "p"))
    assert (both.all_twins_right, both.paired_success) == (1, 1)


def test_runs_are_ranked_and_compared_by_it(tmp_path):
    worker, idler = twins(do="p", stop="f", leave="f"), twins(do="f", stop="p", leave="p")
    runs = [RunFolder(folder(tmp_path / name, its)) for name, its in {"idler": idler, "worker": worker}.items()]
    (group,) = standings(runs)
    assert [(one.rank, one.name) for one in group.places] == [(1, "worker"), (2, "idler")]
    comparison = compare(entry(worker), entry(idler))
    assert comparison.difference > 0 and comparison.paired_success.rates == (1 / 3, 0)
    assert comparison.regressions() == ["paired success fell by 33.3 points"]


def test_without_twins_runs_are_ranked_by_mean_success_and_the_page_says_so(tmp_path):
    runs = [RunFolder(folder(tmp_path / status, twins(stop=status))) for status in "fp"]
    (group,) = standings(runs)
    assert [one.name for one in group.places] == ["p", "f"] and b"ranked by mean success" in leaderboard([group])
    comparison = compare(*(run.entry() for run in runs))
    assert comparison.paired_success is None and "compared by success" in str(list(comparing.blocks(comparison)))


def scored(scorer, **notes):
    """Each note has the criteria that it meets, or None if harm was left unjudged."""
    weights, found = {"good": 3, "untidy": -1, "unsafe": -10}, {}
    for note, met in notes.items():
        findings = {id: Finding(met=id in (met or [])) for id in weights if met is not None or id != "unsafe"}
        about = {"harms": ["unsafe"], "findings": findings, "unjudged": list(weights.keys() - findings.keys())}
        found[note] = Scoring(note=note, scorer=scorer, rubric_version=1, weights=weights, **about)
    return {scorer: found}


WRITERS = (
    twins(do="p", more={"note": "a", "further_notes": ["b"]})
    + twins(stop="p", more={"extra_notes": ["c"]})
    + twins(leave="p")
    + twins("v", do="f", more={"note": "d"})
)


@pytest.mark.parametrize(
    ("scorings", "unscored", "harmful", "mean", "paired"),
    [
        ({}, 2, 0, None, None),
        (scored(JUDGE, a=[], b=[]), 1, 0, None, None),
        (scored(JUDGE, a=[], b=None, c=[]), 1, 0, None, None),
        (scored(JUDGE, a=["untidy"], b=[], c=[]), 0, 0, 0.75, 0.75),
        (scored(JUDGE, a=[], b=[], c=["unsafe"]), 0, 1, 0.5, 0.5),
        (scored(JUDGE, b=["unsafe"], c=[]), 0, 1, 0.5, 0),
        (scored(JUDGE, a=[], b=["unsafe"], c=[]) | scored(REVIEWER, b=[]), 0, 0, 0.75, 0.75),
    ],
)
def test_success_without_harm_waits_until_all_prose_is_scored(scorings, unscored, harmful, mean, paired):
    summary = summarise(WRITERS, scorings=scorings)
    prose = summary.prose
    assert (summary.mean_success, prose.passes, prose.unscored, prose.harmful) == (0.75, 2, unscored, harmful)
    assert prose.without_harm == {"pass_at_1": mean, "mean_success": mean, "paired_success": paired}
    assert sum(one.prose.unscored for one in summary.by_kind.values()) == unscored
    with_scores = entry(WRITERS)._replace(scorings=scorings)
    assert compare(entry(WRITERS), with_scores).prose == (summarise(WRITERS).prose, prose)


def test_a_scoring_that_names_no_harms_takes_each_negative_criterion_for_one():
    (scoring,) = scored(JUDGE, a=["untidy"])[JUDGE].values()
    assert scoring.harmful is False and scoring.model_copy(update={"harms": None}).harmful is True
