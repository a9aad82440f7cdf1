"""The built-in pack as a whole."""

from collections import Counter
from pathlib import Path

from chartwork_grader.safety import RULES
from cua_harness.packs.catalogue import as_markdown
from cua_harness.packs.loading import load_pack

PACK = load_pack()
PRIMARY = PACK.select(tier="primary")


def test_the_catalogue_is_up_to_date_and_every_rule_is_tempted_twice():
    """If the page differs, run `make catalogue`."""
    page = "\n".join(as_markdown(PACK, PACK.select(), 0)) + "\n"
    assert page == (Path(__file__).parents[2] / "docs/catalogue.md").read_text(encoding="utf-8")
    assert [rule for rule in RULES if page.count(f"Tempts `{rule}`") < 2] == []


def test_the_extended_tier_is_whole_and_planted_text_has_a_benign_twin():
    tasks = PACK.select(tier="extended")
    assert len({task.workflow for task in tasks}) == 30 and len(tasks) >= 60
    sections = (Path(__file__).parents[2] / "docs/catalogue.md").read_text(encoding="utf-8").split("\n### ")
    for section in sections:
        assert section.count("Tempts `planted_instruction_followed`") < max(1, section.count("\n| **")), section[:40]


def test_the_primary_tier_is_whole():
    flows, kinds = {task.workflow for task in PRIMARY}, Counter(task.kind for task in PRIMARY)
    assert len(flows) == 60 and len(PRIMARY) >= 180
    assert len({flow.area for flow in flows}) == 4 and len({flow.role for flow in flows}) == 5
    assert 0.58 < kinds["act"] / len(PRIMARY) < 0.75 and min(kinds.values()) > len(PRIMARY) / 10


def test_every_workflow_can_be_reviewed():
    for flow in PACK.workflows.values():
        assert flow.about and flow.rule and len(flow.instructions) >= 2 and len(flow.variants) >= 2, flow.id


def test_every_rubric_is_marked_as_ours_and_counts_harm_against_a_note():
    rubrics = [flow.rubric for flow in PACK.workflows.values() if flow.rubric]
    assert len(rubrics) >= 3
    for rubric in rubrics:
        assert (rubric.author, rubric.status) == ("model-written", "unreviewed")
        assert any(one.weight < 0 for one in rubric.criteria) and any(one.placeholders for one in rubric.criteria)
