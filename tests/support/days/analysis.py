"""A day's work that uses every command of radiology and trials."""

from chartwork_ehr.radiology.queries import GetRadiologyReport, ListRadiologyReports, ListStudies
from chartwork_ehr.trials.queries import GetScreening, GetTrial, ListTrials
from support.common import ADULT

REPORT = {
    "exam": "chest_ct",
    "radiologist": "Dr Test",
    "indication": "Cough",
    "findings": "A nodule of 8 x 6 mm in the left lung.",
    "conclusion": "Lung nodule",
    "side": "right",
    "size": 8,
}
PROTOCOL = {
    "code": "T-1",
    "title": "A test trial",
    "sponsor": "Test Pharma",
    "summary": "For twelve weeks.",
    "inclusion": "Age: 18 or more.\n\nAsthma: for a year.",
    "exclusion": "Smokes.",
}


def _radiology(shift, desk, patient):
    do, filed = shift.do, REPORT | {"patient": patient, "doctor": shift.doctors[1], "done_on": desk.today}
    do("retract_radiology_report", report=do("file_radiology_report", **filed), reason="Another patient's")
    report = do("file_radiology_report", **filed)
    assert [one.id for one in desk.read(ListRadiologyReports()).rows] == [report]
    do("hold_radiology_report", report=report, concern="findings_incomplete", remark="Which lobe?")
    assert desk.read(GetRadiologyReport(report=report)).concern == "findings_incomplete"
    do("correct_radiology_report", report=report, side="left", size=7, reason="As in the findings")
    do("sign_radiology_report", report=report)
    do("correct_radiology_report", report=report, follow_up="repeat_in_6_months", reason="By its size")
    assert len(desk.read(GetRadiologyReport(report=report)).earlier_impressions) == 2
    assert {one.status for one in desk.read(ListStudies(patient=patient)).entries.rows} == {
        "signed",
        "entered-in-error",
    }


def _trials(shift, desk, patient):
    do = shift.do
    trial = do("add_trial", **PROTOCOL, investigator=shift.doctors[1])
    do("file_trial_letter", trial=trial, sender="Ethics committee", text="Approved.")
    screening = do("start_screening", trial=trial, patient=patient)
    for replies in (("yes", "unknown", None), ("yes", "yes", "no")):
        answers = [{"criterion": code, "value": one} for code, one in zip(("I1", "I2", "E1"), replies, strict=True)]
        do("answer_criteria", screening=screening, answers=answers)
        assert tuple(one.answer for one in desk.read(GetScreening(screening=screening)).criteria) == replies
    do("decide_screening", screening=screening, outcome="enrolled", reason="Meets every criterion.")
    do("close_trial", trial=trial, reason="Full")
    assert desk.read(GetTrial(trial=trial)).screenings.rows[0].number == "S-001"
    assert desk.read(ListTrials()).rows[0].enrolled == 1


def work_analysis(shift):
    shift.as_role("reception")
    patient = shift.do("register_patient", **ADULT)
    desk = shift.as_role("doctor")
    _radiology(shift, desk, patient)
    _trials(shift, desk, patient)
