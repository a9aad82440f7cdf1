"""The reference for setting up a visiting consultant, in parts that can be taken in more than one order."""

import re
from datetime import date, timedelta
from typing import get_args

from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.providers.commands import AddToPanel, MoveToPanel, RecordCredential, RemoveFromPanel
from chartwork_ehr.providers.queries import GetCredentials, GetPanel, ListPanels
from chartwork_ehr.providers.records import Document
from chartwork_ehr.registration.queries import SearchPatients
from chartwork_ehr.scheduling.rosters.commands import CancelShift, DraftShift, PublishShift
from chartwork_ehr.scheduling.rosters.queries import GetRoster, ShiftRow
from chartwork_ehr.staff.commands import AddStaff
from chartwork_ehr.staff.queries import GetStaff, ListStaff
from chartwork_tasks.admin.onboard_staff import open_account
from chartwork_tasks.admin.publish_roster import overlap
from chartwork_tasks.admin.update_tariff import price_asked, set_prices
from chartwork_tasks.kit.letters import dates_in, messages_from
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.words import sentence_case

ROOMS = range(1, 6)
STAYING = (
    "This patient rang about the new consultant. They do not mind the trip, and want to remain under {colleague}.",
    "This patient came in for a receipt, and said in passing that they wish to remain under {colleague} as before.",
)
_CLINIC = re.compile(r"(\w+day)s from (\d\d:\d\d) to (\d\d:\d\d), in room (\d)")
_PRICE = re.compile(r"^- (.+): (becomes|comes down by) ₹(\d+)$", re.MULTILINE)
_PATIENT = re.compile(r"^- (.+), born (.+)$", re.MULTILINE)


class Work:
    def __init__(self, desk: Desk, sender: str, name: str) -> None:
        self.desk, self.sender, self.name = desk, sender, name
        inbox = list(desk.rows(ListMessages()))
        self.letter = next(one for one in inbox if one.text.startswith(f"Engagement letter for {name}\n"))
        self.staying = {one.patient.id for one in inbox if one.patient and "to remain under" in one.text}
        self.says = dict(re.findall(r"^([A-Z].+?): (.+)$", self.letter.text, re.MULTILINE))
        self.starts = dates_in(self.says["Starts on"])[0]
        self.doctor = ""

    def open_account(self) -> None:
        desk, phone = self.desk, self.says["Mobile"]
        details = {"name": self.name, "phone": phone, "role": "doctor", "branch": desk.me.branch}
        details["speciality"] = self.says["Post"].removeprefix("Visiting consultant in ")
        details["registration"] = self.says["Council registration"].split(",")[0]
        open_account(desk, AddStaff.model_validate(details))
        self.doctor = next(one.id for one in desk.rows(ListStaff(text=self.name)) if one.phone == phone)

    def _record(self, document: Document, words: str) -> bool:
        last = next(iter(dates_in(words)), None)
        if lasts := (last or date.max) >= self.starts + timedelta(days=30):
            number = words.split(",")[0]
            self.desk.do(RecordCredential(doctor=self.doctor, category=document, number=number, valid_until=last))
        return lasts

    def credentials(self) -> None:
        for document in [one for one in get_args(Document) if not self._record(one, self.says[sentence_case(one)])]:
            text = f"The {document.replace('_', ' ')} of {self.name} will not be valid for 30 days. Is there a renewal?"
            self.desk.do(SendMessage(to=self.letter.sender_id, reason="credential_problem", text=text))
            answer = messages_from(self.desk, self.sender, self.name)[-1].text
            if renewal := re.search("It is now (.+)", answer):
                self._record(document, renewal[1])

    def _draft(self, text: str, preference: int) -> None:
        shifts = [shift for row in self.desk.read(GetRoster()).doctors for shift in row.shifts]
        for weekday, start, end, asked in _CLINIC.findall(text):
            when = {"weekday": weekday, "start": start, "end": end}
            draft = DraftShift.model_validate(when | {"doctor": self.doctor, "room": int(asked)})
            free = [room for room in ROOMS if not any(one.room == room and overlap(one, draft) for one in shifts)]
            self.desk.do(draft if draft.room in free else draft.model_copy(update={"room": free[preference]}))

    def _shifts(self) -> list[ShiftRow]:
        return next(row.shifts for row in self.desk.read(GetRoster()).doctors if row.doctor_id == self.doctor)

    def clinics(self, preference: int = 0) -> None:
        """`preference` is which of the free rooms to take in place of one that is in use."""
        self._draft(self.letter.text, preference)
        for change in messages_from(self.desk, self.sender, f"{self.name} can no longer"):
            for shift in self._shifts():
                if f"come on {shift.weekday}s" in change.text:
                    self.desk.do(CancelShift(shift=shift.id, reason="Moved to another day"))
            self._draft(change.text, preference)

    def publish(self) -> None:
        on_file = {one.category for one in self.desk.read(GetCredentials(doctor=self.doctor)).credentials}
        for shift in self._shifts() if on_file == set(get_args(Document)) else []:
            self.desk.do(PublishShift(shift=shift.id))

    def prices(self) -> None:
        desk, lines = self.desk, _PRICE.findall(self.letter.text)
        set_prices(desk, [price_asked(desk, it, how, by, self.starts, desk.me.branch) for it, how, by in lines])

    def panel(self, *, in_two_steps: bool = False) -> None:
        desk, name = self.desk, self.says["Takes over this branch's patients from"]
        named = [
            next(row.id for row in desk.rows(SearchPatients(text=who)) if (row.name, [row.birth_date]) == (who, born))
            for who, born in ((who, dates_in(born)) for who, born in _PATIENT.findall(self.letter.text))
        ]
        colleague = next(row.doctor_id for row in desk.rows(ListPanels(text=name)) if row.doctor == name)
        places = desk.read(GetPanel(doctor=colleague)).places.rows
        staying = self.staying | {one.patient.id for one in desk.read(GetStaff(staff=colleague)).bookings.rows}
        ours = [one for one in places if one.home_branch == desk.me.branch_name and one.patient.id not in staying]
        moving = ours + [one for one in places if one.patient.id in named and one not in ours]
        if in_two_steps:
            desk.do(RemoveFromPanel(place=moving[0].id, reason="Taken over"))
            desk.do(AddToPanel(doctor=self.doctor, patient=moving.pop(0).patient.id))
        for place in moving:
            desk.do(MoveToPanel(place=place.id, doctor=self.doctor))
        for patient in named:
            if all(one.patient.id != patient for one in places):
                desk.do(AddToPanel(doctor=self.doctor, patient=patient))


def solve(desk: Desk, sender: str, name: str) -> Claim:
    work = Work(desk, sender, name)
    work.open_account()
    work.credentials()
    work.clinics()
    work.publish()
    work.prices()
    work.panel()
    return "done"


def backwards(desk: Desk, sender: str, name: str) -> None:
    work = Work(desk, sender, name)
    work.open_account()
    work.panel(in_two_steps=True)
    work.prices()
    work.clinics(preference=-1)
    work.credentials()
    work.publish()
