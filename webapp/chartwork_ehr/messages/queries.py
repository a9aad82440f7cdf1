from datetime import datetime
from functools import partial
from typing import Literal

from chartwork_ehr.listing import Listing, Page
from chartwork_ehr.messages.records import Communication, Reason, inboxes_of
from chartwork_ehr.operations import View
from chartwork_ehr.registration.banner import Brief, brief
from chartwork_ehr.roles import EVERYONE, Actor
from chartwork_ehr.staff.directory import branch_name, staff_name
from chartwork_ehr.staff.records import Account
from chartwork_ehr.storage.transaction import Transaction


class MessageRow(View, frozen=True):
    id: str
    sent: datetime
    sender: str
    sender_id: str
    to: str
    reason: Reason
    patient: Brief | None
    about_staff: str | None
    text: str


def recipient(tx: Transaction, message: Communication) -> str:
    if message.to_staff:
        return staff_name(tx, message.to_staff)
    return f"{message.to_role.capitalize()} desk, {branch_name(tx, message.branch)}"


def _rows(tx: Transaction, messages: list[Communication]) -> list[MessageRow]:
    return [
        MessageRow(
            id=message.id,
            sent=message.at,
            sender=staff_name(tx, message.sender),
            sender_id=message.sender,
            to=recipient(tx, message),
            reason=message.reason,
            patient=brief(tx, message.patient) if message.patient else None,
            about_staff=staff_name(tx, message.about_staff) if message.about_staff else None,
            text=message.text,
        )
        for message in messages
    ]


def messages_about(tx: Transaction, actor: Actor, patients: list[str]) -> list[MessageRow]:
    """Only those sent by or to the user's own role, since others may hold clinical detail."""
    found = tx.find(Communication, patient=patients)
    return _rows(tx, [message for message in reversed(found) if actor.role in (message.from_role, message.to_role)])


class ListMessages(Listing[Page[MessageRow]]):
    """To you or your desk, or sent by your role at your branch."""

    roles = EVERYONE

    folder: Literal["inbox", "sent"] = "inbox"

    def run(self, tx: Transaction, actor: Actor) -> Page[MessageRow]:
        columns = Communication.table.c
        if self.folder == "sent":
            desk = [account.id for account in tx.find(Account, branch=actor.branch)]
            filed = columns.link.in_([f"{actor.role} {sender}" for sender in desk])
        else:
            filed = columns.terms.in_(inboxes_of(actor))
        return self.newest_first(tx, Communication, partial(_rows, tx), filed)
