from typing import Annotated

from pydantic import Field

from chartwork_ehr.consultation.records import AllergyIntolerance, Condition, DocumentReference, Observation
from chartwork_ehr.errors import Invalid
from chartwork_ehr.fields import Id, Line
from chartwork_ehr.operations import Command, Receipt, Ref
from chartwork_ehr.pharmacy.records import MedicationRequest
from chartwork_ehr.quality.records import Fault, FlagStatus, QualityFlag
from chartwork_ehr.roles import Actor
from chartwork_ehr.storage.transaction import Transaction
from chartwork_ehr.words import sentence_case


class FlagEntry(Command):
    """Flag one entry as looking wrong, by the one field that fits."""

    roles = ("doctor",)
    clinical = True
    heading = "Flag entry"
    fixed = ("measurement", "diagnosis", "allergy", "prescription", "note")

    measurement: Annotated[Id | None, Ref(Observation)] = Field(None, description="A vital sign or a lab result.")
    diagnosis: Annotated[Id | None, Ref(Condition)] = Field(None, description="A visit's, or a listed problem.")
    allergy: Annotated[Id | None, Ref(AllergyIntolerance)] = None
    prescription: Annotated[Id | None, Ref(MedicationRequest)] = None
    note: Annotated[Id | None, Ref(DocumentReference)] = None
    fault: Fault = Field(title="Kind of error")
    remark: Line | None = None

    def entry(self) -> str:
        given: list[str] = [id for name in self.fixed if (id := getattr(self, name))]
        if len(given) != 1:
            raise Invalid(f"Give exactly one of {', '.join(self.fixed)}.")
        return given[0]

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        if tx.first(QualityFlag, entry=(entry := self.entry()), status="open"):
            raise Invalid("This entry already has an open flag.")
        what = self.model_dump(include={"fault", "remark"}) | {"patient": self.concerns(tx, dict(self))}
        flag = tx.add(QualityFlag, **what, entry=entry, author=actor.id, at=tx.now)
        return Receipt(id=flag.id, message=f"Flagged it: {sentence_case(self.fault).lower()}.")


class OnFlag(Command):
    roles = ("doctor",)
    clinical = True
    fixed = ("flag",)

    flag: Annotated[Id, Ref(QualityFlag)]
    reason: Line

    def end(self, tx: Transaction, status: FlagStatus) -> QualityFlag:
        if (flag := tx.get(QualityFlag, self.flag)).status != "open":
            raise Invalid("This flag is no longer open.")
        return tx.change(flag, status=status, reason=self.reason)


class ResolveFlag(OnFlag):
    """Close a flag whose entry was put right."""

    heading = "Resolve flag"

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        return Receipt(id=self.flag, message=f"Resolved the {self.end(tx, 'resolved').label()}.")


class WithdrawFlag(OnFlag):
    """Cancel a mistaken flag."""

    heading = "Withdraw flag"

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        return Receipt(id=self.flag, message=f"Withdrew the {self.end(tx, 'cancelled').label()}.")
