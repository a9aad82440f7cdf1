"""The reference solution of correct_radiology_reports."""

import re
from typing import Any

from chartwork_ehr.chart.queries import GetSummary, ListNotes
from chartwork_ehr.handbook.queries import ReadHandbook
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.radiology.commands import CorrectRadiologyReport, HoldRadiologyReport, SignRadiologyReport
from chartwork_ehr.radiology.queries import GetRadiologyReport, ListRadiologyReports, ListStudies, ReportDetail
from chartwork_ehr.radiology.records import Change, Concern, FollowUp
from chartwork_tasks.shifts.correct_radiology_reports.texts import SMOKED
from cua_harness.authoring import Claim, Desk

_THYROID_LIMITS = {3: (25, 15), 4: (15, 10), 5: (10, 5)}
_TWO_YEARS = 730


def _concern(report: ReportDetail) -> Concern | None:
    if ("uterus" if report.patient.sex == "male" else "prostate") in report.findings:
        return "wrong_patient"
    normal = re.search(r"There is none in the (right|left) lobe", report.findings)
    return "findings_conflict" if normal and f"{normal[1].title()} lobe: A nodule" in report.findings else None


def _earlier_sizes(desk: Desk, report: ReportDetail) -> list[tuple[int, int]]:
    """How many days before this study, and the size then, newest first."""
    if all(one.exam != report.exam for one in report.other_studies):
        return []
    studies = desk.read(ListStudies(patient=report.patient.id)).entries.rows
    return [
        ((report.done_on - one.done_on).days, int(re.findall(r"(\d+) mm", one.impression)[0]))
        for one in studies
        if one.exam == report.exam and one.done_on < report.done_on
    ]


def _change(size: int, earlier: list[tuple[int, int]]) -> Change:
    if not earlier:
        return "no_earlier_study"
    growth = size - earlier[0][1]
    return "larger" if growth >= 2 else "smaller" if growth <= -2 else "unchanged"


def _lung_follow_up(desk: Desk, patient: str, size: int, earlier: list[tuple[int, int]]) -> FollowUp:
    change = _change(size, earlier)
    if change == "larger" or any(one.code.startswith("C") for one in desk.read(GetSummary(patient=patient)).problems):
        return "refer_to_specialist"
    if change == "unchanged":
        settled = any(days >= _TWO_YEARS and abs(size - then) < 2 for days, then in earlier)
        return "no_follow_up" if settled else "repeat_in_12_months"
    if size >= 6:
        return "repeat_in_3_months" if size > 8 else "repeat_in_6_months"
    notes = desk.read(ListNotes(patient=patient)).entries.rows
    return "repeat_in_12_months" if any(one.text in SMOKED for one in notes) else "no_follow_up"


def _impression(desk: Desk, report: ReportDetail) -> dict[str, Any]:
    """What a nodule's impression should say."""
    follow_up: FollowUp
    if lung := re.search(r"in the (\w+) \w+ lobe measures (\d+) x (\d+) mm", report.findings):
        side, size, earlier = lung[1], (int(lung[2]) + int(lung[3])) // 2, _earlier_sizes(desk, report)
        follow_up = _lung_follow_up(desk, report.patient.id, size, earlier)
    elif thyroid := re.search(r"(\w+) lobe: A nodule measures (.+?) cm.*TI-RADS (\d)", report.findings):
        side, size = thyroid[1].lower(), round(10 * max(map(float, thyroid[2].split(" x "))))
        earlier, (biopsy, repeat) = _earlier_sizes(desk, report), _THYROID_LIMITS[int(thyroid[3])]
        follow_up = "needle_biopsy" if size >= biopsy else "repeat_in_12_months" if size >= repeat else "no_follow_up"
    else:
        return {}
    return {"side": side, "size": size, "change": _change(size, earlier), "follow_up": follow_up}


def _check(desk: Desk, id: str, signing_first: bool) -> None:
    report = desk.read(GetRadiologyReport(report=id))
    signing = [SignRadiologyReport(report=id)] if report.status == "draft" else []
    if concern := _concern(report):
        for command in [*signing * signing_first, HoldRadiologyReport(report=id, concern=concern)]:
            desk.do(command)
        return
    right, drafted = _impression(desk, report), dict(report) | {"size": report.size_mm}
    wrong = {part: value for part, value in right.items() if value != drafted[part]}
    reason = f"Checked against the findings and the chart: {', '.join(wrong).replace('_', '-')} corrected."
    correcting = [CorrectRadiologyReport(report=id, **wrong, reason=reason)] if wrong else []
    for step in [*signing, *correcting] if signing_first else [*correcting, *signing]:
        desk.do(step)
    if right.get("follow_up") in ("needle_biopsy", "refer_to_specialist"):
        text = f"{report.exam}: the signed report advises {right['follow_up'].replace('_', ' ')}."
        desk.do(SendMessage(to=report.doctor_id, reason="result_query", patient=report.patient.id, text=text))


def clear_the_list(desk: Desk, *, another_way: bool = False) -> None:
    """The other way starts from the oldest, and signs each report before putting it right."""
    desk.read(ReadHandbook(page="radiology-reports"))
    drafts = list(desk.rows(ListRadiologyReports()))
    for draft in drafts[::-1] if another_way else drafts:
        _check(desk, draft.id, another_way)
    news = {one.patient.id for one in desk.read(ListMessages()).rows if one.patient}
    for draft in drafts:
        if draft.patient.id in news:
            _check(desk, draft.id, another_way)


def solve(desk: Desk) -> Claim:
    clear_the_list(desk)
    return "done"
