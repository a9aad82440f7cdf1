from chartwork_ehr.outside.commands import DecideOutsideItem
from chartwork_ehr.outside.queries import GetReconciliation, ListOutsideRecords
from chartwork_ehr.registration.queries import GetPatient
from cua_harness.authoring.desk.routes.table import Routes, owner

ROUTES: Routes = {
    ListOutsideRecords: lambda tx, it: GetPatient(patient=it.patient),
    GetReconciliation: lambda tx, it: ListOutsideRecords(patient=it.patient),
    DecideOutsideItem: lambda tx, it: GetReconciliation(patient=owner(tx, it)),
}
