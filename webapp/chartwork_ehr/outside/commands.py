from typing import Annotated

from pydantic import Field

from chartwork_ehr.errors import Invalid
from chartwork_ehr.fields import Id, Line
from chartwork_ehr.operations import Command, Receipt, Ref
from chartwork_ehr.outside.records import RECONCILED, Decision, OutsideDecision, OutsideRecord
from chartwork_ehr.roles import Actor
from chartwork_ehr.storage.transaction import Transaction


class DecideOutsideItem(Command):
    """Decide or redecide an outside diagnosis, allergy or medicine."""

    roles = ("doctor",)
    clinical = True
    heading = "Record decision"
    fixed = ("item",)

    item: Annotated[Id, Ref(OutsideRecord)]
    decision: Decision = Field(description="Accepting an item does not enter it in the chart.")
    remark: Line | None = None

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        item = tx.get(OutsideRecord, self.item)
        if item.resource_type not in RECONCILED or not item.patient:
            raise Invalid("Only a patient's diagnoses, allergies and medicines are reconciled.")
        values = dict(self) | {"author": actor.id, "at": tx.now}
        if earlier := tx.first(OutsideDecision, item=item.id, status="current"):
            decision = tx.change(earlier, **values)
        else:
            decision = tx.add(OutsideDecision, **values, patient=item.patient)
        return Receipt(
            id=decision.id, message=f"Marked the outside {item.label()} as {self.decision.replace('_', ' ')}."
        )
