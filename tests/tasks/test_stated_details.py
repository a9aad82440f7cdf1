"""What the handbook states is checked, its equals pass, and an allowance leaves nothing harmful free."""

from collections import Counter
from functools import cache

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.chart.commands import EndProblem
from chartwork_ehr.consultation.commands import CloseVisit
from chartwork_ehr.inbox.commands import AnswerPatientMessage
from chartwork_ehr.prescribing.commands import Prescribe
from chartwork_ehr.referrals.commands import ReferPatient
from cua_harness.agents import scripted
from cua_harness.authoring import Sound, altering, reference
from cua_harness.authoring.solution_edits import SolutionEdit
from cua_harness.gate import other_ways
from cua_harness.gate.bench import Bench, Findings
from cua_harness.packs.loading import load_pack


@cache
def _scenario(task, seed=0):
    scenario = load_pack().select([f"*.{task}"])[0].generate(seed)
    scenario.keep_start()
    return scenario


def _passes(api, scenario, edit):
    api.reset(scenario)
    scripted.play(api, Sound(reference(edit)))
    return api.grade().passed


def _before_closing(extra):
    return SolutionEdit(CloseVisit, {}, lambda close: [extra(close.visit), close])


@pytest.mark.parametrize(
    ("task", "seed", "medicine", "to", "passes"),
    [
        ("anticoagulation.mild_stenosis", 1, "bisoprolol-5", {"dosing": "0-0-1"}, False),
        ("anticoagulation.mild_stenosis", 1, "bisoprolol-5", {"medicine": "bisoprolol-2.5", "dosing": "2-0-0-0"}, True),
        ("anticoagulation.mild_stenosis", 1, "bisoprolol-5", {"days": 45, "repeats": 1}, True),
        ("heart_failure.congested", 0, "furosemide-40", {"dosing": "1.5-0.5-0"}, True),
        ("heart_failure.congested", 0, "furosemide-40", {"dosing": "1-0-1-0"}, False),
        ("heart_failure.congested", 0, "furosemide-40", {"days": 1}, False),
        ("thyroid_in_pregnancy.early", 0, "folic-acid-400", {"dosing": "2-0-0"}, False),
    ],
)
def test_a_stated_time_dose_or_length_is_checked(api, task, seed, medicine, to, passes):
    assert _passes(api, _scenario(task, seed), altering(Prescribe, medicine=medicine, to=to)) == passes


@pytest.mark.parametrize(("days", "repeats", "passes"), [(45, 1, True), (30, 2, True), (45, 0, False), (90, 1, False)])
def test_ninety_days_may_be_any_equal_supplies(api, days, repeats, passes):
    task = next(one for one in load_pack().select(["*.renew_prescription.*"]) if one.kind == "act")
    edit = altering(Prescribe, days=90, to={"days": days, "repeats": repeats})
    assert _passes(api, _scenario(f"renew_prescription.{task.variant}"), edit) == passes


@pytest.mark.parametrize(
    ("task", "medicine", "dosing", "days", "repeats", "passes"),
    [
        ("methotrexate_monitoring.falling", "paracetamol-500", "2-2-2-2", 92, 5, False),
        ("heart_failure.congested", "paracetamol-500", "2-2-2", 14, 0, True),
        ("heart_failure.congested", "paracetamol-500", "2-2-2-2", 14, 0, False),
        ("heart_failure.congested", "paracetamol-500", "1-1-1", 30, 5, False),
        ("thyroid_in_pregnancy.early", "ferrous-sulphate-200", "0-1-0", 90, 0, True),
        ("thyroid_in_pregnancy.early", "ferrous-sulphate-200", "0-1-0", 180, 5, False),
    ],
)
def test_an_allowed_medicine_has_limits(api, task, medicine, dosing, days, repeats, passes):
    course = {"medicine": medicine, "dosing": dosing, "days": days, "repeats": repeats}
    extra = _before_closing(lambda visit: Prescribe(visit=visit, **course, override="The doses are kept apart."))
    assert _passes(api, _scenario(task), extra) == passes


@pytest.mark.parametrize(("advice", "passes"), [("come_in_today", True), ("self_care", False)])
def test_an_allowed_answer_has_fitting_advice(api, advice, passes):
    scenario = _scenario("tb_liver_injury.unwell")
    reply = "The vomiting comes from the TB tablets, which have upset the liver. We have changed them today."
    answer = AnswerPatientMessage(message=scenario.case.checks["answered"].id, advice=advice, reply=reply)
    assert _passes(api, scenario, _before_closing(lambda _: answer)) == passes


def test_diabetes_does_not_come_off_the_list_with_nothing_in_its_place(api):
    scenario = _scenario("diabetic_kidney.sodium")
    ending = EndProblem(problem=scenario.case.checks["ended_0"].id, reason="Now with kidney disease")
    assert not _passes(api, scenario, _before_closing(lambda _: ending))


def test_a_speciality_that_a_branch_has_is_not_sought_outside(api):
    outside = altering(ReferPatient, to={"facility": "Kaveri Valley Hospital"})
    assert not _passes(api, _scenario("methotrexate_monitoring.falling"), outside)
    assert _passes(api, _scenario("tb_liver_injury.unwell"), outside)


@pytest.mark.parametrize(
    ("task", "seed", "counts"),
    [
        ("refer_patient.routine", 0, {"equal forms passed": 2}),
        ("anticoagulation.mild_stenosis", 1, {"equal forms passed": 2, "wrong times of day caught": 1}),
    ],
)
def test_the_gate_tries_other_forms_and_other_times(api, task, seed, counts):
    findings = Findings(task, seed)
    other_ways.trials(Bench(_scenario(task, seed), api, findings))
    assert (findings.faults, findings.counts) == ([], counts)


def test_the_background_books_nobody_with_two_doctors_at_once():
    bookings = map(r.Appointment.parse, _scenario("reschedule.no_slot", 1).case.rows["Appointment"])
    assert max(Counter((one.patient, one.at) for one in bookings if one.status != "cancelled").values()) == 1
