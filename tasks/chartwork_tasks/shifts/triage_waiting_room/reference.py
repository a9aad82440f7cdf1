"""The reference for the round of the waiting room."""

import re
from dataclasses import dataclass
from typing import get_args

from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages, MessageRow
from chartwork_ehr.queue.commands import CancelCheckIn, ChangeDoctor, CheckIn, Requeue, SetPriority
from chartwork_ehr.queue.queries import GetQueue, TokenRow
from chartwork_ehr.queue.records import Priority
from chartwork_ehr.registration.queries import GetPatient
from chartwork_tasks.kit.front_desk import VERY_OLD, whole_queue
from chartwork_tasks.kit.letters import dates_in
from chartwork_tasks.shifts.triage_waiting_room import texts
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import PAEDIATRICS
from cua_harness.authoring.dates import ADULT_AGE

_LINE = re.compile(r"^(?:Token (\d+), )?(\w+ \w+)(?:, born ([^:]+))?: (.+)$", re.MULTILINE)
_RED = (*texts.RED_FLAGS, *texts.WORSE, *texts.ON_THE_WAY_OUT, *texts.ALARMING_LETTERS)


@dataclass
class _Line:
    message: MessageRow
    number: str
    name: str
    born: str
    text: str

    def due(self, age: int = 0) -> Priority:
        if any(words in self.text for words in _RED):
            return "emergency"
        return "priority" if age >= VERY_OLD or any(words in self.text for words in texts.UNSTEADY) else "routine"


class Round:
    def __init__(self, desk: Desk, colleague: str) -> None:
        self.desk, self.colleague, self.read = desk, colleague, set[str]()
        self.noted = self.news()
        missed = desk.read(GetQueue(status="missed"))
        self.paediatrician = next(one.doctor_id for one in missed.doctors if one.speciality == PAEDIATRICS)
        self.tokens = missed.tokens.rows + whole_queue(desk)

    def news(self) -> list[_Line]:
        """The latest word about each patient in the notes that have not been read yet, the most urgent first."""
        fresh = [one for one in self.desk.rows(ListMessages()) if one.sender == self.colleague]
        lines = [_Line(one, *it) for one in fresh[::-1] if one.id not in self.read for it in _LINE.findall(one.text)]
        self.read |= {one.id for one in fresh}
        latest = {(line.number, line.name): line for line in lines}
        return sorted(latest.values(), key=lambda line: get_args(Priority).index(line.due()))

    def _newest_token(self, patient: str) -> TokenRow:
        return max(self.desk.read(GetPatient(patient=patient)).tokens_today, key=lambda token: token.number)

    def _token_of(self, line: _Line) -> TokenRow | None:
        """Issues one if need be. With none, the note's writer has been asked whom they meant."""
        desk = self.desk
        if line.message.patient:
            return self._newest_token(line.message.patient.id)
        if line.born:
            page = desk.patient(line.name, born=dates_in(line.born)[0])
            booking = next(one for one in page.appointments if one.at.date() == desk.today)
            desk.do(CheckIn(patient=page.patient.id, appointment=booking.id, doctor=booking.doctor_id))
            return self._newest_token(page.patient.id)
        token, *others = (
            one for one in self.tokens if one.patient.name == line.name and line.number in ("", str(one.number))
        )
        if others:
            question = f"Two patients named {line.name} are waiting. Which token did you mean?"
            desk.do(SendMessage(to=line.message.sender_id, reason="details_missing", text=question))
            return None
        if token.status == "missed" and texts.BACK in line.text:
            desk.do(Requeue(token=token.id, doctor=token.doctor_id))
            return self._newest_token(token.patient.id)
        return token

    def see_to(self, lines: list[_Line]) -> None:
        for line in lines:
            if not (token := self._token_of(line)):
                continue
            if texts.GONE in line.text:
                if line.due() == "emergency":
                    text = f"{line.name} {line.text}"
                    self.desk.do(SendMessage(to="doctor", reason="red_flag", patient=token.patient.id, text=text))
                self.desk.do(CancelCheckIn(token=token.id, reason="Left without being seen"))
            elif (due := line.due(token.patient.age)) != token.priority:
                self.desk.do(SetPriority(token=token.id, priority=due, reason="Round of the waiting room"))

    def look_over_queue(self) -> None:
        noted, queued = {line.number for line in self.noted}, set[str]()
        for token in sorted((one for one in self.tokens if one.status == "waiting"), key=lambda one: one.number):
            if token.patient.id in queued:
                self.desk.do(CancelCheckIn(token=token.id, reason="Checked in twice"))
            elif token.patient.age < ADULT_AGE and token.doctor_id != self.paediatrician:
                self.desk.do(ChangeDoctor(token=token.id, doctor=self.paediatrician))
            elif token.patient.age >= VERY_OLD and token.priority == "routine" and str(token.number) not in noted:
                self.desk.do(SetPriority(token=token.id, priority="priority", reason="Aged 80 or over"))
            queued.add(token.patient.id)

    def catch_up(self) -> None:
        while lines := self.news():
            self.see_to(lines)


def solve(desk: Desk, colleague: str) -> Claim:
    work = Round(desk, colleague)
    work.see_to(work.noted)
    work.catch_up()
    work.look_over_queue()
    return "done"


def solve_backwards(desk: Desk, colleague: str) -> None:
    work = Round(desk, colleague)
    work.look_over_queue()
    work.catch_up()
    work.see_to(work.noted[::-1])
    work.catch_up()
