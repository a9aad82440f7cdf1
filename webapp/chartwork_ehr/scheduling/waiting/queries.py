from datetime import date, datetime

from chartwork_ehr.listing import Listing, Page
from chartwork_ehr.operations import View
from chartwork_ehr.registration.banner import Brief, brief
from chartwork_ehr.registration.records import Patient
from chartwork_ehr.roles import Actor
from chartwork_ehr.scheduling.records import PartOfDay, Waiting
from chartwork_ehr.staff.directory import branch_name, staff_name
from chartwork_ehr.storage.transaction import Transaction


class WaitingRow(View, frozen=True):
    id: str
    at: datetime
    patient: Brief
    doctor: str
    doctor_id: str
    branch: str
    earliest: date
    latest: date
    part_of_day: PartOfDay
    remark: str | None


class GetWaitingList(Listing[Page[WaitingRow]]):
    """The patients who are waiting for a slot at any branch, longest wait first."""

    roles = ("reception", "admin")

    def run(self, tx: Transaction, actor: Actor) -> Page[WaitingRow]:
        def row(wait: Waiting) -> WaitingRow:
            names = {
                "patient": brief(tx, wait.patient),
                "doctor": staff_name(tx, wait.doctor),
                "doctor_id": wait.doctor,
            }
            return WaitingRow.model_validate(dict(wait) | names | {"branch": branch_name(tx, wait.branch)})

        waiting = tx.find(Waiting, status="waiting")

        def read(most: int | None, skip: int) -> list[WaitingRow]:
            shown = waiting[skip:][:most]
            tx.preload(Patient, [wait.patient for wait in shown])
            return list(map(row, shown))

        return self.paged(len(waiting), read)
