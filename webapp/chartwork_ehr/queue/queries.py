from datetime import datetime
from typing import Literal, get_args

from chartwork_ehr.consultation.records import Encounter
from chartwork_ehr.listing import Listing, Page
from chartwork_ehr.operations import Query, View
from chartwork_ehr.queue.records import LIVE, Priority, Token, TokenStatus
from chartwork_ehr.queue.series import next_number
from chartwork_ehr.registration.banner import Brief, brief
from chartwork_ehr.registration.records import Patient
from chartwork_ehr.roles import Actor
from chartwork_ehr.scheduling.diary import away, duty_of
from chartwork_ehr.scheduling.records import Leave
from chartwork_ehr.staff.directory import branch_name, colleagues, staff_name
from chartwork_ehr.storage.transaction import Transaction, during


class TokenRow(View, frozen=True):
    id: str
    number: int
    issued: datetime
    patient: Brief
    doctor: str
    doctor_id: str
    doctor_away: bool
    branch: str
    branch_id: str
    status: TokenStatus
    priority: Priority


def token_rows(tx: Transaction, tokens: list[Token]) -> list[TokenRow]:
    tx.preload(Patient, [token.patient for token in tokens])
    tx.preload(Encounter, [token.visit for token in tokens])
    absent = {leave.doctor for leave in tx.find(Leave) if away([leave], tx.now)}
    return [
        TokenRow(
            id=token.id,
            number=token.number,
            issued=token.at,
            patient=brief(tx, token.patient),
            doctor=staff_name(tx, doctor := tx.get(Encounter, token.visit).doctor),
            doctor_id=doctor,
            doctor_away=doctor in absent,
            branch=branch_name(tx, token.branch),
            branch_id=token.branch,
            status=token.status,
            priority=token.priority,
        )
        for token in tokens
    ]


def _in_turn(tx: Transaction, actor: Actor, statuses: tuple[str, ...]) -> list[TokenRow]:
    tokens = tx.find(Token, during(Token, tx.today), branch=actor.branch, status=statuses)
    return token_rows(tx, sorted(tokens, key=lambda token: get_args(Priority).index(token.priority)))


class DoctorToday(View, frozen=True):
    doctor_id: str
    name: str
    speciality: str | None
    status: Literal["in_clinic", "off_duty", "on_leave"]


class Queue(View, frozen=True):
    next_token: int
    doctors: list[DoctorToday]
    tokens: Page[TokenRow]


class GetQueue(Listing[Queue]):
    """Today's tokens in calling order, the next number, and the doctors in."""

    roles = ("reception", "doctor", "admin")

    status: Literal["in_queue", "missed", "all"] = "in_queue"

    def run(self, tx: Transaction, actor: Actor) -> Queue:
        wanted = {"in_queue": LIVE, "missed": ("missed",), "all": get_args(TokenStatus)}[self.status]
        doctors = [
            DoctorToday(
                doctor_id=doctor.id,
                name=doctor.name,
                speciality=doctor.speciality,
                status="in_clinic" if (duty := duty_of(tx, doctor.id)) == "on_duty" else duty,
            )
            for doctor, _ in colleagues(tx, role="doctor", active=True, branch=actor.branch)
        ]
        tokens = _in_turn(tx, actor, wanted)
        return Queue(next_token=next_number(tx, actor.branch), doctors=doctors, tokens=self.arrange(tokens))


class Door(View, frozen=True):
    doctor: str
    called: list[int]
    inside: list[int]
    next: list[int]


class Display(View, frozen=True):
    doors: list[Door]


class GetTokenDisplay(Query[Display]):
    """The waiting room's screen."""

    roles = GetQueue.roles

    def run(self, tx: Transaction, actor: Actor) -> Display:
        tokens = _in_turn(tx, actor, LIVE)

        def door(doctor: str) -> Door:
            waiting, called, inside = ([t.number for t in tokens if (t.doctor, t.status) == (doctor, s)] for s in LIVE)
            return Door(doctor=doctor, called=called, inside=inside[-1:], next=waiting)

        return Display(doors=list(map(door, sorted({token.doctor for token in tokens}))))
