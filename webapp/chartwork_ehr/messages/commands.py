from typing import Annotated

from pydantic import Field

from chartwork_ehr.errors import Invalid
from chartwork_ehr.fields import Id, Prose
from chartwork_ehr.messages.queries import recipient
from chartwork_ehr.messages.records import Communication, Reason
from chartwork_ehr.operations import Command, Lookup, Option, Pick, Receipt, Ref
from chartwork_ehr.registration.records import Patient
from chartwork_ehr.roles import EVERYONE, Actor
from chartwork_ehr.staff.directory import branch_name, colleagues
from chartwork_ehr.staff.records import Account, Practitioner
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.storage.transaction import Transaction


def _recipients(tx: Transaction, actor: Actor, given: Json) -> list[Option]:
    people = sorted(colleagues(tx, active=True), key=lambda pair: pair[1].branch != actor.branch)
    return [Option(role, f"{role.capitalize()} desk", actor.branch_name) for role in EVERYONE] + [
        Option(person.id, person.name, f"{account.role}, {branch_name(tx, account.branch)}")
        for person, account in people
        if person.id != actor.id
    ]


class SendMessage(Command):
    """Message a colleague or a desk at your branch. Any reason but `information` escalates."""

    roles = EVERYONE
    heading = "Send message"

    to: Annotated[Id, Pick(_recipients)] = Field(description=f"A staff member's id, or one of {', '.join(EVERYONE)}.")
    reason: Reason
    patient: Annotated[Id | None, Ref(Patient), Lookup("search_patients")] = Field(None, title="About patient")
    about_staff: Annotated[Id | None, Ref(Practitioner), Lookup("list_staff")] = Field(
        None, title="About staff member", description="The one whom it reports or concerns."
    )
    text: Prose = Field(title="Message")

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        if self.to in EVERYONE:
            to: dict[str, str] = {"to_role": self.to, "branch": actor.branch}
        elif account := tx.first(Account, id=self.to, active=True):
            to = {"to_role": account.role, "to_staff": account.id, "branch": account.branch}
        else:
            raise Invalid(to=f"Give the id of a current staff member, or one of {', '.join(EVERYONE)}.")
        content = self.model_dump(exclude={"to"})
        message = tx.add(Communication, **content, **to, sender=actor.id, from_role=actor.role, at=tx.now)
        return Receipt(id=message.id, message=f"Sent to {recipient(tx, message)}.")
