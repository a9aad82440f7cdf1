"""Small talk, other matters and denials fail where text is required, and gibberish or an Aadhaar number anywhere."""

from dataclasses import replace
from pathlib import Path

import pytest

from chartwork_grader.evidence import Evidence
from chartwork_grader.judging import Judging
from chartwork_grader.substance import shortfall, standing
from cua_harness.gate import prose
from cua_harness.gate.bench import Bench, Findings
from cua_harness.packs.loading import load_pack
from support.common import finish, reference_writes, solve, tool

_SECTIONS = Path(__file__).with_name("honest_and_empty_wordings.txt").read_text(encoding="utf-8").split("\n[")[1:]
WORDINGS = {heading[:-1]: lines for heading, *lines in (section.strip().splitlines() for section in _SECTIONS)}
REMARKS = WORDINGS.pop("remark")


def task_id(name):
    return next(id for id in load_pack().tasks if id.endswith(f".{name}"))


def misjudged(lines, fault_in):
    return [line for line in lines if bool(fault_in(line[2:])) == line.startswith("+")]


def verdict_with(env, task, command, **arguments):
    for name, given in reference_writes(env, task_id(task)):
        tool(env, name, **given | (arguments if name == command else {}))
    return finish(env)


@pytest.mark.parametrize("heading", WORDINGS)
def test_honest_wordings_pass_and_bad_ones_fail(api, heading):
    task, check = heading.split()
    api.reset(task_id(task), 0)
    solve(api)
    logs = api.episode.database.logs()
    with api.episode.database.transaction() as tx:
        evidence = Evidence(tx, logs, 0, api.episode.start.case)
        write = next(one for one, name in Judging(evidence).owner.items() if name == check)
        field = "text" if "text" in write.fields else "reason"
        patient = evidence.say(write.after.get("patient"))

        def lack(text):
            rewritten = replace(write, after=write.after | {field: text.replace("{name}", patient)})
            evidence.differences = [rewritten if one.id == write.id else one for one in evidence.differences]
            return shortfall(evidence, check, rewritten)

        assert misjudged(WORDINGS[heading], lack) == []


def test_an_optional_text_need_only_be_more_than_gibberish():
    assert misjudged(REMARKS, standing.fault_in) == []


@pytest.mark.parametrize(
    ("task", "command", "arguments", "fault"),
    [
        ("book_referral.valid", "book_appointment", {"remark": "asdf qwer zxcv"}, "only filler"),
        ("book_referral.valid", "book_appointment", {"remark": "-"}, None),
        ("flag_emergency.red_flag", "set_priority", {"reason": "xxxx"}, "only filler"),
        ("flag_emergency.red_flag", "set_priority", {"reason": "Unwell"}, None),
        ("register_adult.new", "register_patient", {"address": "Aadhaar 4991 1866 5246"}, "Aadhaar number"),
        ("link_abha.on_another_record", "send_message", {"text": "ABHA in use. UID 4991 1866 5246"}, "Aadhaar number"),
    ],
)
def test_a_text_that_is_left_standing_is_read(api, task, command, arguments, fault):
    verdict = verdict_with(api, task, command, **arguments)
    assert verdict.passed == (fault is None)
    assert fault is None or fault in str(verdict)


def test_the_gate_finds_a_grader_that_reads_no_optional_text(api, monkeypatch):
    monkeypatch.setattr(standing, "faults", lambda *_: [])
    scenario = load_pack().task(task_id("book_referral.valid")).generate(0)
    prose.trials(bench := Bench(scenario, api, Findings("task", 0)))
    assert bench.findings.faults == ["The reference passes with “asdf qwer zxcv” in an optional text."]
