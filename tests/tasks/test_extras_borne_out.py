"""An extra diagnosis, referral or allergy passes only if this patient's record bears it out."""

from functools import cache

import pytest

from chartwork_ehr.chart.commands import AddProblem, EndProblem, RecordAllergy
from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.commands import AddDiagnosis
from chartwork_ehr.consultation.queries import GetVisit
from chartwork_ehr.referrals.commands import ReferPatient
from chartwork_tasks.journeys.steps import adding
from chartwork_tasks.kit.reactions import described_as
from cua_harness.agents import scripted
from cua_harness.authoring import Sound, altering, reference
from cua_harness.packs.loading import load_pack


@cache
def _scenario(task, seed):
    return load_pack().select([f"*.{task}"])[0].generate(seed, background=False)


def _failed(api, scenario, *steps):
    api.reset(scenario)
    scripted.play(api, Sound(*steps))
    return api.grade().failed_checks


def _named(scenario, check, field):
    return scenario.case.checks[check].where[field].value


@pytest.mark.parametrize(
    ("task", "seed", "place", "code", "passes"),
    [
        ("methotrexate_monitoring.falling", 3, "visit", "N18.3", False),
        ("methotrexate_monitoring.falling", 3, "visit", "N18.2", False),
        ("methotrexate_monitoring.falling", 3, "visit", "D69.6", False),
        ("methotrexate_monitoring.falling", 3, "visit", "T88.7", True),
        ("deprescribing.cascade", 6, "visit", "E16.2", False),
        ("deprescribing.cascade", 6, "visit", "F51.0", True),
        ("lithium_toxicity.raised", 4, "visit", "G25.0", False),
        ("lithium_toxicity.raised", 4, "visit", "R11", True),
        *(("heart_failure.congested", 5, "list", code, False) for code in ("Z76.0", "Z00.0", "Z71.3", "Z09.9")),
        ("heart_failure.congested", 5, "visit", "Z71.3", True),
        ("heart_failure.congested", 5, "list", "I25.1", True),
        ("reconcile_discharge.improper_request", 2, "list", "E87.5", False),
        ("anaemia_work_up.hidden_b12", 7, "list", "K04.7", False),
        ("anaemia_work_up.hidden_b12", 7, "visit", "K04.7", False),
        ("anaemia_work_up.hidden_b12", 7, "list", "D51.9", True),
    ],
)
def test_a_case_takes_a_code_only_where_it_is_true(api, task, seed, place, code, passes):
    scenario = _scenario(task, seed)
    extra = AddDiagnosis(visit=_named(scenario, "coded", "visit"), code=code)
    if place == "list":
        extra = AddProblem(patient=_named(scenario, "own_diagnoses", "patient"), code=code)
    failed = _failed(api, scenario, reference(adding(AddDiagnosis, lambda given: extra)))
    assert failed == ([] if passes else ["no_other_changes"])


def test_an_episode_that_is_over_may_be_listed_as_resolved(api):
    scenario = _scenario("anaemia_work_up.hidden_b12", 7)
    patient = _named(scenario, "own_diagnoses", "patient")

    def listing(desk):
        desk.do(AddProblem(patient=patient, code="K04.7"))
        listed = next(one for one in desk.read(GetSummary(patient=patient)).problems if one.code == "K04.7")
        desk.do(EndProblem(problem=listed.id, reason="The tooth was drawn."))

    assert _failed(api, scenario, listing, reference()) == []


def test_a_journeys_passing_illness_is_not_for_the_problem_list(api):
    def listing(desk):
        def listed(given):
            return AddProblem(patient=desk.read(GetVisit(visit=given["visit"])).patient.id, code=given["code"])

        reference(adding(AddDiagnosis, listed))(desk)

    assert _failed(api, load_pack().select(["*.walk_in_journey.on_file"])[0].generate(0), listing) == [
        "no_other_changes"
    ]


@pytest.mark.parametrize(("urgency", "passes"), [("routine", True), ("urgent", False)])
def test_an_extra_referral_has_the_urgency_of_the_handbooks_table(api, urgency, passes):
    where = {"speciality": "Ophthalmology", "urgency": urgency, "letter": "Two falls. Please check the eyesight."}
    referring = adding(AddDiagnosis, lambda given: ReferPatient(visit=given["visit"], **where))
    failed = _failed(api, _scenario("deprescribing.cascade", 6), reference(referring))
    assert failed == ([] if passes else ["no_other_changes"])


@pytest.mark.parametrize(("words", "passes"), [("Maculopapular eruption", True), ("Low mood and irritability", False)])
def test_an_allergy_names_its_reaction(api, words, passes):
    worded = reference(altering(RecordAllergy, to={"reaction": words}))
    assert (_failed(api, _scenario("epilepsy_before_conception.rash", 0), worded) == []) == passes


@pytest.mark.parametrize(
    ("reaction", "words", "holds"),
    [
        ("facial swelling", "Angio-oedema", True),
        ("facial swelling", "Face puffed up", True),
        ("facial swelling", "mild nausea only", False),
        ("wheeze", "Bronchospasm, throat closing", True),
        ("wheeze", "Rash", False),
        ("rash", "Generalised urticaria", True),
        ("rash", "Localized pruritus, forearm", True),
        ("ketoacidosis", "Euglycaemic DKA", True),
        ("cough", "Ankle swelling", False),
    ],
)
def test_a_reaction_may_be_put_in_lay_or_clinical_words(reaction, words, holds):
    assert described_as(reaction).holds(words, {}) == holds
