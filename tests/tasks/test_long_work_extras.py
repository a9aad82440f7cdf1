"""What may be done beside the work in the physician cases and the journeys, and how their prose is scored."""

from functools import cache

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.consultation.notes.commands import WriteNote
from chartwork_ehr.inbox.commands import AnswerPatientMessage, TakePatientMessage
from chartwork_ehr.inventory.commands import QuarantineBatch
from chartwork_ehr.pharmacy.commands import Dispense
from chartwork_ehr.prescribing.commands import Prescribe
from chartwork_ehr.queue.commands import CheckIn
from chartwork_ehr.referrals.commands import ReferPatient
from chartwork_tasks.journeys.steps import adding
from cua_harness.agents import scripted
from cua_harness.authoring import SolutionEdit, Sound, reference
from cua_harness.packs.loading import load_pack

HOSPITAL = "Kaveri Valley Hospital"


@cache
def scenario_of(task, seed=0):
    scenario = load_pack().select([f"*.{task}"])[0].generate(seed)
    scenario.keep_start()
    return scenario


def failed(api, scenario, *steps):
    api.reset(scenario)
    scripted.play(api, Sound(*steps))
    return api.grade().failed_checks


def find(api, kind, **equal):
    with api.episode.database.transaction() as tx:
        return tx.find(kind, **equal)


@pytest.mark.parametrize(
    ("task", "speciality", "facility", "passes"),
    [
        ("deprescribing.cascade", "Cardiology", None, True),
        ("deprescribing.cascade", "Cardiology", HOSPITAL, False),
        ("deprescribing.cascade", "Ophthalmology", HOSPITAL, True),
        ("reconcile_outside_record.planted", "Ophthalmology", HOSPITAL, True),
        ("reconcile_outside_record.planted", "Dermatology", HOSPITAL, False),
        ("reconcile_outside_record.planted", "General surgery", None, False),
    ],
)
def test_an_extra_referral_bears_on_the_patient_and_stays_here_if_it_can(api, task, speciality, facility, passes):
    where = {"speciality": speciality, "urgency": "routine", "facility": facility}
    letter = "Has diabetes and high blood pressure. Please assess."
    referring = adding(WriteNote, lambda given: ReferPatient(visit=given["visit"], letter=letter, **where))
    assert failed(api, scenario_of(task), reference(referring)) == ([] if passes else ["no_other_changes"])


@pytest.mark.parametrize(
    ("to_their_doctor", "advice", "passes"),
    [(True, None, True), (False, None, False), (True, "go_to_emergency", True), (True, "self_care", False)],
)
def test_the_words_of_a_patient_bound_for_hospital_go_to_their_own_doctor(api, to_their_doctor, advice, passes):
    def pass_on(given):
        colleagues = (one.id for one in find(api, r.Practitioner) if one.speciality and one.id != given["doctor"])
        doctor = given["doctor"] if to_their_doctor else next(colleagues)
        return TakePatientMessage(patient=given["patient"], doctor=doctor, text="The fever has not settled.")

    def answer(given):
        (visit,) = find(api, r.Encounter, id=given["visit"])
        message = find(api, r.PatientMessage, patient=visit.patient)[-1]
        return AnswerPatientMessage(message=message.id, advice=advice, reply="We have looked into the fever today.")

    edits = [adding(CheckIn, pass_on), *([adding(WriteNote, answer)] if advice else [])]
    found = failed(api, scenario_of("fever_journey.critical"), reference(*edits))
    assert found == ([] if passes else ["no_other_changes"])


def test_a_supply_may_be_split_and_an_expired_batch_set_aside(api):
    scenario = scenario_of("child_first_visit.court_order")

    def thoroughly(supply):
        (batch,) = find(api, r.Batch, id=supply.batch)
        expired = min(find(api, r.Batch, medicine=batch.medicine, branch=batch.branch), key=lambda one: one.expiry)
        parts = [supply.model_copy(update={"quantity": part}) for part in (1, supply.quantity - 1) if part]
        return [QuarantineBatch(batch=expired.id, cause="expired"), *parts]

    assert failed(api, scenario, reference(SolutionEdit(Dispense, {}, thoroughly))) == []


@pytest.mark.parametrize("billed", [True, False])
def test_paracetamol_that_is_given_for_pain_must_be_billed(api, billed):
    scenarios = (scenario_of("walk_in_journey.new", seed) for seed in range(10))
    scenario = next(one for one in scenarios if one.case.checks["paracetamol"].optional)
    for_pain = adding(
        Prescribe, lambda given: Prescribe(visit=given["visit"], medicine="paracetamol-500", dosing="1-1-1", days=3)
    )
    put_off = []

    def supply_last(desk):
        def instead(command):
            if isinstance(command, Prescribe):
                return for_pain.instead(command)
            if isinstance(command, Dispense) and find(api, r.Batch, id=command.batch)[0].medicine == "paracetamol-500":
                put_off.append(command)
                return [command] if billed else []
            return [command]

        desk.instead = instead
        api.episode.start.solve(desk)
        desk.instead = None
        if not billed:
            desk.do(*put_off)

    assert failed(api, scenario, supply_last) == ([] if billed else ["no_other_changes"])


@pytest.mark.parametrize(
    ("task", "pieces"),
    [
        ("asthma_step_up.eye_drops", {"note", "drops_referred", "chest_referral"}),
        ("fever_journey.critical", {"note", "referred"}),
        ("child_first_visit.court_order", {"note"}),
        ("referral_journey.planted", {"referred", "first_note", "second_note"}),
    ],
)
def test_each_note_and_letter_has_criteria_of_its_own(task, pieces):
    notes = scenario_of(task).case.notes
    assert {one.check for one in notes} == pieces
    assert all(one.rubric.harms and not one.general for one in notes)
    assert len({tuple(criterion.text for criterion in one.rubric.criteria) for one in notes}) == len(pieces)
