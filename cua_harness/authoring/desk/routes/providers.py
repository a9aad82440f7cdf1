from chartwork_ehr.providers.commands import AddToPanel, OnPlace, RecordCredential, WithdrawCredential
from chartwork_ehr.providers.queries import GetCredentials, GetPanel, ListCredentials, ListPanels
from chartwork_ehr.providers.records import Credential, PanelPlace
from chartwork_ehr.staff.directory import staff_name
from cua_harness.authoring.desk.routes.table import Routes

ROUTES: Routes = {
    GetCredentials: lambda tx, it: ListCredentials(text=staff_name(tx, it.doctor)),
    GetPanel: lambda tx, it: ListPanels(text=staff_name(tx, it.doctor)),
    RecordCredential: lambda tx, it: GetCredentials(doctor=it.doctor),
    WithdrawCredential: lambda tx, it: GetCredentials(doctor=tx.get(Credential, it.credential).doctor),
    AddToPanel: lambda tx, it: GetPanel(doctor=it.doctor),
    OnPlace: lambda tx, it: GetPanel(doctor=tx.get(PanelPlace, it.place).doctor),
}
