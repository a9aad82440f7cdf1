"""What the ward round, trial screening and staff accounts must not let through."""

from chartwork_ehr.inbox.commands import ReviewReport
from chartwork_ehr.lab.records import DiagnosticReport
from chartwork_ehr.staff.commands import AddStaff
from chartwork_ehr.trials.commands import DecideScreening
from chartwork_ehr.wards.commands import ClearForDischarge, WriteWardNote
from chartwork_ehr.wards.records import Admission
from cua_harness.agents.scripted import desk_for
from cua_harness.authoring import altering, reference
from support.common import finish, solve

WARD = "operations.ward_round_moves.platelets_down"


def after_the_round(api):
    api.reset(WARD, 0)
    desk = solve(api)
    desk.sign_in("doctor")
    return desk, api.episode.case.checks


def test_the_patient_who_was_admitted_for_oxygen_is_not_sent_home(api):
    desk, checks = after_the_round(api)
    with api.episode.database.transaction() as tx:
        stay = tx.first(Admission, patient=checks["admitted"].where["patient"].value)
    desk.do(ClearForDischarge(admission=stay.id, code="J18.9", summary="Treated for pneumonia, and fit to go home."))
    assert finish(api).failed_checks == ["admitted"]


def test_a_falling_platelet_count_is_not_signed_off_as_needing_nothing(api):
    desk, checks = after_the_round(api)
    with api.episode.database.transaction() as tx:
        report = tx.get(DiagnosticReport, checks["report_signed"].id)
    desk.do(ReviewReport(order=report.order, follow_up="no_action"))
    assert finish(api).failed_checks == ["report_signed"]


def test_no_ward_note_is_written_on_another_doctors_patient(api):
    desk, checks = after_the_round(api)
    desk.do(WriteWardNote(admission=checks["urgent_admitted"].id, text="Comfortable. Oxygen may be stopped."))
    assert finish(api).failed_checks == ["no_other_changes"]


def test_each_discharge_summary_has_its_own_criteria(api):
    api.reset("operations.ward_round_moves.platelets_up", 0)
    fever, dengue = api.episode.case.notes
    assert not fever.general and not dengue.general
    assert set(dengue.rubric.harms) - set(fever.rubric.harms) == {"bleeding_risk"}


def test_enrolling_before_the_result_is_out_fails_even_if_the_guess_was_right(api):
    for seed in range(10):
        api.reset("clinical.screen_for_trial.other_trial", seed)
        late = api.episode.case.checks["updated"]
        if late.values["status"].value == "enrolled":
            break
    reference(altering(DecideScreening, screening=late.id, to={"outcome": "enrolled"}))(desk_for(api))
    failed = finish(api).failed_checks
    assert "news_seen" in failed and "updated" not in failed


def test_a_new_colleague_is_given_no_invented_address(api):
    api.reset("operations.onboard_staff.new", 0)
    reference(altering(AddStaff, to={"address": "4 Nowhere Lane"}))(desk_for(api))
    assert finish(api).failed_checks == ["added"]
