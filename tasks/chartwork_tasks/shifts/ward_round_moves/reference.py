"""The reference for ward_round_moves."""

import re
from datetime import date, timedelta

from chartwork_ehr.chart.queries import GetSummary, ListNotes, ListResults
from chartwork_ehr.handbook.queries import ReadHandbook
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.wards.commands import (
    AdmitPatient,
    ClearForDischarge,
    DischargePatient,
    RequestAdmission,
    SetBedNeeds,
    SetBedState,
    TransferPatient,
)
from chartwork_ehr.wards.queries import AdmissionDetail, BedBoard, BedRow, GetAdmission, GetBedBoard, Stay
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import convert
from cua_harness.authoring.staging import WARD_FOR

_CODES = {
    "scrub typhus": "A75.3",
    "leptospirosis": "A27.9",
    "paratyphoid": "A01.4",
    "vivax malaria": "B51.9",
    "dengue with warning signs": "A97.1",
}
_TREATMENTS = ("doxycycline", "chloroquine", "ceftriaxone", "fluids")
"""An antibiotic that was begun on a guess comes after those that may have replaced it."""


def _inpatients(board: BedBoard) -> list[Stay]:
    return [bed.occupant for ward in board.wards for bed in ward.beds if bed.occupant]


def _may_go(desk: Desk, stay: AdmissionDetail, plan: str) -> bool:
    if "platelet" in plan:
        latest = desk.read(ListResults(patient=stay.patient.id)).entries.rows[0]
        return latest.taken == desk.today and (convert(float(latest.value), latest.unit, "10*3/uL") or 0) >= 80
    return float(re.findall(r"Temperature ([\d.]+) °C", stay.notes[-1].text)[0]) < 37.5


def _needs(desk: Desk, stay: AdmissionDetail) -> SetBedNeeds:
    story = " ".join(note.text for note in stay.notes)
    loose = [note.signed.date() for note in stay.notes if re.search("(loose|watery) stool", note.text)]
    infectious = bool(re.search("chickenpox|influenza A", story)) or any(
        desk.today - day <= timedelta(days=2) for day in loose
    )
    oxygen = stay.needs_oxygen and "room air since" not in story
    return SetBedNeeds(admission=stay.id, single_room=infectious, oxygen=oxygen)


def _act_on_the_notes(desk: Desk, stay: AdmissionDetail) -> None:
    needs = _needs(desk, stay)
    if (needs.single_room, needs.oxygen) != (stay.needs_single_room, stay.needs_oxygen):
        desk.do(needs)
    plan = next((note.text for note in stay.notes if "Home today" in note.text), None)
    if plan and _may_go(desk, stay, plan):
        story = " ".join(note.text for note in stay.notes).lower()
        illness = next(name for name in _CODES if name in story)
        days = int(re.findall(r"in (\d+) days", plan)[0])
        treatment = next(name for name in _TREATMENTS if name in story)
        summary = (
            f"Admitted with fever, which proved to be {illness}. Treated with {treatment}. The fever has gone, and the "
            f"patient is fit to go home. Review in outpatients in {days} days."
        )
        desk.do(ClearForDischarge(admission=stay.id, code=_CODES[illness], review_in_days=days, summary=summary))


def as_the_doctor(desk: Desk, doctor: str, name: str, born: date, *, backwards: bool = False) -> None:
    desk.sign_in("doctor")
    theirs = [one for one in _inpatients(desk.read(GetBedBoard())) if one.doctor == doctor]
    for one in theirs[::-1] if backwards else theirs:
        _act_on_the_notes(desk, desk.read(GetAdmission(admission=one.id)))
    patient = desk.patient(name, born=born).patient.id
    vitals = desk.read(GetSummary(patient=patient)).latest_vitals
    low = any(one.name == "SpO2" and float(one.value) < 92 for one in vitals)
    story = desk.read(ListNotes(patient=patient)).entries.rows[0].text
    desk.do(
        RequestAdmission(
            patient=patient,
            doctor=theirs[0].doctor_id,
            reason=re.findall(r"Impression: (.+)\.", story)[0].capitalize(),
            priority="urgent" if low else "routine",
            oxygen=low,
        )
    )


def _catch_up(desk: Desk) -> tuple[BedBoard, list[tuple[str, BedRow]]]:
    """Sets to ready the beds that housekeeping has done, and also gives each bed with the kind of its ward."""
    done = re.findall(r"has finished (\w\d)", " ".join(one.text for one in desk.read(ListMessages()).rows))
    board, beds = desk.read(GetBedBoard()), list[tuple[str, BedRow]]()
    for ward in board.wards:
        for bed in ward.beds:
            if cleaned := bed.state == "to_clean" and bed.name in done:
                desk.do(SetBedState(bed=bed.id, state="ready"))
            beds.append((ward.takes, bed.model_copy(update={"state": "ready"}) if cleaned else bed))
    return board, beds


def _suits(stay: Stay, takes: str, bed: BedRow) -> bool:
    wanted = "single_rooms" if stay.needs_single_room else WARD_FOR[stay.patient.sex]
    return takes == wanted and bed.has_oxygen >= stay.needs_oxygen


def _give_out_beds(desk: Desk) -> list[Stay] | None:
    """Gives those who are left waiting, or None if something was done, after which there may be news."""
    board, beds = _catch_up(desk)
    ready = sorted((one for one in beds if one[1].state == "ready"), key=lambda one: one[1].has_oxygen)
    misplaced = [bed.occupant for takes, bed in beds if bed.occupant and not _suits(bed.occupant, takes, bed)]
    waiting: list[Stay] = [*sorted(board.waiting, key=lambda one: one.priority != "urgent")]
    busy = False
    for stay in misplaced + waiting:
        if found := next((one for one in ready if _suits(stay, *one)), None):
            ready.remove(found)
            busy = True
            move = AdmitPatient if stay.status == "waiting" else TransferPatient
            if not desk.attempt(move(admission=stay.id, bed=found[1].id)):
                break
    return None if busy else waiting


def at_the_desk(desk: Desk, *, last_time: bool = True) -> None:
    desk.sign_in("reception")
    for one in _inpatients(desk.read(GetBedBoard())):
        if one.status == "cleared":
            desk.do(DischargePatient(admission=one.id))
    while (left := _give_out_beds(desk)) is None:
        pass
    for one in left if last_time else ():
        text = "No ready bed suits this patient, who is still waiting."
        desk.do(SendMessage(to=one.doctor_id, reason="no_bed", patient=one.patient.id, text=text))


def solve(desk: Desk, doctor: str, name: str, born: date) -> Claim:
    desk.read(ReadHandbook(page="wards"))
    as_the_doctor(desk, doctor, name, born)
    at_the_desk(desk)
    return "done"
