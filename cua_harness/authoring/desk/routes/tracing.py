from typing import Any

from chartwork_ehr import records as r
from chartwork_ehr.inventory.queries import ListRecalls
from chartwork_ehr.inventory.tracing.commands import LogPatientContact
from chartwork_ehr.inventory.tracing.queries import TraceRecall
from chartwork_ehr.storage.transaction import Transaction
from cua_harness.authoring.desk.routes.table import Routes


def _its_recall(tx: Transaction, it: Any) -> TraceRecall:
    batch = tx.get(r.Batch, tx.get(r.MedicationDispense, it.supply).batch)
    return TraceRecall(recall=tx.find(r.Recall, medicine=batch.medicine, number=batch.number, status="active")[0].id)


ROUTES: Routes = {TraceRecall: lambda tx, it: ListRecalls(), LogPatientContact: _its_recall}
