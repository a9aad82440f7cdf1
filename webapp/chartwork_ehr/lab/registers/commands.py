from typing import Annotated

from pydantic import Field

from chartwork_ehr.errors import Invalid
from chartwork_ehr.fields import Id, Line
from chartwork_ehr.lab.catalogue import Disease
from chartwork_ehr.lab.commands import OnOrder
from chartwork_ehr.lab.records import CallOutcome, CriticalCall, Notification
from chartwork_ehr.operations import Command, Pick, Receipt, Ref
from chartwork_ehr.roles import Actor
from chartwork_ehr.staff.directory import duty_options, staff_name, working_doctor
from chartwork_ehr.staff.records import Practitioner
from chartwork_ehr.storage.transaction import Transaction


class LogCriticalCall(OnOrder):
    """Log a telephone call to a doctor about an order's critical result. A line in the log cannot be removed."""

    roles = ("lab",)
    heading = "Log critical call"

    doctor: Annotated[Id, Ref(Practitioner), Pick(duty_options)] = Field(title="Doctor called")
    outcome: CallOutcome
    remark: Line | None = None

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        order = self.at_stage(tx, "entered", "released")
        working_doctor(tx, self.doctor)
        call = tx.add(
            CriticalCall, **dict(self), patient=order.patient, branch=order.branch, author=actor.id, at=tx.now
        )
        return Receipt(id=call.id, message=f"Logged the call to {staff_name(tx, self.doctor)}.")


class NotifyDisease(OnOrder):
    """Report a case to district surveillance."""

    roles = ("lab", "doctor")
    heading = "Notify disease"

    disease: Disease
    remark: Line | None = None

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        order = self.at_stage(tx, "to_collect", "collected", "entered", "released")
        case = tx.add(
            Notification, **dict(self), patient=order.patient, branch=order.branch, author=actor.id, at=tx.now
        )
        return Receipt(id=case.id, message=f"Made a {case.label()}.")


class WithdrawNotification(Command):
    """Withdraw one made in error."""

    roles = ("lab", "doctor")
    clinical = True
    heading = "Withdraw notification"
    fixed = ("notification",)

    notification: Annotated[Id, Ref(Notification, local=True)]
    reason: Line

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        if (case := tx.get(Notification, self.notification)).status == "cancelled":
            raise Invalid("This notification has already been withdrawn.")
        tx.change(case, status="cancelled", reason=self.reason)
        return Receipt(id=case.id, message=f"Withdrew the {case.label()}.")
