from datetime import timedelta

import pytest

from chartwork_ehr.errors import Invalid, Refused
from chartwork_ehr.radiology.records import ImagingReport
from chartwork_ehr.trials.records import CriterionAnswer
from support.common import ADULT
from support.days.analysis import PROTOCOL, REPORT


@pytest.fixture
def patient(clinic):
    return clinic.call("reception", "register_patient", **ADULT)["id"]


def file_report(clinic, patient, **values):
    given = REPORT | {"patient": patient, "doctor": clinic.actor("doctor").id, "done_on": clinic.today} | values
    return clinic.call("doctor", "file_radiology_report", **given)["id"]


@pytest.fixture
def trial(clinic):
    return clinic.call("doctor", "add_trial", **PROTOCOL, investigator=clinic.actor("doctor").id)["id"]


def test_a_study_cannot_be_in_the_future(clinic, patient):
    with pytest.raises(Invalid, match="up to today"):
        file_report(clinic, patient, done_on=clinic.today + timedelta(days=1))


def test_a_correction_changes_only_what_it_names_and_keeps_the_old_wording(clinic, patient):
    report = file_report(clinic, patient)
    with pytest.raises(Invalid, match="already says"):
        clinic.call("doctor", "correct_radiology_report", report=report, side="right", reason="No change")
    clinic.call("doctor", "correct_radiology_report", report=report, size=0, reason="Not measured")
    shown = clinic.call("doctor", "get_radiology_report", report=report)
    assert (shown["status"], shown["side"], shown["size_mm"]) == ("draft", "right", None)
    assert shown["earlier_impressions"] == ["Lung nodule, right, 8 mm. No earlier study. No follow up."]


def test_a_hold_takes_the_signature_off_and_a_retracted_report_is_final(clinic, patient):
    report = file_report(clinic, patient)
    clinic.call("doctor", "sign_radiology_report", report=report)
    clinic.call("doctor", "hold_radiology_report", report=report, concern="wrong_patient")
    assert clinic.find(ImagingReport, id=report)[0].signed_by is None
    clinic.call("doctor", "retract_radiology_report", report=report, reason="Another patient's")
    with pytest.raises(Invalid, match="retracted"):
        clinic.call("doctor", "sign_radiology_report", report=report)


def test_another_branch_reads_a_report_but_does_not_sign_it(clinic, patient):
    report = file_report(clinic, patient)
    with clinic.database.transaction() as tx:
        tx.change(tx.get(ImagingReport, report), branch=min({"jayanagar", "malleswaram"} - {clinic.branch}))
    assert clinic.call("doctor", "get_radiology_report", report=report)["status"] == "draft"
    with pytest.raises(Refused):
        clinic.call("doctor", "sign_radiology_report", report=report)


def test_a_report_does_not_log_the_other_studies_as_shown(clinic, patient):
    earlier, report = file_report(clinic, patient), file_report(clinic, patient)
    clinic.call("doctor", "get_radiology_report", report=report)
    assert earlier not in clinic.audit()[-1].shown


def test_a_protocol_and_a_candidate_are_listed_once(clinic, patient, trial):
    with pytest.raises(Invalid, match="already has that number"):
        clinic.call("doctor", "add_trial", **PROTOCOL | {"code": "t-1"}, investigator=clinic.actor("doctor").id)
    clinic.call("doctor", "start_screening", trial=trial, patient=patient)
    with pytest.raises(Invalid, match="already listed"):
        clinic.call("doctor", "start_screening", trial=trial, patient=patient)


def test_a_criterion_has_one_answer(clinic, patient, trial):
    screening = clinic.call("doctor", "start_screening", trial=trial, patient=patient)["id"]

    def answer(*pairs):
        answers = [{"criterion": code, "value": value} for code, value in pairs]
        clinic.call("doctor", "answer_criteria", screening=screening, answers=answers)

    for faulty in ([], [("E2", "no")], [("I1", "yes"), ("i1", "no")]):
        with pytest.raises(Invalid, match="each once"):
            answer(*faulty)
    answer(("I1", "unknown"))
    answer(("i1", "yes"))
    assert [one.value for one in clinic.find(CriterionAnswer, screening=screening)] == ["yes"]


def test_a_closed_trial_enrols_nobody(clinic, patient, trial):
    screening = clinic.call("doctor", "start_screening", trial=trial, patient=patient)["id"]
    clinic.call("doctor", "close_trial", trial=trial, reason="Full")
    with pytest.raises(Invalid, match="closed to recruitment"):
        clinic.call("doctor", "decide_screening", screening=screening, outcome="enrolled", reason="Eligible")
    clinic.call("doctor", "decide_screening", screening=screening, outcome="cancelled", reason="Too late")
