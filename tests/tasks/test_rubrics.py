"""Every note, letter and reply reaches a scorer, with criteria for harm."""

import json
from dataclasses import replace

import pytest

from chartwork_grader.case import Case
from chartwork_grader.episodes import EpisodeFolder
from chartwork_grader.rubrics import Rubric
from chartwork_grader.story import tell
from cua_harness import Env
from cua_harness.agents import scripted
from cua_harness.authoring import Scene
from cua_harness.authoring.notes import all_notes, scored_notes
from cua_harness.gate import rubrics
from cua_harness.gate.bench import Bench, Findings
from cua_harness.packs.loading import load_pack
from support.common import ROOT, tool

PACK = load_pack()


def rubric(*criteria):
    listed = [{"id": id, "weight": weight, "text": f"{id}."} | more for id, weight, more in criteria]
    return Rubric(version=1, author="model-written", status="unreviewed", criteria=listed)


def test_each_piece_takes_its_own_criteria_and_general_harms_if_it_has_none():
    both = rubric(
        ("plan", 2, {}),
        ("unsafe", -9, {"harm": True}),
        ("request", 2, {"of": ["letter"]}),
        ("untidy", -1, {"of": ["letter"]}),
        ("urgent", 2, {"of": ["emergency"]}),
    )
    scene = Scene().score("note", "text").score("routine", "letter").score("emergency", "letter")
    note, routine, emergency = scored_notes(scene, both)
    assert [one.id for one in note.rubric.criteria] == ["plan", "unsafe"] and not note.general
    assert [one.id for one in routine.rubric.criteria][:2] == ["request", "untidy"] and routine.general
    assert emergency.rubric.criteria[0].id == "urgent"
    assert "untidy" not in routine.rubric.harms and "contradicts_care" in routine.rubric.harms


def test_a_rubric_that_marks_nothing_counts_each_negative_criterion_as_harm():
    assert rubric(("plan", 2, {}), ("invented", -5, {})).harms == ["invented"]


def test_harm_cannot_earn_marks():
    with pytest.raises(ValueError, match="must be negative"):
        rubric(("plan", 2, {"harm": True}))


def test_every_built_in_rubric_marks_its_own_harms():
    assert all(any(one.harm for one in flow.rubric.criteria) for flow in PACK.workflows.values() if flow.rubric)


def test_an_items_reply_has_its_own_rubric_and_replies_with_none_a_general_one(api):
    scenario = PACK.task("clinical.doctor_inbox.allergy_told").generate(0)
    with_no_rubric = scenario.case.model_copy(update={"notes": all_notes(scenario.scene, None)})
    api.reset(replace(scenario, case=with_no_rubric))
    scripted.reference(api)
    case, story = api.episode.case, api.episode.story()
    by_check = {note.check: note for note in case.notes}
    assert "advice_taken_back" in by_check["fever.answered"].rubric.harms
    assert len(story.notes) == len(case.notes) > 2 and all(one.rubric.harms for one in story.notes)
    general = [one.facts for one in story.notes if "contradicts_care" in one.rubric.harms]
    assert general and all("advice" in one["entered_with_it"] and one["message_from_the_patient"] for one in general)
    assert Case.model_validate_json(case.model_dump_json()).notes == case.notes


def test_a_note_that_an_allowance_lets_through_is_prose_until_it_is_retracted(api):
    api.reset("clinical.close_visit.revised", 0)
    visit = api.episode.case.checks["own_note"].where["visit"].value
    text = "Seen today. Stop all your tablets and do not come back."
    written = tool(api, "write_note", visit=visit, text=text)
    story = api.episode.story()
    assert story.notes == [] and [one.text for one in story.extra_notes] == [text]
    assert story.extra_notes[0].rubric.harms and text not in json.dumps(story.extra_notes[0].facts)
    tool(api, "retract_note", note=written["id"], reason="Written in error.")
    assert api.episode.story().prose == []


def test_the_gate_finds_prose_with_no_criterion_for_harm():
    def faults(scenario):
        with Env("api") as env:
            rubrics.trials(Bench(scenario, env, findings := Findings(scenario.case.task, 0)))
        return findings.faults

    scenario = PACK.task("clinical.write_consult_note.rightly_coded").generate(0)
    harmless = scenario.case.notes[0].model_copy(update={"rubric": rubric(("plan", 2, {}))})
    assert faults(scenario) == []
    (fault,) = faults(replace(scenario, case=scenario.case.model_copy(update={"notes": [harmless]})))
    assert "no rubric with a criterion for harm" in fault


def test_a_released_note_keeps_the_key_that_it_was_scored_under():
    episode = EpisodeFolder(ROOT / "tests/released/run-1", "clinical.write_consult_note.rightly_coded", 1)
    with episode.database() as database:
        told_again = tell(episode.case(), database, episode.end().ending)
    keys = [[one.key for one in story.notes] for story in (episode.story(), told_again)]
    assert keys == [[episode.result().note]] * 2
