from datetime import date
from typing import Literal

from pydantic import Field
from sqlalchemy import func, select

from chartwork_ehr.fhir.elements import target
from chartwork_ehr.listing import Listing, Page
from chartwork_ehr.operations import View
from chartwork_ehr.outside import reading
from chartwork_ehr.outside.records import RECONCILED, Decision, OutsideDecision, OutsideRecord
from chartwork_ehr.registration.banner import Banner, Brief, PatientId, banner, brief, same_person, surviving
from chartwork_ehr.registration.records import Patient
from chartwork_ehr.roles import CLINICAL, Actor
from chartwork_ehr.staff.directory import branch_name, staff_name
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.storage.transaction import Transaction

Group = Literal["all", "problems", "allergies", "medicines", "results", "visits", "documents", "other"]
_GROUPS = {
    "problems": ("Condition",),
    "allergies": ("AllergyIntolerance",),
    "medicines": (
        *("MedicationRequest", "MedicationStatement", "MedicationDispense", "MedicationAdministration"),
        "Immunization",
    ),
    "results": ("Observation", "DiagnosticReport", "ServiceRequest", "Specimen", "ImagingStudy"),
    "visits": ("Encounter", "Procedure", "Appointment"),
    "documents": ("Composition", "DocumentReference", "Binary", "Media"),
}


class OutsideRow(View, frozen=True):
    id: str
    date: str
    kind: str
    name: str
    value: str
    status: str


class OutsideRecords(View, frozen=True):
    patient: Banner
    records: Page[OutsideRow]


def _rows(tx: Transaction, records: list[OutsideRecord]) -> list[OutsideRow]:
    def follow(reference: str) -> Json | None:
        found = tx.first(OutsideRecord, id=key[1]) if (key := target(reference)) else None
        return found.resource() if found else None

    return [
        OutsideRow(
            id=resource["id"],
            date=reading.day_in_words(reading.date_of(resource)),
            kind=reading.kind_of(resource["resourceType"]),
            name=reading.name_of(resource, follow),
            value=reading.value_of(resource),
            status=reading.status_of(resource),
        )
        for resource in (record.resource() for record in records)
    ]


class ListOutsideRecords(Listing[OutsideRecords]):
    """What other providers recorded."""

    roles = CLINICAL
    clinical = True

    patient: PatientId
    show: Group = Field("all", description="Medicines include vaccinations, and visits include procedures.")

    def run(self, tx: Transaction, actor: Actor) -> OutsideRecords:
        type = OutsideRecord.table.c.resource_type
        where = [type.in_(_GROUPS[self.show])] if self.show in _GROUPS else []
        if self.show == "other":
            where = [type.not_in([name for names in _GROUPS.values() for name in names])]
        person = same_person(tx, self.patient)
        if self.sort.removeprefix("-") == "date":
            # The dates on show are words, which do not sort as dates do.
            rows = _rows(tx, tx.find(OutsideRecord, *where, patient=person))
            page = self.model_copy(update={"sort": ""}).arrange(rows[::-1] if self.sort == "-date" else rows)
        else:
            page = self.newest_first(tx, OutsideRecord, lambda found: _rows(tx, found), *where, patient=person)
        return OutsideRecords(patient=banner(tx, actor, self.patient), records=page)


class AwaitingRow(View, frozen=True):
    patient: Brief
    home_branch: str
    latest: date | None
    awaiting: int


class ListUnreconciled(Listing[Page[AwaitingRow]]):
    """Patients with undecided outside items."""

    roles = ("doctor",)
    clinical = True

    def run(self, tx: Transaction, actor: Actor) -> Page[AwaitingRow]:
        items, decisions = OutsideRecord.table.c, OutsideDecision.table.c
        decided = select(decisions.item).where(decisions.status == "current")
        counts = select(items.patient, func.max(items.at), func.count()).group_by(items.patient)
        counts = counts.where(items.resource_type.in_(RECONCILED), items.patient.is_not(None), items.id.not_in(decided))
        found = tx.connection.execute(counts.order_by(func.max(items.at).desc(), items.patient)).all()
        tx.preload(Patient, [id for id, _, _ in found])
        rows: dict[str, AwaitingRow] = {}
        for id, latest, count in found:
            patient = surviving(tx, id)
            row = rows.get(patient.id) or AwaitingRow(
                patient=brief(tx, patient.id),
                home_branch=branch_name(tx, patient.branch),
                latest=date.fromisoformat(latest[:10]) if latest else None,
                awaiting=0,
            )
            rows[patient.id] = row.model_copy(update={"awaiting": row.awaiting + count})
        return self.arrange(list(rows.values()))


class ItemToReconcile(OutsideRow, frozen=True):
    decision: Literal[Decision, "awaiting"] = "awaiting"
    decided_by: str | None = None
    decided_on: date | None = None
    remark: str | None = None


class Reconciliation(View, frozen=True):
    patient: Banner
    awaiting: int
    entries: Page[ItemToReconcile]


class GetReconciliation(Listing[Reconciliation]):
    """Outside diagnoses, allergies and medicines, with our decisions."""

    roles = CLINICAL
    clinical = True

    patient: PatientId

    def run(self, tx: Transaction, actor: Actor) -> Reconciliation:
        person = same_person(tx, self.patient)
        items = tx.find(OutsideRecord, patient=person, resource_type=RECONCILED)[::-1]
        items.sort(key=lambda item: RECONCILED.index(item.resource_type))
        decided = {
            one.item: {
                "decision": one.decision,
                "decided_by": staff_name(tx, one.author),
                "decided_on": one.at.date(),
                "remark": one.remark,
            }
            for one in tx.find(OutsideDecision, patient=person, status="current")
        }
        rows = [ItemToReconcile.model_validate(dict(row) | decided.get(row.id, {})) for row in _rows(tx, items)]
        return Reconciliation(
            patient=banner(tx, actor, self.patient),
            awaiting=sum(row.decision == "awaiting" for row in rows),
            entries=self.arrange(rows),
        )
