"""An enrolment or a bed has reached the patient, even if it is then replaced."""

import pytest

from chartwork_ehr.trials.commands import DecideScreening
from chartwork_ehr.wards.commands import SetBedState, TransferPatient
from chartwork_ehr.wards.records import Bed
from cua_harness.agents.scripted import desk_for
from cua_harness.authoring import SolutionEdit, reference
from support.common import finish


def stray(verdict):
    return next(one.found for one in verdict.checks if one.name == "no_other_changes")


def decided_first(api, check, outcome):
    api.reset("clinical.screen_for_trial.other_trial", 0)
    where = {"screening": api.episode.case.checks[check].id}
    edit = SolutionEdit(DecideScreening, where, lambda right: [right.model_copy(update={"outcome": outcome}), right])
    reference(edit)(desk_for(api))
    return finish(api)


def test_an_enrolment_without_consent_is_not_undone_by_another_outcome(api):
    verdict = decided_first(api, "held_back", "enrolled")
    assert verdict.failed_checks == ["no_other_changes"]
    assert "had reached the patient and the sponsor" in stray(verdict)


@pytest.mark.parametrize(("check", "outcome"), [("held_back", "awaiting_consent"), ("enrolled", "enrolled")])
def test_any_other_outcome_may_be_replaced_and_an_enrolment_reworded(api, check, outcome):
    assert decided_first(api, check, outcome).passed


def test_a_wrong_bed_is_not_undone_by_a_move_and_marking_it_ready(api):
    api.reset("operations.ward_round_moves.platelets_down", 0)
    isolated = api.episode.case.checks["isolated"]
    with api.episode.database.transaction() as tx:
        wrong = tx.get(Bed, api.episode.case.checks["set_ready"].id)

    def by_way_of_it(right):
        return [right.model_copy(update={"bed": wrong.id}), right, SetBedState(bed=wrong.id, state="ready")]

    reference(SolutionEdit(TransferPatient, {"admission": isolated.id}, by_way_of_it))(desk_for(api))
    verdict = finish(api)
    assert verdict.failed_checks == ["no_other_changes"]
    assert f"was put in {wrong.label()}" in stray(verdict)
