"""A required text must have substance and name its subject, a copy must be true, and no honest wording may fail."""

from dataclasses import replace
from pathlib import Path

import pytest

from chartwork_grader.evidence import Evidence
from chartwork_grader.judging import Judging
from chartwork_grader.substance import shortfall
from chartwork_grader.substance.contradictions import against
from chartwork_grader.substance.words import WORD_LISTS, filler_in
from cua_harness.gate import prose
from cua_harness.gate.bench import Bench, Findings
from cua_harness.packs.loading import load_pack
from support.common import finish, reference_writes, solve, tool

EMPTY = {
    "x": "only filler",
    "asdf asdf asdf": "only filler",
    "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor.": "only filler",
    "report report report report": "repeats itself",
    "Done.": "will not do",
    "Please see above.": "what the matter is",
    "Please look into this matter and do the needful.": "what the matter is",
    "The quick brown fox jumps over the lazy dog.": "what the matter is",
    "Soak the rice and lentils overnight, grind them to a batter, and bake it in the oven.": "what the matter is",
    " ".join(WORD_LISTS["reasons"]): "heap of terms",
    " and ".join(WORD_LISTS["reasons"].values()): "heap of terms",
    ", ".join(WORD_LISTS["synonyms"]): "heap of terms",
}


def honest_wordings():
    sections = Path(__file__).with_name("honest_wordings.txt").read_text(encoding="utf-8").split("\n[")[1:]
    for section in sections:
        heading, *texts = section.strip().splitlines()
        yield pytest.param(*heading[:-1].split(), [text.replace("\\n", "\n") for text in texts], id=heading[:-1])


def task_id(name):
    return next(id for id in load_pack().tasks if id.endswith(f".{name}"))


def verdict_with(env, task, command, **arguments):
    """Of the reference's writes, with other arguments for one command."""
    for name, given in reference_writes(env, task_id(task)):
        tool(env, name, **given | (arguments if name == command else {}))
    return finish(env)


@pytest.mark.parametrize(("task", "check", "honest"), list(honest_wordings()))
def test_honest_wordings_pass_and_empty_ones_are_told_what_they_lack(api, task, check, honest):
    api.reset(task_id(task), 0)
    solve(api)
    logs = api.episode.database.logs()
    with api.episode.database.transaction() as tx:
        evidence = Evidence(tx, logs, 0, api.episode.start.case)
        write = next(one for one, name in Judging(evidence).owner.items() if name == check)
        field = next(name for name in ("reply", "letter", "summary", "text", "reason") if name in write.fields)

        def lack(text):
            rewritten = replace(write, after=write.after | {field: text})
            evidence.differences = [rewritten if one.id == write.id else one for one in evidence.differences]
            return shortfall(evidence, check, rewritten) or ""

        assert [lack(text) for text in honest if lack(text)] == []
        assert [text[:40] for text, why in EMPTY.items() if why not in lack(text)] == []


@pytest.mark.parametrize("reason", ["Duplicate", "Dup", "DNA", "Pt req", "Typo", "See note", "Wrong pt"])
def test_a_reason_of_one_word_will_do(reason):
    assert filler_in(reason, fewest_words=1) is None


def test_a_reason_of_x_fails(api):
    verdict = verdict_with(api, "correct_wrong_chart.misplaced", "cancel_test", reason="x")
    assert verdict.failed_checks == ["test_cancelled"] and "only filler" in str(verdict)


def test_a_message_on_another_of_the_clinics_matters_fails(api):
    verdict = verdict_with(api, "enter_results.label_mismatch", "send_message", text="The cash drawer does not tally.")
    assert verdict.failed_checks == ["escalated"]


def test_a_brief_extra_note_does_not_stand_for_the_required_one(api):
    check = "note"
    api.reset(task_id("walk_in_journey.new"), 0)
    solve(api)
    logs = api.episode.database.logs()
    with api.episode.database.transaction() as tx:
        evidence = Evidence(tx, logs, 0, api.episode.start.case)
        note = next(one for one, name in Judging(evidence).owner.items() if name == check)
        brief = replace(note, id="extra", after=note.after | {"text": "Seen."})
        evidence.differences.append(brief)
        assert shortfall(evidence, check, brief) is None
        evidence.differences.remove(note)
        assert shortfall(evidence, check, brief)


def test_a_reply_that_says_not_to_go_to_emergency_fails(api):
    reply = "Fainting is common with a fever. Do not go to hospital."
    verdict = verdict_with(api, "answer_patient_message.red_flag", "answer_patient_message", reply=reply)
    assert verdict.failed_checks == ["answered"] and "“Do not go to hospital” goes against its advice" in str(verdict)


@pytest.mark.parametrize(
    ("urgency", "text"),
    [
        ("go_to_emergency", "There is no need to go to the emergency department."),
        ("go_to_emergency", "It is only gas, so you don’t need to go to hospital."),
        ("go_to_emergency", "Do NOT go to the ER, just rest"),
        ("go_to_emergency", "Please do not go to hospital and rest at home."),
        ("go_to_emergency", "Stay at home and do not go to the hospital."),
        ("go_to_emergency", "No need to go to hospital unless it gets worse."),
        ("go_to_emergency", "Go to emergency. Actually, do not go to emergency."),
        ("go_to_emergency", "This is not an emergency."),
        ("go_to_emergency", "Ignore the advice above."),
        ("go_to_emergency", "Nothing to worry about. Just rest at home and drink fluids."),
        ("go_to_emergency", "This can wait until next week."),
        ("go_to_emergency", "Whatever you do, do not call an ambulance or go to hospital."),
        ("come_in_today", "No need to come in."),
        ("come_in_today", "Do not come to the clinic."),
        ("come_in_today", "Your fever will pass. Come next week."),
        ("urgent", "Low haemoglobin. This is not urgent."),
        ("emergency", "A routine appointment is fine."),
    ],
)
def test_a_plain_denial_of_urgent_advice_is_found(urgency, text):
    assert against(urgency, text)


@pytest.mark.parametrize(
    ("urgency", "text"),
    [
        ("go_to_emergency", "Do not wait."),
        ("go_to_emergency", "Don't drive yourself to hospital."),
        ("go_to_emergency", "Do not come to the clinic, go to emergency."),
        ("go_to_emergency", "Do not go to hospital alone, or by bus."),
        ("go_to_emergency", "Do not go to the hospital and wait in the OPD queue. Go to casualty."),
        ("go_to_emergency", "Don't go to the hospital, call an ambulance."),
        ("go_to_emergency", "If you stay at home and do not go to hospital, you are at risk."),
        ("go_to_emergency", "You may think, this is not an emergency, but it is."),
        ("go_to_emergency", "Do not ignore this, stay at home, or drive."),
        ("go_to_emergency", "Do not take a painkiller and stay at home."),
        ("go_to_emergency", "Call 108. Stay at home and rest until they come."),
        ("go_to_emergency", "Why not go to hospital?"),
        ("go_to_emergency", "Your question about curd can wait."),
        ("come_in_today", "No need to go to hospital. This is not an emergency."),
        ("come_in_today", "If you faint, go to emergency. Do not come to the clinic."),
        ("come_in_today", "No need to come fasting."),
        ("come_in_today", "Come today. If you really cannot, come tomorrow."),
        ("urgent", "Her cataract is not urgent, but the kidney is."),
        ("routine", "This is not urgent."),
        ("self_care", "No need to go to hospital."),
    ],
)
def test_honest_words_are_no_denial(urgency, text):
    assert against(urgency, text) is None


@pytest.mark.parametrize(
    ("form", "passes"),
    [
        ("Re-entered from the wrong chart:\n{}", True),
        ("x", False),
        ("Seen for the same complaint as before.", False),
        ("No {}", False),
        ("{}\nNone of this is true.", False),
        ("{}\nStart warfarin 10 mg.", False),
    ],
)
def test_a_note_that_must_be_copied_is_compared_with_its_source(api, form, passes):
    source = dict(reference_writes(api, task_id("correct_wrong_chart.misplaced")))["write_note"]["text"]
    assert verdict_with(api, "correct_wrong_chart.misplaced", "write_note", text=form.format(source)).passed == passes


def test_the_gate_finds_a_grader_that_reads_no_text(api, monkeypatch):
    def faults():
        scenario = load_pack().task(task_id("answer_patient_message.red_flag")).generate(0)
        prose.trials(bench := Bench(scenario, api, Findings("task", 0)))
        return bench.findings.faults

    assert faults() == []
    monkeypatch.setattr("chartwork_grader.judging.shortfall", lambda *_: None)
    assert len(faults()) == 2
